"""`space` tokens: whatever white space separates, for text that is already tokenised."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.base.arrays import Ids, leading_bits_of_hash
from engine.book.tokens import MARKERS
from engine.corpus.plain_text import BREAK, joined
from engine.corpus.tokenisers.base import Numbered, Numbering, Tokeniser

_SHORTEST_BY_BYTES = 20_000  # characters; a shorter text has too few repeats to repay NumPy's calls
_AT_ONCE = 400_000  # characters; the more there are, the fewer tokens are the first of their type
_IS_SPACE = bytes(chr(byte).isspace() and byte < 128 for byte in range(256))
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_LONGEST_COMPARED = 16  # bytes


class Spaced(Tokeniser):
    def find(self, text: str) -> list[str]:
        return text.replace(BREAK, f" {BREAK} ").split()

    def split(self, slices: Iterable[str], types: Sequence[str] = MARKERS) -> Numbered:
        numbering = Numbering(types)
        parts: list[Ids] = [np.empty(0, np.int32)]
        for text in joined(slices, _AT_ONCE, " "):
            if len(text) < _SHORTEST_BY_BYTES or any(space in text for space in _WIDE_SPACES):
                parts.append(numbering.ids(self.find(text)))
            else:
                parts.append(_ids_by_bytes(text, numbering))
        return Numbered(np.concatenate(parts), numbering.types)

    def write(self, join_state: bool | None, token: str) -> tuple[str, bool]:
        """The state says whether the sequence has a token yet."""
        if join_state:
            return f" {token}", True
        return token, True


def _ids_by_bytes(text: str, numbering: Numbering) -> Ids:
    """The fast twin of numbering what `find` gives. Most repeats of a token never become strings.

    A token of up to 16 bytes is known by three numbers: its length, its first eight bytes and its last eight.
    A hash of those picks a slot. A token that equals the first one in its slot takes that one's id.
    """
    padding = b" " * 8
    data = padding + text.replace(BREAK, f" {BREAK} ").encode(errors="surrogatepass") + padding
    is_space = np.frombuffer(data.translate(_IS_SPACE), bool)
    edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
    starts, stops = edges[::2], edges[1::2]
    places, lengths = np.arange(len(starts)), stops - starts

    eight_bytes_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    spare_bits = (8 * (8 - np.minimum(lengths, 8))).view(np.uint64)  # which are a short token's neighbours'
    head, tail = eight_bytes_at[starts] << spare_bits, eight_bytes_at[stops - 8] >> spare_bits
    # Any mix will do, since tokens are compared below. A short token's head is all in its high bits.
    mixed = head + (head >> 29) + 3 * tail
    bits = len(places).bit_length() + 1  # at least two slots for each token
    slots = leading_bits_of_hash(mixed, bits)
    first_in_slot = np.full(2**bits, len(places))
    np.minimum.at(first_in_slot, slots, places)
    first = first_in_slot.take(slots)

    is_repeat = (first != places) & (lengths <= _LONGEST_COMPARED)
    for number in (lengths, head, tail):
        is_repeat &= number.take(first) == number
    others = np.flatnonzero(~is_repeat)
    spans = map(slice, starts[others].tolist(), stops[others].tolist())
    tokens = b" ".join(map(data.__getitem__, spans)).decode(errors="surrogatepass").split()
    ids = np.empty(len(places), np.int32)
    ids[others] = numbering.ids(tokens)
    first[others] = others
    return ids.take(first)
