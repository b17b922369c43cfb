"""Estimates the probability that a text will go on to match the pattern, for each token that could come next.

It is the backward algorithm of hidden Markov models, run on a bigram model. With n tokens still allowed,
and v the last one:

    β(position, n)(v) = Σ_w P(w | v) × Σ β(the positions that w leads to, n − 1)(w)

The estimate only says where to look. The particle filter weighs each text by the real model.
"""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids, log
from engine.base.formatting import clamp
from engine.base.messages import _
from engine.corpus.corpus import Corpus
from engine.decoding.patterns.automaton import Automaton, AutomatonState
from engine.decoding.patterns.pattern import SlotKind
from engine.machine.memory import require_memory
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.ngram.table import context_of, last_token_of
from engine.models.protocol import LanguageModel

_MAX_TOKENS = 500_000  # that are counted for the bigrams; more would slow every sum, and hardly change it
_FLOOR = 1e-9  # of probability, spread evenly, so that the bigrams rule out nothing that the model allows
# Each spare token that β allows for costs a sum over the bigrams, and a vector to keep, at every position.
_MAX_PRODUCTS, _MAX_KEPT = 1e8, 2e7
_MIN_SPARE, _MAX_SPARE = 4, 300
_CACHE_SIZE = 128
_BYTES_PER_NUMBER = 4


@dataclass(frozen=True)
class Bigrams:
    """A bigram model that stands in for any other, because its whole future can be summed.

    P(w | v) = own(v w) + backoff(v) × P(w),  where own is 0 unless the pair was seen
    """

    unigrams: Floats
    backoffs: Floats
    #: For each pair that was seen: v, w and own(v w).
    firsts: Ids
    seconds: Ids
    own: Floats

    @classmethod
    def standing_in_for(cls, model: LanguageModel, corpus: Corpus | None) -> "Bigrams":
        """The model's own bigrams, or those of its text. With neither, all tokens are equally likely."""
        if isinstance(model, Ngram) and (model.order <= 2 or corpus is None):
            return cls._of_table(model)
        vocabulary_size = len(model.codec.tokens)
        if corpus is None:
            return cls._of_unigrams(np.full(vocabulary_size, 1 / vocabulary_size))
        counts = list(itertools.islice(count(corpus.seen[-_MAX_TOKENS:], vocabulary_size), 2))
        bigram, _ = estimate(counts, corpus.vocabulary, "kneser-ney")
        return cls._of_table(bigram)

    @property
    def size(self) -> int:
        """How many products an expectation takes."""
        return len(self.unigrams) + len(self.own)

    def expectation(self, values: Floats) -> Floats:
        """Σ_w P(w | v) × values(w), for every v."""
        of_seen = np.bincount(self.firsts, self.own * values[self.seconds], minlength=len(values))
        of_all = self.backoffs * (self.unigrams @ values)
        expected: Floats = np.maximum(of_seen + of_all, 0) + _FLOOR * values.mean()
        return expected

    @classmethod
    def _of_unigrams(cls, probs: Floats) -> "Bigrams":
        no_pairs = np.empty(0, np.int64)
        return cls(probs, np.ones_like(probs), no_pairs, no_pairs, own=np.empty(0))

    @classmethod
    def _of_table(cls, ngram: Ngram) -> "Bigrams":
        size, end = ngram.vocabulary_size, ngram.codec.end
        unigrams = np.exp(ngram.levels[0].log_prob[:size], dtype=np.float64)
        if ngram.order == 1:
            return cls._of_unigrams(unigrams)
        backoffs = np.exp(ngram.levels[0].log_backoff, dtype=np.float64)
        pairs = ngram.levels[1]
        firsts, seconds = context_of(pairs.key, size), last_token_of(pairs.key, size)
        within_a_sequence = (firsts != end) & (seconds != size)
        firsts, seconds = firsts[within_a_sequence], seconds[within_a_sequence]
        own = (
            np.exp(pairs.log_prob[within_a_sequence], dtype=np.float64) - backoffs[firsts] * unigrams[seconds]
        )

        # In the table a sequence begins after the start marker, and here after the end token.
        start_marker = size
        backoffs[end] = backoffs[start_marker]
        firsts[firsts == start_marker] = end
        return cls(unigrams, backoffs[:size], firsts, seconds, own)


class Lookahead:
    def __init__(
        self, automaton: Automaton, bigrams: Bigrams, max_tokens: int, within_literals: Mapping[int, float]
    ) -> None:
        """`within_literals` is the real model's log-probability for each literal that follows another.

        It stands in place of the bigram's, which is far off for a word of several tokens.
        """
        self._automaton, self._bigrams, self._within_literals = automaton, bigrams, within_literals
        self._size = len(bigrams.unigrams)
        self._max_spare = self._spare_tokens(max_tokens)
        numbers = self._size * sum(spare + 1 for spare in self._max_spare)
        require_memory(
            numbers * _BYTES_PER_NUMBER,
            _("There is not enough memory for this pattern."),
            _("Give a shorter one."),
        )

        #: log β, by the position and then by the tokens allowed beyond those that it needs.
        self._log_beta: dict[int, list[Floats]] = {automaton.goal: [np.zeros(self._size, np.float32)]}
        for position in reversed(range(automaton.goal)):
            self._fill(position)
        #: `_match_probs`, for the texts that go on after the next token.
        self.match_probs = functools.lru_cache(_CACHE_SIZE)(
            functools.partial(self._match_probs, may_finish=False)
        )

    def _match_probs(
        self, state: AutomatonState, tokens_left: int, may_finish: bool = True
    ) -> tuple[Floats, float]:
        """For each next token, the probability of a match in the end, as values × exp(log scale).

        The scale is apart because a long literal's probability is too small for a float.
        """
        terms = []
        for target, tokens in self._automaton.transitions(state).items():
            spare = tokens_left - 1 - self._automaton.tokens_needed[target]
            if spare >= 0 and (may_finish or target != self._automaton.goal):
                log_beta = self._log_beta[target][min(spare, self._max_spare[target])]
                terms.append(np.where(tokens, log_beta, -np.inf))
        log_scale = max((float(term.max()) for term in terms), default=-np.inf)
        values = np.zeros(self._size)
        if log_scale > -np.inf:
            for term in terms:
                values += np.exp(term - log_scale, dtype=np.float64)
        return values, log_scale

    def _fill(self, position: int) -> None:
        needs = self._automaton.tokens_needed[position]
        by_spare = self._log_beta[position] = []
        for spare in range(self._max_spare[position] + 1):
            if needs == 0:  # what remains is an open end, which any text matches
                by_spare.append(np.zeros(self._size, np.float32))
                continue
            values, log_scale = self._match_probs(frozenset({position}), needs + spare)
            if position in self._within_literals:
                log_beta = np.full(self._size, self._within_literals[position] + log_scale)
            else:
                log_beta = log(self._bigrams.expectation(values)) + log_scale
            by_spare.append(log_beta.astype(np.float32))

    def _spare_tokens(self, max_tokens: int) -> list[int]:
        """For each position, the most spare tokens that make a difference, or that can be afforded."""
        automaton = self._automaton
        runs = [
            position
            for position, slot in enumerate(automaton.slots)
            if slot.kind is SlotKind.ANY_RUN and automaton.tokens_needed[position] > 0
        ]
        elastic = max(runs, default=-1) + 1  # so many positions have such a `*` ahead
        affordable = min(_MAX_PRODUCTS / self._bigrams.size, _MAX_KEPT / self._size) / max(elastic, 1)
        spare = min(clamp(int(affordable), _MIN_SPARE, _MAX_SPARE), max_tokens - automaton.tokens_needed[0])
        return [spare if position < elastic else 0 for position in range(automaton.goal + 1)]
