"""The fast twin of `np.unique`, for counting n-grams: several times quicker, in half the memory."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Ids


class Groups(NamedTuple):
    #: The distinct keys, in order, and how often each occurs.
    distinct: Ids
    counts: Ids
    #: For each distinct key, the index of one place where it occurs.
    examples: Ids
    #: For each key as it was given, the index of its equal in `distinct`.
    rows: Ids


def group(keys: Ids) -> Groups:
    """It overwrites `keys`."""
    keys, places = _sort_with_places(keys)
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    firsts = np.flatnonzero(is_first)
    rows = np.empty(len(keys), np.int32)
    rows[places] = np.cumsum(is_first, dtype=np.int32) - 1
    counts = np.diff(firsts, append=len(keys)).astype(np.int32)
    return Groups(keys[firsts], counts, places[firsts], rows)


def _sort_with_places(keys: Ids) -> tuple[Ids, Ids]:
    """The keys in order, and where each stood before."""
    place_bits = len(keys).bit_length()
    key_bits = int(keys.max(initial=0)).bit_length()
    if key_bits + place_bits > 63:
        places = np.argsort(keys)
        return keys[places], places
    # Where a key and its place fit one integer, a plain sort is several times faster than `argsort`.
    keys <<= place_bits
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    places = keys & ((1 << place_bits) - 1)
    keys >>= place_bits
    return keys, places
