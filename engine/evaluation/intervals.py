"""How far a mean would move on other samples of such text, by the bootstrap."""

import math

import numpy as np

from engine.arrays import Floats, Ids, Mask
from engine.corpus.split import unit_starts

_RESAMPLES = 1000
_FEWEST_UNITS = 20
_BLOCK_TOKENS, _FEWEST_BLOCKS = 50, 10  # where there are fewer units than that
_MOST_BLOCKS = 2000  # past this, neighbours are joined, to bound the time


def bootstrap(values: Floats, counted: Mask, ids: Ids, end: int) -> tuple[float, float]:
    """A 95% interval for the mean of the counted tokens' values.

    Tokens of one unit are not independent, so whole units are resampled, or blocks of tokens where
    there are few units. The seed is fixed, so an interval does not change between runs.
    """
    starts = unit_starts(ids, end)
    if len(starts) < _FEWEST_UNITS:
        block_tokens = min(_BLOCK_TOKENS, max(len(ids) // _FEWEST_BLOCKS, 1))
        starts = np.arange(0, len(ids), block_tokens)
    starts = starts[:: math.ceil(len(starts) / _MOST_BLOCKS)]
    block_sums = np.add.reduceat(np.where(counted, values, 0), starts)
    block_counts = np.add.reduceat(counted.astype(int), starts)

    picks = np.random.default_rng(0).integers(len(starts), size=(_RESAMPLES, len(starts)))
    means = block_sums[picks].sum(axis=1) / block_counts[picks].sum(axis=1).clip(min=1)
    low, high = np.quantile(means, [0.025, 0.975], method="nearest")
    return float(low), float(high)
