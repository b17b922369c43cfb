"""Draws tokens by a student's sampler, and tests their counts against the book's distribution."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from engine.base.arrays import Floats, Ids
from engine.base.messages import _
from engine.book import sampling
from engine.models.neural.tensors import seeded
from engine.plugins.functions import Function, as_token

#: By Chernoff's bound, a correct sampler puts one token's count this far out with probability under 2e-13.
#: So it passes even if it has random numbers of its own, which no seed of ours reaches.
_MOST_NATS = 30
_LONGEST_SHOWN = 8  # logits


def expected(logits: Floats, temperature: float, top_p: float) -> Floats:
    """What the book's sampler draws from."""
    logits = sampling.temperature(logits, temperature) if temperature else sampling.greedy(logits)
    return sampling.softmax(sampling.top_p(logits, top_p) if top_p < 1 else logits)


def draw(sampler: Function, logits: Floats, temperature: float, top_p: float, count: int) -> Ids:
    """Each call has its own copy of the logits, which it may change."""
    tensor = torch.tensor(logits, dtype=torch.float32)
    calls = [(tensor.clone(), temperature, top_p) for _call in range(count)]
    answers = sampler.call_each(calls, arguments_shown(logits, temperature, top_p))
    tokens = [as_token(answer) for answer in answers]
    for token, answer in zip(tokens, answers, strict=True):
        if token is None or not 0 <= token < len(logits):
            wanted = _(
                "It must return one token's id: here, a whole number below {size:,}.", size=len(logits)
            )
            raise sampler.returned_wrongly(answer, wanted)
    return np.array(tokens)


def arguments_shown(logits: Floats, temperature: float, top_p: float) -> str:
    shown = f"torch.tensor({logits.tolist()})" if len(logits) <= _LONGEST_SHOWN else "logits"  # not a message
    return f"{shown}, temperature={temperature:g}, top_p={top_p:g}"  # not a message


def agree(counts: Ids, probs: Floats) -> bool:
    """Whether the counts could be of draws by these probabilities."""
    return surprise(counts, probs) <= _MOST_NATS


def surprise(counts: Ids, probs: Floats) -> float:
    """N KL(q ‖ p) in nats, for the token whose count is furthest out.

    In N draws, a token of probability p has a share as far out as q with probability under exp(−N KL(q ‖ p)).
    """
    total = counts.sum()
    shares, probs = np.array([counts, total - counts]) / total, np.array([probs, 1 - probs]).clip(min=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        divergence = np.where(shares > 0, shares * np.log(shares / probs), 0).sum(axis=0)
    return float(total * divergence.max())


@contextmanager
def all_seeded(seed: int) -> Iterator[None]:
    """A sampler may draw by torch, by NumPy or by Python. Each is left as it was."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        with seeded(seed):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
