"""An order for a recurrent network's neurons, in which those that rise and fall together stand together.

    similarity(a, b) = 2 cov(a, b) / (var(a) + var(b) + (mean(a) − mean(b))²)

This is Lin's concordance: a correlation that is 1 only where the values are the same, and so look the same.
It is measured on a text that the network writes itself, so it needs no corpus, and no text changes it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Mask
from engine.models.inside import Recurrent

_TEXTS, _LENGTH = 8, 96
_FOLLOWERS = 3  # neurons under each leader
_FLAT_FOLLOWER = 0.25  # a flat neuron must be so much more similar to follow a leader
_MEMORY = 0.6  # how much the rows above the last count, in choosing the next


class Habits(NamedTuple):
    #: (neurons, neurons), from −1 to 1. It is 0 for a neuron that never changes.
    similarity: Floats
    #: (neurons,): the half of them that change least from one token to the next.
    is_flat: Mask


def habits_of(network: Recurrent) -> Habits:
    rng = np.random.default_rng(0)
    states, rows = [network.start()] * _TEXTS, []
    for _step in range(_LENGTH):
        cumulative = np.exp(network.log_probs(states)).cumsum(axis=1)
        tokens = (cumulative > rng.random((_TEXTS, 1))).argmax(axis=1)
        states = network.advance(states, tokens.tolist())
        rows += [network.neuron_values(state) for state in states]
    values = np.nan_to_num(rows)  # (steps × texts, neurons)
    mean, variance = values.mean(axis=0), values.var(axis=0)
    covariance = (values - mean).T @ (values - mean) / len(values)
    spread = variance[:, None] + variance + (mean[:, None] - mean) ** 2
    change = np.abs(values[_TEXTS:] - values[:-_TEXTS]).mean(axis=0)
    return Habits(2 * covariance / spread.clip(min=1e-9), change < np.median(change))


def similar_together(habits: Habits, leaders: Sequence[int] = ()) -> tuple[int, ...]:
    """Each leader, with the few neurons most like it. Then each neuron is the most like those above it.

    The flat ones come last, since in a page of text they show little.
    """
    similarity, is_flat = habits
    is_free = np.ones(len(similarity), bool)
    is_free[list(leaders)] = False
    order: list[int] = []

    def take_best(scores: Floats, among: Mask) -> int:
        neuron = int(np.where(among, scores, -np.inf).argmax())
        is_free[neuron] = False
        order.append(neuron)
        return neuron

    for leader in dict.fromkeys(leaders):
        order.append(leader)
        for _follower in range(min(_FOLLOWERS, is_free.sum())):
            take_best(similarity[leader] - _FLAT_FOLLOWER * is_flat, is_free)
    likeness = (similarity.clip(min=0) ** 4).mean(axis=1)  # highest in the heart of the tightest cluster
    for half in (~is_flat, is_flat):
        while (is_free & half).any():
            likeness = _MEMORY * likeness + similarity[take_best(likeness, is_free & half)]
    return tuple(order)
