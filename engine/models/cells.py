"""The recurrent cells, by name. Kept apart from the network so that listing them needs no torch."""

from typing import NamedTuple


class Cell(NamedTuple):
    #: Its class in `torch.nn`, and the function in `torch` that takes one step of it.
    module: str
    kernel: str
    #: How many vectors its hidden state has.
    parts: int
    #: What a step costs, in width × width matrices, and its learning rate against an LSTM's.
    cost: float
    rate: float


CELLS = {
    "rnn": Cell("RNN", "rnn_tanh_cell", 1, 1.6, 0.5),
    "gru": Cell("GRU", "gru_cell", 1, 3.6, 1.0),
    "lstm": Cell("LSTM", "lstm_cell", 2, 4.0, 1.0),
}
