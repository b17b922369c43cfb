"""The tasks themselves. Each makes fresh examples: some symbols to read, and the answers that are due."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.training.batches import PAD

_KEYS, _NOISE, _LETTERS = "ABCDEFGH", "stuvwxyz", "abcdefgh"


class Examples(NamedTuple):
    """Each is (examples, time)."""

    inputs: Ids
    #: What is due after each input, or PAD where nothing is.
    answers: Ids


class Task(NamedTuple):
    about: str
    #: How each id is written. Those that can be an answer come first.
    symbols: str
    possible_answers: int
    default_length: int
    #: Given a source of chance, how many to make, and the length.
    make: Callable[[np.random.Generator, int, int], Examples]

    @property
    def chance(self) -> float:
        return 1 / self.possible_answers


def _recall(rng: np.random.Generator, count: int, length: int) -> Examples:
    """The gap varies, so that a model must hold on to the key, and cannot just look a set way back."""
    question_mark = len(_KEYS) + len(_NOISE)
    inputs = len(_KEYS) + rng.integers(len(_NOISE), size=(count, length + 2))
    keys = rng.integers(len(_KEYS), size=count)
    gaps = rng.integers(length // 2, length, size=count, endpoint=True)
    each = np.arange(count)
    inputs[:, 0] = keys
    inputs[each, gaps + 1] = question_mark
    answers = np.full_like(inputs, PAD)
    answers[each, gaps + 1] = keys
    return Examples(inputs, answers)


def _copy(rng: np.random.Generator, count: int, length: int) -> Examples:
    """As in training on text, a model is shown the right letters so far, and predicts the next."""
    strings = rng.integers(len(_LETTERS), size=(count, length))
    bars = np.full((count, 1), len(_LETTERS))
    inputs = np.hstack([strings, bars, strings[:, :-1]])
    answers = np.hstack([np.full_like(strings, PAD), strings])
    return Examples(inputs, answers)


def _parity(rng: np.random.Generator, count: int, length: int) -> Examples:
    """The earlier answers are not among the inputs, or the last one and the new bit would be enough."""
    bits = rng.integers(2, size=(count, length))
    ones_so_far = np.cumsum(bits, axis=1)
    return Examples(bits, ones_so_far % 2)


TASKS = {
    "recall": Task("a key, a gap of noise, and the key again", f"{_KEYS}{_NOISE}?", len(_KEYS), 60, _recall),
    "copy": Task("a random string, and the same string again", f"{_LETTERS}|", len(_LETTERS), 20, _copy),
    "parity": Task("after each bit, whether the ones so far are odd", "01", 2, 40, _parity),
}
