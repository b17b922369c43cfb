"""The fast twin of `RecurrentNetwork.forward`: torch's kernel reads whole sequences, on the same weights."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from engine.models.neural.network import Dropout, no_dropout

if TYPE_CHECKING:
    from engine.models.neural.recurrent import RecurrentNetwork


def run(
    network: "RecurrentNetwork", embedded: Tensor, hidden: Tensor, dropout: Dropout = no_dropout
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
