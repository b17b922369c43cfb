"""Finds the largest few of many values without sorting them all. Ties go to the lower index."""

import numpy as np

from engine.arrays import Floats, Ids


def largest(values: Floats, count: int, threshold: float | None = None) -> Ids:
    """The indices of the `count` largest, in order of index. `threshold` is the least of them, if known."""
    if count >= len(values):
        return np.arange(len(values))
    if threshold is None:
        threshold = np.partition(values, -count)[-count]
    chosen = values > threshold
    places_left = count - np.count_nonzero(chosen)
    tied = np.flatnonzero(values == threshold)
    chosen[tied[:places_left]] = True
    return np.flatnonzero(chosen)


def best_first(values: Floats, count: int) -> Ids:
    """The indices of the `count` largest, from the largest down."""
    chosen = largest(values, count)
    return chosen[np.argsort(-values[chosen], kind="stable")]


def rank_of(values: Floats, index: int) -> int:
    """The place that `best_first` would give this one, counting from 1."""
    larger = np.count_nonzero(values > values[index])
    tied_and_earlier = np.count_nonzero(values[:index] == values[index])
    return int(larger + tied_and_earlier) + 1
