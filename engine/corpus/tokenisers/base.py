"""What a tokeniser is, how tokens get their ids, and the simplest tokeniser."""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.book.tokens import MARKERS
from engine.corpus.plain_text import BREAK

#: The ids of the two `MARKERS`, </s> and <unk>, which every vocabulary begins with.
END, UNKNOWN = 0, 1


class Numbered(NamedTuple):
    """A text as ids, and the token that each id stands for."""

    ids: Ids
    types: list[str]

    def tokens(self) -> list[str]:
        """With `BREAK` for the end token."""
        types = [BREAK, *self.types[1:]]
        return [types[token] for token in self.ids.tolist()]


class Numbering:
    """Gives each new token the next id, after those of the types that it starts with."""

    def __init__(self, types: Sequence[str] = MARKERS) -> None:
        # Looking up a new token adds it, with no Python run for each token.
        self._index: defaultdict[str, int] = defaultdict(itertools.count(len(types)).__next__)
        self._index.update(zip([BREAK, *types[1:]], itertools.count()))

    def ids(self, tokens: Sequence[str]) -> Ids:
        return np.fromiter(map(self._index.__getitem__, tokens), np.int32, len(tokens))

    @property
    def types(self) -> list[str]:
        return [MARKERS[END], *itertools.islice(self._index, 1, None)]


class Tokeniser(ABC):
    #: The tokens that are never generated, beside <unk>.
    banned: Sequence[str] = ()

    @abstractmethod
    def find(self, text: str) -> list[str]:
        """The tokens of some text, in which `BREAK` is one."""

    @abstractmethod
    def write(self, join_state: Any, token: str) -> tuple[str, Any]:
        """The text that a token adds, and the state to join the next one with. The first state is None."""

    def split(self, slices: Iterable[str], types: Sequence[str] = MARKERS) -> Numbered:
        """A text that comes in slices. Its new tokens are numbered after `types`."""
        numbering = Numbering(types)
        parts = [numbering.ids(self.find(text)) for text in slices]
        return Numbered(np.concatenate([np.empty(0, np.int32), *parts]), numbering.types)


class Characters(Tokeniser):
    """`char` tokens: each character is one."""

    def find(self, text: str) -> list[str]:
        return list(text)

    def write(self, join_state: Any, token: str) -> tuple[str, Any]:
        return token, None
