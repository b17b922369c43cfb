"""How well each of a network's units tracks something. `values` is always (tokens, units)."""

import numpy as np

from engine.base.arrays import Floats, Mask


def auc(values: Floats, is_yes: Mask) -> Floats:
    """The area under the ROC curve: the chance that the unit is higher at a yes than at a no.

    A tie counts half. So 0.5 is no better than a coin, and 0 is as telling as 1, the other way up.
    """
    areas = []
    for unit in values.T:
        at_yes, at_no = unit[is_yes], np.sort(unit[~is_yes])
        noes_below = np.searchsorted(at_no, at_yes, side="left")
        noes_not_above = np.searchsorted(at_no, at_yes, side="right")
        areas.append((noes_below + noes_not_above).mean() / 2 / len(at_no))
    return np.array(areas)


def correlation(values: Floats, numbers: Floats) -> Floats:
    """Pearson's r, from −1 to 1. A unit that never changes gets 0."""
    centred_values = values - values.mean(axis=0)
    centred_numbers = numbers - numbers.mean()
    lengths = np.linalg.norm(centred_values, axis=0) * np.linalg.norm(centred_numbers)
    r: Floats = centred_numbers @ centred_values / lengths.clip(min=1e-12)
    return r
