"""What a network can show of its workings. None of this needs torch, so anyone may ask a model what it is."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.base.messages import Message, _, ngettext
from engine.base.visible import label
from engine.corpus.codec import Codec
from engine.models.explanation import Explanation, ExplanationRow
from engine.models.protocol import LanguageModel, State

_MOST_LISTED = 8  # tokens that attention went to


class Embedded(LanguageModel):
    """Any network: it has learned a vector for each token."""

    @property
    @abstractmethod
    def embedding(self) -> Floats:
        """(V, embedding size)"""


class FixedWindow(Embedded):
    """A feed-forward network."""

    @property
    @abstractmethod
    def window(self) -> int:
        """Its context length."""

    @abstractmethod
    def tokens_in_sight(self, context: Sequence[int]) -> int:
        """How many of the context's last tokens it sees: fewer than its window, as a list's item begins."""

    @abstractmethod
    def hidden_layer(self, context: Sequence[int]) -> Floats:
        """(width,): the h from which it predicts after this context, from −1 to 1."""


@dataclass(frozen=True)
class Clamp:
    """A neuron that is kept at a value, whatever the network would have made it.

    Other neurons carry much the same information, so to outweigh them the value may be beyond −1 to 1.
    """

    neuron: int
    value: float
    #: The clamp begins as the token at this position is read.
    since: int


class Recurrent(Embedded):
    """A neuron is one number of its hidden state, from −1 to 1. They count from 0, through all the layers."""

    @property
    @abstractmethod
    def neurons(self) -> int: ...

    @abstractmethod
    def neuron_values(self, state: State) -> Floats:
        """(neurons,)"""

    @abstractmethod
    def gates(self, state: State, token: int) -> dict[str, Floats]:
        """Each of the cell's gates, for every neuron, as it reads this token."""

    @abstractmethod
    def clamped(self, clamp: Clamp) -> "Recurrent":
        """The same network with a neuron clamped."""

    @abstractmethod
    def untrained(self, seed: int) -> "Recurrent":
        """A network of the same shape, with random weights."""


class Attention(NamedTuple):
    """A Transformer's work on the last token that it read."""

    #: (layers, heads, tokens in the context), oldest first, ending with the token itself. None if unknown.
    weights: Floats | None
    #: (layers, V): the log-probabilities that it would give if it stopped after each layer (the logit lens).
    #: They are NaN for a layer whose output the network cannot turn into a prediction.
    predictions: Floats

    @property
    def readable_predictions(self) -> dict[int, Floats]:
        """By the layer's number, from 0. The last layer is always among them."""
        return {layer: row for layer, row in enumerate(self.predictions) if not np.isnan(row[0])}


class Attending(Embedded):
    """A Transformer, ours or an imported one."""

    @abstractmethod
    def attention(self, state: State) -> Attention: ...

    @abstractmethod
    def attention_along(self, states: Sequence[State]) -> list[Floats]:
        """The `weights` alone, if they are known, for each of the states after a text's successive tokens."""


def explain_attention(model: Attending, context: Sequence[int], token: int) -> list[Explanation]:
    """How a Transformer's prediction took shape layer by layer, and where its attention went."""
    attention = model.attention(model.read(context))
    tables = [_by_layer(attention, token, model.codec)]
    if attention.weights is not None:
        tables.append(_by_token(attention.weights, context, model.codec))
    return tables


def name_of(context: Sequence[int], back: int, codec: Codec) -> str:
    """The token so many back from the context's end. Before the first is the one that starts every text."""
    if back > len(context):
        # Translators: this stands for the marker before a text's first token.
        return _("(start)")
    return label(codec.tokens[context[-back]])


def _by_layer(attention: Attention, token: int, codec: Codec) -> Explanation:
    rows, readable = [], attention.readable_predictions
    log_prob_before = -math.log(len(codec.tokens))  # the first layer is set against a uniform distribution
    for layer, log_probs in readable.items():
        name = _("layer {number}", number=layer + 1)
        most_probable = label(codec.tokens[int(log_probs.argmax())])
        log_prob = float(log_probs[token])
        bits_gained = (log_prob - log_prob_before) / math.log(2)
        rows.append(ExplanationRow(name, most_probable, math.exp(log_prob), bits_gained))
        log_prob_before = log_prob
    if len(readable) == len(attention.predictions):
        about = _(
            "What the model would predict if it stopped after each layer. Only the last was trained to "
            "predict, so read the others as a sketch."
        )
    else:
        about = _(
            "The other layers are left out, as this network cannot turn their output into a prediction."
        )
    # Translators: a row has a layer, its most probable token, this token's probability, and the bits gained.
    headings = (_("after"), _("best guess"), _("this token"), _("gains"))
    return Explanation(_("Layer by layer"), about, headings, tuple(rows), total=None)


def _by_token(weights: Floats, context: Sequence[int], codec: Codec) -> Explanation:
    nearest_first = weights[:, :, ::-1]
    shares = nearest_first.mean(axis=(0, 1))
    most_first = np.argsort(-shares, kind="stable")
    rows = []
    for index in most_first[:_MOST_LISTED].tolist():
        by_head = nearest_first[:, :, index]
        layer, head = np.unravel_index(by_head.argmax(), by_head.shape)
        # Translators: how many tokens back a token is, and the head that attends to it most.
        place = _(
            "{back} back; most in layer {layer}, head {head}", back=index + 1, layer=layer + 1, head=head + 1
        )
        rows.append(ExplanationRow(name_of(context, index + 1, codec), place, None, float(shares[index])))
    others = most_first[_MOST_LISTED:]
    if len(others):
        # Translators: the number of tokens that are not listed.
        name = ngettext("{count:,} more", "{count:,} more", len(others))
        rows.append(ExplanationRow(name, "", None, float(shares[others].sum())))
    about = _(
        "The last token's attention, averaged over all layers and heads. It shows where the model looked, "
        "which is not always what decided."
    )
    headings = (_("token"), _("place"), Message(), _("share"))
    return Explanation(_("Where it attends"), about, headings, tuple(rows), float(shares.sum()))
