"""Follows a text through a pattern, token by token.

A *position* is the number of slots that are behind. A text can stand at several at once: in `*a`, after
"ba", the a may be the last token, or one more of the run. Its *place* is the set of them all, so each
text takes just one way through the pattern, and is counted once.
"""

import functools
import itertools
import unicodedata

import numpy as np

from engine.base.arrays import Mask
from engine.corpus.codec import Codec
from engine.corpus.scripts import is_ideograph
from engine.corpus.tokenisers.base import MARKERS
from engine.corpus.tokenisers.spacing import is_gap, without_gaps
from engine.decoding.patterns.parsing import Pattern, Slot, Takes

Place = frozenset[int]

START: Place = frozenset({0})
_REMEMBERED_PLACES = 256
#: Unicode's categories. With the signs of mathematics and money, they cover `string.punctuation`.
_PUNCTUATION = ("P", "Sm", "Sc", "Sk")


class Automaton:
    def __init__(self, pattern: Pattern, codec: Codec) -> None:
        self.slots, self._codec = pattern.slots, codec
        #: The position of a text that has met the whole pattern.
        self.goal = len(self.slots)
        #: For each position, how many more tokens it takes at least, at one for each slot.
        self.needs = _fewest_tokens(pattern)
        self._any_token = np.ones(len(codec.tokens), bool)
        self._any_token[codec.end] = False  # a wildcard stays within its unit
        self.moves = functools.lru_cache(_REMEMBERED_PLACES)(self._moves)

    def after(self, place: Place, token: int) -> Place:
        return frozenset(position for position, tokens in self.moves(place).items() if tokens[token])

    def awaited(self, place: Place) -> list[int]:
        """The tokens that the pattern spells out, and that could come next."""
        slots = [self.slots[position] for position in self._next_to_fill(place)]
        return [token for slot in slots if slot.takes is Takes.LITERAL for token in slot.tokens]

    def awaited_classes(self, place: Place) -> list[Mask]:
        """For each wildcard of one token that could come next, the tokens that it takes."""
        return [
            self.fillers(position)
            for position in self._next_to_fill(place)
            if self.slots[position].takes is not Takes.LITERAL
        ]

    def fillers(self, position: int) -> Mask:
        """The tokens that a slot takes."""
        fillers: Mask = np.logical_or.reduce([tokens for _, tokens in self._edges(position)])
        return fillers

    def _next_to_fill(self, place: Place) -> list[int]:
        return [
            next(position for position in range(start, self.goal) if self.slots[position].needs_token)
            for start in place
        ]

    def _moves(self, place: Place) -> dict[int, Mask]:
        """Each position that one more token can lead to, with the tokens that do."""
        moves: dict[int, Mask] = {}
        for position in place:
            for target, tokens in self._edges(position):
                moves[target] = moves.get(target, False) | tokens

        # A text that has reached a `*` can do all that it could from further back, so those are dropped.
        gone_further = np.zeros_like(self._any_token)
        for target in sorted(moves, reverse=True):
            moves[target] = moves[target] & ~gone_further
            if target == self.goal or self.slots[target].takes is Takes.ANY_RUN:
                gone_further = gone_further | moves[target]
        return moves

    def _edges(self, position: int) -> list[tuple[int, Mask]]:
        if position == self.goal:
            return []
        slot = self.slots[position]
        match slot.takes:
            case Takes.LITERAL | Takes.COMPLETION:
                tokens = np.zeros_like(self._any_token)
                tokens[list(slot.tokens)] = True
                return [(position + 1, tokens)]
            case Takes.ANY_WORD:
                blanks = len(list(itertools.takewhile(_is_blank, self.slots[position:])))
                filling = _words_by_width(self._codec).items()
                return [(position + width, tokens) for width, tokens in filling if width <= blanks]
            case Takes.PUNCTUATION:
                return [(position + 1, _punctuation(self._codec))]
            case Takes.ANY_RUN:
                return [(position, self._any_token), *self._edges(position + 1)]
            case Takes.WORD_BREAK:
                return [(target, tokens & self._breaks_word) for target, tokens in self._edges(position + 1)]

    @functools.cached_property
    def _breaks_word(self) -> Mask:
        return np.array([not name[0].isalnum() for name in self._codec.tokens])


def _is_blank(slot: Slot) -> bool:
    return slot.takes is Takes.ANY_WORD


@functools.lru_cache(maxsize=2)
def _words_by_width(codec: Codec) -> dict[int, Mask]:
    """The tokens that `_` takes, by how many blanks in a row each fills.

    That is one, but a subword token of several Chinese characters fills a blank for each, so that a line
    of verse has its length under any tokens. A word keeps the punctuation within it, as "don't" does.
    """
    widths = np.zeros(len(codec.tokens), int)
    for token, text in _visible_texts(codec).items():
        if codec.has_subwords:
            widths[token] = 0 if _has_punctuation(text) else max(sum(map(is_ideograph, text)), 1)
        elif not _is_punctuation(text):
            widths[token] = 1
    return {width: widths == width for width in sorted({1, *widths.tolist()} - {0})}


@functools.lru_cache(maxsize=2)
def _punctuation(codec: Codec) -> Mask:
    tokens = np.zeros(len(codec.tokens), bool)
    tokens[[token for token, text in _visible_texts(codec).items() if _is_punctuation(text)]] = True
    return tokens


def _visible_texts(codec: Codec) -> dict[int, str]:
    """What each token shows, without its spacing.

    Left out are the markers, white space, anything with a line break, and a part of a character, which
    might turn out to be any of these.
    """
    parts = set(codec.parts_of_characters)
    return {
        token: without_gaps(name).strip()
        for token, name in enumerate(codec.tokens)
        if not (name in MARKERS or token in parts or name.isspace() or is_gap(name))
        and name.splitlines() == [name]
    }


def _has_punctuation(text: str) -> bool:
    return any(unicodedata.category(character).startswith(_PUNCTUATION) for character in text)


def _is_punctuation(text: str) -> bool:
    return _has_punctuation(text) and not any(map(str.isalnum, text))


def _fewest_tokens(pattern: Pattern) -> list[int]:
    takes_one = [slot.needs_token for slot in pattern.slots]
    if pattern.is_open:
        takes_one[-1] = False  # the end token need never come
    return [sum(takes_one[position:]) for position in range(len(takes_one) + 1)]
