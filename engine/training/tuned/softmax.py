"""The sampled softmax: training compares each target with a sample of the vocabulary, not all of it.

A word that is in the sample with probability q has log q taken off its logit, which makes the
sample's sum stand for the whole vocabulary's. Perplexity always comes from the full softmax.
"""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.base.arrays import Floats, Ids

SAMPLE_SIZE = 150  # words, beside the batch's own targets

_PSEUDO_COUNT = 0.5  # so that a word which is never a target can still be drawn
_RESCALINGS = 30


class SampledSoftmax:
    def __init__(self, counts: Ids, batch_tokens: int, sample_size: int = SAMPLE_SIZE) -> None:
        self._p_drawn = _probabilities(counts, sample_size)
        # A word is also in the sample whenever it is one of the batch's targets.
        times_a_target = counts / counts.sum() * batch_tokens
        p_missed = (1 - self._p_drawn) * np.exp(-times_a_target)
        #: log q, for each word.
        self.log_q = np.log1p(-p_missed).astype(np.float32)

    def draw(self, targets: Ids, rng: np.random.Generator) -> Ids:
        """A sample, in order of id. The targets are always in it."""
        in_sample = rng.random(len(self._p_drawn)) < self._p_drawn
        in_sample[targets] = True
        return np.flatnonzero(in_sample)


def _probabilities(counts: Ids, sample_size: int) -> Floats:
    """Each word's probability of being drawn. They add up to the sample's size. A common word's is 1."""
    if len(counts) <= sample_size:
        return np.ones(len(counts))
    probabilities: Floats = counts + _PSEUDO_COUNT
    for _ in range(_RESCALINGS):  # capping at 1 lowers the sum, so scale again until it settles
        scaled = probabilities * sample_size / probabilities.sum()
        probabilities = np.minimum(scaled, 1)
    return probabilities


def cross_entropy_with_gradient(logits: Tensor, targets: Tensor) -> tuple[float, Tensor]:
    """The mean loss, and ∂loss/∂logits = (softmax(logits) − one_hot(targets)) / tokens.

    Autograd finds the same gradient, with twice as many passes over the (tokens, words) table.
    """
    at_targets = torch.arange(len(targets), device=targets.device), targets
    gradient = logits.softmax(dim=1)
    loss = -gradient[at_targets].float().log().mean().item()
    if loss == math.inf:  # a probability was too small for a float
        loss = functional.cross_entropy(logits.float(), targets).item()
    gradient[at_targets] -= 1
    return loss, gradient.mul_(1 / len(targets))
