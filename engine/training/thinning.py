"""Takes an evenly spread part of a text, where scoring all of it would cost too much."""

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.split import unit_starts

_PIECE = 500  # tokens
_FEWEST_PIECES = 2
_WORTH_THINNING = 1.25  # a text that is less than this many times too long is kept whole


def thinned(text: Encoded, tokens: float) -> Encoded:
    """The text, or about `tokens` of it in pieces."""
    if len(text.ids) <= max(tokens, _FEWEST_PIECES * _PIECE) * _WORTH_THINNING:
        return text

    # Cut at regular places, each moved back to the start of its unit if that is near.
    regular = np.arange(0, len(text.ids), _PIECE)
    starts = unit_starts(text.ids)
    start_before = starts[np.searchsorted(starts, regular, side="right") - 1]
    cuts = np.where(regular - start_before < _PIECE, start_before, regular)
    edges = np.unique([*cuts, len(text.ids)])

    pieces = len(edges) - 1
    wanted = max(int(tokens // _PIECE), _FEWEST_PIECES)
    evenly_spread = (np.arange(wanted) + 0.5) * pieces // wanted
    chosen = np.unique(evenly_spread).astype(int)
    positions = np.concatenate([np.arange(edges[piece], edges[piece + 1]) for piece in chosen])
    return Encoded(text.ids[positions], text.known[positions])
