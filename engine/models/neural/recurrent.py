"""A recurrent network that predicts the next token.

    token → embedding → norm → recurrent layers → norm → projection → a logit for each token

A token's logit is its own embedding times the network's output, plus a bias. Using the one matrix at
both ends ("tied embeddings") about halves the weights that a small text must teach.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.models.neural.cells import CELLS, Weights

#: Zeroes each number with this probability, and scales up the others to keep the mean.
Dropout = Callable[[Tensor, float], Tensor]

_INPUT_DROPOUT = 0.75  # against the output's; fitted on validation text
EMBEDDING_DEVIATION = 0.05  # small, so that no token starts out far likelier than another


class RecurrentNetwork(nn.Module):
    """`hidden` holds all the layers' states in one tensor: (h or c, layers, batch, width)."""

    def __init__(
        self,
        cell: str,
        vocabulary_size: int,
        embedding_size: int,
        width: int,
        layers: int,
        dropout: float = 0,
    ) -> None:
        super().__init__()
        self.cell_name, self.width, self.layers = cell, width, layers
        self.output_dropout = dropout
        # An embedding that is narrower than the layers has less to spare.
        self.input_dropout = dropout * (_INPUT_DROPOUT * embedding_size / width)

        self.norm_in = nn.LayerNorm(embedding_size)
        self.cell = CELLS[cell].fused(embedding_size, width, layers)  # it holds the layers' weights
        self.norm_out = nn.LayerNorm(width)
        if embedding_size == width:
            self.project: nn.Module = nn.Identity()
        else:
            self.project = nn.Linear(width, embedding_size, bias=False)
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
        """Read one token of each text, by the equations in `cells.py`. Generation runs this.

        Returns the outputs, (batch, embedding size), and the new `hidden`.
        """
        cell_step = CELLS[self.cell_name].step
        x = self.norm_in(self.embed(ids))
        new_states = []
        for layer, weights in enumerate(self.cell.all_weights):
            state = hidden[:, layer].unbind()
            new_state = cell_step(x, state, Weights(*weights))
            new_states.append(torch.stack(new_state))
            x = new_state[0]  # this layer's h is the next one's input
        outputs = self.project(self.norm_out(x))
        return outputs, torch.stack(new_states, dim=1)

    def run(self, embedded: Tensor, hidden: Tensor, dropout: Dropout | None = None) -> tuple[Tensor, Tensor]:
        """The fast twin of `step`: it reads whole sequences, (time, batch, embedding size), in one call."""
        x = self.norm_in(embedded)
        if dropout:
            x = dropout(x, self.input_dropout)
        if isinstance(self.cell, nn.LSTM):  # torch's LSTM takes and gives (h, c), and the others h alone
            every_h, (h, c) = self.cell(x, (hidden[0], hidden[1]))
            hidden = torch.stack([h, c])
        else:
            every_h, h = self.cell(x, hidden[0])
            hidden = torch.stack([h])
        outputs = self.norm_out(every_h)
        if dropout:
            outputs = dropout(outputs, self.output_dropout)
        return self.project(outputs), hidden

    def forward(self, ids: Tensor, hidden: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From ids, (batch, time), to the logits of the token after each, (batch, time, V)."""
        if hidden is None:
            hidden = self.zero_hidden(len(ids))
        dropout = functional.dropout if self.training else None
        outputs, hidden = self.run(self.embed(ids.T), hidden, dropout)
        return self.logits(outputs.transpose(0, 1)), hidden
