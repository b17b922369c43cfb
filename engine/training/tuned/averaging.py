"""The mean of a network's recent weights, which predicts better than its last ones.

Each step follows one batch, so the weights jitter about a better point than any that they visit. In the
mean after t steps, the first s steps have a share of (s / t)⁸ between them. So it is mostly of the last
fifth of a run, however long that is.
"""

import copy
from typing import Generic, TypeVar

import torch
from torch import nn

N = TypeVar("N", bound=nn.Module)

_POWER = 8
_EVERY = 8  # steps between additions to the mean, each of which is a pass over all the weights


class Average(Generic[N]):
    def __init__(self, network: N) -> None:
        self._network = network
        #: The mean as of the last multiple of `_EVERY` steps.
        self.mean = _copy_of(network).requires_grad_(False)

    def note_step(self, t: int) -> None:
        if t % _EVERY == 0:
            self._add_to(self.mean, t - _EVERY, t)

    def after(self, t: int) -> N:
        """A network with the mean weights. It is a copy, so to ask for it changes nothing in the run."""
        if t == 0:
            return _copy_of(self._network)
        mean = _copy_of(self.mean)
        self._add_to(mean, t - t % _EVERY, t)
        return mean

    @torch.no_grad()
    def _add_to(self, mean: N, s: int, t: int) -> None:
        """The present weights stand for all the steps from s to t."""
        new_share = 1 - (s / t) ** _POWER
        for averaged, present in zip(mean.parameters(), self._network.parameters(), strict=True):
            averaged.lerp_(present, new_share)


def _copy_of(network: N) -> N:
    duplicate = copy.deepcopy(network)
    for module in duplicate.modules():
        if isinstance(module, nn.RNNBase):  # a GPU's kernel wants these weights in one block of memory again
            module.flatten_parameters()
    return duplicate
