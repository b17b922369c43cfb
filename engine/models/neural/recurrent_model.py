"""A recurrent network as a language model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from engine.base.arrays import Floats, Tensors
from engine.models.inside import Clamp, Recurrent
from engine.models.neural import neurons
from engine.models.neural.cells import CELLS, CellState, Gates
from engine.models.neural.network_model import NetworkModel
from engine.models.neural.recurrent import Probe, RecurrentNetwork
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import id_tensor, load_weights, to_arrays
from engine.models.stored import Stored
from engine.store.files import FromNewerVersion

_PROMPT_WINDOW = 16_384  # tokens of a prompt that are read in one call


class RecurrentState(NamedTuple):
    hidden: Tensor  # (h or c, layers, width)
    output: Tensor  # (embedding size,)


class RecurrentModel(NetworkModel[RecurrentNetwork], Recurrent):
    def blank(self) -> RecurrentState:
        hidden = self.network.zero_hidden(1)[:, :, 0]
        return RecurrentState(hidden, output=torch.zeros_like(self.network.embedding[0]))

    @torch.no_grad()
    def read(self, ids: Sequence[int]) -> RecurrentState:
        hidden = self.network.zero_hidden(1)
        for window in torch.split(self._inputs_after(ids), _PROMPT_WINDOW, dim=1):
            outputs, hidden = self.network.run(self.network.embed(window), hidden)
        return RecurrentState(hidden[:, :, 0], outputs[0, -1].clone())

    @torch.inference_mode()
    def advance(
        self, states: Sequence[RecurrentState], tokens: Sequence[int], probe: Probe | None = None
    ) -> list[RecurrentState]:
        hidden = torch.stack([state.hidden for state in states], dim=2)
        for index, token in enumerate(tokens):
            if self._starts_afresh(token):
                hidden[:, :, index] = 0
        outputs, hidden = self.network.step(id_tensor(tokens, self._device), hidden, probe)
        return [RecurrentState(*pair) for pair in zip(hidden.unbind(2), outputs, strict=True)]

    @property
    def units(self) -> int:
        return self.network.layers * self.network.width

    def neuron_values(self, state: RecurrentState) -> Floats:
        return neurons.values(state.hidden).numpy()

    def gates(self, state: RecurrentState, token: int) -> dict[str, Floats]:
        by_layer: list[Gates] = []

        def note_gates(layer: int, new_state: CellState, gates: Gates) -> CellState:
            by_layer.append(gates)
            return new_state

        self.advance([state], [token], note_gates)
        return {name: torch.cat([gates[name][0] for gates in by_layer]).numpy() for name in by_layer[0]}

    def clamped(self, hold: Clamp) -> Recurrent:
        return neurons.HeldModel(self, hold)

    def untrained(self, seed: int) -> "RecurrentModel":
        header, _ = self.save()
        return RecurrentModel(self.codec, _random_network(header, len(self.codec.tokens), seed))

    def save(self) -> tuple[dict[str, Any], Tensors]:
        network = self.network
        header = {
            "type": "recurrent",
            "embedding": network.embedding.shape[1],
            "cell": network.cell_name,
            "width": network.width,
            "layers": network.layers,
        }
        return header, to_arrays(network.state_dict())

    @classmethod
    def restore(cls, stored: Stored, device: torch.device | str = "cpu") -> "RecurrentModel":
        header, vocabulary = stored.header, stored.vocabulary
        if header["cell"] not in CELLS:
            raise FromNewerVersion(header["cell"])
        network = _random_network(header, len(vocabulary.tokens), seed=0)
        load_weights(network, stored.tensors)
        return cls(vocabulary, network.to(device))


def _random_network(header: dict[str, Any], vocabulary_size: int, seed: int) -> RecurrentNetwork:
    with seeded(seed):
        return RecurrentNetwork(
            header["cell"], vocabulary_size, header["embedding"], header["width"], header["layers"]
        )
