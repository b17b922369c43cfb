"""How well each of a network's neurons tracks a feature. `values` is always (tokens, neurons)."""

import numpy as np

from engine.base.arrays import Floats, Mask


def auc(values: Floats, is_positive: Mask) -> Floats:
    """The area under the ROC curve: the probability that the neuron ranks a positive above a negative.

    A tie counts half. So 0.5 is no better than a coin, and 0 is as telling as 1, the other way up.
    """
    areas = []
    for neuron in values.T:
        # Only the negatives need be in order, but searches are several times quicker in order too.
        positives, negatives = np.sort(neuron[is_positive]), np.sort(neuron[~is_positive])
        below = np.searchsorted(negatives, positives, side="left")
        not_above = np.searchsorted(negatives, positives, side="right")
        areas.append((below + not_above).mean() / 2 / len(negatives))
    return np.array(areas)


def correlation(values: Floats, numbers: Floats) -> Floats:
    """Pearson's r, from −1 to 1. A neuron that never changes gets 0."""
    centred_values = values - values.mean(axis=0)
    centred_numbers = numbers - numbers.mean()
    lengths = np.linalg.norm(centred_values, axis=0) * np.linalg.norm(centred_numbers)
    r: Floats = centred_numbers @ centred_values / lengths.clip(min=1e-12)
    return r
