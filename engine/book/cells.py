"""The recurrent cells. A cell reads one input x, and updates a hidden state h that sums up all it has read.

    h′ = cell(x, h)       a prime marks a new value

So unlike a feed-forward network, it has no fixed limit on how far back it can see. Elman's cell is the
simplest. The GRU and the LSTM add gates. A gate is a vector of numbers between 0 and 1, each of which says
how much of something to let through. A candidate is what the cell would write, if its gates allow.
Every gate has a W and a U of its own, and biases, which the equations
leave out. σ is the sigmoid, and ⊙ multiplies element by element.

>>> one, zero = torch.ones(1, 1), torch.zeros(1)
>>> (h,), _ = elman(x=0.5 * one, state=(0.25 * one,), weights=Weights(one, one, zero, zero))
>>> round(h.item(), 3)  # tanh(0.5 + 0.25)
0.635
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

#: (h,), or (h, c) for an LSTM. Each is (batch, width).
CellState = tuple[Tensor, ...]
#: A cell's inner vectors by name, each (batch, width) too. Only the app uses them, to draw them.
Gates = dict[str, Tensor]


class Weights(NamedTuple):
    """A cell's weights. Its gates' matrices are stacked, so one product serves all, and `chunk` splits it."""

    W: Tensor  # (gates × width, input size)
    U: Tensor  # (gates × width, width)
    W_bias: Tensor
    U_bias: Tensor


def elman(x: Tensor, state: CellState, weights: Weights) -> tuple[CellState, Gates]:
    """The simple recurrent network of Elman (1990).

        h′ = tanh(W x + U h)

    All of h is rewritten at each step, so a gradient passes through U and tanh once for each token that it
    goes back. Usually it shrinks each time. This is the vanishing gradient, which makes distant tokens hard
    to learn from. With a large U it can grow instead, and explode.
    """
    (h,) = state
    Wx = linear(x, weights.W, weights.W_bias)
    Uh = linear(h, weights.U, weights.U_bias)
    new_h = torch.tanh(Wx + Uh)
    return (new_h,), {}


def gru(x: Tensor, state: CellState, weights: Weights) -> tuple[CellState, Gates]:
    """The gated recurrent unit of Cho and others (2014), with the reset gate applied after U, as in torch.

    r  = σ(W_r x + U_r h)            reset gate: how much of h the candidate may see
    z  = σ(W_z x + U_z h)            update gate: how much of h to keep
    n  = tanh(W_n x + r ⊙ (U_n h))   candidate
    h′ = z ⊙ h + (1 − z) ⊙ n
    """
    (h,) = state
    Wx_r, Wx_z, Wx_n = linear(x, weights.W, weights.W_bias).chunk(3, dim=-1)
    Uh_r, Uh_z, Uh_n = linear(h, weights.U, weights.U_bias).chunk(3, dim=-1)
    reset_gate = torch.sigmoid(Wx_r + Uh_r)
    update_gate = torch.sigmoid(Wx_z + Uh_z)
    candidate = torch.tanh(Wx_n + reset_gate * Uh_n)
    new_h = update_gate * h + (1 - update_gate) * candidate
    gates = {"reset": reset_gate, "update": update_gate, "candidate": candidate}
    return (new_h,), gates


def lstm(x: Tensor, state: CellState, weights: Weights) -> tuple[CellState, Gates]:
    """The long short-term memory of Hochreiter and Schmidhuber (1997), with a forget gate.

        i  = σ(W_i x + U_i h)       input gate: how much of the candidate to write
        f  = σ(W_f x + U_f h)       forget gate: how much of the cell state c to keep
        g  = tanh(W_g x + U_g h)    candidate
        o  = σ(W_o x + U_o h)       output gate: how much of the cell state to show
        c′ = f ⊙ c + i ⊙ g
        h′ = o ⊙ tanh(c′)

    c is only scaled and added to. Where f is near 1, a gradient flows back along it without vanishing.
    """
    h, c = state
    Wx = linear(x, weights.W, weights.W_bias)
    Uh = linear(h, weights.U, weights.U_bias)
    sum_i, sum_f, sum_g, sum_o = (Wx + Uh).chunk(4, dim=-1)
    input_gate = torch.sigmoid(sum_i)
    forget_gate = torch.sigmoid(sum_f)
    candidate = torch.tanh(sum_g)
    output_gate = torch.sigmoid(sum_o)
    new_c = forget_gate * c + input_gate * candidate
    new_h = output_gate * torch.tanh(new_c)
    gates = {"input": input_gate, "forget": forget_gate, "candidate": candidate, "output": output_gate}
    return (new_h, new_c), gates


class Cell(NamedTuple):
    step: Callable[[Tensor, CellState, Weights], tuple[CellState, Gates]]
    #: How many vectors its state has.
    state_vectors: int
    #: torch's module for the same equations. The next chapter uses it only to make and hold the weights.
    torch_module: Callable[[int, int, int], nn.RNNBase]


CELLS = {
    "rnn": Cell(elman, state_vectors=1, torch_module=nn.RNN),
    "gru": Cell(gru, state_vectors=1, torch_module=nn.GRU),
    "lstm": Cell(lstm, state_vectors=2, torch_module=nn.LSTM),
}
