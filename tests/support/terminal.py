"""A program in a real pty, read through a terminal emulator."""

import os
import select
import time

import pexpect
import pyte

from tests.support.processes import PATIENCE

UP, DOWN, RIGHT, LEFT, ESCAPE, ENTER = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b", "\r"
HOME = "\x1b[H"


class Terminal:
    def __init__(self, *command, size=(120, 40), **environment):
        self.screen = pyte.Screen(*size)
        self.received = bytearray()
        self._emulator, self._emulated = pyte.ByteStream(self.screen), 0
        environment = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "", **environment}
        program, *arguments = map(str, command)
        self.process = pexpect.spawn(program, arguments, dimensions=size[::-1], env=environment)
        self.process.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    @property
    def text(self):
        """The screen. Emulation is slow, so it is put off until someone looks."""
        return self.text_after(len(self.received))

    def text_after(self, length):
        """The screen as it was after so many bytes, which are no fewer than last time."""
        self._emulator.feed(bytes(self.received[self._emulated : length]))
        self._emulated = length
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    def receive(self, patience):
        """Take whatever arrives first. Returns it, which is nothing at a time-out or the end."""
        try:
            ready, _, _ = select.select([self.process.child_fd], [], [], max(patience, 0))
            data = os.read(self.process.child_fd, 1 << 16) if ready else b""
        except OSError:
            time.sleep(min(patience, 0.05))
            data = b""
        self.received += data
        return data

    def listen(self, seconds):
        """Take what arrives for this long, and return how many bytes that was."""
        before = len(self.received)
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.receive(left)
        return len(self.received) - before

    def until(self, wanted, seconds=PATIENCE):
        """Wait for some text to be on the screen, or for a test of the screen to hold."""
        deadline = time.monotonic() + seconds
        while not (wanted(self.text) if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"{wanted!r} never came:\n{self.text}"
            self.listen(0.05)

    def press(self, keys, then=None):
        self.process.send(keys)
        if then:
            self.until(then)
        else:
            self.listen(0.15)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def exit_status(self, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while self.process.isalive():
            assert time.monotonic() < deadline, f"it is still running:\n{self.text}"
            self.listen(0.05)
        self.listen(0.05)
        return self.process.exitstatus

    def drop(self):
        """Close our end of the pty and nothing more, as a lost connection does."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.process.child_fd)
