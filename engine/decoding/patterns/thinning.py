"""Keeps a few of many weighted things, by chance, so that each keeps its weight on average.

One whose weight reaches a threshold is kept for sure. A lighter one is kept with chance weight / threshold,
and then counts for the whole threshold (Fearnhead and Clifford, 2003). None is kept twice.
"""

import numpy as np

from engine.base.arrays import Floats, Ids


def thin(weights: Floats, count: int, floor: float, rng: np.random.Generator) -> tuple[Ids, Floats]:
    """The indices of those kept, and the chance that each had.

    The threshold is the one that keeps `count` of them, or `floor` if that is higher.
    """
    threshold = max(_threshold(weights, count), floor)
    if threshold == 0:
        kept = np.flatnonzero(weights)
        return kept, np.ones(len(kept))
    # Lay the chances end to end, and keep those on which a comb falls whose teeth are 1 apart.
    chances = np.minimum(weights / threshold, 1)
    ends = np.cumsum(chances)
    teeth = np.arange(rng.random(), ends[-1])
    kept = np.unique(np.searchsorted(ends, teeth, side="right"))
    return kept, chances[kept]


def _threshold(weights: Floats, count: int) -> float:
    """The t for which Σ min(weight / t, 1) = count. It is 0 if there are no more than that to keep."""
    if np.count_nonzero(weights) <= count:
        return 0.0
    sure = 0
    threshold = float(weights.sum()) / count
    while True:
        is_sure = weights >= threshold
        now_sure = int(np.count_nonzero(is_sure))
        if now_sure == sure or now_sure >= count:
            return threshold
        sure = now_sure
        threshold = float(weights @ ~is_sure) / (count - sure)
