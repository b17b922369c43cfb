"""Reads a recurrent network's units, and holds one at a value.

An Elman or GRU unit's value is its h. An LSTM's is tanh(c), its memory before the output gate can hide it.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor

from engine.base.arrays import Floats, Tensors
from engine.base.formatting import clamp
from engine.models.explanation import Account
from engine.models.inside import Clamp, Recurrent
from engine.models.leave_one_out import leave_one_out
from engine.models.neural.cells import CellState, Gates

if TYPE_CHECKING:
    from engine.models.neural.recurrent_model import RecurrentModel, RecurrentState

_NEARLY_ONE = 0.9999  # tanh never reaches 1


def values(hidden: Tensor) -> Tensor:
    """From one text's state, (h or c, layers, width), to every unit's value."""
    if len(hidden) == 1:
        h = hidden[0]
        return h.flatten()
    c = hidden[1]
    return torch.tanh(c).flatten()


def _with_unit_held(hold: Clamp, rows: list[int], layer: int, state: CellState, gates: Gates) -> CellState:
    """A `Probe` that overwrites the unit in these texts of a batch."""
    h = state[0].clone()
    held_layer, unit = divmod(hold.unit, h.shape[1])
    if layer != held_layer:
        return state
    if len(state) == 1:
        h[rows, unit] = hold.value
        return (h,)
    c = state[1].clone()
    c[rows, unit] = math.atanh(clamp(hold.value, -_NEARLY_ONE, _NEARLY_ONE))
    h[rows, unit] = gates["output"][rows, unit] * hold.value  # in the place of o ⊙ tanh(c)
    return h, c


class HeldState(NamedTuple):
    inner: "RecurrentState"
    tokens_read: int


class HeldModel(Recurrent):
    """It reads a text as the network does up to where the hold begins, and with the unit held from there."""

    def __init__(self, model: "RecurrentModel", hold: Clamp) -> None:
        self._model, self._hold = model, hold
        self.codec = model.codec

    def start(self) -> HeldState:
        return self.read([])

    def read(self, ids: Sequence[int]) -> HeldState:
        before_hold = ids[: self._hold.since]
        state = HeldState(self._model.read(before_hold), len(before_hold))
        for token in ids[self._hold.since :]:
            [state] = self.advance([state], [token])
        return state

    def advance(self, states: Sequence[HeldState], tokens: Sequence[int]) -> list[HeldState]:
        rows = [row for row, state in enumerate(states) if state.tokens_read >= self._hold.since]
        probe = partial(_with_unit_held, self._hold, rows)
        advanced = self._model.advance([state.inner for state in states], tokens, probe)
        return [HeldState(new, old.tokens_read + 1) for new, old in zip(advanced, states, strict=True)]

    def log_probs(self, states: Sequence[HeldState]) -> Floats:
        return self._model.log_probs([state.inner for state in states])

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        def skip(state: HeldState) -> HeldState:
            """A token that is left out still counts, or the hold would begin a token late."""
            return HeldState(state.inner, state.tokens_read + 1)

        return leave_one_out(self, context, token, skip)

    def neuron_values(self, state: HeldState) -> Floats:
        neuron_values = self._model.neuron_values(state.inner).copy()
        if state.tokens_read > self._hold.since:
            neuron_values[self._hold.unit] = self._hold.value  # which may be more than tanh can give
        return neuron_values

    def gates(self, state: HeldState, token: int) -> dict[str, Floats]:
        return self._model.gates(state.inner, token)

    # The rest is the network's own.

    @property
    def parameters(self) -> int:
        return self._model.parameters

    @property
    def embedding(self) -> Floats:
        return self._model.embedding

    @property
    def units(self) -> int:
        return self._model.units

    def clamped(self, hold: Clamp) -> Recurrent:
        return self._model.clamped(hold)

    def untrained(self, seed: int) -> Recurrent:
        return self._model.untrained(seed)

    def save(self) -> tuple[dict[str, Any], Tensors]:
        return self._model.save()
