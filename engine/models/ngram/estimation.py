"""Fills an n-gram table from counts, by running a smoother up the orders."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, log
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram.counting import Counts, check_room
from engine.models.ngram.model import Ngram
from engine.models.ngram.smoothing import SMOOTHERS, Order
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
    log_probs, log_backoffs, fallback_orders = [], [], []
    lower_probs: Floats = np.array([1 / vocabulary_size])  # under the unigrams: the uniform distribution
    for n, own in enumerate(counts, 1):
        progress((n - 1) / len(counts), f"smoothing {n}-grams")
        check_room(len(own.key))
        is_top = n == len(counts)
        # Each distinct longer n-gram is one more left neighbour of its suffix. The top order needs none.
        left_neighbours = own.count if is_top else np.bincount(counts[n].suffix, minlength=len(own.key))
        order = Order(
            count=own.count,
            context=context_of(own.key, vocabulary_size),
            left_neighbours=left_neighbours,
            longest=own.opens_unit | is_top,
            lower=lower_probs[own.suffix],
            contexts=len(lower_probs),
            vocabulary_size=vocabulary_size,
            alpha=alpha,
        )
        probs, backoffs, used_fallback = smoother.estimate(order)
        log_probs.append(log(probs).astype(np.float32))
        log_backoffs.append(log(backoffs).astype(np.float32))
        if used_fallback and len(own.key) > 0:
            fallback_orders.append(n)
        lower_probs = probs

    start_marker = vocabulary_size
    log_probs[0][start_marker] = -np.inf  # it is never predicted
    # A back-off weight belongs to a context, so each order's weights are kept one level down.
    log_uniform_weight = log_backoffs.pop(0)[0]
    log_backoffs.append(np.empty(0, np.float32))
    levels = [
        Level(own.key, own.count, log_prob, log_backoff)
        for own, log_prob, log_backoff in zip(counts, log_probs, log_backoffs, strict=True)
    ]
    uniform_weight = float(np.exp(log_uniform_weight)) if smoother.interpolates else None
    return Ngram(vocabulary, levels, uniform_weight), fallback_orders
