"""Backpropagation through time, watched a step at a time.

Let gₜ be the gradient of a token's log-probability with respect to the state after token t. The state is h,
or for an LSTM the cell state c. One step back multiplies the gradient's size by the *factor* ‖gₜ₋₁‖ / ‖gₜ‖.

On its way the gradient passes a *gate*, element by element: the LSTM's forget gate f, the GRU's update
gate z or, in Elman's cell, the slope of tanh, 1 − h². That lets through ‖gate ⊙ gₜ‖ / ‖gₜ‖, which is a mean
of the gate over the neurons, weighted by where the gradient is.

A Transformer's state is each token's keys and values, and the gradient reaches those in one step.
"""

from contextlib import ExitStack

import torch
from torch import Tensor

from engine.base.arrays import Floats, Ids
from engine.book.attention import SelfAttention
from engine.book.cells import CellState, Gates
from engine.book.recurrent import RecurrentNetwork
from engine.book.transformer import Transformer
from engine.models.neural.tensors import id_tensor

_UNDERFLOW = 1e-30  # below this, a gradient in 32 bits begins to lose its digits


def steps_back(network: RecurrentNetwork, window: Ids) -> tuple[Floats, Floats]:
    """Each step's factor and gate, nearest first, as the window's last token is predicted from the rest.

    The steps end early if the gradient underflows. The layers of a stack are taken together.
    """
    states: list[Tensor] = []
    gates: list[Tensor] = []

    def watch(layer: int, state: CellState, own: Gates) -> CellState:
        states.append(state[-1])
        gates.append(own.get("forget", own.get("update", 1 - state[0] ** 2)).detach())
        return state

    ids = id_tensor(window, network.bias.device)
    state = network.zero_state(1)
    for embedded in network.embed(ids[:-1, None]):
        output, state = network.step(embedded, state, watch)
    log_prob = network.logits(output).log_softmax(dim=1)[0, ids[-1]]

    def nearest_first(vectors: list[Tensor] | tuple[Tensor, ...]) -> Tensor:
        """(tokens, layers × width)"""
        return torch.cat(vectors).view(len(ids) - 1, -1).flip(0).cpu().double()

    gradients = nearest_first(torch.autograd.grad(log_prob, states))
    sizes = gradients.norm(dim=1)
    passed = (nearest_first(gates) * gradients).norm(dim=1)
    steps = max(int((sizes > _UNDERFLOW).cumprod(dim=0).sum()) - 1, 0)
    return (sizes[1:] / sizes[:-1])[:steps].numpy(), (passed / sizes)[:steps].numpy()


def at_keys_and_values(network: Transformer, window: Ids) -> Floats:
    """The gradient's size at each token, nearest first. The layers are taken together."""
    kept: list[Tensor] = []
    ids = id_tensor(window, network.bias.device)
    with ExitStack() as hooks:
        for attention in (each for each in network.modules() if isinstance(each, SelfAttention)):
            for projection in (attention.W_K, attention.W_V):
                hooks.enter_context(projection.register_forward_hook(lambda _, x, made: kept.append(made)))
        # The book's own, since its fused twin never calls W_K or W_V.
        outputs, _ = Transformer.run(network, network.embed(ids[None, :-1]))
    log_prob = network.logits(outputs[:, -1]).log_softmax(dim=1)[0, ids[-1]]
    gradients = torch.cat(torch.autograd.grad(log_prob, kept), dim=2)[0]  # (tokens, 2 × layers × width)
    sizes: Floats = gradients.cpu().double().norm(dim=1).flip(0).numpy()
    return sizes
