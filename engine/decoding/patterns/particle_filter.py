"""Draws a text from P(text | it matches the pattern), by sequential Monte Carlo.

Masking each token that does not fit would not do that. The model would wander as it liked, and have the
last word forced on it. So we grow some texts side by side, the *particles*. At each step:

1. Extend every particle by every token that fits. Its weight is multiplied by that token's probability.
2. Set aside those that have matched the pattern.
3. Resample the rest, by their weight times their probability of matching (`lookahead.py`). One that is kept
   with probability q has its weight divided by q, so that on average no text gains or loses.

At the end, one of the finished texts is drawn by its weight. That is exact while there is room for every
text, and otherwise the error shrinks as particles are added. Each sample has particles of its own.
"""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask, exp_or_infinity
from engine.book.sampling import draw, softmax
from engine.decoding.generation import Prompt
from engine.decoding.patterns.automaton import START, Automaton, AutomatonState
from engine.decoding.patterns.lookahead import Lookahead
from engine.decoding.rules import History
from engine.decoding.sampler import Distribution, LogitsProcessors
from engine.models.protocol import LanguageModel, State

_MAX_CACHED_TEXTS, _MAX_CACHED_NUMBERS = 2000, 2_000_000


class Prediction(NamedTuple):
    """The model's state after a text, and what may follow the text."""

    state: State
    #: The model's, and then what the sampler made of them.
    log_probs: Floats
    distribution: Distribution

    def probs_sparing(self, literals: Sequence[int], wildcards: Sequence[Mask]) -> Floats:
        """The sampler's probabilities. But the warpers only narrow the choice where there is one.

        So a token that the pattern spells out, and that they cut, keeps the model's own probability. If they
        cut the whole class of tokens that a wildcard takes, so does the most probable of that class.
        """
        distribution = self.distribution
        probs = np.zeros(len(self.log_probs))
        probs[distribution.tokens] = distribution.probs
        spared = list(literals)
        for tokens in wildcards:
            if not probs.any(where=tokens):
                fitting = np.where(tokens & distribution.permitted, self.log_probs, -np.inf)
                if fitting.max() > -np.inf:
                    spared.append(int(fitting.argmax()))
        for token in spared:
            if probs[token] == 0 and distribution.permitted[token]:
                probs[token] = np.exp(self.log_probs[token])
        return probs


class Text(NamedTuple):
    """What a particle has generated."""

    tokens: tuple[int, ...]
    #: Under the model.
    log_prob: float
    #: From before its last token, which is read only if the text goes on.
    earlier_state: State

    def extend(self, token: int, prediction: Prediction) -> "Text":
        log_prob = self.log_prob + float(prediction.log_probs[token])
        return Text((*self.tokens, token), log_prob, prediction.state)


class Predictions:
    """The prediction after each text, cached: one sample's particles pass through many of another's texts."""

    def __init__(self, model: LanguageModel, prompt: Prompt, processors: LogitsProcessors) -> None:
        self._model, self._prompt, self._processors = model, prompt, processors
        self.empty_text = Text((), 0.0, prompt.state)
        self._cache: OrderedDict[tuple[int, ...], Prediction] = OrderedDict()
        self._capacity = min(_MAX_CACHED_TEXTS, _MAX_CACHED_NUMBERS // len(model.codec.tokens))

    def after(self, texts: Sequence[Text]) -> list[Prediction]:
        """The texts are all of one length."""
        if new := [text for text in texts if text.tokens not in self._cache]:
            self._predict(new)
        for text in texts:
            self._cache.move_to_end(text.tokens)
        predictions = [self._cache[text.tokens] for text in texts]
        while len(self._cache) > self._capacity:
            self._cache.popitem(last=False)
        return predictions

    def _predict(self, texts: Sequence[Text]) -> None:
        states = [text.earlier_state for text in texts]
        if texts[0].tokens:
            states = self._model.advance(states, [text.tokens[-1] for text in texts])
        for text, state, log_probs in zip(texts, states, self._model.log_probs(states), strict=True):
            distribution = self._processors.apply(log_probs, History(self._prompt.tokens, text.tokens))
            self._cache[text.tokens] = Prediction(state, log_probs, distribution)


class Particle(NamedTuple):
    text: Text
    #: Where the text stands in the pattern.
    positions: AutomatonState
    log_weight: float


class _Options(NamedTuple):
    """A particle, with the probability of each token that could follow it."""

    particle: Particle
    prediction: Prediction
    probs: Floats


class Outcome(NamedTuple):
    #: None if no particle matched the pattern.
    text: Text | None
    #: The furthest position that any reached.
    furthest: int


@dataclass(frozen=True)
class ParticleFilter:
    predictions: Predictions
    automaton: Automaton
    lookahead: Lookahead
    particles: int
    max_tokens: int

    def run(self, rng: np.random.Generator, on_step: Callable[[int], object]) -> Outcome:
        live = [Particle(self.predictions.empty_text, START, log_weight=0.0)]
        finished: list[Particle] = []
        log_finished_weight = -math.inf
        furthest = 0
        for length in range(self.max_tokens):
            on_step(length)
            predictions = self.predictions.after([particle.text for particle in live])
            options = [self._options(*pair) for pair in zip(live, predictions, strict=True)]
            for each in options:
                if ended := self._finish(each, rng):
                    finished.append(ended)
                    log_finished_weight = np.logaddexp(log_finished_weight, ended.log_weight)
            live = self._extend(options, self.max_tokens - length, log_finished_weight, rng)
            if not live:
                break
            furthest = max(furthest, *(max(particle.positions) for particle in live))

        finished += live  # only a pattern with an open end leaves any
        if not finished:
            return Outcome(None, furthest)
        log_weights = np.array([particle.log_weight for particle in finished])
        drawn = finished[draw(softmax(log_weights), rng)]
        return Outcome(drawn.text, furthest)

    def _options(self, particle: Particle, prediction: Prediction) -> _Options:
        positions = particle.positions
        probs = prediction.probs_sparing(
            self.automaton.next_literals(positions), self.automaton.next_wildcards(positions)
        )
        return _Options(particle, prediction, probs)

    def _finish(self, options: _Options, rng: np.random.Generator) -> Particle | None:
        """The particle with a token that completes the match. If several do, one stands for them all."""
        completes_match = self.automaton.transitions(options.particle.positions).get(self.automaton.goal)
        if completes_match is None:
            return None
        tokens = np.flatnonzero(completes_match)
        probs = options.probs[tokens]
        if not probs.any():
            return None
        index = draw(probs, rng)
        return self._extended(options, int(tokens[index]), keep_prob=probs[index] / probs.sum())

    def _extend(
        self,
        options: Sequence[_Options],
        tokens_left: int,
        log_finished_weight: float,
        rng: np.random.Generator,
    ) -> list[Particle]:
        """The next step's particles: a resample of every particle with every token."""
        priority = np.empty((len(options), len(options[0].probs)))  # (particles, V)
        log_scales = np.empty(len(options))
        for row, (particle, _, probs) in enumerate(options):
            match_probs, log_scale = self.lookahead.match_probs(particle.positions, tokens_left)
            priority[row] = probs * match_probs
            log_scales[row] = particle.log_weight + log_scale
        log_scale = log_scales.max()
        if log_scale == -math.inf:
            return []
        priority *= np.exp(log_scales - log_scale)[:, None]

        # Once the finished texts outweigh all that could still come, the particles dwindle to none.
        floor = exp_or_infinity(log_finished_weight - log_scale) / self.particles
        kept, keep_probs = resample(priority.ravel(), self.particles, floor, rng)
        rows, tokens = np.unravel_index(kept, priority.shape)
        choices = zip(rows.tolist(), tokens.tolist(), keep_probs.tolist(), strict=True)
        return [self._extended(options[row], token, keep_prob) for row, token, keep_prob in choices]

    def _extended(self, options: _Options, token: int, keep_prob: float) -> Particle:
        """weight′ = weight × P(token) / P(this extension was kept)"""
        (text, positions, log_weight), prediction, probs = options
        log_weight += math.log(probs[token]) - math.log(keep_prob)
        return Particle(text.extend(token, prediction), self.automaton.after(positions, token), log_weight)


def resample(weights: Floats, count: int, floor: float, rng: np.random.Generator) -> tuple[Ids, Floats]:
    """Keep a few of many weighted particles at random, so that each keeps its weight on average.

    One whose weight reaches a threshold is always kept. A lighter one is kept with probability
    weight / threshold, and then counts for the whole threshold (Fearnhead and Clifford, 2003).
    None is kept twice. Returns the indices of those kept, and the probability that each had.

    The threshold is the one that keeps `count` of them, or `floor` if that is higher.
    """
    threshold = max(_threshold(weights, count), floor)
    if threshold == 0:
        kept = np.flatnonzero(weights)
        return kept, np.ones(len(kept))
    # Systematic resampling: lay the probabilities end to end, and keep those under points that are 1 apart.
    keep_probs = np.minimum(weights / threshold, 1)
    ends = np.cumsum(keep_probs)
    points = np.arange(rng.random(), ends[-1])
    kept = np.unique(np.searchsorted(ends, points, side="right"))
    return kept, keep_probs[kept]


def _threshold(weights: Floats, count: int) -> float:
    """The t for which Σ min(weight / t, 1) = count. It is 0 if there are no more than that to keep."""
    if np.count_nonzero(weights) <= count:
        return 0.0
    threshold = float(weights.sum()) / count
    # The number that reach the threshold grows until it settles, or rounding makes it swing to and fro.
    tried = {0}
    while True:
        is_sure = weights >= threshold
        sure = int(np.count_nonzero(is_sure))
        if sure in tried or sure >= count:
            return threshold
        tried.add(sure)
        threshold = float(weights @ ~is_sure) / (count - sure)
