"""The fast twin of predicting token by token: looks up every position of a text at once."""

from collections.abc import Iterator

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.progress import Progress
from engine.models.ngram.lookup import find
from engine.models.ngram.table import MISSING, Level, with_start_markers

_BLOCK = 2**17  # tokens that are scored at once


def score(levels: list[Level], ids: Ids, vocabulary_size: int, progress: Progress) -> Floats:
    """Each token's log-probability."""
    text = with_start_markers(ids, vocabulary_size)
    scores: Floats = np.empty(len(text))
    for start in range(0, len(text), _BLOCK):
        progress(start / len(text), "scoring")
        lead_in = min(start, len(levels))
        block = text[start - lead_in : start + _BLOCK]
        log_probs = levels[0].log_prob[block].astype(np.float64)
        for k, (contexts, rows) in enumerate(_matches(levels, block, vocabulary_size)):
            context_seen = contexts != MISSING
            log_probs[context_seen] += levels[k].log_backoff[contexts[context_seen]]
            ngram_seen = rows != MISSING
            log_probs[ngram_seen] = levels[k + 1].log_prob[rows[ngram_seen]]
        scores[start : start + _BLOCK] = log_probs[lead_in:]
    is_start_marker = text == vocabulary_size
    return np.compress(~is_start_marker, scores)


def unseen_share(levels: list[Level], ids: Ids, vocabulary_size: int) -> float:
    """The share of the tokens whose n-gram, as far back as its unit goes, is not in the table."""
    text = with_start_markers(ids, vocabulary_size)
    is_start_marker = text == vocabulary_size
    positions = np.arange(len(text))
    last_start = np.maximum.accumulate(np.where(is_start_marker, positions, 0))
    context_length = positions - last_start
    unseen = levels[0].count[text] == 0
    for length, (_, rows) in enumerate(_matches(levels, text, vocabulary_size), 1):
        unseen |= (context_length >= length) & (rows == MISSING)
    return float(unseen[~is_start_marker].mean())


def _matches(levels: list[Level], text: Ids, vocabulary_size: int) -> Iterator[tuple[Ids, Ids]]:
    """For each order from 2 up: at each position, the row of the context and of the n-gram."""
    rows = text
    is_start_marker = text == vocabulary_size
    for level in levels[1:]:
        contexts = np.concatenate([[MISSING], rows[:-1]])
        contexts[is_start_marker] = MISSING
        rows = find(level.key, contexts, text, vocabulary_size)
        yield contexts, rows
