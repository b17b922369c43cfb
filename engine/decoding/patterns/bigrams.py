"""A bigram model that stands in for any other, because its whole future can be summed.

P(w | v) = own(v w) + backoff(v) × P(w),  where own is 0 unless the pair was seen
"""

import itertools
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.corpus.corpus import Corpus
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.ngram.table import context_of, last_token_of
from engine.models.protocol import LanguageModel

_MOST_TOKENS = 500_000  # that are counted; more would slow every sum, and hardly change it
_FLOOR = 1e-9  # of probability, spread evenly, so that it rules out nothing which the real model allows


@dataclass(frozen=True)
class Bigrams:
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
        counts = list(itertools.islice(count(corpus.seen[-_MOST_TOKENS:], vocabulary_size), 2))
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
        within_a_unit = (firsts != end) & (seconds != size)
        firsts, seconds = firsts[within_a_unit], seconds[within_a_unit]
        own = np.exp(pairs.log_prob[within_a_unit], dtype=np.float64) - backoffs[firsts] * unigrams[seconds]

        # In the table a unit begins after the start marker, and here after the end token.
        start_marker = size
        backoffs[end] = backoffs[start_marker]
        firsts[firsts == start_marker] = end
        return cls(unigrams, backoffs[:size], firsts, seconds, own)
