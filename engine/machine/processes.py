"""Detached and watched processes, the files that are handed to them, their priority, and signals."""

import math
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn, Self

#: The exit statuses that a shell gives a process after ctrl+c, and after its terminal has gone.
INTERRUPTED, HUNG_UP = 128 + signal.SIGINT, 128 + signal.SIGHUP

_LONGEST_PATH = 8192  # bytes
_NICENESS = 5


class DetachedProcess:
    """A Python module, run so that it outlives this process and its terminal.

    The module begins by waiting in `receive`. If it is sent nothing, `receive` returns when this is closed.
    """

    def __init__(self, module: str, arguments: Sequence[str]) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                # Without -P, an engine.py in the user's folder would be run in place of ours.
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self.pid = process.pid
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def send(self, path: Path, lock: BinaryIO, output: Path) -> None:
        """Give the process a path to work on, a share in a lock that is held, and a file for its output."""
        handle = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            socket.send_fds(self._socket, [os.fsencode(path)], [lock.fileno(), handle])
        finally:
            os.close(handle)


class WatchedProcess:
    """A Python module with no keyboard and no screen. On leaving, it is killed with all that it started."""

    def __init__(
        self, module: str, arguments: Sequence[str], folder: Path, variables: Mapping[str, str]
    ) -> None:
        import psutil

        self._process = psutil.Popen(
            [sys.executable, "-P", "-B", "-m", module, *arguments],  # -B leaves no __pycache__ about
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={**os.environ, **variables},
            start_new_session=True,
        )
        self._family: set[psutil.Process] = {self._process}
        self._is_killed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def status(self) -> int | None:
        """None while it runs."""
        status: int | None = self._process.poll()
        return status

    def memory(self) -> int:
        """The bytes that it and its descendants hold, without the libraries that all processes share."""
        import psutil

        held = 0
        with suppress(psutil.Error):
            self._family.update(self._process.children(recursive=True))
        for member in self._family:
            with suppress(psutil.Error):
                memory = member.memory_info()
                held += memory.rss - getattr(memory, "shared", 0)
        return held

    def kill(self) -> None:
        import psutil

        if self._is_killed:
            return
        self._is_killed = True
        with suppress(OSError):  # the group has any that were started since the last look
            os.killpg(self._process.pid, signal.SIGKILL)
        for member in self._family:
            with suppress(psutil.Error):
                member.kill()
        self._process.wait()


def die_after(seconds: float) -> None:
    """The system ends this process then, whatever it is doing."""
    signal.alarm(math.ceil(seconds))


def receive() -> Path | None:
    """In a `DetachedProcess`: wait for what `send` gives. The lock is then held until this process ends."""
    path, handles, _flags, _address = socket.recv_fds(socket.socket(fileno=os.dup(0)), _LONGEST_PATH, 2)
    if not handles:
        return None
    _lock, output = handles
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    return Path(os.fsdecode(path))


def exit_at_once() -> NoReturn:
    """End a detached process with no clean-up. Its lock goes last, so whoever waits finds no file open."""
    sys.stderr.flush()
    os.closerange(1, 3)
    os._exit(0)


def lower_priority() -> None:
    os.nice(_NICENESS)


def on_terminate(handler: Callable[[], object]) -> None:
    """Call `handler` in place of dying when the process is asked to end, as by `kill`."""
    signal.signal(signal.SIGTERM, lambda number, frame: handler())


def watch_signals() -> Callable[[float], bool]:
    """Returns a function that waits up to so many seconds for a signal, and says whether one has come.

    Python runs a handler only between its own steps, and one call of torch may take minutes. But it writes
    to this pipe at once, so another thread can know.
    """
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    return lambda seconds: bool(select.select([signals], [], [], seconds)[0])


def after_fork(function: Callable[[], object]) -> None:
    """Call `function` in any child that is forked from this process. A child has none of the threads."""
    os.register_at_fork(after_in_child=function)
