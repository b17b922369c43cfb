"""What the engine has to tell a user: a warning, a conclusion, or the cause of an error.

No code looks at a note's words. Where code needs the facts behind them, a subclass adds them as fields.
"""

from dataclasses import dataclass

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
