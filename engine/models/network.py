"""The recurrent network: embedding → norm → recurrent layers → norm → the same embedding.

Where the embedding is narrower than the layers, a projection leads back to it.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from engine.models.cells import CELLS


def _keep(vectors: Tensor, strength: float) -> Tensor:
    return vectors


class Network(nn.Module):
    """A hidden state is one tensor, (parts, layers, rows, width), whichever the cell."""

    embedding: Tensor
    bias: Tensor

    def __init__(self, cell: str, size: int, embedding: int, width: int, layers: int, seed: int = 0) -> None:
        super().__init__()
        self.cell_name, self.width, self.layers = cell, width, layers
        # Buffers, not parameters: a training step differentiates a copy of just the rows it uses.
        self.register_buffer("embedding", torch.zeros(size, embedding))
        self.register_buffer("bias", torch.zeros(size))
        self.norm_in, self.norm_out = nn.LayerNorm(embedding), nn.LayerNorm(width)
        with torch.random.fork_rng(devices=[]):  # leaves a notebook's own random numbers alone
            torch.default_generator.manual_seed(seed)
            self.cell: nn.RNNBase = getattr(nn, CELLS[cell].module)(embedding, width, layers)
            self.project = nn.Linear(width, embedding, bias=False) if embedding != width else nn.Identity()

    def zeros(self, rows: int) -> Tensor:
        return self.bias.new_zeros(CELLS[self.cell_name].parts, self.layers, rows, self.width)

    def embed(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.embedding)

    def recur(
        self, vectors: Tensor, hidden: Tensor, drop: Callable[[Tensor, float], Tensor] = _keep
    ) -> tuple[Tensor, Tensor]:
        """(time, rows, embedding) in and out, and the hidden state after.

        `drop` is dropout, at a share of its full strength: a narrow input has little to spare.
        """
        vectors = drop(self.norm_in(vectors), 0.75 * vectors.shape[-1] / self.width)
        paired = len(hidden) == 2
        outputs, after = self.cell(vectors, hidden.unbind() if paired else hidden[0])
        return self.project(drop(self.norm_out(outputs), 1.0)), torch.stack(after) if paired else after[None]

    def forward(self, ids: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        return self.recur(self.embed(ids), hidden)

    def step(self, ids: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """`forward` for one token a row, (rows,) to (rows, embedding).

        It calls the plain one-step kernel: the one for sequences repacks its weights at each call.
        """
        vectors, after = self.norm_in(self.embed(ids)), []
        kernel = getattr(torch, CELLS[self.cell_name].kernel)
        for state, weights in zip(hidden.unbind(1), self.cell.all_weights, strict=True):
            moved = kernel(vectors, state.unbind() if len(state) == 2 else state[0], *weights)
            after.append(torch.stack(moved) if len(state) == 2 else moved[None])
            vectors = after[-1][0]
        return self.project(self.norm_out(vectors)), torch.stack(after, dim=1)

    def logits(self, outputs: Tensor) -> Tensor:
        return nn.functional.linear(outputs, self.embedding, self.bias)
