"""Runs a user's code so that it can always be stopped, and reports any fault with its file and line.

Nothing can make a loop, a sleep or a bare `except:` give way from inside, so the code runs on a thread of its
own while the caller only waits. The caller can then report the delay, heed escape or ctrl+c, keep a time
limit, and read off the line that the other thread is at.

An `occasion` is a sentence that says what the code was doing, such as "This was in the call Bigram()."
"""

import atexit
import inspect
import math
import os
import queue
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

from engine.base.errors import Abandoned, UserError, first_line
from engine.base.full_width import KEY_OF
from engine.base.messages import Message, _, sentences
from engine.base.progress import Cancelled, report_delay
from engine.machine.processes import after_fork
from engine.machine.threads import raise_in

T = TypeVar("T")

LIMIT_VARIABLE = "NEXTWORD_PLUGIN_SECONDS"

_USUAL_LIMIT = 30.0  # seconds for one call
_TICK = 0.2  # seconds between looks at the call
_WORTH_REPORTING = 1.0  # seconds in one call
_MOST_INTERRUPTS = 3
_WAIT_AT_EXIT = 3.0  # seconds
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class PluginError(UserError):
    """The fault is in a user's own model."""


class Place(NamedTuple):
    """A line of a user's file."""

    #: Empty for a function that is in no file.
    file: str
    line: int
    #: The line's text, if it was found in a traceback.
    code: str = ""

    @property
    def label(self) -> Message:
        file = Path(self.file).name or _("the plug-in")
        return _("{file}, line {line}", file=file, line=self.line)

    def before(self, problem: Message) -> Message:
        # Translators: the place is a file and a line, and the problem is a whole sentence.
        return _("{place}: {problem}", place=self.label, problem=problem)

    def error(self, cause: Message, hint: Message | None = None) -> PluginError:
        return PluginError(self.before(cause), hint)

    def quotation(self) -> Message | None:
        return _("That line is: {code}", code=self.code) if self.code else None

    def innermost_in(self, frames: traceback.StackSummary) -> "Place":
        """The last line of this file among the frames, or else this place itself."""
        for frame in reversed(frames):
            if frame.filename == self.file:
                return Place(self.file, frame.lineno or self.line, frame.line or "")
        return self


def place_of(function: object) -> Place:
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return Place(code.co_filename, code.co_firstlineno) if code else Place("", 1)


def in_call(call: str) -> Message:
    """The occasion of a call, which is written as in Python."""
    return _("This was in the call {call}.", call=call)


def in_training(name: str) -> Message:
    return _("This was while {name} was being trained.", name=name)


def blamed(error: BaseException, place: Place, occasion: Message) -> PluginError:
    """An exception as one message, with the last line of the place's file to have run."""
    place, message = place.innermost_in(traceback.extract_tb(error.__traceback__)), first_line(error)
    if isinstance(error, SyntaxError) and error.filename == place.file:
        place = Place(place.file, error.lineno or place.line, (error.text or "").strip())
        message = error.msg
    if isinstance(error, NotImplementedError) and not message:  # as the homework's starter file raises
        return place.error(_("This is not written yet."), _("Put your code in the place of that line."))
    if error.args and isinstance(error.args[0], Message):  # we raised it, in the place of `input`
        return place.error(sentences(error.args[0], occasion), place.quotation())
    # Translators: the error is in Python's words.
    raised = _("{error}.", error=": ".join(filter(None, [type(error).__name__, message])))
    return place.error(sentences(raised, _about_slip(error), occasion), place.quotation())


def _about_slip(error: BaseException) -> Message | None:
    """A beginner's commonest errors, in the user's own language."""
    if isinstance(error, IndentationError):
        return _("The indentation does not line up.")
    if isinstance(error, SyntaxError):
        wide = next((each for each in KEY_OF if f"U+{ord(each):04X}" in error.msg), None)
        if wide is None:
            return None
        return _(
            "An input method has typed {wide} where Python needs {key}.", wide=wide, key=repr(KEY_OF[wide])
        )
    if isinstance(error, NameError) and error.name:
        return _("Is {name} misspelt, or used before it is defined?", name=error.name)
    return None


@contextmanager
def blaming(place: Place, occasion: Message) -> Iterator[None]:
    try:
        yield
    except (UserError, Cancelled):
        raise
    except (Exception, SystemExit) as error:
        raise blamed(error, place, occasion) from error


@dataclass
class Calls:
    """One function of a user's, to be called with each of some tuples of arguments."""

    function: Callable[..., Any]
    arguments: Sequence[tuple[Any, ...]]
    #: Where the function begins, and the name of its class.
    place: Place
    name: str
    #: Gives the occasion of a call from its arguments.
    occasion: Callable[..., Message]
    #: On top of the usual time limit, for work that grows with the text.
    extra_seconds: float = 0

    # The runner's thread fills these in, and the caller watches them.
    returned: list[Any] = field(default_factory=list)
    finished: threading.Event = field(default_factory=threading.Event)
    _error: BaseException | None = None
    _is_abandoned: bool = False

    def results(self) -> list[Any]:
        """Make the calls, and wait. An exception or a time-out is raised with the user's file and line."""
        limit = _time_limit(self.extra_seconds)
        _guard_keyboard()
        runner = _Runner.take()
        runner.tasks.put(self._make)
        try:
            is_in_time = self._wait_for(runner, limit)
        except BaseException as error:  # from escape, ctrl+c or a request to stop
            place = self._abandon(runner)
            error.add_note(sentences(place.before(_("The code was stopped there.")), self._occasion_now()))
            raise
        if not is_in_time:
            raise _timed_out(self._abandon(runner), limit, self._occasion_now())
        _idle.append(runner)
        if self._error is not None:
            raise blamed(self._error, self.place, self._occasion_now()) from self._error
        return self.returned

    def _make(self) -> None:
        """On the runner's thread."""
        try:
            for arguments in self.arguments:
                if self._is_abandoned:
                    break
                self.returned.append(self.function(*arguments))
        except BaseException as error:
            self._error = error
        self.finished.set()

    def _wait_for(self, runner: "_Runner", limit: float) -> bool:
        """False if a call took too long. It counts its waits, since a clock runs on after ctrl+z."""
        made, waited = 0, 0.0
        while not self.finished.wait(_TICK):
            stack = runner.stack()
            if len(self.returned) > made:
                made, waited = len(self.returned), 0.0
                report_delay(made / len(self.arguments), _("asking {name} about each token", name=self.name))
            elif is_importing_a_library(stack):
                report_delay(0, _("importing the libraries of {name}", name=self.name))
            else:
                waited += _TICK
                if waited >= limit:
                    return False
                if waited >= _WORTH_REPORTING:
                    line = self.place.innermost_in(stack).line
                    stage = _("waiting for {name}, at line {line}", name=self.name, line=line)
                    report_delay(made / len(self.arguments), stage)
        return True

    def _abandon(self, runner: "_Runner") -> Place:
        """Returns the line that the user's code was at."""
        place = self.place.innermost_in(runner.stack())
        self._is_abandoned = True
        runner.abandon()
        return place

    def _occasion_now(self) -> Message:
        return self.occasion(*self.arguments[min(len(self.returned), len(self.arguments) - 1)])


def call(work: Callable[[], T], place: Place, name: str, occasion: Message, extra_seconds: float = 0) -> T:
    """`Calls`, for a single call."""
    results: list[T] = Calls(work, [()], place, name, lambda: occasion, extra_seconds).results()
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
        cause = _("{setting} cannot be {value}.", setting=LIMIT_VARIABLE, value=given)
        raise UserError(cause, _("Give a number of seconds above 0."))
    return seconds


def _timed_out(place: Place, limit: float, occasion: Message) -> Abandoned:
    cause = place.before(_("The code had not returned after {seconds:,.0f} s.", seconds=limit))
    hint = _(
        "Look for a loop that never ends. If the code is only slow, set {variable} to a longer limit.",
        variable=LIMIT_VARIABLE,
    )
    return Abandoned(sentences(cause, occasion), sentences(hint, place.quotation()))


def is_importing_a_library(stack: traceback.StackSummary) -> bool:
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
            if not is_importing_a_library(self.stack()):  # half a library would be of no use later
                raise_in(self, _Interrupt)
            self.join(_TICK)


class _Interrupt(SystemExit):
    """Python constructs it on the interrupted thread. A thread that keeps catching it is parked for good."""

    def __init__(self) -> None:
        runner = threading.current_thread()
        if isinstance(runner, _Runner):
            runner.interrupts += 1
            if runner.interrupts > _MOST_INTERRUPTS:
                threading.Event().wait()


_idle: list[_Runner] = []
_stoppers: list[threading.Thread] = []
after_fork(_idle.clear)  # a child has none of the threads


@atexit.register
def _let_runners_stop() -> None:
    """A thread that is still in torch when Python shuts down would abort the process."""
    deadline = time.monotonic() + _WAIT_AT_EXIT
    if "torch" in sys.modules:
        for stopper in _stoppers:
            stopper.join(max(deadline - time.monotonic(), 0))


def refuse_input(*prompt: object) -> NoReturn:
    problem = _("A plug-in cannot read from the keyboard or standard input.")
    raise EOFError(sentences(problem, _("Move that line under `if __name__ == '__main__':`.")))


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
