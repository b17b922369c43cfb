"""Explains a Transformer's prediction: how it took shape layer by layer, and where attention went."""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.corpus.codec import Codec
from engine.models.explanation import Explanation, ExplanationRow
from engine.models.inside import Attending
from engine.visible import label

_START = "(start)"
_LISTED = 8  # tokens
_ABOUT_LAYERS = (
    "What the model would predict if it stopped after each layer. Only the last was trained to predict, "
    "so read the others as a sketch."
)
_ABOUT_ATTENTION = (
    "The last token's attention, averaged over all layers and heads. It shows where the model looked, "
    "which is not always what decided."
)


def explain_attention(model: Attending, context: Sequence[int], token: int) -> list[Explanation]:
    weights, guesses = model.attention(model.read(context))
    tables = [_by_layer(guesses, token, model.codec)]
    if weights is not None:
        tables.append(_by_token(weights, context, model.codec))
    return tables


def name_of(context: Sequence[int], back: int, codec: Codec) -> str:
    """The token so many back from the context's end. Before the first is the one that starts every text."""
    if back > len(context):
        return _START
    return label(codec.tokens[context[-back]])


def _by_layer(guesses: Floats, token: int, codec: Codec) -> Explanation:
    rows = []
    log_prob_before = -math.log(len(codec.tokens))  # the first layer is set against an even guess
    for layer, log_probs in enumerate(guesses, 1):
        best_guess = label(codec.tokens[int(log_probs.argmax())])
        log_prob = float(log_probs[token])
        bits_gained = (log_prob - log_prob_before) / math.log(2)
        rows.append(ExplanationRow(f"layer {layer}", best_guess, math.exp(log_prob), bits_gained))
        log_prob_before = log_prob
    headings = ("after", "best guess", "this token", "gains")
    return Explanation("Layer by layer", _ABOUT_LAYERS, headings, tuple(rows), total=None)


def _by_token(weights: Floats, context: Sequence[int], codec: Codec) -> Explanation:
    nearest_first = weights[:, :, ::-1]
    shares = nearest_first.mean(axis=(0, 1))
    most_first = np.argsort(-shares, kind="stable")
    rows = []
    for index in most_first[:_LISTED].tolist():
        by_head = nearest_first[:, :, index]
        layer, head = np.unravel_index(by_head.argmax(), by_head.shape)
        place = f"{index + 1} back; most in layer {layer + 1}, head {head + 1}"
        rows.append(ExplanationRow(name_of(context, index + 1, codec), place, None, float(shares[index])))
    others = most_first[_LISTED:]
    if len(others):
        rows.append(ExplanationRow(f"{len(others):,} more", "", None, float(shares[others].sum())))
    headings = ("token", "place", "", "share")
    return Explanation("Where it attends", _ABOUT_ATTENTION, headings, tuple(rows), float(shares.sum()))
