"""The fast twin of `RecurrentNetwork.forward`: torch's kernel reads whole sequences, on the same weights."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from engine.models.neural.recurrent import RecurrentNetwork

#: Zeroes each number with this probability, and scales up the others to keep the mean.
Dropout = Callable[[Tensor, float], Tensor]


def run(
    network: RecurrentNetwork, embedded: Tensor, hidden: Tensor, dropout: Dropout | None = None
) -> tuple[Tensor, Tensor]:
    """From embeddings to outputs, both (time, batch, embedding size), and the new `hidden`."""
    x = network.norm_in(embedded)
    if dropout:
        x = dropout(x, network.input_dropout)
    if isinstance(network.cell, nn.LSTM):  # torch's LSTM takes and gives (h, c), and the others h alone
        every_h, (h, c) = network.cell(x, (hidden[0], hidden[1]))
        hidden = torch.stack([h, c])
    else:
        every_h, h = network.cell(x, hidden[0])
        hidden = torch.stack([h])
    x = network.norm_out(every_h)
    if dropout:
        x = dropout(x, network.output_dropout)
    return network.project(x), hidden
