"""Takes an evenly spread part of a text, where scoring all of it would cost too much."""

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.split.blocks import sequence_starts

_PIECE = 500  # tokens
_PIECE_OF_LIST = 25  # its items need no context, and more pieces make a fairer sample
_MIN_SUBWORDS = 2
_WORTH_THINNING = 1.25  # a text that is less than this many times too long is kept whole


def training_sample(corpus: Corpus, tokens: float) -> Encoded:
    """A part of the training text, to be scored just as validation text is.

    Validation leaves out unknown words. So a word that occurs only once is left out here: had its one
    sentence been held out, it would be unknown.
    """
    occurs_again = corpus.token_counts > 1
    piece_length = _PIECE if corpus.vocabulary.scheme.running else _PIECE_OF_LIST
    sample = thinned(Encoded(corpus.train, occurs_again[corpus.train]), tokens, piece_length)
    if not sample.known.any():  # a text of a few words may have no others
        return Encoded(sample.ids, ~sample.known)
    return sample


def thinned(text: Encoded, tokens: float, piece_length: int = _PIECE) -> Encoded:
    """The text, or about `tokens` of it in pieces."""
    if len(text.ids) <= max(tokens, _MIN_SUBWORDS * _PIECE) * _WORTH_THINNING:
        return text

    # Cut at regular places, each moved back to the start of its unit if that is near.
    regular = np.arange(0, len(text.ids), piece_length)
    starts = sequence_starts(text.ids)
    start_before = starts[np.searchsorted(starts, regular, side="right") - 1]
    cuts = np.where(regular - start_before < _PIECE, start_before, regular)
    edges = np.unique([*cuts, len(text.ids)])

    pieces = len(edges) - 1
    usual_length = max(piece_length, len(text.ids) / pieces)  # a piece is at least one whole unit
    wanted = max(int(tokens // usual_length), _MIN_SUBWORDS)
    evenly_spread = (np.arange(wanted) + 0.5) * pieces // wanted
    chosen = np.unique(evenly_spread).astype(int)
    positions = np.concatenate([np.arange(edges[piece], edges[piece + 1]) for piece in chosen])
    return Encoded(text.ids[positions], text.known[positions])
