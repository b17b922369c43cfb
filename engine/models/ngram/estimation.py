"""Fills an n-gram table from counts, by running a smoother up the orders."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from engine.arrays import Floats, Ids, log
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram.counting import Counts, check_room
from engine.models.ngram.model import Ngram
from engine.models.ngram.smoothing import SMOOTHERS, Ngrams, Smoothing
from engine.models.ngram.table import Level, context_of
from engine.progress import Progress, silent


def estimate(
    counts: Sequence[Counts],
    vocabulary: Vocabulary,
    smoothing: str,
    alpha: float = 1.0,
    progress: Progress = silent,
) -> tuple[Ngram, list[int]]:
    """The model of order `len(counts)`, and the orders that had to use the fallback discounts."""
    vocabulary_size = len(vocabulary.tokens)
    smoother = SMOOTHERS[smoothing]
    log_probs, log_backoffs = {}, {}  # by order
    fallback_orders = []
    lower_probs: Floats = np.array([1 / vocabulary_size])  # under the unigrams: the uniform distribution
    for n, (own, longer) in enumerate(zip_longest(counts, counts[1:]), 1):
        progress((n - 1) / len(counts), f"smoothing {n}-grams")
        check_room(len(own.key))
        ngrams = Ngrams(
            count=own.count,
            context=context_of(own.key, vocabulary_size),
            continuation_count=_continuation_counts(own, longer),
            is_longest=own.opens_unit | (longer is None),
            lower=lower_probs[own.suffix],
            context_rows=len(lower_probs),
            vocabulary_size=vocabulary_size,
            alpha=alpha,
        )
        probs, backoffs, used_fallback = smoother.estimate(ngrams)
        log_probs[n] = log(probs).astype(np.float32)
        log_backoffs[n - 1] = log(backoffs).astype(np.float32)  # they belong to the contexts, one order down
        if used_fallback and len(own.key) > 0:
            fallback_orders.append(n)
        lower_probs = probs

    log_backoffs[len(counts)] = np.empty(0, np.float32)  # the top order is never a context
    start_marker = vocabulary_size
    log_probs[1][start_marker] = -np.inf  # it is not among the V tokens that share the probability
    levels = [Level(own.key, own.count, log_probs[n], log_backoffs[n]) for n, own in enumerate(counts, 1)]
    # The empty context's weight is on the uniform distribution. It is kept only to be shown.
    uniform_weight = float(np.exp(log_backoffs[0][0])) if smoother.interpolates else None
    return Ngram(vocabulary, levels, uniform_weight, Smoothing(smoothing, alpha)), fallback_orders


def _continuation_counts(own: Counts, longer: Counts | None) -> Ids:
    """However often "San Francisco" came, it adds 1 to the continuation count of its suffix, "Francisco"."""
    if longer is None:
        return np.zeros_like(own.count)
    return np.bincount(longer.suffix, minlength=len(own.key)).astype(np.int32)
