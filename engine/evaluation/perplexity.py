"""Perplexity and its kin. Each is made from the log-probability that a model gave each token of a text.

`LanguageModel.score` gives those. They mean something only on text that the model was not trained on.
N counts the tokens that are predicted: each end token, and no start marker.
"""

import math

import numpy as np

from engine.base.arrays import Floats, exp_or_infinity

_LOG_OF_NOTHING = -1000  # its exp is 0 in floating point


def cross_entropy(log_probs: Floats) -> float:
    """H = −(1/N) Σ log P(token | the tokens before it), in nats a token. It is the loss of training."""
    return -float(np.mean(log_probs))


def perplexity(log_probs: Floats) -> float | None:
    """P(text)^(−1/N), which is exp(H). The model is as unsure as if it chose evenly among so many tokens.

    It is None if there is no token to go on, and infinite if any token had probability 0.
    """
    if len(log_probs) == 0:
        return None
    return exp_or_infinity(cross_entropy(log_probs))


def bits_per_character(log_probs: Floats, characters: int) -> float:
    """The text's surprise over its length. It compares any models that spell all of it, with no <unk>."""
    nats = -float(log_probs.sum())
    bits = nats / math.log(2)
    return bits / characters


def surprise(log_prob: float) -> float:
    """−log₂ P, in bits: 1 for a chance of a half, 2 for a quarter."""
    return abs(log_prob) / math.log(2)


def entropy(prediction: Floats) -> float:
    """The surprise to be expected, −Σ_w P(w) log₂ P(w), given the log-probability of every next token w."""
    finite_log_probs = prediction.clip(min=_LOG_OF_NOTHING)  # so that 0 × log 0 is 0
    mean_log_prob = float(np.exp(prediction) @ finite_log_probs)
    return surprise(mean_log_prob)
