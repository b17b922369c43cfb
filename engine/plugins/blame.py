"""Turns whatever goes wrong in a user's code into one message, with their file and line."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from engine.base.errors import UserError, first_line
from engine.base.progress import Cancelled


class PluginError(UserError):
    """The fault is in a user's own model."""


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{Path(self.file).name}, line {self.line}"

    def error(self, cause: str, hint: str = "") -> PluginError:
        return PluginError(f"{self}: {cause}", hint)


def place_of(function: object) -> Place:
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return Place(code.co_filename, code.co_firstlineno) if code else Place("the plug-in", 1)


@contextmanager
def blaming(place: Place, doing: str) -> Iterator[None]:
    """`doing` is such as "in Bigram.train". The line given is the last one of that file to have run."""
    try:
        yield
    except (UserError, Cancelled):
        raise
    except (Exception, SystemExit) as error:
        raise blamed(error, place, doing) from error


def blamed(error: BaseException, place: Place, doing: str) -> PluginError:
    place, source = last_line(traceback.extract_tb(error.__traceback__), place)
    message = first_line(error)
    if isinstance(error, SyntaxError) and error.filename == place.file:
        place, source = Place(place.file, error.lineno or place.line), (error.text or "").strip()
        message = error.msg
    what = ": ".join(filter(None, [type(error).__name__, message]))
    return place.error(f"{what}, {doing}.", f"That line is: {source}" if source else "")


def last_line(frames: traceback.StackSummary, place: Place) -> tuple[Place, str]:
    """The innermost line of that place's file among some frames, with its text. Or else the place itself."""
    theirs = [frame for frame in frames if frame.filename == place.file]
    if not theirs:
        return place, ""
    return Place(place.file, theirs[-1].lineno or place.line), theirs[-1].line or ""
