"""A confidence interval for a mean loss, by the block bootstrap.

The tokens of a sentence are not independent, and nor are neighbouring sentences, which share a subject.
So the text is cut into a few long blocks, and whole blocks are drawn with replacement.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.formatting import clamp

Interval = tuple[float, float]

_RESAMPLES = 4000
_MOST_BLOCKS = 20  # more would be too short to hold what neighbours share
_SEQUENCES_PER_BLOCK, _WANTED_BLOCKS = 3, 10  # a block has fewer only to make up so many blocks
_POSITIONS_PER_BLOCK = 100  # at least, where the blocks must cut through sequences
# Fewer blocks say too little of the spread. Those that cut through sequences are less independent.
_FEWEST_OF_SEQUENCES, _FEWEST_OF_POSITIONS = 3, 5


class Losses(NamedTuple):
    """A model's loss at each position of a text: at each token, or at each character."""

    values: Floats
    #: How much each position counts for. The mean loss is Σ values / Σ sizes.
    sizes: Ids
    #: The position at which each sequence begins.
    sequence_starts: Ids


def resampled_means(losses: Losses) -> Floats | None:
    """The mean loss on each of many texts that are drawn from this one's blocks. None if it is too short.

    The draws depend on the text alone, so two models' means are paired, and may be subtracted.
    """
    starts = _block_starts(losses.sizes, losses.sequence_starts)
    if starts is None:
        return None
    sums, sizes = np.add.reduceat(losses.values, starts), np.add.reduceat(losses.sizes, starts)
    picks = np.random.default_rng(0).integers(len(starts), size=(_RESAMPLES, len(starts)))
    means = sums[picks].sum(axis=1) / sizes[picks].sum(axis=1)
    mean = sums.sum() / sizes.sum()
    widened: Floats = mean + _widening(_effective_blocks(sizes)) * (means - mean)
    return widened


def middle_95(draws: Floats) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest")
    return float(low), float(high)


def _block_starts(sizes: Ids, sequence_starts: Ids) -> Ids | None:
    """Blocks of whole sequences, unless one or two sequences are most of the text."""
    blocks = clamp(len(sequence_starts) // _SEQUENCES_PER_BLOCK, _WANTED_BLOCKS, _MOST_BLOCKS)
    starts = _even_cuts(sizes, sequence_starts, blocks)
    if round(_effective_blocks(np.add.reduceat(sizes, starts))) >= _FEWEST_OF_SEQUENCES:
        return starts
    blocks = min(len(sizes) // _POSITIONS_PER_BLOCK, _MOST_BLOCKS)
    return _even_cuts(sizes, np.arange(len(sizes)), blocks) if blocks >= _FEWEST_OF_POSITIONS else None


def _even_cuts(sizes: Ids, edges: Ids, blocks: int) -> Ids:
    """The edges that come nearest to cutting the text into so many equal blocks. No block is empty."""
    edges = edges[np.add.reduceat(sizes, edges) > 0]
    size_before = np.cumsum(sizes) - sizes
    block_of_edge = size_before[edges] * blocks // sizes.sum()
    cuts: Ids = edges[np.diff(block_of_edge, prepend=-1) > 0]
    return cuts


def _effective_blocks(block_sizes: Ids) -> float:
    """How many equal blocks would tell as much as these: Kish's effective sample size."""
    shares = block_sizes / block_sizes.sum()
    return float(1 / (shares**2).sum())


def _widening(blocks: float) -> float:
    """Draws from few blocks vary too little, for two reasons, and this many times their spread is right.

    They take the variance with n where n − 1 is due. And that variance is itself an estimate, which calls for
    Student's t: at 95% and with d degrees of freedom, it is about d / (d − 1.2) times the normal's 1.96.
    """
    freedom = blocks - 1
    return math.sqrt(blocks / freedom) * freedom / (freedom - 1.2)
