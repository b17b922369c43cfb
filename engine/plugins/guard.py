"""Runs a user's code so that it can always be left: on a thread of its own, while the caller only waits.

Nothing can make a loop, a sleep or a bare `except:` give way from inside. But whoever waits can report
the delay, heed escape or ctrl+c, keep a time limit, and read off the line that the other thread is at.
"""

import atexit
import ctypes
import math
import os
import queue
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from engine.base.errors import Abandoned, UserError
from engine.base.progress import report_delay
from engine.plugins.blame import Place, blamed, last_line

T = TypeVar("T")

LIMIT_VARIABLE = "NEXTWORD_PLUGIN_SECONDS"

_USUAL_LIMIT = 30.0  # seconds for one call
_TICK = 0.2  # seconds between looks at the call
_WORTH_REPORTING = 1.0  # seconds in one call
_MOST_INTERRUPTS = 3
_WAIT_AT_EXIT = 3.0  # seconds
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


@dataclass
class Calls:
    """One function, to be called with each of some tuples of arguments."""

    function: Callable[..., Any]
    arguments: Sequence[tuple[Any, ...]]
    #: Where the user's function begins, and its name.
    place: Place
    name: str
    #: From a call's arguments, the words for a message, such as "in Bigram.prob('cat', 'the')".
    doing: Callable[..., str]
    #: On top of the usual time limit, for work that grows with the text.
    extra_seconds: float = 0

    _results: list[Any] = field(default_factory=list)
    _error: BaseException | None = None
    _is_abandoned: bool = False
    _finished: threading.Event = field(default_factory=threading.Event)

    def results(self) -> list[Any]:
        """Make the calls, and wait. An exception or a time-out is raised with the user's file and line."""
        limit = _time_limit(self.extra_seconds)
        _guard_keyboard()
        runner = _Runner.take()
        runner.tasks.put(self._make)
        try:
            is_in_time = self._wait_for(runner, limit)
        except BaseException as error:  # from escape, ctrl+c or a request to stop
            place, _ = self._abandon(runner)
            error.add_note(f"{place}: it was stopped there, {self._doing_now()}.")
            raise
        if not is_in_time:
            raise _timed_out(*self._abandon(runner), limit, self._doing_now())
        _idle.append(runner)
        if self._error is not None:
            raise blamed(self._error, self.place, self._doing_now()) from self._error
        return self._results

    def _make(self) -> None:
        """On the runner's thread."""
        try:
            for arguments in self.arguments:
                if self._is_abandoned:
                    break
                self._results.append(self.function(*arguments))
        except BaseException as error:
            self._error = error
        self._finished.set()

    def _wait_for(self, runner: "_Runner", limit: float) -> bool:
        """False if a call took too long. It counts its waits, as a clock runs on after ctrl+z."""
        made, waited = 0, 0.0
        while not self._finished.wait(_TICK):
            stack = runner.stack()
            if len(self._results) > made:
                made, waited = len(self._results), 0.0
                report_delay(made / len(self.arguments), f"asking {self.name} about each token")
            elif _is_importing_a_library(stack):
                report_delay(0, f"importing the libraries of {self.name}")
            else:
                waited += _TICK
                if waited >= limit:
                    return False
                if waited >= _WORTH_REPORTING:
                    place, _ = last_line(stack, self.place)
                    report_delay(made / len(self.arguments), f"waiting for {self.name}, at line {place.line}")
        return True

    def _abandon(self, runner: "_Runner") -> tuple[Place, str]:
        """Returns the line that the user's code was at."""
        line = last_line(runner.stack(), self.place)
        self._is_abandoned = True
        runner.abandon()
        return line

    def _doing_now(self) -> str:
        return self.doing(*self.arguments[min(len(self._results), len(self.arguments) - 1)])


def call(work: Callable[[], T], place: Place, name: str, doing: str, extra_seconds: float = 0) -> T:
    """`Calls`, for a single call."""
    results: list[T] = Calls(work, [()], place, name, lambda: doing, extra_seconds).results()
    return results[0]


def _time_limit(extra_seconds: float) -> float:
    given = os.environ.get(LIMIT_VARIABLE)
    if not given:
        return _USUAL_LIMIT + extra_seconds
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise UserError(f"{LIMIT_VARIABLE} cannot be {given}.", "Give a number of seconds above 0.")
    return seconds


def _timed_out(place: Place, source: str, limit: float, doing: str) -> Abandoned:
    return Abandoned(
        f"{place}: it had not returned after {limit:,.0f} s, {doing}.",
        f"Look for a loop that never ends. If it is only slow, set {LIMIT_VARIABLE} to a longer limit."
        + (f" That line is: {source}" if source else ""),
    )


def _is_importing_a_library(stack: traceback.StackSummary) -> bool:
    """On a cold disk torch alone may take a minute, which is no fault of the user's."""
    return any(frame.name == "<module>" and frame.filename.startswith(_LIBRARIES) for frame in stack)


class _Runner(threading.Thread):
    """A thread for users' code. It is a daemon, so it cannot keep the process from ending."""

    def __init__(self) -> None:
        super().__init__(name="plug-in", daemon=True)
        #: None tells it to end.
        self.tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self.interrupts = 0

    @classmethod
    def take(cls) -> "_Runner":
        try:
            return _idle.pop()
        except IndexError:
            runner = cls()
            runner.start()
            return runner

    def run(self) -> None:
        while task := self.tasks.get():
            task()
            del task  # it holds the user's model

    def stack(self) -> traceback.StackSummary:
        frame = sys._current_frames().get(self.ident or 0)
        return traceback.extract_stack(frame) if frame else traceback.StackSummary()

    def abandon(self) -> None:
        """No one waits for it any more, so it must not go on using the CPU or filling the memory."""
        self.tasks.put(None)
        stopper = threading.Thread(target=self._interrupt_until_stopped, daemon=True)
        stopper.start()
        _stoppers.append(stopper)

    def _interrupt_until_stopped(self) -> None:
        self.join(_TICK)  # a call that is only slow may end by itself
        while self.is_alive() and self.interrupts <= _MOST_INTERRUPTS:
            if not _is_importing_a_library(self.stack()):  # half a library would be of no use later
                thread = ctypes.c_ulong(self.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Interrupt))
            self.join(_TICK)


class _Interrupt(SystemExit):
    """Python makes it on the thread that it is raised in. One that keeps catching it is parked for good."""

    def __init__(self) -> None:
        runner = threading.current_thread()
        if isinstance(runner, _Runner):
            runner.interrupts += 1
            if runner.interrupts > _MOST_INTERRUPTS:
                threading.Event().wait()


_idle: list[_Runner] = []
_stoppers: list[threading.Thread] = []
os.register_at_fork(after_in_child=_idle.clear)  # a child has none of the threads


@atexit.register
def _let_runners_stop() -> None:
    """A thread that is still in torch when Python shuts down would abort the process."""
    deadline = time.monotonic() + _WAIT_AT_EXIT
    if "torch" in sys.modules:
        for stopper in _stoppers:
            stopper.join(max(deadline - time.monotonic(), 0))


def refuse_input(*_: object) -> NoReturn:
    raise EOFError("a plug-in cannot read from the keyboard or standard input")


class _GuardedInput:
    """Standard input as it was, for every thread but those that run users' code."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        is_for_reading = name.startswith(("read", "__iter__", "buffer", "fileno"))
        if is_for_reading and isinstance(threading.current_thread(), _Runner):
            return _GuardedInput(self._stream.buffer) if name == "buffer" else refuse_input
        return getattr(self._stream, name)

    def __iter__(self) -> Iterator[Any]:
        lines: Iterator[Any] = self.__getattr__("__iter__")()
        return lines

    def __next__(self) -> Any:
        return next(iter(self))


def _guard_keyboard() -> None:
    if sys.stdin is not None and not isinstance(sys.stdin, _GuardedInput):
        sys.stdin = _GuardedInput(sys.stdin)
