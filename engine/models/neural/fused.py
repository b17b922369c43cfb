"""The fast twin of `book/recurrent.py`: torch's fused kernel reads whole sequences, on the same weights."""

import torch
from torch import Tensor, nn

from engine.book.recurrent import RecurrentNetwork
from engine.models.neural.fused_gru import run_gru


class FusedRecurrentNetwork(RecurrentNetwork):
    """Only the loop through time is replaced. Generation still runs the equations, by `step`."""

    def run(self, embedded: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if state is None:
            state = self.zero_state(len(embedded))
        # The kernel alone takes time first, (time, batch, size), and its state as (layers, batch, width).
        hidden = state.movedim(0, 2).contiguous()
        x = _time_first(self.dropout_in, self.norm_in(embedded.transpose(0, 1)))
        if isinstance(self.cell, nn.LSTM):  # torch's LSTM takes and gives (h, c), and the others h alone
            every_h, (h, c) = self.cell(x, (hidden[0], hidden[1]))
            hidden = torch.stack([h, c])
        elif isinstance(self.cell, nn.GRU) and self.training and x.is_cpu:
            every_h, h = run_gru(self.cell, x, hidden[0])
            hidden = h[None]
        else:
            every_h, h = self.cell(x, hidden[0])
            hidden = h[None]
        outputs = self.project(_time_first(self.dropout_out, self.norm_out(every_h)))
        return outputs.transpose(0, 1), hidden.movedim(2, 0)


def _time_first(dropout: nn.Module, vectors: Tensor) -> Tensor:
    """Dropout may use one mask for a whole sequence, so it must be shown the batch first."""
    dropped: Tensor = dropout(vectors.transpose(0, 1))
    return dropped.transpose(0, 1)
