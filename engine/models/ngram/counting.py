"""Counts the n-grams of a text, one order at a time. `table.py` says what keys and rows are.

The n-gram that ends at a position is the (n − 1)-gram that ended just before, and one more token. So
from the row of the shorter one at each position come the keys of the longer, and equal keys are counted.
With V = 9, "a" as token 2, "b" as 3 and the end token as 0:

    text                  <s>    a     b     a     b    </s>
    row of the unigram     9     2     3     2     3     0
    key of the bigram            92    23    32    23    30      so 23, "a b", has a count of 2
    row of the bigram            3     0     2     0     1       among the sorted keys: 23, 30, 32, 92

The *suffix* of "a b" is "b". That is the unigram which ends where the bigram does, so its row is 3.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ids, Mask
from engine.memory import require_memory
from engine.models.ngram.table import MISSING, context_of, make_keys, with_start_markers
from engine.models.ngram.unique import unique

_BYTES_PER_TOKEN = 90  # to count one order, and to smooth it if every n-gram is new


@dataclass(frozen=True)
class Counts:
    """The distinct n-grams of one order, sorted by key."""

    key: Ids
    count: Ids
    #: The row, one order down, of the n-gram without its first token: "cat sat" for "the cat sat".
    suffix: Ids
    #: Whether the n-gram begins with the start marker.
    opens_unit: Mask


def count(ids: Ids, vocabulary_size: int) -> Iterator[Counts]:
    """Yield the counts of order 1, 2, 3 and so on, for as long as they are asked for."""
    text = with_start_markers(ids, vocabulary_size)
    counts = _count_unigrams(ids, vocabulary_size)
    row_at = text  # the row of the n-gram that ends at each position; a unigram's is its id
    while True:
        yield counts
        check_room(len(ids))
        counts, row_at = _count_next_order(text, counts, row_at, vocabulary_size)


def _count_unigrams(ids: Ids, vocabulary_size: int) -> Counts:
    start_marker = vocabulary_size
    tokens = np.arange(vocabulary_size + 1)
    return Counts(
        key=tokens,
        count=np.bincount(ids, minlength=len(tokens)).astype(np.int32),
        suffix=np.zeros(len(tokens), np.int32),  # under the unigrams is one entry, of no tokens at all
        opens_unit=tokens == start_marker,
    )


def _count_next_order(
    text: Ids, shorter: Counts, shorter_at: Ids, vocabulary_size: int
) -> tuple[Counts, Ids]:
    """`shorter_at` is the row of the (n − 1)-gram that ends at each position. It returns the n-gram's too."""
    # No n-gram reaches across the start of a unit: none ends in <s>, nor extends one that is missing.
    start_marker = vocabulary_size
    has_context = shorter_at[:-1] != MISSING
    is_predicted = text[1:] != start_marker
    ends = 1 + np.flatnonzero(has_context & is_predicted)  # the positions at which an n-gram ends
    keys = make_keys(contexts=shorter_at[ends - 1], tokens=text[ends], vocabulary_size=vocabulary_size)

    # As from `np.unique`: the sorted distinct keys, one occurrence of each, each key's row, and the counts.
    distinct_keys, occurrences, rows, counts = unique(keys)
    del keys  # as long as the text, so worth freeing
    row_at = np.full(len(text), MISSING, np.int32)
    row_at[ends] = rows

    # An n-gram's suffix is the shorter one that ends in the same place, at any of its occurrences.
    one_end_of_each = ends[occurrences]
    suffixes = shorter_at[one_end_of_each]
    opens_unit = shorter.opens_unit[context_of(distinct_keys, vocabulary_size)]
    return Counts(distinct_keys, counts, suffixes, opens_unit), row_at


def check_room(tokens: int) -> None:
    require_memory(tokens * _BYTES_PER_TOKEN, "Counting the n-grams", "Use a lower order, or a shorter text.")
