"""The fast twin of a binary search among a level's keys: a hash table, with linear probing.

A key's hash picks a slot. If another key has that slot, it takes the next free one. So a search starts at the
same slot, and goes on until it meets the key or a free slot. Each round below does that for all keys at once.
"""

import numpy as np

from engine.base.arrays import Ids, Mask, leading_bits_of_hash

#: In the place of a row, for an n-gram that the table does not have.
MISSING = -1

_SPARE_BITS = 2  # so at most a quarter of the slots are taken, and most searches end in the first round


class HashTable:
    def __init__(self, keys: Ids) -> None:
        """The keys must be distinct, and there must be some."""
        self._keys = keys
        self._bits = len(keys).bit_length() + _SPARE_BITS
        self._rows = np.full(2**self._bits, MISSING, np.int32)  # for each slot
        rows, slots = np.arange(len(keys)), leading_bits_of_hash(keys, self._bits)
        while len(rows):
            is_free = self._rows[slots] == MISSING
            self._rows[slots[is_free]] = rows[is_free]  # of several that want one slot, the last gets it
            unplaced = np.flatnonzero(self._rows[slots] != rows)
            rows, slots = rows[unplaced], self._next(slots[unplaced])

    def rows_of(self, wanted: Ids) -> Ids:
        """The row of each key, or `MISSING`."""
        slots = leading_bits_of_hash(wanted, self._bits)
        rows: Ids = self._rows.take(slots).astype(np.int64)
        searching = np.flatnonzero(self._is_another(rows, wanted))
        slots = slots[searching]
        while len(searching):
            slots = self._next(slots)
            rows[searching] = met = self._rows[slots]
            goes_on = np.flatnonzero(self._is_another(met, wanted[searching]))
            searching, slots = searching[goes_on], slots[goes_on]
        return rows

    def _is_another(self, rows: Ids, wanted: Ids) -> Mask:
        is_another: Mask = (rows != MISSING) & (self._keys.take(rows) != wanted)
        return is_another

    def _next(self, slots: Ids) -> Ids:
        return (slots + 1) % len(self._rows)
