"""What a model uses to turn text into token ids and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Ids, Mask
from engine.progress import Progress, silent


@dataclass(frozen=True)
class Encoded:
    """A text as a model sees it."""

    ids: Ids
    known: Mask
    #: How each unknown word was spelled, by position. Its id is that of <unk>.
    spellings: Mapping[int, str] = field(default_factory=dict)
    #: What was read as a known variant: (as typed, as read).
    respelled: tuple[tuple[str, str], ...] = ()

    def quote_remarks(self) -> list[str]:
        """For a whole text, in which only quotation marks are ever respelled."""
        return ["Quotation marks are read in the style that the model knows."] if self.respelled else []

    def remarks(self) -> list[str]:
        """What to tell the user about how their prompt was read."""
        remarks = [f"Read “{typed}” as “{read}”." for typed, read in dict.fromkeys(self.respelled)]
        if unknown := list(dict.fromkeys(self.spellings.values())):
            listed = ", ".join(f"“{word}”" for word in unknown[:8]) + ", …" * (len(unknown) > 8)
            remarks.append(f"Unknown to the model: {listed}.")
        return remarks[-6:]


class Codec(ABC):
    #: Each id's token. The end token is "</s>" and the unknown word is "<unk>".
    tokens: Sequence[str]
    end: int
    #: The ids that are never generated.
    banned: tuple[int, ...]
    #: Equal for two codecs that give the same ids for the same text.
    fingerprint: str
    #: How it cuts a text into tokens, in words. Two vocabularies that agree on it cut a text alike.
    segmentation: str
    #: Whether the tokens fix every character of the text, spaces included.
    lossless: bool
    #: How many of these tokens it takes to say about one word.
    tokens_per_word: int = 1

    @abstractmethod
    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        """Whole documents, read as the corpus was."""

    @abstractmethod
    def encode_prompt(self, text: str) -> Encoded:
        """A text whose last unit stays open."""

    @abstractmethod
    def write(self, pen: Any, token: int, spelling: str | None = None) -> tuple[str, Any]:
        """The text that a token adds, and the pen for the next one. The first pen is None."""

    def unknown_share(self, text: Encoded) -> float:
        """Of the text's own tokens. End tokens are left out, since every model knows those."""
        own = np.count_nonzero(text.ids != self.end)
        return float(np.count_nonzero(~text.known) / own) if own else 0.0

    def knows_too_little(self, text: Encoded) -> bool:
        """Whether a figure for the known tokens would say nothing of the text: they are the easy ones."""
        return self.unknown_share(text) > 0.5

    def banned_after(self, token: int) -> tuple[int, ...]:
        """The ids that are never generated next. No unit is empty, so none is ended as it begins."""
        return (*self.banned, self.end) if token == self.end else self.banned

    def pieces(self, ids: Iterable[int], spellings: Mapping[int, str] | None = None) -> list[str]:
        """The text that each token adds."""
        pieces, pen = [], None
        for position, token in enumerate(ids):
            piece, pen = self.write(pen, token, spellings.get(position) if spellings else None)
            pieces.append(piece)
        return pieces

    def decode(self, ids: Iterable[int], spellings: Mapping[int, str] | None = None) -> str:
        return "".join(self.pieces(ids, spellings))

    def characters(self, ids: Ids) -> int:
        """The length of the text that these tokens spell."""
        return len(self.decode(ids.tolist()))
