"""Spans of token ids: where sequences and lines begin, and the hashes by which equal spans are found."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.base.arrays import Floats, Ids, Mask
from engine.corpus.tokenisers.base import END

Hashes = NDArray[np.uint64]

_LONGEST_LINE = 400  # tokens; a longer one is judged in shorter spans
_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64
_ALL_BITS = 2**64 - 1
_SPANS_AT_ONCE = 1 << 18
_RUNS_AT_ONCE = 1 << 20
_MOST_SIEVE_BITS, _SPARE_SIEVE_BITS = 22, 5  # so about one in 2⁵ of the other hashes gets through


def sequence_starts(ids: Ids, end: int = END, also: Ids | None = None) -> Ids:
    """The position at which each sequence begins: the first, each after an end token, and any `also`."""
    is_start = np.concatenate([[True], ids[:-1] == end])
    if also is not None:
        is_start[also] = True
    return np.flatnonzero(is_start)


def line_ends(ids: Ids, types: Sequence[str]) -> Mask:
    """Which tokens end a sequence, or a line within one."""
    ends_line = np.array([number == END or token == "\n" for number, token in enumerate(types)])
    ends: Mask = ends_line[ids]
    return ends


def line_edges(ends_line: Mask) -> Ids:
    """The position at which each line begins, and then the text's length."""
    after_ends = np.flatnonzero(ends_line[:-1]) + 1
    return np.concatenate([[0], after_ends, [len(ends_line)]])


class Lines:
    """The stretches that go to one set or another whole: sequences, or the lines within them."""

    def __init__(self, ends_line: Mask) -> None:
        edges = line_edges(ends_line)
        too_long = np.flatnonzero(np.diff(edges) > _LONGEST_LINE)
        cuts = [np.arange(edges[line], edges[line + 1], _LONGEST_LINE // 4) for line in too_long]
        edges = np.unique(np.concatenate([edges, *cuts]))
        self._starts = edges[:-1]
        self._lengths = np.diff(edges)

    def mean(self, values: Ids | Mask) -> Floats:
        """For each line, the mean of its tokens' values."""
        means: Floats = np.add.reduceat(values, self._starts, dtype=np.float32) / self._lengths
        return means

    def any(self, marked: Mask) -> Mask:
        return np.logical_or.reduceat(marked, self._starts)

    def to_tokens(self, marked: Mask) -> Mask:
        return np.repeat(marked, self._lengths)


def hash_spans(ids: Ids, starts: Ids, stops: Ids) -> Hashes:
    """A polynomial hash: Σ (id + 1) · BASE^(offset in the span), mod 2**64. The spans must be in order."""
    hashes = np.empty(len(starts), np.uint64)
    for first in range(0, len(starts), _SPANS_AT_ONCE):
        some = slice(first, first + _SPANS_AT_ONCE)
        offset = starts[first]
        block = ids[offset : stops[some][-1]]
        hashes[some] = _from_running_sums(block, starts[some] - offset, stops[some] - offset)
    return hashes


def hash_of(ids: Sequence[int]) -> int:
    """What `hash_spans` gives for one span. For so little work, Python is quicker than NumPy."""
    total = 0
    for token in reversed(ids):  # Horner's rule
        total = (total + token + 1) * _BASE & _ALL_BITS
    return total


def hash_runs(ids: Ids, length: int) -> Hashes:
    """A hash of each run of `length` ids, built up by joining those of two shorter runs."""
    hashes, covered = (ids + 1).astype(np.uint64), 1
    while covered < length:
        shift = min(covered, length - covered)
        covered += shift
        joined = hashes[:-shift] * np.uint64(pow(_BASE, covered, 2**64))
        joined += hashes[shift:]
        hashes = joined
    hashes *= np.uint64(_BASE)  # so that the last id, too, reaches the leading bits
    return hashes


def running_sums(ids: Ids) -> Hashes:
    """Prefix sums of a random number for each id. A difference of two hashes the bag of ids between."""
    numbers = np.random.default_rng(0).integers(2**64, size=ids.max(initial=0) + 1, dtype=np.uint64)
    sums = np.zeros(len(ids) + 1, np.uint64)
    for start in range(0, len(ids), _SPANS_AT_ONCE):  # or indexing would copy the whole text twice
        block = ids[start : start + _SPANS_AT_ONCE]
        sums[start + 1 : start + 1 + len(block)] = sums[start] + np.cumsum(numbers[block])
    return sums


def places_of_runs(sums: Hashes, length: int, wanted: Hashes) -> Ids:
    """Given `running_sums`, where each run of this length begins whose hash is among the sorted `wanted`."""
    places = []
    for start in range(0, len(sums) - length, _RUNS_AT_ONCE):
        block = sums[start : start + _RUNS_AT_ONCE + length]
        runs = block[length:] - block[:-length]
        candidates = _resembling(runs, wanted)
        places.append(start + candidates[contains(wanted, runs[candidates])])
    return np.concatenate(places)


def hash_together(parts: Sequence[Hashes]) -> Hashes:
    """For each index, one hash of all the parts' hashes there."""
    joined = np.zeros_like(parts[0])
    for part in parts:
        joined += part
        joined *= np.uint64(_BASE)
    return joined


def contains(known: Hashes, asked: Hashes) -> Mask:
    """Which of the hashes asked about are among those known, which are sorted."""
    if not len(known):
        return np.zeros(len(asked), bool)
    found: Mask = known[np.searchsorted(known, asked).clip(max=len(known) - 1)] == asked
    return found


def first_equal(hashes: Hashes, asked_from: int = 0) -> Ids:
    """For each hash from `asked_from` on, the index of the first one that is equal to it."""
    # Grouping is slow and takes much memory, so those that cannot be in a group are sieved out first.
    wanted = hashes[asked_from:] if asked_from else _repeated(hashes)
    candidates = _resembling(hashes, wanted)
    firsts = np.arange(len(hashes), dtype=np.int32)
    if not len(candidates):
        return firsts
    in_order = candidates[np.argsort(hashes[candidates])]
    sorted_hashes = hashes[in_order]
    begins_group = np.concatenate([[True], sorted_hashes[1:] != sorted_hashes[:-1]])
    groups = np.flatnonzero(begins_group)
    first_of_group = np.minimum.reduceat(in_order, groups)
    group_sizes = np.diff(groups, append=len(in_order))
    firsts[in_order] = np.repeat(first_of_group, group_sizes)
    return firsts


def _repeated(hashes: Hashes) -> Hashes:
    in_order = np.sort(hashes)
    repeated: Hashes = in_order[1:][in_order[1:] == in_order[:-1]]
    return repeated


def _resembling(hashes: Hashes, wanted: Hashes) -> Ids:
    """The indices of the hashes that have the leading bits of a wanted one."""
    bits = min(len(wanted).bit_length() + _SPARE_SIEVE_BITS, _MOST_SIEVE_BITS)

    def leading_bits(some: Hashes) -> Ids:
        return (some >> (64 - bits)).view(np.int64)

    sieve = np.zeros(1 << bits, bool)
    sieve[leading_bits(wanted)] = True
    blocks = np.array_split(hashes, len(hashes) // _SPANS_AT_ONCE + 1)
    passes = np.concatenate([sieve.take(leading_bits(block)) for block in blocks])
    return np.flatnonzero(passes).astype(np.int32)


def _from_running_sums(ids: Ids, starts: Ids, stops: Ids) -> Hashes:
    """A span's hash is the difference of two running sums, divided by BASE^start."""
    terms = _powers(_BASE, len(ids) + 1)
    terms[0] = 0
    terms[1:] *= (ids + 1).astype(np.uint64)
    sums = np.cumsum(terms, out=terms)
    return (sums[stops] - sums[starts]) * _powers(pow(_BASE, -1, 2**64), len(sums))[starts]


def _powers(base: int, count: int) -> Hashes:
    powers = np.full(count, base, np.uint64)
    return np.cumprod(powers, out=powers)
