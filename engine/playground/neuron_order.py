"""An order for a recurrent network's neurons, in which those that rise and fall together stand together.

    similarity(a, b) = 2 cov(a, b) / (var(a) + var(b) + (mean(a) − mean(b))²)

This is Lin's concordance: a correlation that is 1 only where the values are the same, and so look the same.
It is measured on a text that the network writes itself, so it needs no corpus, and no text changes it.
"""

from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Floats
from engine.models.inside import Recurrent

_TEXTS, _LENGTH = 8, 96
_FOLLOWERS = 3  # neurons under each leader
_MEMORY = 0.6  # how much the rows above the last count, in choosing the next


def similarities(network: Recurrent) -> Floats:
    """(neurons, neurons): from −1 to 1. It is 0 for a neuron that never changes."""
    rng = np.random.default_rng(0)
    states, rows = [network.start()] * _TEXTS, []
    for _step in range(_LENGTH):
        cumulative = np.exp(network.log_probs(states)).cumsum(axis=1)
        tokens = (cumulative > rng.random((_TEXTS, 1))).argmax(axis=1)
        states = network.advance(states, tokens.tolist())
        rows += [network.neuron_values(state) for state in states]
    values = np.nan_to_num(rows)  # (tokens, neurons)
    mean, variance = values.mean(axis=0), values.var(axis=0)
    covariance = (values - mean).T @ (values - mean) / len(values)
    spread = variance[:, None] + variance + (mean[:, None] - mean) ** 2
    concordance: Floats = 2 * covariance / spread.clip(min=1e-9)
    return concordance


def similar_together(similarity: Floats, leaders: Sequence[int] = ()) -> tuple[int, ...]:
    """Each leader, with the few neurons most like it. Then each neuron is the most like those above it."""
    is_free = np.ones(len(similarity), bool)
    is_free[list(leaders)] = False
    order: list[int] = []

    def take_best(scores: Floats) -> int:
        neuron = int(np.where(is_free, scores, -np.inf).argmax())
        is_free[neuron] = False
        order.append(neuron)
        return neuron

    for leader in dict.fromkeys(leaders):
        order.append(leader)
        for _follower in range(min(_FOLLOWERS, is_free.sum())):
            take_best(similarity[leader])
    likeness = (similarity.clip(min=0) ** 4).mean(axis=1)  # highest in the heart of the tightest cluster
    while is_free.any():
        likeness = _MEMORY * likeness + similarity[take_best(likeness)]
    return tuple(order)
