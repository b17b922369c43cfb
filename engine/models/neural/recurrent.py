"""A recurrent network that predicts the next token.

    token → embedding → norm → recurrent layers → norm → projection → logits → softmax → P(next token)

The embedding and the logits are those of `network.py`.

As a `LanguageModel`, its state is the pair that `step` returns: `advance` is `step`, and `log_probs` is
the log of the softmax of `logits`. It has no <s>. To `start`, it reads an end token from a zero state.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from engine.models.neural import fused
from engine.models.neural.cells import CELLS, CellState, Gates, Weights
from engine.models.neural.network import Dropout, Network, no_dropout

_INPUT_TO_OUTPUT_DROPOUT = 0.75  # a ratio, fitted on validation text

#: For looking inside: it is shown a layer's number, new state and gates, and returns the state to go on with.
Probe = Callable[[int, CellState, Gates], CellState]


class RecurrentNetwork(Network):
    """`hidden` is the network's state, for all its layers in one tensor: (h or c, layers, batch, width)."""

    def __init__(
        self,
        cell_name: str,
        vocabulary_size: int,
        embedding_size: int,
        width: int,
        layers: int,
        dropout: float = 0,
    ) -> None:
        super().__init__()
        self.cell_name, self.width, self.layers = cell_name, width, layers
        # The chance that training zeroes a number. In a narrow embedding each number counts for more.
        self.output_dropout = dropout
        self.input_dropout = dropout * (_INPUT_TO_OUTPUT_DROPOUT * embedding_size / width)

        self.norm_in = nn.LayerNorm(embedding_size)
        # torch's module for the cell. Here it only holds each layer's `Weights`, which `fused.py` shares.
        self.cell = CELLS[cell_name].torch_module(embedding_size, width, layers)
        self.norm_out = nn.LayerNorm(width)
        self.project = (
            nn.Identity() if embedding_size == width else nn.Linear(width, embedding_size, bias=False)
        )
        self.add_embedding(vocabulary_size, embedding_size)

    def zero_hidden(self, batch_size: int) -> Tensor:
        state_vectors = CELLS[self.cell_name].state_vectors
        return self.bias.new_zeros(state_vectors, self.layers, batch_size, self.width)

    @torch.no_grad()
    def favour_keeping(self, biases: Tensor) -> None:
        """Before training, set the gates to keep the memory and write little over it.

        `biases` is (layers, width). The idea is Tallec and Ollivier's (2018).
        """
        for bias, (_, _, _, U_bias) in zip(biases, self.cell.all_weights, strict=True):
            if self.cell_name == "lstm":
                input_gate, forget_gate, _, _ = U_bias.chunk(4)
                forget_gate += bias
                input_gate -= bias
            elif self.cell_name == "gru":
                _, update_gate, _ = U_bias.chunk(3)  # this one gate does both jobs
                update_gate += bias

    def step(self, ids: Tensor, hidden: Tensor, probe: Probe | None = None) -> tuple[Tensor, Tensor]:
        """Read one token of each text. Returns the outputs, (batch, embedding size), and the new `hidden`."""
        cell_step = CELLS[self.cell_name].step  # `elman`, `gru` or `lstm`
        dropout = self.own_dropout
        x = dropout(self.norm_in(self.embed(ids)), self.input_dropout)
        new_states = []
        for layer, (W, U, W_bias, U_bias) in enumerate(self.cell.all_weights):
            state = hidden[:, layer].unbind()  # as a tuple, (h,) or (h, c)
            new_state, gates = cell_step(x, state, Weights(W, U, W_bias, U_bias))
            if probe:
                new_state = probe(layer, new_state, gates)
            new_states.append(torch.stack(new_state))
            x = new_state[0]  # this layer's h is the next one's input
        x = dropout(self.norm_out(x), self.output_dropout)
        return self.project(x), torch.stack(new_states, dim=1)

    def forward(self, ids: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From ids, (batch, time), to the logits of the token after each, (batch, time, V).

        Differentiating this loop is backpropagation through time.
        """
        batch_size, length = ids.shape
        hidden = self.zero_hidden(batch_size) if state is None else state
        outputs = []
        for time in range(length):
            output, hidden = self.step(ids[:, time], hidden)
            outputs.append(output)
        return self.logits(torch.stack(outputs, dim=1)), hidden

    def run(
        self, embedded: Tensor, state: Tensor | None = None, dropout: Dropout = no_dropout
    ) -> tuple[Tensor, Tensor]:
        """That loop's fast twin, which takes time first."""
        hidden = self.zero_hidden(len(embedded)) if state is None else state
        outputs, hidden = fused.run(self, embedded.transpose(0, 1), hidden, dropout)
        return outputs.transpose(0, 1), hidden
