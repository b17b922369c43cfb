"""What a model uses to turn text into token ids and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.arrays import Ids, Mask
from engine.progress import Progress, silent


@dataclass(frozen=True)
class Encoded:
    """A text as a model sees it."""

    ids: Ids
    known: Mask
    #: How each unknown word was spelled, by position. Its id is that of <unk>.
    spellings: Mapping[int, str] = field(default_factory=dict)
    #: Words of a prompt that were read as a known variant: (as typed, as read).
    respelled: tuple[tuple[str, str], ...] = ()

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
    #: Equal for two codecs that cut a text into the same tokens, whichever of them they know.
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
