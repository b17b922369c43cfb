"""What the engine has to tell a user: a warning, a conclusion, or the cause of an error.

No code looks at a note's words. Where code needs the facts behind them, a subclass adds them as fields.
"""

from dataclasses import dataclass

import msgspec

from engine.base.hints import Hint
from engine.base.messages import Message, sentences


@dataclass(frozen=True)
class Note:
    #: What is so, in whole sentences.
    text: Message
    #: What to do about it, if that differs between the command line and the app.
    hint: Hint | None = None

    def with_flags(self) -> Message:
        """The text and its hint, as the command line and Python give them."""
        return sentences(self.text, self.hint.with_flags() if self.hint else None)

    def __str__(self) -> str:
        return str(self.with_flags())


class Remark(msgspec.Struct, frozen=True):
    """TEMPORARY: the base of the old one-sentence classes. It goes when the last of them has."""

    def statement(self) -> str:
        raise NotImplementedError

    def advice(self) -> Hint | None:
        return None

    @property
    def text(self) -> Message:
        return Message(self.statement())

    @property
    def hint(self) -> Hint | None:
        return self.advice()

    def with_flags(self) -> Message:
        return Note(self.text, self.hint).with_flags()

    def __str__(self) -> str:
        return str(self.with_flags())
