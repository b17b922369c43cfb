"""Mistakes that a user can mend, and the words to tell them with."""

import errno
from collections.abc import Sequence
from typing import NamedTuple

from engine.figures import listed
from engine.remarks import Worded
from engine.remedies import Remedy

_MOST_LISTED = 40


class UserError(Exception):
    """Something is wrong with what was asked. The message gives the cause, then the remedy.

    A remedy that is the same on the command line and in the app is simply a sentence.
    """

    def __init__(self, cause: str, remedy: Remedy | str | None = None) -> None:
        self.cause = cause
        if isinstance(remedy, str):
            self.problem = Worded(f"{cause} {remedy}".strip())
        else:
            self.problem = Worded(cause, remedy)
        super().__init__(str(self.problem))


class Option(NamedTuple):
    value: str
    #: An example or a count, to choose by.
    about: str


class Question(Worded, frozen=True):
    """A problem that is solved by giving a setting one of these values. The app offers them in a list."""

    #: The problem alone, without the values.
    lead: str = ""
    setting: str = ""
    options: tuple[Option, ...] = ()
    #: Whether the values mean nothing without their examples.
    with_examples: bool = False

    def __str__(self) -> str:
        rows = [f"  {value:<14} {about}" for value, about in self.options if self.with_examples]
        return "\n".join([super().__str__(), *rows])


class Undecided(UserError):
    def __init__(
        self, lead: str, remedy: Remedy, setting: str, options: Sequence[Option], with_examples: bool = False
    ) -> None:
        values = listed([option.value for option in options], _MOST_LISTED)
        super().__init__(lead if with_examples else f"{lead} Its {setting}s are {values}.", remedy)
        self.problem = Question(self.cause, remedy, lead, setting, tuple(options), with_examples)
        self.args = (str(self.problem),)


class NotThere(UserError):
    """A column or a speaker was asked for, of a file that has none at all."""


class NoRoom(UserError):
    """Some work was refused because it would not fit in memory."""


class NeedsPlugin(UserError):
    """A model is of a user's own class, whose file has not been named or cannot be used."""

    def __init__(self, model: str, kind: str, why_unusable: str | None = None) -> None:
        super().__init__(
            f"The model {model} needs the plug-in that has the class {kind}.",
            why_unusable or "Name that file: `nextword --plugin FILE.py …`, or in NEXTWORD_PLUGINS.",
        )


class Abandoned(UserError):
    """A call of a user's own code had not returned, and was given up. To try again would only wait again."""


class TooLarge(UserError):
    """A text is past the limit."""


#: What the user can mend. Anything else is a bug.
EXPECTED = (UserError, OSError, MemoryError)

_MAKE_ROOM = "Free some space, delete a model, or set NEXTWORD_HOME to another disk."
_GO_ELSEWHERE = "Change its permissions, or use another place (NEXTWORD_HOME moves the models)."
_REMEDIES = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: _MAKE_ROOM,
    errno.EACCES: _GO_ELSEWHERE,
    errno.EPERM: _GO_ELSEWHERE,
    errno.EROFS: _GO_ELSEWHERE,
    errno.ENOLCK: "This disk cannot lock files. Set NEXTWORD_HOME to a local one.",
}


def describe(error: BaseException) -> Worded:
    """One message for an error, with its cause and its remedy."""
    if isinstance(error, Abandoned):
        return Worded(f"{error} {where_stopped(error)}".strip())
    if isinstance(error, UserError):
        return error.problem
    if isinstance(error, MemoryError):
        return Worded("The machine ran out of memory. Use a shorter text or a smaller model.")
    if isinstance(error, OSError):
        place = f": {error.filename}" if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "Check the path and try again.")
        return Worded(f"{error.strerror or error}{place}. {remedy}")
    return Worded(f"That failed unexpectedly, by a fault in nextword or a library: {error!r}.")


def where_stopped(error: BaseException) -> str:
    """If a user's own code was running when the work was cancelled, a sentence with its file and line."""
    return " ".join(getattr(error, "__notes__", ()))


def first_line(error: BaseException) -> str:
    """Of a library's message, which may run to a page. It has no full stop."""
    line, _, _ = str(error).strip().partition("\n")
    return line.rstrip(".")
