"""A dead end: a text that no token can follow without breaking a rule, a ban or no-repeat.

An unsmoothed model meets them often, since it may allow only one token. Nothing is ever given up to get past
one. Sampling drops the text and draws another, a search goes on with its other texts, and a stream stops.
"""

from engine.base.errors import UserError
from engine.base.notes import Remark
from engine.base.visible import visible


class DeadEnd(Remark, frozen=True):
    #: The last few tokens, as text.
    after: str
    #: The settings that ruled out what the model allows, by the names that users see.
    settings: tuple[str, ...] = ()
    #: The beginning of the word that had to come, if the prompt ends in one.
    letters: str = ""

    def statement(self) -> str:
        where = f"After “{visible(self.after)}”" if self.after else "At the start"
        tokens = f"word beginning “{self.letters}”" if self.letters else "token"
        if self.settings:
            return f"{where}, every {tokens} that the model allows is cut by {' or '.join(self.settings)}."
        if self.letters:
            return f"{where}, the model gives probability 0 to every {tokens}."
        return f"{where}, the model allows only <unk> or an empty sequence, which are never generated."


class DeadEndError(UserError):
    """No text could be written as it was asked for."""

    def __init__(self, subject: str, dead_end: DeadEnd, first_hint: str) -> None:
        loosen = ", loosen that limit" if dead_end.settings else ""
        hint = f"{first_hint}{loosen}, or use a model with smoothing."
        super().__init__(f"{subject} reached a dead end. {dead_end}", hint)
