"""Counts the n-grams of a text, one order at a time. `table.py` says what keys and rows are.

The n-gram that ends at a position is the (n − 1)-gram that ended just before, and one more token. So
from the row of the shorter one at each position come the keys of the longer, and equal keys are counted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ids, Mask
from engine.memory import require_memory
from engine.models.ngram.grouping import group
from engine.models.ngram.table import MISSING, make_keys, with_start_markers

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
    # No n-gram reaches across the start of a unit: none ends in <s>, nor extends one that is missing.
    start_marker = vocabulary_size
    has_context = shorter_at[:-1] != MISSING
    is_predicted = text[1:] != start_marker
    ends = 1 + np.flatnonzero(has_context & is_predicted)
    groups = group(make_keys(shorter_at[ends - 1], text[ends], vocabulary_size))

    example_ends = ends[groups.examples]
    counts = Counts(
        key=groups.distinct,
        count=groups.counts,
        suffix=shorter_at[example_ends],  # the shorter n-gram that ends at the same place
        opens_unit=shorter.opens_unit[shorter_at[example_ends - 1]],  # it does if its context does
    )
    row_at = np.full(len(text), MISSING, np.int32)
    row_at[ends] = groups.rows
    return counts, row_at


def check_room(tokens: int) -> None:
    require_memory(tokens * _BYTES_PER_TOKEN, "Counting the n-grams", "Use a lower order, or a shorter text.")
