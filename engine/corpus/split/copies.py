"""Finds where a text repeats the training text word for word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.corpus.codec import Codec
from engine.corpus.split.spans import Hashes, contains, hash_of, hash_spans, sequence_starts

COPIED_WORDS = 8  # and so 40 characters
_TOKENS_PER_WORD_AT_MOST = 8  # with the punctuation between words
_BLOCK = 2**20  # tokens that are hashed at once


@dataclass(frozen=True)
class Passage:
    """Some tokens of the training text, with what stands around them."""

    before: str
    match: str
    after: str
    #: How far through the training text it is, from 0 to 1.
    place: float


class Copies:
    """An index of the training text: a sorted hash of each sequence, and of each run of `span` words."""

    def __init__(self, train: Ids, codec: Codec) -> None:
        self._train, self._codec = train, codec
        self.span = COPIED_WORDS * codec.tokens_per_word
        #: How many tokens back a new token can be expected to change what is marked.
        self.reach = self.span if codec.lossless else _TOKENS_PER_WORD_AT_MOST * self.span

    def mark(self, tokens: Sequence[int] | Ids, *, at_start: bool = True) -> Mask:
        """Which tokens are copied. `at_start` says that the first of them begins a sequence."""
        ids = np.asarray(tokens, np.int64)
        starts, stops = self._whole_sequences(ids)
        if not at_start:
            starts, stops = starts[1:], stops[1:]
        in_copied_sequence = _in_known_span(ids, starts, stops, self._sequences)
        in_copied_run = _in_known_span(ids, *self._word_runs(ids), self._runs)
        return in_copied_sequence | in_copied_run

    def has_sequence(self, tokens: Sequence[int], after: int = 0) -> bool:
        """Whether a sequence that reaches past the first `after` tokens is one of the training sequences."""
        if not len(self._sequences):  # one stream: any stretch of it counts
            return self.longest_ending(tokens) == len(tokens)
        ids, start = [*tokens, self._codec.end], 0
        while start < len(ids):
            stop = ids.index(self._codec.end, start) + 1
            if stop > after and hash_of(ids[start:stop]) in self._set_of_sequences:
                return True
            start = stop
        return False

    def passages(self, tokens: Sequence[int], most: int = 5) -> tuple[int, list[Passage]]:
        """How often these tokens occur in a row, and a few of the places, spread through the text."""
        train, length = self._train, len(tokens)
        possible_starts = max(len(train) - length + 1, 0)
        places = np.flatnonzero(train[:possible_starts] == tokens[0])
        for offset in range(1, length):
            places = places[train[places + offset] == tokens[offset]]
        every = max(math.ceil(len(places) / most), 1)
        return len(places), [self._passage(place, length) for place in places[::every].tolist()]

    def longest_ending(self, tokens: Sequence[int]) -> int:
        """The length of the longest end of `tokens` that occurs in the training text."""
        if not tokens:
            return 0
        starts = np.flatnonzero(self._train == tokens[-1])
        length = 0
        while len(starts):
            length += 1
            if length == len(tokens):
                break
            one_earlier = starts[starts > 0] - 1
            starts = one_earlier[self._train[one_earlier] == tokens[-length - 1]]
        return length

    def _passage(self, place: int, length: int) -> Passage:
        margin = 2 * self.span
        lead = min(place, margin)
        pieces = self._codec.pieces(self._train[place - lead : place + length + margin].tolist())
        return Passage(
            before="".join(pieces[:lead]),
            match="".join(pieces[lead : lead + length]),
            after="".join(pieces[lead + length :]),
            place=place / len(self._train),
        )

    def _whole_sequences(self, ids: Ids) -> tuple[Ids, Ids]:
        stops = np.flatnonzero(ids == self._codec.end) + 1
        return sequence_starts(ids, self._codec.end)[: len(stops)], stops

    def _word_runs(self, ids: Ids) -> tuple[Ids, Ids]:
        """Where each run of `span` words starts and stops. Punctuation between them must match too."""
        words = np.flatnonzero(self._is_word[ids])
        stops = words[self.span - 1 :] + 1
        return words[: len(stops)], stops

    @cached_property
    def _is_word(self) -> Mask:
        codec = self._codec
        is_word = np.array([codec.lossless or any(map(str.isalnum, token)) for token in codec.tokens])
        is_word[codec.end] = codec.lossless
        return is_word

    @cached_property
    def _runs(self) -> Hashes:
        starts = range(0, len(self._train), _BLOCK)
        blocks = (self._train[start : start + _BLOCK + self.reach] for start in starts)
        hashes = np.concatenate([hash_spans(block, *self._word_runs(block)) for block in blocks])
        hashes.sort()
        return hashes

    @cached_property
    def _set_of_sequences(self) -> set[int]:
        return set(self._sequences.tolist())

    @cached_property
    def _sequences(self) -> Hashes:
        return np.sort(hash_spans(self._train, *self._whole_sequences(self._train)))


def _in_known_span(ids: Ids, starts: Ids, stops: Ids, known: Hashes) -> Mask:
    is_known = contains(known, hash_spans(ids, starts, stops))
    changes = np.zeros(len(ids) + 1, np.int64)
    changes[starts[is_known]] += 1
    changes[stops[is_known]] -= 1
    spans_open = np.cumsum(changes[:-1])
    return spans_open > 0
