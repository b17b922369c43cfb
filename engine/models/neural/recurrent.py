"""A recurrent network that predicts the next token.

    token → embedding → norm → recurrent layers → norm → projection → logits → softmax → P(next token)

A token's logit is its own embedding times the network's output, plus a bias. Using the one matrix at
both ends ("tied embeddings") about halves the weights that a small text must teach.

As a `LanguageModel`, its state is the pair that `step` returns: `advance` is `step`, and `log_probs` is
the log of the softmax of `logits`. It has no <s>. To `start`, it reads an end token from a zero state.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.models.neural.cells import CELLS, Weights

EMBEDDING_DEVIATION = 0.05  # small, so that no token starts out far likelier than another
_INPUT_TO_OUTPUT_DROPOUT = 0.75  # a ratio, fitted on validation text


class RecurrentNetwork(nn.Module):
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
        self.embedding = nn.Parameter(torch.randn(vocabulary_size, embedding_size) * EMBEDDING_DEVIATION)
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def zero_hidden(self, batch_size: int) -> Tensor:
        state_vectors = CELLS[self.cell_name].state_vectors
        return self.bias.new_zeros(state_vectors, self.layers, batch_size, self.width)

    def embed(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.embedding)

    def logits(self, outputs: Tensor) -> Tensor:
        return functional.linear(outputs, self.embedding, self.bias)

    def step(self, ids: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Read one token of each text. Returns the outputs, (batch, embedding size), and the new `hidden`."""
        cell_step = CELLS[self.cell_name].step  # `elman`, `gru` or `lstm`
        x = self.norm_in(self.embed(ids))
        if self.training:
            x = functional.dropout(x, self.input_dropout)
        new_states = []
        for layer, (W, U, W_bias, U_bias) in enumerate(self.cell.all_weights):
            state = hidden[:, layer].unbind()  # as a tuple, (h,) or (h, c)
            new_state = cell_step(x, state, Weights(W, U, W_bias, U_bias))
            new_states.append(torch.stack(new_state))
            x = new_state[0]  # this layer's h is the next one's input
        x = self.norm_out(x)
        if self.training:
            x = functional.dropout(x, self.output_dropout)
        return self.project(x), torch.stack(new_states, dim=1)

    def forward(self, ids: Tensor, hidden: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From ids, (batch, time), to the logits of the token after each, (batch, time, V).

        Differentiating this loop is backpropagation through time.
        """
        batch_size, length = ids.shape
        if hidden is None:
            hidden = self.zero_hidden(batch_size)
        outputs = []
        for time in range(length):
            output, hidden = self.step(ids[:, time], hidden)
            outputs.append(output)
        return self.logits(torch.stack(outputs, dim=1)), hidden
