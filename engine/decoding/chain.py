"""Joins the sampler's links into a chain, after the rules, and notes what each one cut."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.decoding.bans import bans_on
from engine.decoding.distribution import Cut, Distribution
from engine.decoding.history import History, Rules
from engine.decoding.restraints import RESTRAINTS
from engine.decoding.sampler import LINKS, greedy, softmax
from engine.decoding.settings import Sampler

Link = Callable[[Floats, History], Floats]

_COLDEST = 1e-5  # a lower temperature is greedy, so that a tie cannot make it random


@dataclass(frozen=True)
class Chain:
    rules: Rules
    #: Each in order, by the names that users see. The restraints come first.
    links: dict[str, Link]
    restraints: dict[str, Link] = field(default_factory=dict)

    @classmethod
    def of(cls, sampler: Sampler, rules: Rules) -> "Chain":
        """A link for each setting that is not at its default, which is "off"."""
        settings = sampler.changed()
        if sampler.ban:
            settings["ban"] = bans_on(sampler.ban, rules.codec)
        links = _switched_on(LINKS, settings)
        if sampler.temperature < _COLDEST:
            del links["temperature"]
            links = {"greedy": greedy, **links}
        return cls(rules, links, _switched_on(RESTRAINTS, settings))

    def apply(self, log_probs: Floats, history: History) -> Distribution:
        """From the model's log-probabilities to the distribution that a token is drawn from."""
        logits = self.rules.apply_or_force(log_probs, history)
        possible = logits > -np.inf
        count = np.count_nonzero(possible)
        cuts = []
        for name, link in (self.restraints | self.links).items():
            new_logits = link(logits, history)
            still_possible = new_logits > -np.inf
            new_count = np.count_nonzero(still_possible)
            if new_count == 0:
                continue  # one token must survive, so this link is passed over
            if new_count < count or link is greedy:  # greedy is shown even where there was no choice
                cuts.append(Cut(name, still_possible, by_rank=name in self.links))
            logits, possible, count = new_logits, still_possible, new_count

        tokens = np.flatnonzero(possible)
        return Distribution(tokens, softmax(logits[tokens]), self.rules.banned(history), tuple(cuts))

    def restrain(self, log_probs: Floats, history: History) -> Floats:
        """Only the rules and the restraints. It may leave no token, since a search has other texts to try."""
        logits = self.rules.apply(log_probs, history)
        for restraint in self.restraints.values():
            logits = restraint(logits, history)
        return logits


def _switched_on(functions: dict[str, Callable[..., Floats]], settings: dict[str, Any]) -> dict[str, Link]:
    return {
        name.replace("_", "-"): _with_setting(function, settings[name])
        for name, function in functions.items()
        if name in settings
    }


def _with_setting(function: Callable[..., Floats], value: object) -> Link:
    return lambda logits, history: function(logits, history, value)
