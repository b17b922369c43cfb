"""The fast twin of `RecurrentNetwork.forward`: torch's kernel reads whole sequences, on the same weights."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from engine.book.recurrent import RecurrentNetwork
from engine.models.neural.network import Dropout, no_dropout

if TYPE_CHECKING:
    from engine.models.neural.recurrent import RecurrentNetwork as Old


def run(
    network: "Old", embedded: Tensor, hidden: Tensor, dropout: Dropout = no_dropout
) -> tuple[Tensor, Tensor]:
    """From embeddings to outputs, both (time, batch, embedding size), and the new `hidden`."""
    x = dropout(network.norm_in(embedded), network.input_dropout)
    if isinstance(network.cell, nn.LSTM):  # torch's LSTM takes and gives (h, c), and the others h alone
        every_h, (h, c) = network.cell(x, (hidden[0], hidden[1]))
        hidden = torch.stack([h, c])
    else:
        every_h, h = network.cell(x, hidden[0])
        hidden = torch.stack([h])
    x = dropout(network.norm_out(every_h), network.output_dropout)
    return network.project(x), hidden


class FusedRecurrentNetwork(RecurrentNetwork):
    def run(self, embedded: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if state is None:
            state = self.zero_state(len(embedded))
        # The kernel alone takes time first, (time, batch, size), and its state as (layers, batch, width).
        hidden = state.movedim(0, 2).contiguous()
        x = _time_first(self.dropout_in, self.norm_in(embedded.transpose(0, 1)))
        if isinstance(self.cell, nn.LSTM):  # torch's LSTM takes and gives (h, c), and the others h alone
            every_h, (h, c) = self.cell(x, (hidden[0], hidden[1]))
            hidden = torch.stack([h, c])
        else:
            every_h, h = self.cell(x, hidden[0])
            hidden = h[None]
        outputs = self.project(_time_first(self.dropout_out, self.norm_out(every_h)))
        return outputs.transpose(0, 1), hidden.movedim(2, 0)


def _time_first(dropout: nn.Module, vectors: Tensor) -> Tensor:
    """Dropout may use one mask for a whole sequence, so it must be shown the batch first."""
    dropped: Tensor = dropout(vectors.transpose(0, 1))
    return dropped.transpose(0, 1)
