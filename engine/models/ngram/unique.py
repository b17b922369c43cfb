"""The fast twin of `np.unique`, for counting n-grams: it is quicker, and needs far less memory."""

from collections.abc import Iterator

import numpy as np

from engine.base.arrays import Ids

_BLOCK = 2**16  # keys that are worked on at once, so that nothing but the results is as long as the text


def unique(keys: Ids) -> tuple[Ids, Ids, Ids]:
    """What `np.unique` gives with its inverse and counts. It overwrites `keys`."""
    rows = np.empty(len(keys), np.int32)
    #: Where each distinct key first comes, in sorted order.
    firsts = np.empty(len(keys) + 1, np.int32)
    distinct = 0
    for start, block, places in _in_order(keys):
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


def _in_order(keys: Ids) -> Iterator[tuple[int, Ids, Ids]]:
    """Sorts the keys. It yields blocks of them: where each starts, its keys, and where those stood before."""
    starts = range(0, len(keys), _BLOCK)
    place_bits = len(keys).bit_length()
    key_bits = int(keys.max(initial=0)).bit_length()
    if key_bits + place_bits > 64:
        places = np.argsort(keys)
        keys.sort()
        for start in starts:
            yield start, keys[start : start + _BLOCK], places[start : start + _BLOCK]
        return
    # Where a key and its place fit one integer, a plain sort is several times faster than `argsort`.
    packed = keys.view(np.uint64)
    packed <<= np.uint64(place_bits)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    for start in starts:
        block = packed[start : start + _BLOCK]
        sorted_keys = (block >> np.uint64(place_bits)).view(np.int64)
        places = block.view(np.int64) & (2**place_bits - 1)
        yield start, sorted_keys, places
