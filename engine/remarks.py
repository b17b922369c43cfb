"""What the engine has to tell a user, as records.

Code looks at a remark's type and fields, and never at its words. It becomes a sentence only at the
edge: on a screen, in a report or in a log. Each package keeps its own remarks in a `remarks.py`.
"""

import msgspec

from engine.remedies import Remedy


class Remark(msgspec.Struct, frozen=True):
    def statement(self) -> str:
        """What is so, in sentences."""
        raise NotImplementedError

    def advice(self) -> Remedy | None:
        """What to do about it, if that differs between the command line and the app."""
        return None

    def __str__(self) -> str:
        if remedy := self.advice():
            return f"{self.statement()} {remedy}"
        return self.statement()


class Worded(Remark, frozen=True):
    """A remark that comes in words already: an error's message, or a sentence that was stored."""

    text: str
    remedy: Remedy | None = None

    def statement(self) -> str:
        return self.text

    def advice(self) -> Remedy | None:
        return self.remedy
