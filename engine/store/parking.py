"""Parks large arrays on disk while other work needs the memory."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.machine.memory import MappedFiles
from engine.store.files import SCRATCH

_WORTH_PARKING = 1_000_000  # numbers


class Parking:
    """Its files have no names, so they go with their arrays, even if the process is killed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mapped = MappedFiles()

    def park(self, array: NDArray[Any]) -> NDArray[Any]:
        """An equal array, which takes memory only as it is read. It is not to be written to."""
        if len(array) < _WORTH_PARKING:
            return array
        with tempfile.TemporaryFile(prefix=SCRATCH, dir=self._folder) as file:
            file.write(array.data)
            file.flush()
            return np.frombuffer(self._mapped.add(file), array.dtype)

    def release(self) -> None:
        """Give back the memory that reading them has taken. They stay as they are."""
        self._mapped.release()
