"""The text on which a run checks itself, thinned where scoring all of it would eat the budget."""

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.split import unit_starts
from engine.models.recurrent import Recurrent
from engine.progress import Progress

_PIECE = 500


def thinned(text: Encoded, tokens: float) -> Encoded:
    """The text, or about `tokens` of it in pieces spread through it."""
    if len(text.ids) <= max(tokens, 2 * _PIECE) * 1.25:
        return text
    grid, starts = np.arange(0, len(text.ids), _PIECE), unit_starts(text.ids)
    snapped = starts[np.searchsorted(starts, grid, side="right") - 1]
    edges = np.unique([*np.where(grid - snapped < _PIECE, snapped, grid), len(text.ids)])
    count = max(int(tokens // _PIECE), 2)
    chosen = np.unique((np.arange(count) + 0.5) * (len(edges) - 1) // count).astype(int)
    places = np.concatenate([np.arange(edges[piece], edges[piece + 1]) for piece in chosen])
    return Encoded(text.ids[places], text.known[places])


def mean_loss(model: Recurrent, text: Encoded, progress: Progress) -> float:
    """Nats a known token, from the full softmax. A short text is read in one lane, as `eval` does."""
    lanes = 1 if len(text.ids) < 2500 else min(len(text.ids) // 400, 16)
    return -float(model.score(text.ids, lanes=lanes, progress=progress)[text.known].mean())
