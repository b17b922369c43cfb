"""Mistakes that a user can mend, and the words to tell them with."""

import errno
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.formatting import listed
from engine.base.hints import Hint
from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note

_MOST_LISTED = 40
_CHOICES = {"column": N_("Its columns are {values}."), "speaker": N_("Its speakers are {values}.")}


class UserError(Exception):
    """Something is wrong with what was asked. The message gives the cause, then a hint at what to do.

    A hint that is the same on the command line and in the app is simply a sentence.
    """

    def __init__(self, cause: Message, hint: Hint | Message | None = None) -> None:
        self.cause = cause
        self.problem = Note(sentences(cause, hint)) if isinstance(hint, str) else Note(cause, hint)
        super().__init__(str(self.problem))


class Option(NamedTuple):
    value: str
    #: An example or a count, to choose by.
    about: str


@dataclass(frozen=True, kw_only=True)
class Question(Note):
    """A problem that is solved by giving a setting one of these values. The app offers them in a list."""

    #: The problem alone, without the values.
    lead: Message
    setting: str
    options: tuple[Option, ...]
    #: Whether the values mean nothing without their examples.
    with_examples: bool

    def __str__(self) -> str:
        rows = [f"  {value:<14} {about}" for value, about in self.options if self.with_examples]
        return "\n".join([super().__str__(), *rows])


class Undecided(UserError):
    """A text cannot be read until the user chooses its column, its speaker or its encoding."""

    def __init__(
        self, lead: Message, hint: Hint, setting: str, options: Sequence[Option], with_examples: bool = False
    ) -> None:
        values = listed([option.value for option in options], _MOST_LISTED)
        cause = lead if with_examples else sentences(lead, _(_CHOICES[setting], values=values))
        super().__init__(cause, hint)
        self.problem = Question(
            cause, hint, lead=lead, setting=setting, options=tuple(options), with_examples=with_examples
        )
        self.args = (str(self.problem),)


class NotThere(UserError):
    """A column or a speaker was asked for, of a file that has none at all."""


class NoRoom(UserError):
    """Some work was refused because it would not fit in memory."""


class NeedsPlugin(UserError):
    """A model is of a user's own class, whose file has not been named or cannot be used."""

    def __init__(self, model: str, kind: str, why_unusable: Message | None = None) -> None:
        super().__init__(
            _("The model {model} needs the plug-in that has the class {kind}.", model=model, kind=kind),
            why_unusable or _("Name that file: `nextword --plugin FILE.py …`, or in NEXTWORD_PLUGINS."),
        )


class Abandoned(UserError):
    """A call of a user's own code had not returned, and was given up. To try again would only wait again."""


class TooLarge(UserError):
    """A text is past the limit."""


#: What the user can mend. Anything else is a bug.
EXPECTED = (UserError, OSError, MemoryError)

_MAKE_ROOM = N_("Free some space, delete a model, or set NEXTWORD_HOME to another disk.")
_GO_ELSEWHERE = N_("Change its permissions, or use another place (NEXTWORD_HOME moves the models).")
_CHECK_PATH = N_("Check the path and try again.")
_HINTS = {
    errno.ENOSPC: _MAKE_ROOM,
    errno.EDQUOT: _MAKE_ROOM,
    errno.EFBIG: _MAKE_ROOM,
    errno.EACCES: _GO_ELSEWHERE,
    errno.EPERM: _GO_ELSEWHERE,
    errno.EROFS: _GO_ELSEWHERE,
    errno.ENOLCK: N_("This disk cannot lock files. Set NEXTWORD_HOME to a local one."),
}


def describe(error: BaseException) -> Note:
    """One message for an error, with its cause and what to do."""
    if isinstance(error, Abandoned):
        return Note(sentences(error.problem.with_flags(), where_stopped(error)))
    if isinstance(error, UserError):
        return error.problem
    if isinstance(error, MemoryError):
        return Note(_("The machine ran out of memory. Use a shorter text or a smaller model."))
    if isinstance(error, OSError):
        reason = error.strerror or error
        # Translators: the reason is in the operating system's words.
        cause = _("{reason}: {path}.", reason=reason, path=error.filename)
        if not error.filename:
            cause = _("{reason}.", reason=reason)
        return Note(sentences(cause, _(_HINTS.get(error.errno or 0, _CHECK_PATH))))
    return Note(
        _("That failed unexpectedly, by a fault in nextword or a library: {error}.", error=repr(error))
    )


def where_stopped(error: BaseException) -> Message:
    """If a user's own code was running when the work was cancelled, a sentence with its file and line."""
    return sentences(*getattr(error, "__notes__", ()))


def first_line(error: BaseException) -> str:
    """Of a library's message, which may run to a page. It has no full stop."""
    return str(error).strip().partition("\n")[0].rstrip(".")
