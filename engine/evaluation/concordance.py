"""A concordance: the places in the training text that were counted for an n-gram."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import END
from engine.evaluation.counts import CountedNgram

_MARGIN = 16  # words on each side


class Occurrence(NamedTuple):
    """As the text has it: what comes before an n-gram, its context, its last token, and what comes after."""

    before: str
    context: str
    last: str
    after: str


class Entry(NamedTuple):
    ngram: CountedNgram
    #: The first of its occurrences, in the text's order.
    occurrences: list[Occurrence]


def concordance(corpus: Corpus, ngrams: Iterable[CountedNgram], most: int, most_each: int) -> list[Entry]:
    """For one n-gram after another, until there are `most` occurrences in all."""
    train, start_marker = corpus.train, len(corpus.vocabulary.tokens)

    @cache  # n-grams that are listed together mostly share their context
    def ends_of(ids: tuple[int, ...]) -> Ids:
        """The position after each occurrence."""
        if ids == (start_marker,):
            return np.concatenate([[0], np.flatnonzero(train == END) + 1])
        if len(ids) == 1:
            return np.flatnonzero(train == ids[0]) + 1
        ends = ends_of(ids[:-1])
        ends = ends[ends < len(train)]
        return np.compress(train[ends] == ids[-1], ends) + 1

    entries: list[Entry] = []
    for ngram in ngrams:
        if most <= 0:
            break
        ends = ends_of(ngram.ids)[: min(most, most_each)].tolist()
        length = len(ngram.ids) - ngram.ids.count(start_marker)
        entries.append(Entry(ngram, [_occurrence(corpus, end - length, end) for end in ends]))
        most -= len(ends)
    return entries


def _occurrence(corpus: Corpus, start: int, stop: int) -> Occurrence:
    margin = _MARGIN * corpus.vocabulary.tokens_per_word
    first = max(start - margin, 0)
    pieces: Sequence[str] = corpus.vocabulary.pieces(corpus.train[first : stop + margin].tolist())
    start, stop = start - first, stop - first
    parts = pieces[:start], pieces[start : stop - 1], pieces[stop - 1 : stop], pieces[stop:]
    return Occurrence(*map("".join, parts))
