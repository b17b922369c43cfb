"""Looks inside the explorer's network, at the last token before the cursor. Each kind has a lens."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.visible import label
from engine.decoding.ranking import best_first
from engine.evaluation.neighbours import Neighbourhood
from engine.library.saved import SavedModel
from engine.models.attention_tables import name_of
from engine.models.inside import Attending, Attention, Clamp, Embedded, FixedWindow, Recurrent
from engine.playground.explorer import REACH, Explorer
from engine.playground.inside_views import AttentionView, InsideView, NeuronView, Share, UnitStep, WindowView
from engine.playground.tree import Node

_NEIGHBOURS, _ATTENDED = 8, 6
_STEPS = 12  # tokens whose gates are given


class Lens(ABC):
    def __init__(self, explorer: Explorer, network: Embedded) -> None:
        self._explorer, self._tree = explorer, explorer.tree
        self._neighbourhood = Neighbourhood(network)

    @abstractmethod
    def view(self) -> InsideView: ...

    def take_over(self, earlier: "Lens") -> None:
        """Go on from where a lens on an earlier checkpoint of the same network was pointed."""
        return

    def measure_some(self, seconds: float) -> bool:
        """Work on the tint for about this long. Returns whether there was any to do."""
        return False

    def _last_token(self) -> dict[str, Any]:
        """The fields that every view has of it."""
        if not self._tree.cursor:
            return {"token": None, "neighbours": ()}
        token = self._tree.here.token
        neighbours = self._neighbourhood.nearest(token, _NEIGHBOURS)
        return {"token": self._explorer.model.codec.tokens[token], "neighbours": tuple(neighbours)}


class NeuronLens(Lens):
    def __init__(self, explorer: Explorer, network: Recurrent, checkpoint: int) -> None:
        super().__init__(explorer, network)
        self._unheld = self._network = network
        self._checkpoint = checkpoint
        self.unit = 0
        self.hold: Clamp | None = None
        #: All the units' values after each node. Those that are out of date stand until they are replaced.
        self._values: dict[Node, Floats] = {}
        self._up_to_date: set[Node] = set()
        self._gates: dict[Node, dict[str, Floats]] = {}

    def take_over(self, earlier: Lens) -> None:
        if isinstance(earlier, NeuronLens) and earlier._network.units == self._network.units:
            self.unit, self._values = earlier.unit, earlier._values
            self._set_hold(earlier.hold)

    def choose(self, unit: int) -> None:
        if not 0 <= unit < self._network.units:
            raise UserError(f"There is no unit {unit}.", f"They go from 0 to {self._network.units - 1}.")
        self.unit = unit

    def shift(self, change: int) -> None:
        self.unit = (self.unit + change) % self._network.units

    def clamp_at(self, value: float | None) -> None:
        """Hold the chosen unit from the last token on, so the candidates change at once. None lets go."""
        since = max(self._tree.cursor - 1, 0)
        self._set_hold(None if value is None else Clamp(self.unit, value, since))

    def begin_hold_at(self, depth: int) -> None:
        """Move the start of any hold, to act on what follows this many tokens."""
        if self.hold:
            self._set_hold(replace(self.hold, since=max(depth - 1, 0)))

    def keep_hold_within(self, depth: int) -> None:
        """New text is to follow this many tokens. A hold that begins later would not act on it."""
        if self.hold and depth <= self.hold.since:
            self.begin_hold_at(depth)

    def measure_some(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        due = [position for position in self._in_reach() if self._tree.path[position] not in self._up_to_date]
        for position in due:
            self._value_at(position)
            if time.monotonic() > deadline:
                break
        return bool(due)

    def view(self) -> NeuronView:
        path, in_reach = self._tree.path, self._in_reach()
        recent = in_reach[-_STEPS:]
        steps = tuple(self._step_at(position) for position in recent)
        self._gates = {path[position]: self._gates[path[position]] for position in recent}
        if len(self._values) > 2 * REACH:
            self._up_to_date &= {path[position] for position in in_reach}
            self._values = {node: self._values[node] for node in self._up_to_date}
        tint = {
            position: self._values[path[position]].item(self.unit)
            for position in in_reach
            if path[position] in self._values
        }
        return NeuronView(
            tint=tint,
            unit=self.unit,
            units=self._network.units,
            hold=self.hold,
            steps=steps,
            checkpoint=self._checkpoint,
            **self._last_token(),
        )

    def _set_hold(self, hold: Clamp | None) -> None:
        if hold == self.hold:
            return
        changed_from = min(each.since for each in (hold, self.hold) if each)
        unchanged = set(self._tree.path[:changed_from])
        self.hold = hold
        self._network = self._unheld.clamped(hold) if hold else self._unheld
        self._explorer.predict_with(self._network, agreed=unchanged)
        self._up_to_date &= unchanged
        self._gates = {node: gates for node, gates in self._gates.items() if node in unchanged}

    def _in_reach(self) -> range:
        return range(max(self._tree.cursor - REACH, 0), self._tree.cursor)

    def _value_at(self, position: int) -> float:
        node = self._tree.path[position]
        if node not in self._up_to_date:
            self._values[node] = self._network.neuron_values(self._explorer.state(position + 1))
            self._up_to_date.add(node)
        return float(self._values[node][self.unit])

    def _step_at(self, position: int) -> UnitStep:
        node = self._tree.path[position]
        if node not in self._gates:
            self._gates[node] = self._network.gates(self._explorer.state(position), node.token)
        gates = {name: float(gate[self.unit]) for name, gate in self._gates[node].items()}
        return UnitStep(self._network.codec.tokens[node.token], self._value_at(position), gates)


class AttentionLens(Lens):
    def __init__(self, explorer: Explorer, network: Attending) -> None:
        super().__init__(explorer, network)
        self._network = network
        self.layer = self.head = 0
        #: With the node that it is of, so that choosing another head asks nothing of the network.
        self._latest: tuple[Node, Attention] | None = None

    def take_over(self, earlier: Lens) -> None:
        if isinstance(earlier, AttentionLens):
            self.layer, self.head = earlier.layer, earlier.head

    def shift(self, layers: int, heads: int) -> None:
        """Each goes round, when the next view knows how many there are."""
        self.layer += layers
        self.head += heads

    def view(self) -> AttentionView:
        tree, codec = self._tree, self._network.codec
        if self._latest is None or self._latest[0] is not tree.here:
            self._latest = tree.here, self._network.attention(self._explorer.state())
        weights, guesses = self._latest[1]
        self.layer %= len(guesses)

        tint, attended, heads = {}, [], 0
        if weights is not None:
            heads = weights.shape[1]
            self.head %= heads
            nearest_first = weights[self.layer, self.head, ::-1]
            tint = dict(zip(reversed(range(tree.cursor)), nearest_first.tolist(), strict=False))
            for index in best_first(nearest_first, _ATTENDED).tolist():
                name = name_of(tree.before_cursor(), index + 1, codec)
                attended.append(Share(name, float(nearest_first[index])))
        best_guesses: list[Share | None] = [None] * len(guesses)
        for layer, log_probs in self._latest[1].readable_guesses.items():
            token = codec.tokens[int(log_probs.argmax())]
            best_guesses[layer] = Share(label(token), math.exp(log_probs.max()))
        return AttentionView(
            tint=tint,
            layer=self.layer,
            head=self.head,
            heads=heads,
            attended=tuple(attended),
            guesses=tuple(best_guesses),
            **self._last_token(),
        )


class WindowLens(Lens):
    def __init__(self, explorer: Explorer, network: FixedWindow) -> None:
        super().__init__(explorer, network)
        self._network = network

    def view(self) -> WindowView:
        context = self._tree.before_cursor()
        in_sight = range(len(context) - self._network.tokens_in_sight(context), len(context))
        return WindowView(
            tint=dict.fromkeys(in_sight, 1.0), window=self._network.window, **self._last_token()
        )


def lens_on(model: SavedModel, explorer: Explorer) -> Lens | None:
    """None for a model that is no network."""
    network = model.language_model
    if isinstance(network, Recurrent):
        return NeuronLens(explorer, network, model.run.version)
    if isinstance(network, Attending):
        return AttentionLens(explorer, network)
    if isinstance(network, FixedWindow):
        return WindowLens(explorer, network)
    return None
