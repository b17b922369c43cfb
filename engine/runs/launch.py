"""Starts a detached worker, and hands it a folder with its lock already held.

The worker is started first and loads Python and NumPy while the corpus is still being read. The
lock then goes to it over a socket, so there is no moment at which a launched run is unlocked.
"""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Self

from engine.store.folder import WORKER_OUTPUT, Folder


class Launcher:
    """A waiting worker. If it is never handed a folder, it exits when this is closed."""

    def __init__(self, label: Path, plugins: Sequence[Path]) -> None:
        """`label` only says, in a list of processes, which model the worker is for.

        The plug-ins' files go by the command line, since nothing in a model's folder may name code to run.
        """
        self._socket, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                # Without -P, an engine.py in the user's folder would be run in place of ours.
                [sys.executable, "-P", "-m", "engine.runs.worker", str(label), *map(str, plugins)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._pid = process.pid
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def hand_over(self, folder: Folder, lock: BinaryIO) -> None:
        folder.prepare_launch(self._pid)
        output = os.open(folder.path / WORKER_OUTPUT, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            socket.send_fds(self._socket, [os.fsencode(folder.path)], [lock.fileno(), output])
        finally:
            os.close(output)


def receive() -> str | None:
    """In the worker: wait for the folder's path, and send any output there. The lock is held to the end."""
    path, handles, _, _ = socket.recv_fds(socket.socket(fileno=os.dup(0)), 8192, 2)
    if not handles:
        return None
    _lock, output = handles
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    return os.fsdecode(path)
