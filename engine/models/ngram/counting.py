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

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.base.messages import N_, _
from engine.machine.memory import require_memory
from engine.models.ngram.table import (
    MISSING,
    Level,
    context_of,
    find,
    last_token_of,
    make_keys,
    sorted_with_places,
    with_start_markers,
)

_BYTES_PER_TOKEN = 40  # to count one order, if every n-gram is new
LOWER_THE_ORDER = N_("Use a lower order, or a shorter text.")


@dataclass(frozen=True)
class Counts:
    """The distinct n-grams of one order, sorted by key."""

    key: Ids
    count: Ids
    #: The row, one order down, of the n-gram without its first token: "cat sat" for "the cat sat".
    suffix: Ids
    #: Whether the n-gram begins with the start marker.
    opens_sequence: Mask


def count(ids: Ids, vocabulary_size: int) -> Iterator[Counts]:
    """Yield the counts of order 1, 2, 3 and so on, for as long as they are asked for."""
    text = with_start_markers(ids, vocabulary_size)
    counts = _count_unigrams(ids, vocabulary_size)
    row_at = text  # the row of the n-gram that ends at each position; a unigram's is its id
    while True:
        yield counts
        opens_sequence = counts.opens_sequence
        del counts  # so that the caller may free it
        check_room(len(ids))
        counts, row_at = _count_next_order(text, row_at, opens_sequence, vocabulary_size)


def _count_unigrams(ids: Ids, vocabulary_size: int) -> Counts:
    start_marker = vocabulary_size
    tokens = np.arange(vocabulary_size + 1)
    return Counts(
        key=tokens,
        count=np.bincount(ids, minlength=len(tokens)).astype(np.int32),
        suffix=np.zeros(len(tokens), np.int32),  # under the unigrams is one entry, of no tokens at all
        opens_sequence=tokens == start_marker,
    )


def _count_next_order(
    text: Ids, shorter_at: Ids, shorter_opens_sequence: Mask, vocabulary_size: int
) -> tuple[Counts, Ids]:
    """`shorter_at` is the row of the (n − 1)-gram that ends at each position. It returns the n-gram's too."""
    # No n-gram reaches across the start of a sequence: none ends in <s>, nor extends one that is missing.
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
    first_opening_context = int(np.count_nonzero(~shorter_opens_sequence))
    opens_sequence = keys >= first_opening_context * (vocabulary_size + 1)
    return Counts(keys, counts, suffixes, opens_sequence), row_at


def recount(levels: Sequence[Level], vocabulary_size: int) -> Iterator[Counts]:
    """What `count` yielded, found again from a finished table, which keeps only the keys and the counts."""
    counts = replace(_count_unigrams(np.empty(0, np.int32), vocabulary_size), count=levels[0].count)
    yield counts
    for level in levels[1:]:
        contexts, tokens = context_of(level.key, vocabulary_size), last_token_of(level.key, vocabulary_size)
        suffixes = find(counts.key, counts.suffix[contexts], tokens, vocabulary_size)
        counts = Counts(level.key, level.count, suffixes, counts.opens_sequence[contexts])
        yield counts


def adjusted_counts(own: Counts, longer: Counts | None) -> Ids:
    """Kneser-Ney's. However often "San Francisco" came, it adds 1 to the count of its suffix, "Francisco"."""
    if longer is None:
        return own.count
    continuation_counts = np.zeros(len(own.key), np.int32)
    np.add.at(continuation_counts, longer.suffix, np.int32(1))
    return np.where(own.opens_sequence, own.count, continuation_counts)


def counts_of_counts(counts: Ids) -> Counter[int]:
    """How many n-grams have a count of 1, 2, 3 and 4. The discounts need no more."""
    return Counter({k: int(np.count_nonzero(counts == k)) for k in (1, 2, 3, 4)})


def check_room(tokens: int) -> None:
    require_memory(
        tokens * _BYTES_PER_TOKEN, _("There is not enough memory to count the n-grams."), _(LOWER_THE_ORDER)
    )


def unique(keys: Ids, block_size: int = 2**16) -> tuple[Ids, Ids, Ids]:
    """What `np.unique` gives with its inverse and counts, but sooner and in far less memory.

    It overwrites `keys`, and works a block at a time, so that only the results are as long as the text.
    """
    rows = np.empty(len(keys), np.int32)
    # Where each distinct key first comes, in sorted order.
    firsts = np.empty(len(keys) + 1, np.int32)
    distinct = 0
    keys, every_place = sorted_with_places(keys)
    for start in range(0, len(keys), block_size):
        block, places = keys[start : start + block_size], every_place[start : start + block_size]
        is_first = np.empty(len(block), bool)
        is_first[0] = distinct == 0 or block[0] != keys[distinct - 1]
        np.not_equal(block[1:], block[:-1], out=is_first[1:])
        rows[places] = np.cumsum(is_first, dtype=np.int32) + (distinct - 1)
        new = np.flatnonzero(is_first)
        keys[distinct : distinct + len(new)] = block[new]  # over keys that have been read
        firsts[distinct : distinct + len(new)] = start + new
        distinct += len(new)
    firsts[distinct] = len(keys)
    return keys[:distinct].copy(), rows, np.diff(firsts[: distinct + 1])
