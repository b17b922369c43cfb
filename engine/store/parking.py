"""Parks large arrays on disk while other work needs the memory."""

import mmap
import tempfile
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from engine.machine.memory import return_freed_memory
from engine.store.files import SCRATCH

_WORTH_PARKING = 1_000_000  # numbers


class Parking:
    """Its files have no names, so they go with their arrays, even if the process is killed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mappings: WeakSet[mmap.mmap] = WeakSet()

    def park(self, array: NDArray[Any]) -> NDArray[Any]:
        """An equal array, which takes memory only as it is read. It is not to be written to."""
        if len(array) < _WORTH_PARKING:
            return array
        with tempfile.TemporaryFile(prefix=SCRATCH, dir=self._folder) as file:
            file.write(array.data)
            file.flush()
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._mappings.add(mapping)
        return np.frombuffer(mapping, array.dtype)

    def release(self) -> None:
        """Give back the memory that reading them has taken. They stay as they are."""
        for mapping in self._mappings:
            mapping.madvise(mmap.MADV_DONTNEED)
        if self._mappings:
            return_freed_memory()
