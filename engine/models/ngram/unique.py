"""The fast twin of `np.unique`, for counting n-grams: it is quicker, and needs less memory."""

import numpy as np

from engine.arrays import Ids


def unique(keys: Ids) -> tuple[Ids, Ids, Ids, Ids]:
    """What `np.unique` gives with its index, inverse and counts. It overwrites `keys`.

    The index is of some occurrence of each distinct key, which need not be the first.
    """
    keys, places = _sort_with_places(keys)
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    firsts = np.flatnonzero(is_first)
    rows = np.empty(len(keys), np.int32)
    rows[places] = np.cumsum(is_first, dtype=np.int32) - 1
    counts = np.ediff1d(firsts, to_end=len(keys) - firsts[-1:]).astype(np.int32)
    return keys[firsts], places[firsts], rows, counts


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
