"""Sets a tenth of a text aside, in blocks spread through it: half to validate, half to test.

Held-out text must be text that training never sees. So where a text repeats itself:

1. Only its first telling can be held out. A repeat is trained on.
2. A held-out line that is repeated more than the lines around it, as a chorus is, is trained on too.
3. A repeat of what is still held out, as in the second copy of a book, is set aside.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.base.formatting import clamp
from engine.corpus.tokenisers.base import END

#: A text with fewer of both is too small to hold any out.
FEW_UNITS, FEW_TOKENS = 100, 2000
_CYCLE, _VALID, _TEST = 20, 7, 12  # of every 20 blocks, the 8th validates and the 13th tests
# More cycles spread the held-out text more evenly, and longer blocks keep more of its context.
_UNITS_PER_CYCLE, _TOKENS_PER_CYCLE, _MOST_CYCLES = 50, 4000, 20
_NEAR_EDGE = 0.45  # of a block; under a half, so that two cuts never move to one edge
_LONGEST_LINE = 400  # tokens; a longer one is judged in pieces
_NEIGHBOURS = 100  # lines
_SLACK = 0.25  # a line may share this much of itself with others, and still count as said no oftener
_MANY_REPEATS, _MOST_SET_ASIDE = 0.1, 0.2  # shares of the text


class Part(IntEnum):
    TRAIN = 0
    VALID = 1
    TEST = 2
    SET_ASIDE = 3


class Split(NamedTuple):
    #: Each token's `Part`.
    parts: Ids
    #: How many tokens are in lines that repeat earlier text.
    repeated: int
    #: Whether the repeats changed what is held out.
    changed: bool


def sequence_starts(ids: Ids, end: int = END) -> Ids:
    """The position at which each unit begins."""
    after_ends = np.flatnonzero(ids[:-1] == end) + 1
    return np.concatenate([[0], after_ends])


def line_ends(ids: Ids, types: Sequence[str]) -> Mask:
    """Which tokens end a unit, or a line within one."""
    ends_line = np.array([number == END or token == "\n" for number, token in enumerate(types)])
    ends: Mask = ends_line[ids]
    return ends


def line_edges(ends_line: Mask) -> Ids:
    """The position at which each line begins, and then the text's length."""
    after_ends = np.flatnonzero(ends_line[:-1]) + 1
    return np.concatenate([[0], after_ends, [len(ends_line)]])


def split(ids: Ids, origins: Ids, ends_line: Mask) -> Split:
    """`origins` says where each token was first said, as `repeats.find_origins` does."""
    starts = sequence_starts(ids)
    plain = _in_blocks(starts, len(ids))
    is_repeat = origins != np.arange(len(ids), dtype=origins.dtype)
    if not is_repeat.any():
        return Split(plain, 0, False)

    lines = Lines(ends_line)
    repeats = lines.mean(is_repeat) > 0.5
    if repeats.all():  # one word, over and over
        repeats[0] = False
    first_telling = ~lines.to_tokens(repeats)
    parts = np.full(len(ids), Part.TRAIN, np.int8)
    if first_telling.mean() > 1 - _MANY_REPEATS:
        parts[first_telling] = plain[first_telling]
    else:  # blocks laid over the whole text might miss the first telling
        told = np.cumsum(first_telling, dtype=np.int32)
        # The text's length, and where its units start, once the repeats are taken out.
        told_length = int(told[-1])
        told_starts = np.unique(told[starts] - first_telling[starts])
        parts[first_telling] = _in_blocks(told_starts[told_starts < told_length], told_length)

    copies_of_origin = np.bincount(origins).astype(np.int32)
    times_said = lines.mean(copies_of_origin[origins])
    usual = np.ones(len(repeats))
    usual[~repeats] = _local_median(times_said[~repeats])
    # Where nearly every line shares something with others, hold out only what is said once.
    for most_times in (usual, 1):
        parts[lines.to_tokens(times_said > most_times + _SLACK)] = Part.TRAIN
        held_out = parts != Part.TRAIN
        set_aside = lines.to_tokens(repeats & lines.any(held_out[origins]))
        if set_aside.mean() <= _MOST_SET_ASIDE:
            break
    parts[set_aside] = Part.SET_ASIDE
    if Part.VALID not in parts or Part.TEST not in parts:
        parts[:] = Part.TRAIN
    return Split(parts, int(np.count_nonzero(~first_telling)), not np.array_equal(parts, plain))


def _in_blocks(starts: Ids, length: int) -> Ids:
    """Each token's part, for a text with these units and no repeats. A tiny text is all training."""
    units = len(starts)
    edges = np.append(starts, length)
    if units < FEW_UNITS and length < FEW_TOKENS:
        return np.full(length, Part.TRAIN, np.int8)
    if units >= FEW_UNITS and np.diff(edges).max() < length / _CYCLE:
        blocks = _CYCLE * clamp(units // _UNITS_PER_CYCLE, 2, _MOST_CYCLES)
        cuts = edges[np.arange(1, blocks) * units // blocks]
    else:
        # Few or huge units: cut by position, at a unit's edge where one is near.
        blocks = _CYCLE * clamp(length // _TOKENS_PER_CYCLE, 1, _MOST_CYCLES)
        cuts = np.arange(1, blocks) * length // blocks
        after = np.searchsorted(edges, cuts)
        below, above = edges[after - 1], edges[after]
        nearest = np.where(cuts - below < above - cuts, below, above)
        cuts = np.where(np.abs(nearest - cuts) < _NEAR_EDGE * length / blocks, nearest, cuts)
    parts = np.full(blocks, Part.TRAIN, np.int8)
    parts[_VALID::_CYCLE] = Part.VALID
    parts[_TEST::_CYCLE] = Part.TEST
    return np.repeat(parts, np.diff(cuts, prepend=0, append=length))


class Lines:
    """The stretches that go to one part or another whole: units, or the lines within them."""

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


def _local_median(values: Floats) -> Floats:
    """For each value, the median of it and its neighbours."""
    groups = np.array_split(values, max(len(values) // _NEIGHBOURS, 1))
    medians = [np.sort(group)[(len(group) - 1) // 2] for group in groups]
    return np.repeat(medians, [len(group) for group in groups])
