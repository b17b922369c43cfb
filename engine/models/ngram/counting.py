"""Counts the n-grams of a text, one order at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ids, Mask
from engine.memory import require_memory
from engine.models.ngram.table import MISSING, with_start_markers

_BYTES_PER_TOKEN = 90  # to count one order, and to smooth it if every n-gram is new


@dataclass(frozen=True)
class Counts:
    """The distinct n-grams of one order, sorted by key."""

    key: Ids
    count: Ids
    #: The row, one order down, of the n-gram without its first token.
    suffix: Ids
    #: Whether the n-gram begins with the start marker.
    opens_unit: Mask


def check_room(tokens: int) -> None:
    require_memory(tokens * _BYTES_PER_TOKEN, "Counting the n-grams", "Use a lower order, or a shorter text.")


def count(ids: Ids, size: int) -> Iterator[Counts]:
    """Yield the counts of order 1, 2, 3 and so on. `size` is V, and the start marker's id."""
    text = with_start_markers(ids, size)
    every_token = np.arange(size + 1)
    level = Counts(
        key=every_token,
        count=np.bincount(ids, minlength=size + 1).astype(np.int32),
        suffix=np.zeros(size + 1, np.int32),
        opens_unit=every_token == size,
    )
    rows = text  # the row of the n-gram that ends at each position
    predicted = text[1:] != size
    while True:
        yield level
        check_room(len(ids))
        # An n-gram ends wherever a shorter one ended just before, unless a new unit starts.
        before = np.flatnonzero(predicted & (rows[:-1] != MISSING))
        keys = rows[before] * np.int64(size + 1) + text[1:][before]
        keys, ends = _sort_together(keys, before + 1, len(level.key) * (size + 1), len(text))
        is_first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        firsts = np.flatnonzero(is_first)
        example = ends[firsts]
        level = Counts(
            key=keys[firsts],
            count=np.ediff1d(firsts, to_end=len(keys) - firsts[-1:]).astype(np.int32),
            suffix=rows[example],
            opens_unit=level.opens_unit[rows[example - 1]],
        )
        rows = np.full(len(text), MISSING, np.int32)
        rows[ends] = np.cumsum(is_first, dtype=np.int32) - 1
        del before, keys, ends, is_first, firsts, example  # not to be held while suspended


def _sort_together(keys: Ids, positions: Ids, key_limit: int, length: int) -> tuple[Ids, Ids]:
    """Sort the keys, and their positions with them."""
    bits = length.bit_length()
    if key_limit.bit_length() + bits > 63:
        order = np.argsort(keys)
        return keys[order], positions[order]
    # Where a key and its position fit one integer, a plain sort is several times faster.
    keys <<= bits
    keys |= positions
    keys.sort()
    positions = keys & ((1 << bits) - 1)
    keys >>= bits
    return keys, positions
