"""What can be told of a listed sample beyond its text: what is copied, and how probable each token was."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine.library.saved import SavedModel
from engine.models.protocol import LanguageModel
from engine.playground.samples import ListedSample


class DrawnToken(NamedTuple):
    token: str
    #: The model's own probability, before the sampler.
    p: float


def drawn_tokens(sample: ListedSample, model: LanguageModel) -> list[DrawnToken]:
    """The generated tokens of a sample that this model drew."""
    context = model.codec.encode_for_generation(sample.prompt).ids.tolist()
    log_probs = model.score(np.array([*context, *sample.ids]))[len(context) :]
    log_probs = np.nan_to_num(log_probs, nan=-math.inf)  # a network may have diverged since
    return [
        DrawnToken(model.codec.tokens[token], math.exp(log_prob))
        for token, log_prob in zip(sample.ids, log_probs.tolist(), strict=True)
    ]


def copied_spans(sample: ListedSample, model: SavedModel) -> list[tuple[int, int]]:
    """Where each copied stretch starts and stops in `sample.text`."""
    codec, corpus = model.codec, model.corpus
    if not (sample.copied and corpus and sample.vocabulary == codec.fingerprint):
        return []
    ids = [*codec.encode_for_generation(sample.prompt).ids.tolist(), *sample.ids]
    pieces = codec.pieces(ids[:-1] if ids[-1] == codec.end else ids)
    # The text ends as the pieces do, but they begin with the prompt.
    position = len(sample.text) - sum(map(len, pieces))
    spans = []
    marked = zip(corpus.all_copies.mark(ids).tolist(), pieces, strict=False)
    for is_copied, run in groupby(marked, key=lambda each: each[0]):
        start, position = position, position + sum(len(piece) for _mark, piece in run)
        if is_copied and position > 0:
            spans.append((max(start, 0), position))
    return spans
