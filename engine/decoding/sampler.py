"""Turns the model's distribution into the one that a token is drawn from.

Temperature comes first, then each filter, with the probabilities renormalised after each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ids
from engine.decoding.settings import Sampler

_COLD = 1e-5  # a lower temperature is greedy, so that a tie cannot make it random
_ROUNDING = 1e-6


def top_k(probs: Floats, k: int) -> int:
    return k or len(probs)


def top_p(probs: Floats, p: float) -> int:
    """The size of the nucleus: the smallest set whose probability reaches p."""
    return len(probs) if p >= 1 else int(np.searchsorted(np.cumsum(probs), p - _ROUNDING)) + 1


def min_p(probs: Floats, share: float) -> int:
    return int(np.count_nonzero(probs >= probs[0] * share * (1 - _ROUNDING)))


#: In the order applied, by the name of their setting. A filter is given the surviving
#: probabilities, best first, and says how many of them to keep.
FILTERS: dict[str, Callable[[Floats, Any], int]] = {"top_k": top_k, "top_p": top_p, "min_p": min_p}


@dataclass(frozen=True)
class Odds:
    """The sampler's distribution."""

    #: The surviving tokens, in order of id, and the probability of each.
    tokens: Ids
    probs: Floats
    #: Each filter that cut anything, with the number of tokens that it left.
    cuts: tuple[tuple[str, int], ...]
    #: The tokens that were ruled out before any filter.
    banned: Sequence[int]

    def draw(self, rng: np.random.Generator) -> int:
        cumulative = np.cumsum(self.probs)
        index = np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right")
        return int(self.tokens[min(index, len(cumulative) - 1)])

    def of(self, tokens: Ids) -> Floats:
        """The probability of each of these tokens: 0 for one that was cut."""
        index = np.searchsorted(self.tokens, tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[index] == tokens, self.probs[index], 0.0)


def mask(log_probs: Floats, banned: Sequence[int]) -> Floats:
    """A copy in which the banned tokens are impossible."""
    masked = log_probs.copy()
    masked[..., list(banned)] = -np.inf
    return masked


def apply(sampler: Sampler, log_probs: Floats, banned: Sequence[int] = ()) -> Odds:
    logits = mask(log_probs, banned)
    best = int(logits.argmax())
    if logits[best] == -np.inf:  # the model allows only banned tokens, but one must survive
        best = min(set(range(len(banned) + 1)) - set(banned))
        return Odds(np.array([best]), np.ones(1), (), banned)
    if sampler.temperature < _COLD:
        return Odds(np.array([best]), np.ones(1), (("greedy", 1),), banned)

    logits -= logits[best]
    logits *= 1 / sampler.temperature
    weights, cuts = np.exp(logits, out=logits), []
    if active := [name for name in FILTERS if name in sampler.changed()]:
        survivors = np.sort(weights[weights > 0])[::-1]
        for name in active:
            keep = max(FILTERS[name](survivors / survivors.sum(), getattr(sampler, name)), 1)
            if keep < len(survivors):
                survivors = survivors[:keep]
                cuts.append((name.replace("_", "-"), keep))
        tokens = _at_least(weights, survivors[-1], len(survivors))
    else:
        tokens = np.flatnonzero(weights > 0)
    kept = weights[tokens]
    return Odds(tokens, kept / kept.sum(), tuple(cuts), banned)


def best_first(values: Floats, count: int) -> Ids:
    """The indices of the `count` largest values, without sorting them all. Ties go to the lower."""
    if (count := min(count, len(values))) == 0:
        return np.arange(0)
    chosen = _at_least(values, np.partition(values, -count)[-count], count)
    return chosen[np.argsort(-values[chosen], kind="stable")]


def _at_least(values: Floats, threshold: float, count: int) -> Ids:
    """The `count` indices whose values reach the threshold. Ties go to the lower index."""
    chosen = values > threshold
    chosen[np.flatnonzero(values == threshold)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)
