"""What a model uses to turn text into token ids and back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.base.formatting import listed
from engine.base.messages import Message, _
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.corpus.reading import Segmentation, Selection
from engine.corpus.tally import cut_notes
from engine.corpus.tokenisers.spacing import without_gaps

_MOST_NOTES = 6


@dataclass(frozen=True)
class PartialWord:
    """The beginning of a word, at the end of a prompt. The first token that is generated finishes it."""

    #: As it was typed, with the white space before it.
    typed: str
    #: Each token that begins so, in order of id, and the letters that it adds.
    endings: Mapping[int, str]

    @property
    def letters(self) -> str:
        return self.typed.lstrip()


@dataclass(frozen=True)
class Encoded:
    """A text as a model sees it."""

    ids: Ids
    known: Mask
    #: How each out-of-vocabulary word was spelled, by position. Its id is that of <unk>.
    spellings: Mapping[int, str] = field(default_factory=dict)
    #: What was read as a known variant: (as typed, as read).
    respelled: tuple[tuple[str, str], ...] = ()
    #: For a prompt, each token's share of what was typed. Empty if the tokens themselves write just that.
    as_typed: tuple[str, ...] = ()
    #: For a prompt to generate from, what was typed after its last whole token.
    partial: PartialWord | None = None
    #: For a whole text, the annotation that was cut from it, in words.
    cuts: Sequence[Message] = ()

    @property
    def unknown_words(self) -> list[str]:
        """Each one in turn, as it is written: punctuation is without the spacing that its token holds."""
        return list(map(without_gaps, self.spellings.values()))

    def spelled(self, tokens: Sequence[str]) -> list[str]:
        """Its tokens, given the codec's, with each unknown word as it was spelled."""
        return [self.spellings.get(place, tokens[token]) for place, token in enumerate(self.ids.tolist())]

    def text_notes(self) -> list[Note]:
        """How a whole text was read. Only its quotation marks are ever respelled."""
        return [*cut_notes(self.cuts), *([quotes_note()] if self.respelled else [])]

    def prompt_notes(self) -> list[Note]:
        """How a prompt was read."""
        notes = [respelled_note(typed, read) for typed, read in dict.fromkeys(self.respelled)]
        if self.spellings:
            notes.append(unknown_words_note(self.unknown_words))
        if self.partial:
            to_finish = _(
                "The model finishes “{letters}” as a word that it knows. A space after it prevents that.",
                letters=self.partial.letters,
            )
            notes.append(Note(to_finish))
        return notes[-_MOST_NOTES:]


class EncodedTexts(NamedTuple):
    """Several texts that have nothing to do with each other, end to end."""

    text: Encoded
    #: Where each begins, and then where the last one ends. One with no tokens begins where the next does.
    edges: Ids


def respelled_note(typed: str, read: str) -> Note:
    return Note(_("Read “{typed}” as “{read}”.", typed=typed, read=read))


def unknown_words_note(words: Iterable[str]) -> Note:
    quoted = [_("“{word}”", word=word) for word in dict.fromkeys(words)]
    return Note(_("Unknown to the model: {words}.", words=listed(quoted)))


def quotes_note(model: str | None = None) -> Note:
    """Name the `model` where several read the same text."""
    if model:
        return Note(_("{model}: Quotation marks are read in the style that the model knows.", model=model))
    return Note(_("Quotation marks are read in the style that the model knows."))


class Codec(ABC):
    """A `Vocabulary` for a model trained here, or a pretrained model's own tokeniser."""

    #: Each id's token. The end token is "</s>" and the unknown word is "<unk>".
    tokens: Sequence[str]
    end: int
    #: The ids that are never generated.
    banned: tuple[int, ...]
    #: Equal for two codecs that give the same ids for the same text.
    fingerprint: str
    segmentation: Segmentation
    #: What it takes from a file.
    selection: Selection
    #: Whether the tokens fix every character of the text, spaces included.
    lossless: bool
    #: How many of these tokens it takes to say about one word.
    tokens_per_word: int = 1

    @abstractmethod
    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Encoded:
        """Whole documents, read as the corpus was."""

    @abstractmethod
    def encode_prompt(self, text: str) -> Encoded:
        """A text whose last sequence stays open."""

    @abstractmethod
    def write(self, join_state: Any, token: int, spelling: str | None = None) -> tuple[str, Any]:
        """The text that a token adds, and the state to join the next one with. The first state is None."""

    def encode_each(self, texts: Sequence[str]) -> EncodedTexts:
        """Each text as `encode` reads it alone, but with no account of what was cut or respelled."""
        each = [self.encode([text]) for text in texts]
        edges = np.cumsum([0, *(len(text.ids) for text in each)])
        spellings = {
            start + position: word
            for start, text in zip(edges.tolist(), each, strict=False)
            for position, word in text.spellings.items()
        }
        ids = np.concatenate([text.ids for text in each])
        return EncodedTexts(Encoded(ids, np.concatenate([text.known for text in each]), spellings), edges)

    def encode_for_generation(self, text: str) -> Encoded:
        """Like `encode_prompt`. But an unknown last word that begins known ones is left to be finished."""
        return self.encode_prompt(text)

    def partial_word(self, typed: str) -> PartialWord | None:
        """None if no token begins with these letters, or if tokens are not whole words."""
        return None

    @property
    def has_subwords(self) -> bool:
        return self.lossless and self.segmentation.tokens != "char"

    @cached_property
    def parts_of_characters(self) -> list[int]:
        """The subword tokens that hold only some bytes of a character, and so do not write their name."""
        if not self.has_subwords:
            return []
        return [
            token
            for token, name in enumerate(self.tokens)
            if self.write(None, token)[0].strip() != name.strip()
        ]

    def unknown_share(self, text: Encoded) -> float:
        """The out-of-vocabulary rate. End tokens are left out, since every model knows those."""
        own = np.count_nonzero(text.ids != self.end)
        return float(np.count_nonzero(~text.known) / own) if own else 0.0

    def knows_too_little(self, text: Encoded) -> bool:
        """Whether so few tokens are known that their perplexity says nothing: they are the easy ones."""
        return self.unknown_share(text) > 0.5

    def banned_after(self, token: int) -> tuple[int, ...]:
        """The ids that are never generated next. No sequence is empty, so none ends as it begins."""
        return (*self.banned, self.end) if token == self.end else self.banned

    def pieces(self, ids: Iterable[int], spellings: Mapping[int, str] | None = None) -> list[str]:
        """The text that each token adds."""
        pieces, join_state = [], None
        for position, token in enumerate(ids):
            piece, join_state = self.write(join_state, token, spellings.get(position) if spellings else None)
            pieces.append(piece)
        return pieces

    def continuation(self, join_state: Any, ids: Iterable[int]) -> tuple[str, Any]:
        """Like `write`, for several tokens."""
        text = ""
        for token in ids:
            piece, join_state = self.write(join_state, token)
            text += piece
        return text, join_state

    def decode(self, ids: Iterable[int], spellings: Mapping[int, str] | None = None) -> str:
        return "".join(self.pieces(ids, spellings))

    def written_sequences(self, ids: Ids, spellings: Mapping[int, str] | None = None) -> Iterator[str]:
        """What stands before each end token, and then what stands after the last, which may be nothing."""
        pieces: list[str] = []
        join_state = None
        for position, token in enumerate(ids.tolist()):
            piece, join_state = self.write(join_state, token, spellings.get(position) if spellings else None)
            if token == self.end:
                yield "".join(pieces)
                pieces = []
            else:
                pieces.append(piece)
        yield "".join(pieces)

    def characters(self, ids: Ids) -> int:
        """The length of the text that these tokens spell."""
        return len(self.decode(ids.tolist()))
