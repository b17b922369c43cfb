"""A recurrent language model: a cell of `cells.py`, applied to one token after another.

    hₜ = cell(eₜ, hₜ₋₁)      the hidden state after token t, whose embedding is eₜ. h₀ is zeros
    yₜ = W_y hₜ              the output, projected to the size of an embedding for `network.py`

The same weights are used at every step. Layers can be stacked: each has its own weights and hidden state, and
takes the h of the layer below as its input. The equations leave out a layer norm and dropout at each end.

>>> config = RecurrentConfig(cell="lstm", vocabulary_size=10, embedding_size=4, width=8)
>>> network = RecurrentNetwork(config)
>>> whole, _ = network(torch.tensor([[3, 1, 4]]))
>>> _, state = network(torch.tensor([[3, 1]]))
>>> last, _ = network(torch.tensor([[4]]), state)  # the state stands in for the tokens before
>>> torch.allclose(last[0, 0], whole[0, 2], atol=1e-6)
True
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from engine.book.cells import CELLS, CellState, Gates, Weights
from engine.book.network import Config, Dropout, Network

#: Ignore this on a first reading. Through a probe, the app reads or overwrites the hidden state.
#: It is given a layer's number, new state and gates, and returns the state to keep.
Probe = Callable[[int, CellState, Gates], CellState]


@dataclass(frozen=True, kw_only=True)
class RecurrentConfig(Config):
    #: "rnn", "gru" or "lstm".
    cell: str
    embedding_size: int
    layers: int = 1


class RecurrentNetwork(Network):
    """Its state holds every layer's h, and an LSTM's c, in one tensor: (batch, h or c, layers, width)."""

    config: RecurrentConfig

    def __init__(self, config: RecurrentConfig) -> None:
        super().__init__()
        self.config = config
        size, width = config.embedding_size, config.width
        self.norm_in = nn.LayerNorm(size)
        self.dropout_in = Dropout(config.dropout)
        # torch's own module serves only to make the weights. Its `all_weights` has W, U and their biases for
        # each layer, which `step` hands to our function from `cells.py`.
        self.cell = CELLS[config.cell].torch_module(size, width, config.layers)
        self.norm_out = nn.LayerNorm(width)
        self.dropout_out = Dropout(config.dropout)
        # W_y is needed only where h and an embedding differ in size.
        self.project = nn.Identity() if size == width else nn.Linear(width, size, bias=False)  # W_y
        self.add_embedding(config.vocabulary_size, size)

    def zero_state(self, batch_size: int) -> Tensor:
        """The state before any token has been read."""
        vectors = CELLS[self.config.cell].state_vectors
        return self.bias.new_zeros(batch_size, vectors, self.config.layers, self.config.width)

    def step(self, e: Tensor, state: Tensor, probe: Probe | None = None) -> tuple[Tensor, Tensor]:
        """Read one token of each sequence: h′ = cell(x, h) in each layer, and then y = W_y h′.

        The embeddings e and the outputs y are (batch, embedding size). Returns y and the new state.
        """
        cell = CELLS[self.config.cell].step  # `elman`, `gru` or `lstm`
        x = self.dropout_in(self.norm_in(e))
        new_states = []
        for layer, weights in enumerate(self.cell.all_weights):
            layer_state = state[:, :, layer].unbind(dim=1)  # (h,) or (h, c)
            layer_state, gates = cell(x, layer_state, Weights(*weights))
            if probe:
                layer_state = probe(layer, layer_state, gates)
            new_states.append(torch.stack(layer_state, dim=1))
            x = layer_state[0]  # this layer's h is the next layer's input
        y = self.project(self.dropout_out(self.norm_out(x)))
        return y, torch.stack(new_states, dim=2)

    def run(self, embedded: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Unroll the network through time. Each step must wait for the state from the step before."""
        batch_size, length, _ = embedded.shape
        if state is None:
            state = self.zero_state(batch_size)
        outputs = []
        for t in range(length):
            y, state = self.step(embedded[:, t], state)
            outputs.append(y)
        return torch.stack(outputs, dim=1), state  # the outputs are (batch, time, embedding size)
