"""Finds the largest few of many values without sorting them all. Ties go to the lower index."""

import numpy as np

from engine.base.arrays import Floats, Ids


def best_first(values: Floats, count: int) -> Ids:
    """The indices of the `count` largest, from the largest down."""
    count = min(count, len(values))
    contenders = _contenders(values, count)
    their_values = values[contenders]
    lowest = np.partition(their_values, -count)[-count]
    above = contenders[their_values > lowest]
    tied = contenders[their_values == lowest]
    above_in_order = above[np.argsort(-values[above], kind="stable")]
    return np.concatenate([above_in_order, tied[: count - len(above)]])


def _contenders(values: Floats, count: int) -> Ids:
    """The indices of the `count` largest, among others that a quick look cannot rule out.

    Cut the values into `count` slices. At least `count` values reach the smallest of the slices' maxima.
    """
    slice_length = len(values) // count
    slices = values[: count * slice_length].reshape(count, slice_length)
    floor = slices.max(axis=1).min()
    is_too_small = values < floor
    return np.flatnonzero(~is_too_small)


def rank_of(values: Floats, index: int) -> int:
    """The place that `best_first` would give this one, counting from 1."""
    larger = np.count_nonzero(values > values[index])
    tied_and_earlier = np.count_nonzero(values[:index] == values[index])
    return int(larger + tied_and_earlier) + 1
