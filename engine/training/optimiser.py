"""AdamW for the recurrent layers, and RMSprop by rows for the embedding.

Written out here because a step should touch only the embedding's rows that it used, and because the
first optimiser from `torch.optim` takes two seconds to import.
"""

import math

import torch
from torch import Tensor

from engine.models.network import Network

_MOMENTUM, _SMOOTHING = 0.9, 0.99
_EMBEDDING_RATE, _VECTOR_RATE = 2.0, 1.25  # times the rate of the matrices
_DECAY_EVERY = 8  # steps between shrinkings of the whole embedding


class Optimiser:
    def __init__(self, network: Network, decay: float) -> None:
        self._network, self._decay = network, decay
        #: Running means of each gradient and of its square; for the embedding, one square a row.
        self.state = {"rows": torch.zeros_like(network.bias), "bias": torch.zeros_like(network.bias)}
        for name, weight in network.named_parameters():
            self.state |= {
                f"{name}.mean": torch.zeros_like(weight),
                f"{name}.square": torch.zeros_like(weight),
            }

    @torch.no_grad()
    def step(self, step: int, rate: float, words: Tensor, rows: Tensor, biases: Tensor) -> None:
        """`rows` and `biases` are the copies, for these words, that the loss was differentiated by."""
        network, warmed = self._network, 1 - _SMOOTHING**step
        for name, weight in network.named_parameters():
            assert weight.grad is not None
            mean = self.state[f"{name}.mean"].lerp_(weight.grad, 1 - _MOMENTUM)
            square = self.state[f"{name}.square"].lerp_(weight.grad.square(), 1 - _SMOOTHING)
            if weight.dim() == 2:
                weight.mul_(1 - rate * self._decay)
            size = rate * (1 if weight.dim() == 2 else _VECTOR_RATE) / (1 - _MOMENTUM**step)
            weight.addcdiv_(mean, (square / warmed).sqrt_().add_(1e-9), value=-size)
            weight.grad = None

        for name, whole, part, size in (
            ("rows", network.embedding, rows, rate * _EMBEDDING_RATE),
            ("bias", network.bias[:, None], biases, rate * _VECTOR_RATE),
        ):
            assert part.grad is not None
            gradient = part.grad.view(len(words), -1)
            square = (
                self.state[name]
                .mul_(_SMOOTHING)
                .index_add_(0, words, gradient.square().mean(1), alpha=1 - _SMOOTHING)
            )
            scale = (square[words] / warmed + 1e-20).rsqrt()[:, None]
            whole.index_copy_(0, words, part.view_as(gradient).addcmul(gradient, scale, value=-size))
        if step % _DECAY_EVERY == 0:
            network.embedding.mul_(math.exp(-_DECAY_EVERY * rate * self._decay))
