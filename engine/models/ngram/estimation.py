"""Fills an n-gram table from counts, by running a smoother up the orders."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

import numpy as np

from engine.base.arrays import Floats, Ids, log
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.corpus.vocabulary import Vocabulary
from engine.machine.memory import require_memory
from engine.models.ngram.counting import LOWER_THE_ORDER, Counts, adjusted_counts, counts_of_counts
from engine.models.ngram.model import Ngram
from engine.models.ngram.smoothing import SMOOTHERS, Ngrams, Smoothing
from engine.models.ngram.table import Level, context_of, rows_after

_BYTES_PER_NGRAM = 40


def estimate(
    counts: Sequence[Counts],
    vocabulary: Vocabulary,
    smoothing: str,
    alpha: float = 1.0,
    progress: Progress = silent,
    block_size: int = 2**15,
) -> tuple[Ngram, list[int]]:
    """The model of order `len(counts)`, and the orders that had to use the fallback discounts.

    It smooths about `block_size` n-grams at once, so that the working stays in the CPU's cache.
    """
    vocabulary_size = len(vocabulary.tokens)
    smoother = SMOOTHERS[smoothing]
    log_probs, log_backoffs = {}, {}  # by order
    fallback_orders = []
    lower_probs: Floats = np.array([1 / vocabulary_size])  # under the unigrams: the uniform distribution
    for n, (own, longer) in enumerate(zip_longest(counts, counts[1:]), 1):
        check_room(len(own.key))
        probs = np.empty(len(own.key))
        log_probs[n] = np.empty(len(own.key), np.float32)
        log_backoffs[n - 1] = np.empty(len(lower_probs), np.float32)  # the contexts', one order down
        used_fallback = False
        for rows, contexts, ngrams in _in_blocks(
            own, longer, lower_probs, vocabulary_size, alpha, block_size
        ):
            progress((n - 1) / len(counts), _("smoothing {n}-grams", n=n))
            prob, backoff, used_fallback = smoother.estimate(ngrams)
            log_probs[n][rows] = log(prob)
            log_backoffs[n - 1][contexts] = log(backoff)
            if longer is not None:
                probs[rows] = prob
        if used_fallback and len(own.key) > 0:
            fallback_orders.append(n)
        lower_probs = probs

    log_backoffs[len(counts)] = np.empty(0, np.float32)  # the top order is never a context
    start_marker = vocabulary_size
    log_probs[1][start_marker] = -np.inf  # it is not among the V tokens that share the probability
    levels = [
        Level(own.key, _narrowed(own.count), log_probs[n], log_backoffs[n]) for n, own in enumerate(counts, 1)
    ]
    # The empty context's weight is on the uniform distribution. It is kept only to be shown.
    uniform_weight = float(np.exp(log_backoffs[0][0])) if smoother.interpolates else None
    return Ngram(vocabulary, levels, uniform_weight, Smoothing(smoothing, alpha)), fallback_orders


def _in_blocks(
    own: Counts,
    longer: Counts | None,
    lower_probs: Floats,
    vocabulary_size: int,
    alpha: float,
    block_size: int,
) -> Iterator[tuple[slice, slice, Ngrams]]:
    """An order's n-grams, some whole contexts at a time, with their own rows and those of the contexts."""
    adjusted_count = adjusted_counts(own, longer)
    of_counts, of_adjusted = counts_of_counts(own.count), counts_of_counts(adjusted_count)
    cuts = context_of(own.key[block_size::block_size], vocabulary_size).tolist()
    for first, stop in pairwise(sorted({0, *cuts, len(lower_probs)})):
        rows = rows_after(own.key, first, stop, vocabulary_size)
        ngrams = Ngrams(
            count=own.count[rows],
            context=context_of(own.key[rows], vocabulary_size) - first,
            is_longest=own.opens_sequence[rows] | (longer is None),
            adjusted_count=adjusted_count[rows],
            lower=lower_probs.take(own.suffix[rows]),
            contexts=stop - first,
            counts_of_counts=of_counts,
            counts_of_adjusted=of_adjusted,
            vocabulary_size=vocabulary_size,
            alpha=alpha,
        )
        yield rows, slice(first, stop), ngrams


def _narrowed(counts: Ids) -> Ids:
    """Long n-grams are many and rare, so this saves a tenth of the table."""
    if counts.max(initial=0) <= np.iinfo(np.int16).max:
        return counts.astype(np.int16)
    return counts


def check_room(ngrams: int) -> None:
    require_memory(
        ngrams * _BYTES_PER_NGRAM, _("There is not enough memory to smooth the n-grams."), _(LOWER_THE_ORDER)
    )
