"""A file of JSON lines that only grows, and that a kill at any moment cannot spoil."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def append(self, records: Iterable[Any]) -> None:
        """Add the records in one write, so that two writers do not interleave."""
        data = "".join(json.dumps(record) + "\n" for record in records).encode()
        handle = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            size = os.fstat(handle).st_size
            if size and os.pread(handle, 1, size - 1) != b"\n":
                data = b"\n" + data  # close the torn line that a killed writer left
            while data:
                data = data[os.write(handle, data) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        finally:
            os.close(handle)

    def read_new(self) -> list[Any]:
        """The whole records added since the last call. A torn line is passed over."""
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                data = file.read()
        except FileNotFoundError:
            return []
        data = data[: data.rfind(b"\n") + 1]
        self._offset += len(data)
        records = []
        for line in data.splitlines():
            with suppress(ValueError, RecursionError):
                records.append(json.loads(line))
        return records
