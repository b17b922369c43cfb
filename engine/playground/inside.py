"""Looks inside the explorer's network, at the last token before the cursor. Each kind has an inspector."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.visible import label
from engine.decoding.ranking import best_first
from engine.evaluation.neighbours import Neighbourhood
from engine.library.saved import SavedModel
from engine.models.inside import Attending, Attention, Clamp, Embedded, FixedWindow, Recurrent, name_of
from engine.playground.explorer import REACH, Explorer
from engine.playground.inside_views import (
    AttentionView,
    InsideView,
    NeuronStep,
    NeuronView,
    WeightedToken,
    WindowView,
)
from engine.playground.tree import Node

_NEIGHBOURS, _ATTENDED = 8, 6
_STEPS = 12  # tokens whose gates are given


class Inspector(ABC):
    def __init__(self, explorer: Explorer, network: Embedded) -> None:
        self._explorer, self._tree = explorer, explorer.tree
        self._neighbourhood = Neighbourhood(network)

    @abstractmethod
    def view(self) -> InsideView: ...

    def copy_choices(self, earlier: "Inspector") -> None:
        """Keep the choices made in an inspector of an earlier checkpoint of the same network."""
        return

    def measure_some(self, seconds: float) -> bool:
        """Work on the colouring for about this long. Returns whether there was any to do."""
        return False

    def _last_token(self) -> dict[str, Any]:
        """The fields about the last token, which every view has."""
        if not self._tree.cursor:
            return {"token": None, "neighbours": ()}
        token = self._tree.here.token
        neighbours = self._neighbourhood.nearest(token, _NEIGHBOURS)
        return {"token": self._explorer.model.codec.tokens[token], "neighbours": tuple(neighbours)}


class NeuronInspector(Inspector):
    def __init__(self, explorer: Explorer, network: Recurrent, checkpoint: int) -> None:
        super().__init__(explorer, network)
        self._unclamped = self._network = network
        self._checkpoint = checkpoint
        self.neuron = 0
        self.clamp: Clamp | None = None
        #: All the neurons' activations after each node. Stale ones stand until they are replaced.
        self._activations: dict[Node, Floats] = {}
        self._up_to_date: set[Node] = set()
        self._gates: dict[Node, dict[str, Floats]] = {}

    def copy_choices(self, earlier: Inspector) -> None:
        if isinstance(earlier, NeuronInspector) and earlier._network.neurons == self._network.neurons:
            self.neuron, self._activations = earlier.neuron, earlier._activations
            self._set_clamp(earlier.clamp)

    def choose(self, neuron: int) -> None:
        if not 0 <= neuron < self._network.neurons:
            hint = _("They go from 0 to {last}.", last=self._network.neurons - 1)
            raise UserError(_("There is no neuron {neuron}.", neuron=neuron), hint)
        self.neuron = neuron

    def shift(self, change: int) -> None:
        self.neuron = (self.neuron + change) % self._network.neurons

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
        deadline = time.monotonic() + seconds
        due = [position for position in self._in_reach() if self._tree.path[position] not in self._up_to_date]
        for position in due:
            self._activation_at(position)
            if time.monotonic() > deadline:
                break
        return bool(due)

    def view(self) -> NeuronView:
        path, in_reach = self._tree.path, self._in_reach()
        recent = in_reach[-_STEPS:]
        steps = tuple(self._step_at(position) for position in recent)
        self._gates = {path[position]: self._gates[path[position]] for position in recent}
        if len(self._activations) > 2 * REACH:
            self._up_to_date &= {path[position] for position in in_reach}
            self._activations = {node: self._activations[node] for node in self._up_to_date}
        activations = {
            position: self._activations[path[position]].item(self.neuron)
            for position in in_reach
            if path[position] in self._activations
        }
        return NeuronView(
            colouring=activations,
            neuron=self.neuron,
            neurons=self._network.neurons,
            clamp=self.clamp,
            steps=steps,
            checkpoint=self._checkpoint,
            **self._last_token(),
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
        self._gates = {node: gates for node, gates in self._gates.items() if node in unchanged}

    def _in_reach(self) -> range:
        return range(max(self._tree.cursor - REACH, 0), self._tree.cursor)

    def _activation_at(self, position: int) -> float:
        node = self._tree.path[position]
        if node not in self._up_to_date:
            self._activations[node] = self._network.neuron_values(self._explorer.state(position + 1))
            self._up_to_date.add(node)
        return float(self._activations[node][self.neuron])

    def _step_at(self, position: int) -> NeuronStep:
        node = self._tree.path[position]
        if node not in self._gates:
            self._gates[node] = self._network.gates(self._explorer.state(position), node.token)
        gates = {name: float(gate[self.neuron]) for name, gate in self._gates[node].items()}
        return NeuronStep(self._network.codec.tokens[node.token], self._activation_at(position), gates)


class AttentionInspector(Inspector):
    def __init__(self, explorer: Explorer, network: Attending) -> None:
        super().__init__(explorer, network)
        self._network = network
        self.layer = self.head = 0
        #: The attention at a node, cached so that choosing another head does not run the network.
        self._latest: tuple[Node, Attention] | None = None

    def copy_choices(self, earlier: Inspector) -> None:
        if isinstance(earlier, AttentionInspector):
            self.layer, self.head = earlier.layer, earlier.head

    def shift(self, layers: int, heads: int) -> None:
        """Each wraps round, when the next view knows how many there are."""
        self.layer += layers
        self.head += heads

    def view(self) -> AttentionView:
        tree, codec = self._tree, self._network.codec
        if self._latest is None or self._latest[0] is not tree.here:
            self._latest = tree.here, self._network.attention(self._explorer.state())
        weights, predictions = self._latest[1]
        self.layer %= len(predictions)

        by_position, attended, heads = {}, [], 0
        if weights is not None:
            heads = weights.shape[1]
            self.head %= heads
            nearest_first = weights[self.layer, self.head, ::-1]
            by_position = dict(zip(reversed(range(tree.cursor)), nearest_first.tolist(), strict=False))
            for index in best_first(nearest_first, _ATTENDED).tolist():
                name = name_of(tree.before_cursor(), index + 1, codec)
                attended.append(WeightedToken(name, float(nearest_first[index])))
        best_tokens: list[WeightedToken | None] = [None] * len(predictions)
        for layer, log_probs in self._latest[1].readable_predictions.items():
            token = codec.tokens[int(log_probs.argmax())]
            best_tokens[layer] = WeightedToken(label(token), math.exp(log_probs.max()))
        return AttentionView(
            colouring=by_position,
            layer=self.layer,
            head=self.head,
            heads=heads,
            attended=tuple(attended),
            predictions=tuple(best_tokens),
            **self._last_token(),
        )


class WindowInspector(Inspector):
    def __init__(self, explorer: Explorer, network: FixedWindow) -> None:
        super().__init__(explorer, network)
        self._network = network

    def view(self) -> WindowView:
        context = self._tree.before_cursor()
        in_sight = range(len(context) - self._network.tokens_in_sight(context), len(context))
        return WindowView(
            colouring=dict.fromkeys(in_sight, 1.0), window=self._network.window, **self._last_token()
        )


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
