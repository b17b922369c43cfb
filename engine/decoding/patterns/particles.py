"""Draws a text from P(text | it fits the pattern), by sequential Monte Carlo.

To mask each token that does not fit would not do that. The model would wander as it liked, and have the
last word forced on it. So we grow some texts side by side, the *particles*. At each step:

1. Extend every particle by every token that fits. Its weight is multiplied by that token's probability.
2. Set aside those that have met the pattern.
3. Thin the rest, by their weight times their chance of meeting it (`lookahead.py`). One that is kept with
   chance c has its weight divided by c, so that on average no text gains or loses.

At the end, one of the finished texts is drawn by its weight. That is exact while there is room for every
text, and otherwise the error shrinks as particles are added. Each sample has particles of its own.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, exp_or_infinity
from engine.decoding import sampler
from engine.decoding.patterns.automaton import START, Automaton, Place
from engine.decoding.patterns.lookahead import Lookahead
from engine.decoding.patterns.predictions import Prediction, Predictions, Text
from engine.decoding.patterns.thinning import thin


class Particle(NamedTuple):
    text: Text
    place: Place
    log_weight: float


class _Options(NamedTuple):
    """A particle, with the probability of each token that could follow it."""

    particle: Particle
    prediction: Prediction
    probs: Floats


class Outcome(NamedTuple):
    #: None if no particle met the pattern.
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
            furthest = max(furthest, *(max(particle.place) for particle in live))

        finished += live  # only a pattern with an open end leaves any
        if not finished:
            return Outcome(None, furthest)
        log_weights = np.array([particle.log_weight for particle in finished])
        drawn = finished[sampler.draw(sampler.softmax(log_weights), rng)]
        return Outcome(drawn.text, furthest)

    def _options(self, particle: Particle, prediction: Prediction) -> _Options:
        place = particle.place
        probs = prediction.probs_sparing(self.automaton.awaited(place), self.automaton.awaited_classes(place))
        return _Options(particle, prediction, probs)

    def _finish(self, options: _Options, rng: np.random.Generator) -> Particle | None:
        """The particle with a token that meets the pattern. If several do, one stands for them all."""
        meets_it = self.automaton.moves(options.particle.place).get(self.automaton.goal)
        if meets_it is None:
            return None
        tokens = np.flatnonzero(meets_it)
        probs = options.probs[tokens]
        if not probs.any():
            return None
        index = sampler.draw(probs, rng)
        return self._extended(options, int(tokens[index]), chance=probs[index] / probs.sum())

    def _extend(
        self,
        options: Sequence[_Options],
        tokens_left: int,
        log_finished_weight: float,
        rng: np.random.Generator,
    ) -> list[Particle]:
        promise = np.empty((len(options), len(options[0].probs)))  # of every particle with every token
        log_scales = np.empty(len(options))
        for row, (particle, _, probs) in enumerate(options):
            chances, log_scale = self.lookahead.chances(particle.place, tokens_left)
            promise[row] = probs * chances
            log_scales[row] = particle.log_weight + log_scale
        log_scale = log_scales.max()
        if log_scale == -math.inf:
            return []
        promise *= np.exp(log_scales - log_scale)[:, None]

        # Once the finished texts outweigh all that could still come, the particles dwindle to none.
        floor = exp_or_infinity(log_finished_weight - log_scale) / self.particles
        kept, chances_kept = thin(promise.ravel(), self.particles, floor, rng)
        rows, tokens = np.unravel_index(kept, promise.shape)
        choices = zip(rows.tolist(), tokens.tolist(), chances_kept.tolist(), strict=True)
        return [self._extended(options[row], token, chance) for row, token, chance in choices]

    def _extended(self, options: _Options, token: int, chance: float) -> Particle:
        (text, place, log_weight), prediction, probs = options
        log_weight += math.log(probs[token]) - math.log(chance)
        return Particle(text.extend(token, prediction), self.automaton.after(place, token), log_weight)
