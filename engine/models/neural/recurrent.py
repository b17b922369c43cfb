"""A recurrent network as a language model, whose neurons can be read and clamped.

An Elman or GRU neuron's value is its h. An LSTM's is tanh(c), its cell state before the output gate.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from engine.base.arrays import Floats, Ids, Tensors
from engine.base.formatting import clamp
from engine.book.cells import CELLS, CellState, Gates
from engine.book.recurrent import Probe, RecurrentConfig, RecurrentNetwork
from engine.models.explanation import Account
from engine.models.inside import Clamp, Recurrent
from engine.models.leave_one_out import leave_one_out
from engine.models.neural.fused import FusedRecurrentNetwork
from engine.models.neural.model import NetworkModel, NetworkState
from engine.models.neural.tensors import CPU, id_tensor, seeded
from engine.models.stored import Stored
from engine.store.files import FromNewerVersion

_NEARLY_ONE = 0.9999  # tanh never reaches 1
_MOST_NEURONS_FOR_LANES = 512  # with more, a block of lanes would keep a progress bar waiting for too long


class RecurrentModel(NetworkModel[RecurrentNetwork], Recurrent):
    """A state's `hidden` is (h or c, layers, width)."""

    stored_as = "recurrent"
    config_class = RecurrentConfig
    network_class = FusedRecurrentNetwork

    @classmethod
    def restore(cls, stored: Stored, device: torch.device = CPU) -> Self:
        if stored.header["cell"] not in CELLS:
            raise FromNewerVersion(stored.header["cell"])
        return super().restore(stored, device)

    @torch.inference_mode()
    def advance(
        self, states: Sequence[NetworkState], tokens: Sequence[int], probe: Probe | None = None
    ) -> list[NetworkState]:
        embedded = self.network.embed(id_tensor(tokens, self._device))
        outputs, hidden = self.network.step(embedded, self._hidden_before(states, tokens), probe)
        return [NetworkState(*pair) for pair in zip(hidden.unbind(), outputs, strict=True)]

    def _running_outputs(self, inputs: Ids) -> Iterator[torch.Tensor]:
        if self.neurons > _MOST_NEURONS_FOR_LANES:
            return super()._running_outputs(inputs)
        return self._reader.in_joined_lanes(inputs)

    @property
    def neurons(self) -> int:
        return self.network.config.layers * self.network.config.width

    def neuron_values(self, state: NetworkState) -> Floats:
        hidden: Floats = state.hidden.numpy()
        values: Floats = hidden[0] if len(hidden) == 1 else np.tanh(hidden[1])  # h, or tanh(c)
        return values.ravel()

    def gates(self, state: NetworkState, token: int) -> dict[str, Floats]:
        by_layer: list[Gates] = []

        def note_gates(layer: int, new_state: CellState, gates: Gates) -> CellState:
            by_layer.append(gates)
            return new_state

        self.advance([state], [token], note_gates)
        return {name: torch.cat([gates[name][0] for gates in by_layer]).numpy() for name in by_layer[0]}

    def clamped(self, clamp: Clamp) -> Recurrent:
        return ClampedModel(self, clamp)

    def untrained(self, seed: int) -> "RecurrentModel":
        with seeded(seed):
            return RecurrentModel(self.codec, FusedRecurrentNetwork(self.network.config))


class ClampedState(NamedTuple):
    inner: NetworkState
    tokens_read: int


class ClampedModel(Recurrent):
    """It reads a text as the network does until the clamp begins, and with the neuron clamped from there."""

    def __init__(self, model: RecurrentModel, clamp: Clamp) -> None:
        self._model, self._clamp = model, clamp
        self.codec = model.codec

    def start(self) -> ClampedState:
        return self.read([])

    def read(self, ids: Sequence[int]) -> ClampedState:
        before_clamp = ids[: self._clamp.since]
        state = ClampedState(self._model.read(before_clamp), len(before_clamp))
        for token in ids[self._clamp.since :]:
            [state] = self.advance([state], [token])
        return state

    def advance(self, states: Sequence[ClampedState], tokens: Sequence[int]) -> list[ClampedState]:
        rows = [row for row, state in enumerate(states) if state.tokens_read >= self._clamp.since]
        advanced = self._model.advance([state.inner for state in states], tokens, partial(self._probe, rows))
        return [ClampedState(new, old.tokens_read + 1) for new, old in zip(advanced, states, strict=True)]

    def _probe(self, rows: list[int], layer: int, state: CellState, gates: Gates) -> CellState:
        """Overwrites the neuron in these rows of a batch."""
        h, value = state[0].clone(), self._clamp.value
        clamped_layer, neuron = divmod(self._clamp.neuron, h.shape[1])
        if layer != clamped_layer:
            return state
        if len(state) == 1:
            h[rows, neuron] = value
            return (h,)
        c = state[1].clone()
        c[rows, neuron] = math.atanh(clamp(value, -_NEARLY_ONE, _NEARLY_ONE))
        h[rows, neuron] = gates["output"][rows, neuron] * value  # in the place of o ⊙ tanh(c)
        return h, c

    def log_probs(self, states: Sequence[ClampedState]) -> Floats:
        return self._model.log_probs([state.inner for state in states])

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        def skip(state: ClampedState) -> ClampedState:
            """A token that is left out still counts, or the clamp would begin a token late."""
            return ClampedState(state.inner, state.tokens_read + 1)

        return leave_one_out(self, context, token, skip)

    def neuron_values(self, state: ClampedState) -> Floats:
        values = self._model.neuron_values(state.inner).copy()
        if state.tokens_read > self._clamp.since:
            values[self._clamp.neuron] = self._clamp.value  # which may be more than tanh can give
        return values

    def gates(self, state: ClampedState, token: int) -> dict[str, Floats]:
        return self._model.gates(state.inner, token)

    # The rest is the network's own.

    @property
    def parameters(self) -> int:
        return self._model.parameters

    @property
    def embedding(self) -> Floats:
        return self._model.embedding

    @property
    def neurons(self) -> int:
        return self._model.neurons

    def clamped(self, clamp: Clamp) -> Recurrent:
        return self._model.clamped(clamp)

    def untrained(self, seed: int) -> Recurrent:
        return self._model.untrained(seed)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return self._model.save()
