"""The sampler: a chain of functions that reshape the model's distribution, and then a random draw.

    logits = the model's log-probabilities
    for each link that is switched on:  logits = link(logits, history, its setting)
    token = draw(softmax(logits))

That loop is `Chain.apply`, which also notes what each link cut, for the screen. At a temperature of 0,
`greedy` takes the place of `temperature`.

Logits are log-probabilities that need not be normalised. A link cuts a token by setting its logit to −∞.
The history is the text so far. The links that look at it are in `restraints.py`, and come before these.
"""

import math
from collections.abc import Callable

import numpy as np

from engine.base.arrays import Floats
from engine.decoding.history import History

_ROUNDING = 1e-6  # so that 0.5 + 0.25 reaches 0.75, though each has been through a log and back


def softmax(logits: Floats) -> Floats:
    """P(w) = exp(logit(w)) / Σ exp(logit). Taking off the largest changes nothing, and avoids overflow."""
    weights = np.exp(logits - logits.max())
    probs: Floats = weights / weights.sum()
    return probs


def draw(probs: Floats, rng: np.random.Generator) -> int:
    """Lay the probabilities end to end, and give the index of the one on which a uniform number falls."""
    cumulative = np.cumsum(probs)
    point = rng.random() * cumulative[-1]  # the sum is 1, but for rounding
    index = int(np.searchsorted(cumulative, point, side="right"))
    return min(index, len(probs) - 1)


def greedy(logits: Floats, history: History) -> Floats:
    """Keep only the likeliest token."""
    return _keep_best(logits, count=1, lowest=logits.max())


def temperature(logits: Floats, history: History, t: float) -> Floats:
    """P′(w) ∝ P(w)^(1/t). Below 1 this sharpens the distribution, and above 1 it flattens it."""
    return logits * (1 / t)  # multiplying is quicker than dividing


def top_k(logits: Floats, history: History, k: int) -> Floats:
    """Keep the k likeliest tokens."""
    k = min(k, len(logits))
    kth_largest = np.partition(logits, -k)[-k]
    return _keep_best(logits, count=k, lowest=kth_largest)


def top_p(logits: Floats, history: History, p: float) -> Floats:
    """Keep the nucleus: the fewest tokens whose probabilities add up to at least p."""
    ascending = np.sort(logits)
    descending = ascending[::-1]
    cumulative = np.cumsum(softmax(ascending)[::-1])
    last_kept = int(np.searchsorted(cumulative, p - _ROUNDING))  # the first place at which the sum reaches p
    return _keep_best(logits, count=last_kept + 1, lowest=descending[last_kept])


def min_p(logits: Floats, history: History, share: float) -> Floats:
    """Keep the tokens with P(w) ≥ share × P(best). In logs, the product is a sum."""
    floor = logits.max() + math.log(share) - _ROUNDING
    return np.where(logits >= floor, logits, -np.inf)


def _keep_best(logits: Floats, count: int, lowest: float) -> Floats:
    """Keep `count` tokens, down to the logit `lowest`. Of those that tie there, the lower ids come first."""
    above = np.flatnonzero(logits > lowest)
    tied = np.flatnonzero(logits == lowest)
    kept = np.concatenate([above, tied])[:count]
    new_logits = np.full_like(logits, -np.inf)
    new_logits[kept] = logits[kept]
    return new_logits


#: The links in the order applied, each under the name of the setting that switches it on.
LINKS: dict[str, Callable[..., Floats]] = {
    "temperature": temperature,
    "top_k": top_k,
    "top_p": top_p,
    "min_p": min_p,
}
