"""Joins the sampler's links into a chain, after the rules, and notes what each one cut."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.decoding.distribution import Cut, Distribution
from engine.decoding.history import History, Rules
from engine.decoding.sampler import LINKS, greedy, softmax
from engine.decoding.settings import Sampler

Link = Callable[[Floats, History], Floats]

_COLDEST = 1e-5  # a lower temperature is greedy, so that a tie cannot make it random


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
                links[name.replace("_", "-")] = _with_setting(function, settings[name])
        return cls(rules, links)

    def apply(self, log_probs: Floats, history: History) -> Distribution:
        """From the model's log-probabilities to the distribution that a token is drawn from."""
        logits = self.rules.apply_or_force(log_probs, history)
        possible = logits > -np.inf
        count = np.count_nonzero(possible)
        cuts = []
        for name, link in self.links.items():
            new_logits = link(logits, history)
            still_possible = new_logits > -np.inf
            new_count = np.count_nonzero(still_possible)
            if new_count == 0:
                continue  # one token must survive, so this link is passed over
            if new_count < count or link is greedy:  # greedy is shown even where there was no choice
                cuts.append(Cut(name, still_possible))
            logits, possible, count = new_logits, still_possible, new_count

        tokens = np.flatnonzero(possible)
        return Distribution(tokens, softmax(logits[tokens]), self.rules.banned(history), tuple(cuts))


def _with_setting(function: Callable[..., Floats], value: object) -> Link:
    return lambda logits, history: function(logits, history, value)
