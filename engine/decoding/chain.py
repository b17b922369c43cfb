"""Joins the sampler's links into a chain, after the rules, and notes what each one cut."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.base.arrays import Floats
from engine.decoding.bans import bans_on
from engine.decoding.dead_ends import DeadEnd
from engine.decoding.distribution import Cut, Distribution
from engine.decoding.history import History, Rules
from engine.decoding.penalties import RESTRAINTS
from engine.decoding.sampler import LINKS, greedy, softmax
from engine.decoding.settings import Sampler

Link = Callable[[Floats, History], Floats]

_COLDEST = 1e-5  # a lower temperature is greedy, so that a tie cannot make it random
_WORDS_QUOTED = 4  # before a dead end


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
        allowed = self.rules.allowed(log_probs, history)
        logits = np.where(allowed, log_probs, -np.inf)
        possible = logits > -np.inf
        count = np.count_nonzero(possible)
        cuts = []
        for name, link in (self.restraints | self.links).items():
            if count == 0:
                break
            logits = link(logits, history)
            possible = logits > -np.inf
            count_before, count = count, np.count_nonzero(possible)
            if count < count_before or link is greedy:  # greedy is shown even where there was no choice
                cuts.append(Cut(name, possible, by_rank=name in self.links))

        tokens = np.flatnonzero(possible)
        if count == 0:
            dead_end = self._dead_end(log_probs, history, cuts)
            return Distribution(tokens, np.empty(0), allowed, tuple(cuts), dead_end)
        return Distribution(tokens, softmax(logits[tokens]), allowed, tuple(cuts))

    def restrain(self, log_probs: Floats, history: History) -> Floats:
        """Only the rules and the restraints, for a search."""
        logits = np.where(self.rules.allowed(log_probs, history), log_probs, -np.inf)
        for restraint in self.restraints.values():
            logits = restraint(logits, history)
        return logits

    def _dead_end(self, log_probs: Floats, history: History, cuts: list[Cut]) -> DeadEnd:
        rules, codec = self.rules, self.rules.codec
        after = codec.decode(history.ending(_WORDS_QUOTED * codec.tokens_per_word)).strip()
        settings = tuple(cut.link for cut in cuts)
        if rules.partial and not history.generated:
            return DeadEnd(after, settings, rules.partial.letters)
        if rules.is_too_short(history) and log_probs[codec.end] > -np.inf:
            return DeadEnd(after, ("min-tokens", *settings))
        return DeadEnd(after, settings)


def _switched_on(functions: dict[str, Callable[..., Floats]], settings: dict[str, Any]) -> dict[str, Link]:
    return {
        name.replace("_", "-"): _with_setting(function, settings[name])
        for name, function in functions.items()
        if name in settings
    }


def _with_setting(function: Callable[..., Floats], value: object) -> Link:
    return lambda logits, history: function(logits, history, value)
