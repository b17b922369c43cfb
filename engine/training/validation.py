"""The text on which a run checks itself, thinned where scoring all of it would eat the budget."""

import math
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.corpus.codec import Encoded
from engine.corpus.split import unit_starts
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.models.recurrent import Recurrent

#: A validation text of about this many tokens is always scored whole, and in one lane, as `eval` does.
SHORT = 2500
_PIECE = 500
_STRETCHES = 30  # enough for the mean of their gains to be about normal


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


def known_losses(model: "Recurrent", text: Encoded, progress: Progress) -> Floats:
    """Each known token's loss in nats, from the full softmax."""
    lanes = 1 if len(text.ids) < SHORT else min(len(text.ids) // 400, 16)
    return -model.score(text.ids, lanes=lanes, progress=progress)[text.known]


def clearly_lower(losses: Floats, rival: Floats) -> bool:
    """Whether a gain on a part of the text is three standard errors, and so will hold on all of it.

    Neighbouring tokens are not independent, so the gains are averaged over stretches first.
    """
    stretches = np.array_split(rival - losses, min(len(losses), _STRETCHES))
    gains = [stretch.mean() for stretch in stretches]
    standard_error = np.std(gains) / math.sqrt(len(gains))
    return bool(np.mean(gains) > 3 * standard_error)
