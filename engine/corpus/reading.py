"""How a text is to be read: what the user asks for, and what that resolves to."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.settings import Settings, setting


@dataclass(frozen=True)
class Reading(Settings):
    """The user's wishes. What is left as None is chosen from the text."""

    tokens: str | None = setting(
        None,
        "What the model predicts: words and marks, characters, or whatever spaces separate.",
        choices=("word", "char", "space"),
    )
    unit: str | None = setting(
        None,
        "The stretch of text that an end token closes; none reads one unbroken stream.",
        choices=("sentence", "line", "paragraph", "none"),
    )
    encoding: str | None = setting(None, "The files' encoding, such as utf-8, cp1252 or gbk.")
    lowercase: bool = setting(False, "Read every letter as lower case.")
    raw: bool = setting(False, "Cut nothing: keep Project Gutenberg's licence and _marks_.")


#: Each layout that a text can have, with the tokens and the unit that suit it.
LAYOUTS = {
    "prose": ("word", "sentence"),
    "play": ("word", "paragraph"),
    "verse": ("word", "paragraph"),
    "list": ("char", "line"),
    "lines": ("word", "line"),
    "code": ("char", "none"),
    "tokenised": ("space", "line"),
}


class Segmentation(NamedTuple):
    """How a text is cut up. Two vocabularies that agree on it find the same tokens in a text."""

    tokens: str
    unit: str
    lowercase: bool = False

    def __str__(self) -> str:
        if self.tokens == "pretrained":
            return "pieces of words"
        tokens = {"word": "words", "char": "characters", "space": "space-separated tokens"}[self.tokens]
        units = "one stream" if self.unit == "none" else f"{self.unit}s"
        if self.lowercase:
            return f"{tokens} in {units}, lower case"
        return f"{tokens} in {units}"


@dataclass(frozen=True)
class Scheme:
    """A reading with nothing left open. A model reads every later text by its scheme."""

    tokens: str
    unit: str
    layout: str
    lowercase: bool = False
    raw: bool = False

    def __post_init__(self) -> None:
        Reading(self.tokens, self.unit)  # refuses what is not among the choices

    @classmethod
    def resolve(cls, reading: Reading, layout: str) -> "Scheme":
        tokens, unit = LAYOUTS["tokenised" if reading.tokens == "space" else layout]
        return cls(reading.tokens or tokens, reading.unit or unit, layout, reading.lowercase, reading.raw)

    @property
    def running(self) -> bool:
        """Whether one unit leads on to the next, which the items of a list do not."""
        return not (self.unit == "line" and self.layout in ("list", "lines"))

    @property
    def tokens_per_word(self) -> int:
        return 5 if self.tokens == "char" else 1

    @property
    def segmentation(self) -> Segmentation:
        return Segmentation(self.tokens, self.unit, self.lowercase)

    def __str__(self) -> str:
        return str(self.segmentation)
