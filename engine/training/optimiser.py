"""AdamW for the recurrent layers, and RMSprop by rows for the embedding.

Written out here because a step should touch only the embedding's rows that it used, and because the
first optimiser from `torch.optim` takes two seconds to import.
"""

import torch
from torch import Tensor

from engine.models.network import Network
from engine.training.plan import Plan

_MOMENTUM, _SMOOTHING = 0.9, 0.99
_WORD_RATE = 1.5  # the embedding's rate, against the layers'
_DECAY_EVERY = 8  # steps between shrinkings of the embedding, the only pass over all of it


class Optimiser:
    def __init__(self, network: Network, plan: Plan) -> None:
        self._network, self._plan = network, plan
        #: Running means of each gradient and of its square; for the embedding, one square a row.
        self.state = {name: torch.zeros_like(network.bias) for name in ("embedding", "bias")}
        for name, weight in network.named_parameters():
            self.state[name] = weight.new_zeros(2, *weight.shape)

    @torch.no_grad()
    def step(self, step: int, pace: float, words: Tensor, rows: Tensor, biases: Tensor) -> None:
        """`rows` and `biases` are the copies, for these words, that the loss was differentiated by."""
        network, rate = self._network, pace * self._plan.rate
        shrink, warmed = 1 - min(rate * self._plan.decay, 0.05), 1 - _SMOOTHING**step
        for name, weight in network.named_parameters():
            gradient, (mean, square) = weight.grad, self.state[name]
            assert gradient is not None
            mean.lerp_(gradient, 1 - _MOMENTUM)
            square.mul_(_SMOOTHING).addcmul_(gradient, gradient, value=1 - _SMOOTHING)
            if weight.dim() == 2:
                weight.mul_(shrink)
            weight.addcdiv_(mean, square.sqrt().add_(1e-9), value=-rate * warmed**0.5 / (1 - _MOMENTUM**step))
            weight.grad = None

        for name, whole, part in (
            ("embedding", network.embedding, rows),
            ("bias", network.bias[:, None], biases),
        ):
            assert part.grad is not None
            gradient = part.grad.view(len(words), -1)
            square = self.state[name].mul_(_SMOOTHING)
            square.index_add_(0, words, gradient.square().mean(1), alpha=1 - _SMOOTHING)
            size = -rate * _WORD_RATE * (square[words] / warmed + 1e-20).rsqrt()
            whole.index_add_(0, words, gradient * size[:, None])
        if step % _DECAY_EVERY == 0:
            network.embedding.mul_(shrink**_DECAY_EVERY)
