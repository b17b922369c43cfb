"""What a user is told about how their text was read."""

from collections.abc import Sequence

from engine.base.formatting import listed
from engine.base.notes import Note, Remark

_LISTED_WORDS = 8


class Skipped(Remark, frozen=True):
    """A file in a folder was passed over."""

    reason: str

    def statement(self) -> str:
        return f"Skipped: {self.reason}"


class Taken(Remark, frozen=True):
    """What was read, of files that hold more than their text."""

    what: tuple[str, ...]
    speakers: tuple[str, ...]

    @classmethod
    def if_any(cls, what: Sequence[str], speakers: Sequence[str]) -> list[Note]:
        return [cls(tuple(what), tuple(speakers))] if what else []

    def statement(self) -> str:
        by = f", by {listed(self.speakers)}" if self.speakers else ""
        return f"Taken: {'; '.join(self.what)}{by}."


class LeftOut(Remark, frozen=True):
    what: tuple[str, ...]

    @classmethod
    def if_any(cls, what: Sequence[str]) -> list[Note]:
        return [cls(tuple(what))] if what else []

    def statement(self) -> str:
        return f"Left out: {'; '.join(self.what)}."


class Trimmed(Remark, frozen=True):
    what: str

    def statement(self) -> str:
        return f"Cut: {self.what}."


class Example(Remark, frozen=True):
    """A line before its annotation is cut, or after."""

    when: str
    line: str

    @classmethod
    def if_any(cls, example: tuple[str, str] | None) -> list[Note]:
        return [cls("Before:", example[0]), cls("After: ", example[1] or "(nothing)")] if example else []

    def statement(self) -> str:
        return f"{self.when} {self.line}"


class Repeats(Remark, frozen=True):
    """All three are counts of tokens."""

    repeated: int
    set_aside: int
    total: int

    def statement(self) -> str:
        share = self.repeated / max(self.total, 1)
        percent = f"{share:.0%}" if share >= 0.01 else f"{share:.2%}"
        if self.set_aside:
            fate = f"except {self.set_aside:,} tokens that repeat held-out text"
        else:
            fate = "and never held out"
        return (
            f"{percent} of the text is repeated ({self.repeated:,} tokens). Repeats are trained on, {fate}."
        )


class TooSmallToHoldOut(Remark, frozen=True):
    has_repeats: bool

    def statement(self) -> str:
        text = "The text, apart from its repeats," if self.has_repeats else "The text"
        return f"{text} is too small to hold any out, so it has no held-out figure."


class ValidationUnknown(Remark, frozen=True):
    text_name: str

    def statement(self) -> str:
        return (
            f"Most words of {self.text_name} are unknown to training, so there is no held-out figure: "
            "it would rest on the few that are known. Characters may suit this text better."
        )


class ValidationSeen(Remark, frozen=True):
    def statement(self) -> str:
        return "The model is trained on its validation text, so its figures flatter it."


class QuotesRestyled(Remark, frozen=True):
    #: Which model, where several read the text.
    model: str | None = None

    def statement(self) -> str:
        sentence = "Quotation marks are read in the style that the model knows."
        if self.model:
            return f"{self.model}: {sentence}"
        return sentence


class Respelled(Remark, frozen=True):
    typed: str
    read: str

    def statement(self) -> str:
        return f"Read “{self.typed}” as “{self.read}”."


class UnknownWords(Remark, frozen=True):
    words: tuple[str, ...]

    def statement(self) -> str:
        listed = [f"“{word}”" for word in self.words[:_LISTED_WORDS]]
        if len(self.words) > _LISTED_WORDS:
            listed.append("…")
        return f"Unknown to the model: {', '.join(listed)}."


class WordToFinish(Remark, frozen=True):
    letters: str

    def statement(self) -> str:
        return f"The model finishes “{self.letters}” as a word that it knows. A space after it prevents that."


class SeenBefore(Remark, frozen=True):
    tokens: int

    def statement(self) -> str:
        return f"{self.tokens:,} tokens are not held out: a model that this one is made from has seen them."


class AllSeenBefore(Remark, frozen=True):
    def statement(self) -> str:
        return (
            "There is no held-out figure, since a model that this one is made from has seen what would be "
            "held out."
        )
