"""Runs that each show one idea, as the options of `Workspace.train`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from engine.base.messages import N_


class Preset(NamedTuple):
    about: str
    options: Mapping[str, Any]


ADD_ONE, OVERFIT = N_("add-one bigram"), N_("overfit")
TOO_HIGH, EXPLODING = N_("learning rate too high"), N_("exploding gradients")

_SHORT_RUN = {"recipe": "textbook", "width": 128, "steps": 300}

PRESETS = {
    ADD_ONE: Preset(
        N_("The textbook's first model: it counts pairs, and adds one to each count."),
        {"model": "ngram", "order": 2, "smoothing": "add"},
    ),
    OVERFIT: Preset(
        N_("An LSTM goes over a little of the text again and again, until it knows that by heart."),
        {"model": "lstm", **_SHORT_RUN, "steps": 400, "rate": 0.005, "train_tokens": 3000},
    ),
    TOO_HIGH: Preset(
        N_("Each step overshoots, so the loss goes up. Then train it again at a rate of 0.003."),
        {"model": "lstm", **_SHORT_RUN, "rate": 0.5},
    ),
    EXPLODING: Preset(
        N_("Nothing bounds the gradient, and it grows at each step. Then train it again with clip 0.25."),
        {"model": "rnn", **_SHORT_RUN, "optimiser": "sgd", "rate": 4.0, "clip": 0.0},
    ),
}
