"""Locks on files, between processes. The system releases a lock when its holder ends, even by a kill."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

_RETRY_SECONDS = 0.02


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for the lock, and hold it for the length of the block."""
    with _open(path) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def try_lock(path: Path, seconds: float) -> BinaryIO | None:
    """Take the lock, or return None if another still holds it after so many seconds.

    The lock is held until the returned file is closed, and with it every copy that a child was given.
    """
    file = _open(path)
    deadline = time.monotonic() + seconds
    while not _takes(file, fcntl.LOCK_EX):
        if time.monotonic() > deadline:
            file.close()
            return None
        time.sleep(_RETRY_SECONDS)
    return file


def is_locked(path: Path) -> bool:
    """To find out, this holds a shared lock for an instant. So `try_lock` must wait a little."""
    try:
        with path.open("rb") as file:
            return not _takes(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _open(path: Path) -> BinaryIO:
    return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")


def _takes(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
