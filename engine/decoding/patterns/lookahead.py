"""Estimates the chance that a text will go on to meet the pattern, for each token that could come next.

It is the backward algorithm of hidden Markov models, run on a bigram model. With n tokens still allowed,
and v the last one:

    β(position, n)(v) = Σ_w P(w | v) × Σ β(the positions that w leads to, n − 1)(w)

The estimate only says where to look. `particles.py` weighs each text by the real model.
"""

import functools
from collections.abc import Mapping

import numpy as np

from engine.base.arrays import Floats, log
from engine.base.formatting import clamp
from engine.decoding.patterns.automaton import Automaton, Place
from engine.decoding.patterns.bigrams import Bigrams
from engine.decoding.patterns.parsing import Takes
from engine.machine.memory import require_memory

# Each spare token that β allows for costs a sum over the bigrams, and a vector to keep, at every position.
_MOST_PRODUCTS, _MOST_KEPT = 1e8, 2e7
_FEWEST_SPARE, _MOST_SPARE = 4, 300
_REMEMBERED = 128
_BYTES_PER_NUMBER = 4


class Lookahead:
    def __init__(
        self, automaton: Automaton, bigrams: Bigrams, max_tokens: int, within_literals: Mapping[int, float]
    ) -> None:
        """`within_literals` is the real model's log-probability for each literal that follows another.

        It stands in place of the bigram's, which is far out for a word of several tokens.
        """
        self._automaton, self._bigrams, self._within_literals = automaton, bigrams, within_literals
        self._size = len(bigrams.unigrams)
        self._most_spare = self._spare_tokens(max_tokens)
        numbers = self._size * sum(spare + 1 for spare in self._most_spare)
        require_memory(numbers * _BYTES_PER_NUMBER, "This pattern", "Give a shorter one.")

        #: log β, by the position and then by the tokens allowed beyond those that it needs.
        self._log_beta: dict[int, list[Floats]] = {automaton.goal: [np.zeros(self._size, np.float32)]}
        for position in reversed(range(automaton.goal)):
            self._fill(position)
        #: The same for the texts that go on after that token.
        self.chances = functools.lru_cache(_REMEMBERED)(functools.partial(self._chances, may_finish=False))

    def _chances(self, place: Place, tokens_left: int, may_finish: bool = True) -> tuple[Floats, float]:
        """For each next token, the chance that the pattern is met in the end, as values × exp(log scale).

        The scale is apart because a long literal's chance is too small for a float.
        """
        terms = []
        for target, tokens in self._automaton.moves(place).items():
            spare = tokens_left - 1 - self._automaton.needs[target]
            if spare >= 0 and (may_finish or target != self._automaton.goal):
                log_beta = self._log_beta[target][min(spare, self._most_spare[target])]
                terms.append(np.where(tokens, log_beta, -np.inf))
        log_scale = max((float(term.max()) for term in terms), default=-np.inf)
        values = np.zeros(self._size)
        if log_scale > -np.inf:
            for term in terms:
                values += np.exp(term - log_scale, dtype=np.float64)
        return values, log_scale

    def _fill(self, position: int) -> None:
        needs = self._automaton.needs[position]
        by_spare = self._log_beta[position] = []
        for spare in range(self._most_spare[position] + 1):
            if needs == 0:  # what remains is an open end, which any text fits
                by_spare.append(np.zeros(self._size, np.float32))
                continue
            values, log_scale = self._chances(frozenset({position}), needs + spare)
            if position in self._within_literals:
                log_beta = np.full(self._size, self._within_literals[position] + log_scale)
            else:
                log_beta = log(self._bigrams.expectation(values)) + log_scale
            by_spare.append(log_beta.astype(np.float32))

    def _spare_tokens(self, max_tokens: int) -> list[int]:
        """For each position, the most spare tokens that make a difference, or that can be afforded."""
        automaton = self._automaton
        waits = [
            position
            for position, slot in enumerate(automaton.slots)
            if slot.takes is Takes.ANY_RUN and automaton.needs[position] > 0
        ]
        elastic = max(waits, default=-1) + 1  # so many positions have such a `*` ahead
        affordable = min(_MOST_PRODUCTS / self._bigrams.size, _MOST_KEPT / self._size) / max(elastic, 1)
        spare = min(clamp(int(affordable), _FEWEST_SPARE, _MOST_SPARE), max_tokens - automaton.needs[0])
        return [spare if position < elastic else 0 for position in range(automaton.goal + 1)]
