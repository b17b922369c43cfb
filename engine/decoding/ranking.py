"""Finds the largest few of many values without sorting them all. Ties go to the lower index."""

import numpy as np

from engine.arrays import Floats, Ids


def best_first(values: Floats, count: int) -> Ids:
    """The indices of the `count` largest, from the largest down."""
    count = min(count, len(values))
    lowest = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > lowest)
    tied = np.flatnonzero(values == lowest)
    above_in_order = above[np.argsort(-values[above], kind="stable")]
    return np.concatenate([above_in_order, tied[: count - len(above)]])


def rank_of(values: Floats, index: int) -> int:
    """The place that `best_first` would give this one, counting from 1."""
    larger = np.count_nonzero(values > values[index])
    tied_and_earlier = np.count_nonzero(values[:index] == values[index])
    return int(larger + tied_and_earlier) + 1
