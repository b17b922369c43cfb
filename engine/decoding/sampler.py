"""The sampler: turns a model's prediction into the distribution that the next token is drawn from.

    logits = the model's log-probabilities, without the tokens that the rules forbid
    for each logits processor that is switched on:  logits = processor(logits, history)
    token = draw(softmax(logits))

The bans and penalties of `penalties.py` come first. Then come the *warpers*, which are the functions of
`book/sampling.py`: temperature or greedy, top-k, top-p and min-p. Each cut is recorded, for the screen.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.book.sampling import ROUNDING, draw, greedy, min_p, softmax, temperature
from engine.decoding.penalties import PENALTIES, bans_on
from engine.decoding.rules import DeadEnd, History, Rules
from engine.decoding.settings import Sampler

LogitsProcessor = Callable[[Floats, History], Floats]

_LOWEST_TEMPERATURE = 1e-5  # a lower one is greedy, so that a tie cannot make it random
_BLOCK = 256  # tokens
_WORDS_QUOTED = 4  # before a dead end


def fast_top_k(logits: Floats, k: int) -> Floats:
    """The twin of the book's `top_k`. It finds the kth largest logit without sorting."""
    k = min(k, len(logits))
    kth_largest = np.partition(logits, -k)[-k]
    is_kept = logits >= kth_largest
    if surplus := int(np.count_nonzero(is_kept)) - k:  # of those that tie there, the lower ids are kept
        is_kept[np.flatnonzero(logits == kth_largest)[-surplus:]] = False
    return np.where(is_kept, logits, -np.inf)


def fast_top_p(logits: Floats, p: float) -> Floats:
    """The twin of the book's `top_p`. It sorts only the probabilities that may be in the nucleus."""
    probs = softmax(logits)
    # Those under (1 − p) / V add up to less than 1 − p, so the others reach p without them.
    largest_first = np.sort(np.compress(probs >= (1 - p) / len(probs), probs))[::-1]
    nucleus_size = int(np.searchsorted(np.cumsum(largest_first), p - ROUNDING)) + 1
    return fast_top_k(logits, nucleus_size)


def fast_draw(logits: Floats, rng: np.random.Generator) -> int:
    """The twin of the book's `draw(softmax(logits))`. It finds the point's block, and then its token."""
    weights = logits - logits.max()
    np.exp(weights, out=weights)
    block_ends = np.add.reduceat(weights, np.arange(0, len(weights), _BLOCK)).cumsum()
    point = rng.random() * block_ends[-1]
    block = int(block_ends.searchsorted(point, side="right"))
    first = block * _BLOCK
    ends = weights[first : first + _BLOCK].cumsum()
    if block > 0:
        point -= block_ends[block - 1]
    point = min(point, math.nextafter(ends[-1], 0))  # rounding must not carry it out of its block
    return first + int(ends.searchsorted(point, side="right"))


#: In the order applied, each under the name of the setting that switches it on.
WARPERS: dict[str, Callable[[Floats, Any], Floats]] = {
    "temperature": temperature,
    "top_k": fast_top_k,
    "top_p": fast_top_p,
    "min_p": min_p,
}


class Cut(NamedTuple):
    """A setting that cut some tokens, and which of all the tokens were left after it."""

    setting: str
    survivors: Mask
    #: Whether it cut the least probable tokens, as top-p does, or particular ones, as a ban does.
    by_rank: bool


@dataclass(frozen=True)
class Distribution:
    """What the sampler made of a prediction."""

    #: The surviving tokens, in order of id, and the probability of each.
    tokens: Ids
    probs: Floats
    #: The tokens that the rules allowed, before any processor.
    allowed: Mask
    cuts: tuple[Cut, ...]
    #: If no token survives, why.
    dead_end: DeadEnd | None = None

    @cached_property
    def permitted(self) -> Mask:
        """The tokens that break no rule and no ban, however improbable they are."""
        after_penalties = [cut.survivors for cut in self.cuts if not cut.by_rank]
        return after_penalties[-1] if after_penalties else self.allowed

    def draw(self, rng: np.random.Generator) -> int:
        return int(self.tokens[draw(self.probs, rng)])

    def probs_of(self, tokens: Ids) -> Floats:
        """It is 0 for a token that was cut."""
        if self.dead_end:
            return np.zeros(len(tokens))
        index = np.searchsorted(self.tokens, tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[index] == tokens, self.probs[index], 0.0)

    def cut_of(self, token: int) -> Cut | None:
        """The first cut after which the token was gone."""
        return next((cut for cut in self.cuts if not cut.survivors[token]), None)


@dataclass(frozen=True)
class LogitsProcessors:
    """The rules, then the penalties, then the warpers. Each processor is under its setting's flag."""

    rules: Rules
    penalties: dict[str, LogitsProcessor] = field(default_factory=dict)
    warpers: dict[str, LogitsProcessor] = field(default_factory=dict)

    @classmethod
    def of(cls, sampler: Sampler, rules: Rules) -> "LogitsProcessors":
        """A processor for each setting that is not at its default, which is "off"."""
        settings = sampler.changed()
        if sampler.ban:
            settings["ban"] = bans_on(sampler.ban, rules.codec)
        penalties = {_flag(name): _penalty(name, settings[name]) for name in PENALTIES if name in settings}
        warpers = {_flag(name): _warper(name, settings[name]) for name in WARPERS if name in settings}
        if sampler.temperature < _LOWEST_TEMPERATURE:
            del warpers["temperature"]
            warpers = {"greedy": lambda logits, history: greedy(logits), **warpers}
        return cls(rules, penalties, warpers)

    def apply(self, log_probs: Floats, history: History) -> Distribution:
        """From the model's log-probabilities to the distribution that a token is drawn from."""
        allowed = self.rules.allowed(log_probs, history)
        logits = np.where(allowed, log_probs, -np.inf)
        possible = logits > -np.inf
        count = np.count_nonzero(possible)
        cuts = []
        for name, processor in (self.penalties | self.warpers).items():
            if count == 0:
                break
            logits = processor(logits, history)
            possible = logits > -np.inf
            count_before, count = count, np.count_nonzero(possible)
            if count < count_before or name == "greedy":  # greedy is shown even where there was no choice
                cuts.append(Cut(name, possible, by_rank=name in self.warpers))

        tokens = np.flatnonzero(possible)
        if count == 0:
            dead_end = self._dead_end(log_probs, history, cuts)
            return Distribution(tokens, np.empty(0), allowed, tuple(cuts), dead_end)
        return Distribution(tokens, softmax(logits[tokens]), allowed, tuple(cuts))

    def draw(self, log_probs: Floats, history: History, rng: np.random.Generator) -> tuple[int, bool] | None:
        """The fast twin of `apply(…).draw(rng)`, which records no cuts.

        It returns the token and whether there was any other to choose, or None at a dead end.
        """
        logits = self.penalise(log_probs, history)
        if logits.max() == -np.inf:
            return None
        for warper in self.warpers.values():
            logits = warper(logits, history)
        possible = logits > -np.inf
        count = int(np.count_nonzero(possible))
        if count > len(logits) / 2:  # so few are cut that it would not pay to pick out the others
            return fast_draw(logits, rng), count > 1
        tokens = np.flatnonzero(possible)
        return int(tokens[fast_draw(logits[tokens], rng)]), count > 1

    def penalise(self, log_probs: Floats, history: History) -> Floats:
        """Apply only the rules and the penalties, as beam search does."""
        logits = self.rules.applied(log_probs, history)
        for penalty in self.penalties.values():
            logits = penalty(logits, history)
        return logits

    def _dead_end(self, log_probs: Floats, history: History, cuts: list[Cut]) -> DeadEnd:
        rules, codec = self.rules, self.rules.codec
        after = codec.decode(history.suffix(_WORDS_QUOTED * codec.tokens_per_word)).strip()
        settings = tuple(cut.setting for cut in cuts)
        if rules.partial and not history.generated:
            return DeadEnd(after, settings, rules.partial.letters)
        if rules.is_too_short(history) and log_probs[codec.end] > -np.inf:
            return DeadEnd(after, ("min-tokens", *settings))
        return DeadEnd(after, settings)


def _flag(name: str) -> str:
    return name.replace("_", "-")


def _penalty(name: str, value: object) -> LogitsProcessor:
    return lambda logits, history: PENALTIES[name](logits, history, value)


def _warper(name: str, value: object) -> LogitsProcessor:
    return lambda logits, history: WARPERS[name](logits, value)
