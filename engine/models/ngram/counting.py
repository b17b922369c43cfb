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

from engine.base.arrays import Ids, Mask
from engine.machine.memory import require_memory
from engine.models.ngram.table import MISSING, make_keys, with_start_markers
from engine.models.ngram.unique import unique

_BYTES_PER_TOKEN = 40  # to count one order, if every n-gram is new
LOWER_THE_ORDER = "Use a lower order, or a shorter text."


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
        opens_unit = counts.opens_unit
        del counts  # so that the caller may free it
        check_room(len(ids))
        counts, row_at = _count_next_order(text, row_at, opens_unit, vocabulary_size)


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
    text: Ids, shorter_at: Ids, shorter_opens_unit: Mask, vocabulary_size: int
) -> tuple[Counts, Ids]:
    """`shorter_at` is the row of the (n − 1)-gram that ends at each position. It returns the n-gram's too."""
    # No n-gram reaches across the start of a unit: none ends in <s>, nor extends one that is missing.
    start_marker = vocabulary_size
    has_context = shorter_at[:-1] != MISSING
    is_predicted = text[1:] != start_marker
    is_end = has_context & is_predicted  # for each position from the second: whether an n-gram ends there
    keys = make_keys(shorter_at[:-1][is_end], text[1:][is_end], vocabulary_size)

    # As from `np.unique`: the sorted distinct keys, each key's row among those, and the counts.
    keys, rows, counts = unique(keys)
    row_at = np.full(len(text), MISSING, np.int32)
    row_at[1:][is_end] = rows

    # An n-gram's suffix is the shorter one that ends in the same place, at any of its occurrences.
    suffixes = np.empty(len(keys), np.int32)
    suffixes[rows] = shorter_at[1:][is_end]
    # The start marker has the highest id, so the n-grams that begin with it come last.
    first_opening_context = int(np.count_nonzero(~shorter_opens_unit))
    opens_unit = keys >= first_opening_context * (vocabulary_size + 1)
    return Counts(keys, counts, suffixes, opens_unit), row_at


def check_room(tokens: int) -> None:
    require_memory(tokens * _BYTES_PER_TOKEN, "Counting the n-grams", LOWER_THE_ORDER)
