"""Fills an n-gram table from counts, by running a smoother up the orders."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, log
from engine.corpus.vocabulary import Vocabulary
from engine.models.ngram.counting import Counts, check_room
from engine.models.ngram.model import Ngram
from engine.models.ngram.smoothing import SMOOTHERS, Order
from engine.models.ngram.table import Level
from engine.progress import Progress, silent


def estimate(
    counts: Sequence[Counts],
    vocabulary: Vocabulary,
    smoothing: str,
    alpha: float = 1.0,
    progress: Progress = silent,
) -> tuple[Ngram, list[int]]:
    """The model of order `len(counts)`, and the orders that had to use the fallback discounts."""
    size, smoother = len(vocabulary.tokens), SMOOTHERS[smoothing]
    log_probs, log_backoffs, fallbacks = [], [], []
    prob: Floats = np.array([1 / size])  # of the one entry of order 0
    for index, level in enumerate(counts):
        progress(index / len(counts), f"smoothing {index + 1}-grams")
        check_room(len(level.key))
        top, entries = index == len(counts) - 1, len(level.key)
        order = Order(
            count=level.count,
            context=level.key // (size + 1),
            left_neighbours=(
                level.count if top else np.bincount(counts[index + 1].suffix, minlength=entries)
            ),
            longest=level.opens_unit | top,
            lower=prob[level.suffix],
            contexts=len(prob),
            size=size,
            alpha=alpha,
        )
        prob, backoff, used_fallback = smoother.estimate(order)
        log_probs.append(log(prob).astype(np.float32))
        log_backoffs.append(log(backoff).astype(np.float32))
        fallbacks += [index + 1] * (used_fallback and entries > 0)
    log_probs[0][size] = -np.inf  # the start marker is never predicted
    root, *log_backoffs = [*log_backoffs, np.empty(0, np.float32)]
    levels = [
        Level(level.key, level.count, log_prob, log_backoff)
        for level, log_prob, log_backoff in zip(counts, log_probs, log_backoffs, strict=True)
    ]
    uniform_weight = float(np.exp(root[0])) if smoother.interpolates else None
    return Ngram(vocabulary, levels, uniform_weight), fallbacks
