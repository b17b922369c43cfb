"""The sampler: a chain of functions that reshape the model's distribution before a token is drawn.

Each link takes logits and the history, and returns new logits. Logits are log-probabilities that need
not be normalised, since `softmax` does that. A link cuts a token by setting its logit to −∞.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Floats, Ids
from engine.decoding.distribution import Cut, Distribution
from engine.decoding.history import History, Rules
from engine.decoding.ranking import largest
from engine.decoding.settings import Sampler

Link = Callable[[Floats, History], Floats]

_COLDEST = 1e-5  # a lower temperature is greedy, so that a tie cannot make it random
_ROUNDING = 1e-6  # so that 0.5 + 0.25 reaches 0.75, though each has been through a log and back


def softmax(logits: Floats) -> Floats:
    """P(w) = exp(logit(w)) / Σ exp(logit). Taking off the largest changes nothing, and avoids overflow."""
    weights = np.exp(logits - logits.max())
    probs: Floats = weights / weights.sum()
    return probs


def greedy(logits: Floats, history: History) -> Floats:
    """Keep only the likeliest token."""
    return _keep_only(logits, np.array([logits.argmax()]))


def temperature(logits: Floats, history: History, setting: float) -> Floats:
    """P(w) ∝ P(w)^(1/T). Below 1 this sharpens the distribution, and above 1 it flattens it."""
    return logits / setting


def top_k(logits: Floats, history: History, setting: int) -> Floats:
    """Keep the k likeliest tokens."""
    return _keep_only(logits, largest(logits, count=setting))


def top_p(logits: Floats, history: History, setting: float) -> Floats:
    """Keep the nucleus: the fewest tokens whose probabilities add up to p."""
    descending = np.sort(logits)[::-1]
    cumulative = np.cumsum(softmax(descending))
    last_kept = int(np.searchsorted(cumulative, setting - _ROUNDING))  # the first place to reach p
    nucleus = largest(logits, count=last_kept + 1, threshold=descending[last_kept])
    return _keep_only(logits, nucleus)


def min_p(logits: Floats, history: History, setting: float) -> Floats:
    """Keep the tokens with P(w) ≥ share × P(best). In logs, the product is a sum."""
    floor = logits.max() + math.log(setting) - _ROUNDING
    return np.where(logits >= floor, logits, -np.inf)


def _keep_only(logits: Floats, tokens: Ids) -> Floats:
    kept = np.full_like(logits, -np.inf)
    kept[tokens] = logits[tokens]
    return kept


#: The links in the order applied, each under the name of its setting in `Sampler`.
LINKS: dict[str, Callable[..., Floats]] = {
    "temperature": temperature,
    "top_k": top_k,
    "top_p": top_p,
    "min_p": min_p,
}


@dataclass(frozen=True)
class Chain:
    rules: Rules
    #: In order, by the names that users see.
    links: dict[str, Link]

    @classmethod
    def of(cls, sampler: Sampler, rules: Rules) -> "Chain":
        """A link for each setting that is not at its default, which is "off"."""
        settings = sampler.changed()
        links: dict[str, Link] = {}
        for name, function in LINKS.items():
            if name == "temperature" and sampler.temperature < _COLDEST:
                links["greedy"] = greedy
            elif name in settings:
                links[name.replace("_", "-")] = partial(function, setting=settings[name])
        return cls(rules, links)

    def apply(self, log_probs: Floats, history: History) -> Distribution:
        """From the model's log-probabilities to the distribution that a token is drawn from."""
        logits = self.rules.apply(log_probs, history)
        possible = logits > -np.inf
        if not possible.any():
            logits[self.rules.last_resort(history)] = 0
            possible = logits > -np.inf

        cuts = []
        for name, link in self.links.items():
            new_logits = link(logits, history)
            still_possible = new_logits > -np.inf
            if not still_possible.any():
                continue  # one token must survive, so this link is passed over
            if np.count_nonzero(still_possible) < np.count_nonzero(possible):
                cuts.append(Cut(name, still_possible))
            logits, possible = new_logits, still_possible

        tokens = np.flatnonzero(possible)
        return Distribution(tokens, softmax(logits[tokens]), self.rules.banned(history), tuple(cuts))
