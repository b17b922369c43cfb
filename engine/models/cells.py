"""The recurrent cells, by name. Kept apart from the network so that listing them needs no torch."""

from typing import NamedTuple


class Cell(NamedTuple):
    #: Its class in `torch.nn`, and the function in `torch` that takes one step of it.
    module: str
    kernel: str
    #: How many vectors its hidden state has.
    parts: int
    #: How many width × width matrices it applies to its input, and again to its state.
    gates: int


CELLS = {
    "rnn": Cell("RNN", "rnn_tanh_cell", 1, 1),
    "gru": Cell("GRU", "gru_cell", 1, 3),
    "lstm": Cell("LSTM", "lstm_cell", 2, 4),
}
