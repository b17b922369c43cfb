"""Looks inside the explorer's network, at the tokens around the cursor. Each kind has an inspector.

What a token did to the network is kept under its node, so a new token costs one step.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.visible import label
from engine.evaluation.neighbours import Neighbourhood
from engine.library.saved import SavedModel
from engine.models.inside import Attending, Clamp, Embedded, FixedWindow, Recurrent, name_of
from engine.playground.explorer import REACH, Explorer
from engine.playground.inside_views import (
    ATTENTION_SPAN,
    NEURON_SPAN,
    Attended,
    AttentionView,
    InsideView,
    NeuronView,
    Vector,
    WeightedToken,
    WindowView,
)
from engine.playground.neuron_order import Habits, habits_of, similar_together
from engine.playground.tree import Node

_NEIGHBOURS = 8
_BLOCK = 16  # a span's ends move by so many tokens at a time, as a block is cheaper to read than its tokens


class Inspector(ABC):
    def __init__(self, explorer: Explorer, network: Embedded) -> None:
        self._explorer, self._tree = explorer, explorer.tree
        self._nearest = lru_cache(Neighbourhood(network).nearest)

    @abstractmethod
    def view(self) -> InsideView: ...

    def copy_choices(self, earlier: "Inspector") -> None:
        """Keep the choices made in an inspector of an earlier checkpoint of the same network."""
        return

    def shift(self, change: int) -> None:
        """Choose the neuron or the head so many further on. The last is followed by the first."""
        return

    def measure_some(self, seconds: float) -> bool:
        """Work on the colouring for about this long. Returns whether there was any to do."""
        return False

    def _span(self, each_side: int) -> range:
        """The positions of the tokens that a view has."""
        block = self._tree.cursor // _BLOCK * _BLOCK
        return range(max(block - each_side, 0), min(block + _BLOCK + each_side, len(self._tree.path)))

    def _nodes(self, span: range) -> list[Node]:
        return self._tree.path[span.start : span.stop]

    def _about_tokens(self, span: range) -> dict[str, Any]:
        """The fields that every view has."""
        tree, tokens = self._tree, self._explorer.model.codec.tokens
        return {
            "tokens": tuple(label(tokens[node.token]) for node in self._nodes(span)),
            "first": span.start,
            "position": tree.cursor - 1,
            "neighbours": tuple(self._nearest(tree.here.token, _NEIGHBOURS)) if tree.cursor else (),
        }


class _Step(NamedTuple):
    """What all the neurons did as they read one token."""

    values: Vector
    gates: dict[str, Floats]


class _Order:
    """The neurons as the map lists them, and the one that is chosen."""

    def __init__(self, habits: Habits) -> None:
        self._habits = habits
        self.neurons = similar_together(habits)
        self.chosen = self.neurons[0]

    def lead_with(self, leaders: list[int]) -> None:
        """They may have been found in a larger network, which was in use a moment ago."""
        self.neurons = similar_together(self._habits, [each for each in leaders if each in self.neurons])


class NeuronInspector(Inspector):
    def __init__(self, explorer: Explorer, network: Recurrent, checkpoint: int) -> None:
        super().__init__(explorer, network)
        self._unclamped = self._network = network
        self._checkpoint = checkpoint
        self.clamp: Clamp | None = None
        self._order: _Order | None = None
        #: All the neurons' activations after each node, and for those of the span, their gates too.
        #: Stale ones stand until they are replaced.
        self._activations: dict[Node, Floats] = {}
        self._steps: dict[Node, _Step] = {}
        self._up_to_date: set[Node] = set()

    @property
    def order(self) -> _Order:
        """It is measured when first wanted, since a later checkpoint takes over an earlier one's."""
        self._order = self._order or _Order(habits_of(self._unclamped))
        return self._order

    @property
    def neuron(self) -> int:
        return self.order.chosen

    def copy_choices(self, earlier: Inspector) -> None:
        if isinstance(earlier, NeuronInspector) and earlier._network.neurons == self._network.neurons:
            self._order, self._activations, self._steps = earlier._order, earlier._activations, earlier._steps
            self._set_clamp(earlier.clamp)

    def shift(self, change: int) -> None:
        order = self.order
        order.chosen = order.neurons[(order.neurons.index(order.chosen) + change) % len(order.neurons)]

    def choose(self, neuron: int) -> None:
        if not 0 <= neuron < self._network.neurons:
            hint = _("They go from 0 to {last}.", last=self._network.neurons - 1)
            raise UserError(_("There is no neuron {neuron}.", neuron=neuron), hint)
        self.order.chosen = neuron

    def clamp_at(self, value: float | None) -> None:
        """Clamp the chosen neuron from the last token on, so the candidates change. None releases it."""
        since = max(self._tree.cursor - 1, 0)
        self._set_clamp(None if value is None else Clamp(self.neuron, value, since))

    def start_clamp_at(self, depth: int) -> None:
        """Move the start of any clamp, to act on what follows this many tokens."""
        if self.clamp:
            self._set_clamp(replace(self.clamp, since=max(depth - 1, 0)))

    def keep_clamp_within(self, depth: int) -> None:
        """New text is to follow this many tokens. A clamp that begins later would not act on it."""
        if self.clamp and depth <= self.clamp.since:
            self.start_clamp_at(depth)

    def measure_some(self, seconds: float) -> bool:
        """The map comes before the rest of the text."""
        deadline, path = time.monotonic() + seconds, self._tree.path
        wanted = [*self._span(NEURON_SPAN), *self._in_reach()]
        due = [position for position in wanted if path[position] not in self._up_to_date]
        for position in due:
            self._measure(position)
            if time.monotonic() > deadline:
                break
        return bool(due)

    def view(self) -> NeuronView:
        path, span, in_reach, neuron = self._tree.path, self._span(NEURON_SPAN), self._in_reach(), self.neuron
        for position in span:
            if path[position] not in self._steps:
                self._up_to_date.discard(path[position])
            if path[position] not in self._steps or position == self._tree.cursor - 1:
                self._measure(position)
        self._steps = {node: self._steps[node] for node in self._nodes(span)}
        if len(self._activations) > 2 * REACH:
            self._up_to_date &= {*self._nodes(in_reach), *self._steps}
            self._activations = {node: self._activations[node] for node in self._up_to_date}
        steps = list(self._steps.values())
        names = steps[0].gates if steps else ()
        return NeuronView(
            colouring={
                position: self._activations[path[position]].item(neuron)
                for position in in_reach
                if path[position] in self._activations
            },
            neuron=neuron,
            order=self.order.neurons,
            clamp=self.clamp,
            values=tuple(step.values for step in steps),
            gates={name: tuple(step.gates[name].item(neuron) for step in steps) for name in names},
            checkpoint=self._checkpoint,
            **self._about_tokens(span),
        )

    def _set_clamp(self, clamp: Clamp | None) -> None:
        if clamp == self.clamp:
            return
        changed_from = min(each.since for each in (clamp, self.clamp) if each)
        unchanged = set(self._tree.path[:changed_from])
        self.clamp = clamp
        self._network = self._unclamped.clamped(clamp) if clamp else self._unclamped
        self._explorer.predict_with(self._network, unchanged=unchanged)
        self._up_to_date &= unchanged

    def _in_reach(self) -> range:
        return range(max(self._tree.cursor - REACH, 0), self._tree.cursor)

    def _measure(self, position: int) -> None:
        node, state = self._tree.path[position], self._explorer.state
        if node in self._up_to_date:
            return
        self._activations[node] = values = self._network.neuron_values(state(position + 1))
        if position in self._span(NEURON_SPAN):
            self._steps[node] = _Step(_vector(values), self._network.gates(state(position), node.token))
        self._up_to_date.add(node)


class AttentionInspector(Inspector):
    def __init__(self, explorer: Explorer, network: Attending) -> None:
        super().__init__(explorer, network)
        self._network = network
        #: Each wraps round, when the next view knows how many there are.
        self.layer = self.head = 0
        self._has_opened = False
        #: These are kept so that choosing another head or layer runs no network.
        self._at = lru_cache(maxsize=1)(self._run)
        #: For each node of the span, (layers, heads, weights) as a view has them; and the chosen layer's.
        self._weights: dict[Node, Floats] = {}
        self._of_layer: dict[tuple[Node, int], tuple[Vector, ...]] = {}

    def copy_choices(self, earlier: Inspector) -> None:
        if isinstance(earlier, AttentionInspector):
            self.layer, self.head, self._has_opened = earlier.layer, earlier.head, earlier._has_opened

    def shift(self, change: int) -> None:
        self.head += change

    def view(self) -> AttentionView:
        tree, span = self._tree, self._span(ATTENTION_SPAN)
        weights, predictions = self._at(tree.here)
        if weights is not None:
            self._weights[tree.here] = _as_viewed(weights, tree.cursor)
            self._measure(span)
        if not self._has_opened:
            layer, head = _most_pointed(self._weights.values())
            self.layer, self.head = self.layer + layer, self.head + head  # a key may have moved them
            self._has_opened = True
        heads = 0 if weights is None else weights.shape[1]
        self.layer %= len(predictions)
        self.head %= heads or 1
        nearest_first = [] if weights is None else weights[self.layer, self.head, ::-1].tolist()
        self._of_layer = {
            (node, self.layer): self._of_layer.get((node, self.layer))
            or tuple(map(tuple, by_layer[self.layer].tolist()))
            for node, by_layer in self._weights.items()
        }
        return AttentionView(
            colouring=dict(zip(reversed(range(tree.cursor)), nearest_first, strict=False)),
            layer=self.layer,
            head=self.head,
            heads=heads,
            weights=tuple(self._of_layer.values()),
            attended=self._attended(nearest_first) if heads else None,
            predictions=predictions,
            **self._about_tokens(span),
        )

    def _attended(self, nearest_first: list[float]) -> Attended:
        back = int(np.argmax(nearest_first)) + 1
        name = name_of(self._tree.before_cursor(), back, self._network.codec)
        return Attended(name, nearest_first[back - 1], self._tree.cursor - back)

    def _run(self, _here: Node) -> tuple[Floats | None, tuple[WeightedToken | None, ...]]:
        """The attention at the cursor, and each layer's most probable token."""
        attention, tokens = self._network.attention(self._explorer.state()), self._network.codec.tokens
        best = {
            layer: WeightedToken(label(tokens[int(log_probs.argmax())]), math.exp(log_probs.max()))
            for layer, log_probs in attention.readable_predictions.items()
        }
        return attention.weights, tuple(map(best.get, range(len(attention.predictions))))

    def _measure(self, span: range) -> None:
        path = self._tree.path
        if due := [position for position in span if path[position] not in self._weights]:
            counts = range(due[0] + 1, due[-1] + 2)  # of the tokens read
            along = self._network.attention_along([self._explorer.state(count) for count in counts])
            for count, weights in zip(counts, along, strict=True):
                self._weights[path[count - 1]] = _as_viewed(weights, count)
        self._weights = {node: self._weights[node] for node in self._nodes(span)}


def _as_viewed(weights: Floats, tokens_read: int) -> Floats:
    """From oldest first, along the last axis, to the order of `AttentionView.weights`."""
    has_start = weights.shape[-1] > tokens_read
    near, far = np.split(weights[..., ::-1][..., :tokens_read], [ATTENTION_SPAN], axis=-1)
    rest = [far.sum(axis=-1, keepdims=True)] if far.size else []
    return np.concatenate([weights[..., :1] * has_start, near, *rest], axis=-1)


def _most_pointed(rows: Iterable[Floats]) -> tuple[int, int]:
    """The layer and head that most pick out one earlier token, and not the start or the token itself."""
    scores = sum(
        (weights[..., 2 : ATTENTION_SPAN + 1].max(axis=-1, initial=0) for weights in rows), np.zeros((1, 1))
    )
    return divmod(int(scores.argmax()), scores.shape[1])


class WindowInspector(Inspector):
    def __init__(self, explorer: Explorer, network: FixedWindow) -> None:
        super().__init__(explorer, network)
        self._network = network

    def view(self) -> WindowView:
        network, context = self._network, self._tree.before_cursor()
        in_sight = range(len(context) - network.tokens_in_sight(context), len(context))
        embeddings = {position: network.embedding[context[position]] for position in in_sight}
        return WindowView(
            colouring=dict.fromkeys(in_sight, 1.0),
            window=network.window,
            embeddings={at: _vector(each / (np.abs(each).max() or 1)) for at, each in embeddings.items()},
            hidden=_vector(network.hidden_layer(context[-network.window :])),
            **self._about_tokens(self._span(NEURON_SPAN)),
        )


def _vector(values: Floats) -> Vector:
    return tuple(values.tolist())


def inspector_for(model: SavedModel, explorer: Explorer) -> Inspector | None:
    """None for a model that is not a network."""
    network = model.language_model
    if isinstance(network, Recurrent):
        return NeuronInspector(explorer, network, model.run.version)
    if isinstance(network, Attending):
        return AttentionInspector(explorer, network)
    if isinstance(network, FixedWindow):
        return WindowInspector(explorer, network)
    return None
