"""Follows a text through a pattern, token by token.

A *position* is the number of slots that are behind. A text can stand at several at once: in `*a`, after
"ba", the a may be the last token, or one more of the run. Its *place* is the set of them all, so each
text takes just one way through the pattern, and is counted once.
"""

import functools

import numpy as np

from engine.arrays import Mask
from engine.corpus.codec import Codec
from engine.decoding.patterns.parsing import Pattern, Takes

Place = frozenset[int]

START: Place = frozenset({0})
_REMEMBERED_PLACES = 256
_TAKE_ONE_TOKEN = (Takes.LITERAL, Takes.ANY_ONE)


class Automaton:
    def __init__(self, pattern: Pattern, codec: Codec) -> None:
        self.slots, self._codec = pattern.slots, codec
        #: The position of a text that has met the whole pattern.
        self.goal = len(self.slots)
        #: For each position, how many more tokens it takes at least.
        self.needs = _fewest_tokens(pattern)
        self._any_token = np.ones(len(codec.tokens), bool)
        self._any_token[codec.end] = False  # a wildcard stays within its unit
        self.moves = functools.lru_cache(_REMEMBERED_PLACES)(self._moves)

    def after(self, place: Place, token: int) -> Place:
        return frozenset(position for position, tokens in self.moves(place).items() if tokens[token])

    def awaited(self, place: Place) -> list[int]:
        """The tokens that the pattern spells out, and that could come next."""
        awaited: list[int] = []
        for position in place:
            next_filled = (slot for slot in self.slots[position:] if slot.takes in _TAKE_ONE_TOKEN)
            awaited += next(next_filled).tokens
        return awaited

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
            case Takes.LITERAL:
                tokens = np.zeros_like(self._any_token)
                tokens[list(slot.tokens)] = True
                return [(position + 1, tokens)]
            case Takes.ANY_ONE:
                return [(position + 1, self._any_token)]
            case Takes.ANY_RUN:
                return [(position, self._any_token), *self._edges(position + 1)]
            case Takes.WORD_BREAK:
                return [(target, tokens & self._breaks_word) for target, tokens in self._edges(position + 1)]

    @functools.cached_property
    def _breaks_word(self) -> Mask:
        return np.array([not name[0].isalnum() for name in self._codec.tokens])


def _fewest_tokens(pattern: Pattern) -> list[int]:
    takes_one = [slot.takes in _TAKE_ONE_TOKEN for slot in pattern.slots]
    if pattern.is_open:
        takes_one[-1] = False  # the end token need never come
    return [sum(takes_one[position:]) for position in range(len(takes_one) + 1)]
