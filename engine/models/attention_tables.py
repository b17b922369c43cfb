"""Explains a Transformer's prediction: how it took shape layer by layer, and where attention went."""

import math
from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Floats
from engine.base.visible import label
from engine.corpus.codec import Codec
from engine.models.explanation import Explanation, ExplanationRow
from engine.models.inside import Attending, Attention

_START = "(start)"
_LISTED = 8  # tokens
_ABOUT_LAYERS = (
    "What the model would predict if it stopped after each layer. Only the last was trained to predict, "
    "so read the others as a sketch."
)
_ABOUT_MISSING_LAYERS = (
    "The other layers are left out, as this network cannot turn their output into a prediction."
)
_ABOUT_ATTENTION = (
    "The last token's attention, averaged over all layers and heads. It shows where the model looked, "
    "which is not always what decided."
)


def explain_attention(model: Attending, context: Sequence[int], token: int) -> list[Explanation]:
    attention = model.attention(model.read(context))
    tables = [_by_layer(attention, token, model.codec)]
    if attention.weights is not None:
        tables.append(_by_token(attention.weights, context, model.codec))
    return tables


def name_of(context: Sequence[int], back: int, codec: Codec) -> str:
    """The token so many back from the context's end. Before the first is the one that starts every text."""
    if back > len(context):
        return _START
    return label(codec.tokens[context[-back]])


def _by_layer(attention: Attention, token: int, codec: Codec) -> Explanation:
    rows, guesses = [], attention.readable_guesses
    log_prob_before = -math.log(len(codec.tokens))  # the first layer is set against an even guess
    for layer, log_probs in guesses.items():
        best_guess = label(codec.tokens[int(log_probs.argmax())])
        log_prob = float(log_probs[token])
        bits_gained = (log_prob - log_prob_before) / math.log(2)
        rows.append(ExplanationRow(f"layer {layer + 1}", best_guess, math.exp(log_prob), bits_gained))
        log_prob_before = log_prob
    headings = ("after", "best guess", "this token", "gains")
    about = _ABOUT_LAYERS if len(guesses) == len(attention.guesses) else _ABOUT_MISSING_LAYERS
    return Explanation("Layer by layer", about, headings, tuple(rows), total=None)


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
