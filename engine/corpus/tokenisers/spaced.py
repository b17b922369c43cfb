"""`space` tokens: whatever white space separates, for text that is already tokenised."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.base.arrays import Ids
from engine.book.tokens import MARKERS
from engine.corpus.plain_text import BREAK
from engine.corpus.tokenisers.base import Numbered, Numbering, Tokeniser

_WORTH_CACHING = 5000  # characters
_IS_SPACE = bytes(chr(byte).isspace() and byte < 128 for byte in range(256))
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_SLOT_BITS = 18
_LONGEST_CACHED = 16  # bytes
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing


class Spaced(Tokeniser):
    def find(self, text: str) -> list[str]:
        return text.replace(BREAK, f" {BREAK} ").split()

    def split(self, slices: Iterable[str], types: Sequence[str] = MARKERS) -> Numbered:
        numbering, cache = Numbering(types), None
        parts: list[Ids] = [np.empty(0, np.int32)]
        for text in slices:
            if len(text) < _WORTH_CACHING or any(space in text for space in _WIDE_SPACES):
                parts.append(numbering.ids(self.find(text)))
            else:
                cache = cache or _ByteCache(numbering)
                parts.append(cache.ids(text))
        return Numbered(np.concatenate(parts), numbering.types)

    def write(self, join_state: bool | None, token: str) -> tuple[str, bool]:
        """The state says whether the sequence has a token yet."""
        if join_state:
            return f" {token}", True
        return token, True


class _ByteCache:
    """The fast twin of numbering what `find` gives. It makes a string only of a token that it has not met.

    A token of up to 16 bytes is known by three numbers: its length, its first eight bytes and its last eight.
    A hash of those picks a slot, which remembers the last token that came to it.
    """

    def __init__(self, numbering: Numbering) -> None:
        self._numbering = numbering
        self._slots = np.zeros((2**_SLOT_BITS, 4), np.uint64)  # those three numbers, and the id

    def ids(self, text: str) -> Ids:
        padding = b" " * 8
        data = padding + text.replace(BREAK, f" {BREAK} ").encode(errors="surrogatepass") + padding
        is_space = np.frombuffer(data.translate(_IS_SPACE), bool)
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, stops = edges[::2], edges[1::2]
        lengths = (stops - starts).astype(np.uint64)

        eight_bytes_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
        spare_bits = 8 * (8 - np.minimum(lengths, 8))  # of a short token's, which belong to its neighbours
        first, last = eight_bytes_at[starts] << spare_bits, eight_bytes_at[stops - 8] >> spare_bits
        hashes = ((first * _SCRAMBLE) ^ last ^ (first >> 32)) * _SCRAMBLE
        slots = (hashes >> (64 - _SLOT_BITS)).view(np.int64)  # the leading bits are the best mixed

        its_length, its_first, its_last, its_id = self._slots.take(slots, axis=0).T
        is_met = (its_length == lengths) & (its_first == first) & (its_last == last)
        is_met &= lengths <= _LONGEST_CACHED
        ids: Ids = its_id.astype(np.int32)
        new = np.flatnonzero(~is_met)
        spans = map(slice, starts[new].tolist(), stops[new].tolist())
        tokens = b" ".join(map(data.__getitem__, spans)).decode(errors="surrogatepass").split()
        ids[new] = self._numbering.ids(tokens)
        remembered = lengths[new], first[new], last[new], ids[new].astype(np.uint64)
        self._slots[slots[new]] = np.column_stack(remembered)
        return ids
