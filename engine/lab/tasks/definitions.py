"""Recall, copy and parity. Each task makes random examples: symbols to read, and the answers due."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Ids
from engine.base.limits import MAX_SEED
from engine.base.messages import N_
from engine.base.settings import Settings, setting
from engine.training.batches import PAD

_KEYS, _NOISE, _LETTERS = "ABCDEFGH", "stuvwxyz", "abcdefgh"


class Examples(NamedTuple):
    """Each is (examples, time)."""

    inputs: Ids
    #: What is due after each input, or PAD where nothing is.
    answers: Ids


class Task(NamedTuple):
    #: These three are templates. The example's takes a question and its answer.
    name: str
    title: str
    example: str
    #: How each id is written. Those that can be an answer come first.
    symbols: str
    possible_answers: int
    default_length: int
    #: Takes a random generator, the number of examples, and their length.
    make: Callable[[np.random.Generator, int, int], Examples]

    @property
    def chance(self) -> float:
        """The accuracy of guessing."""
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
    """Teacher forcing: a model is shown the right letters so far, and predicts the next."""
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
    "recall": Task(
        # Translators: the name of a task, and not the metric.
        name=N_("recall"),
        title=N_("Recall: a key, a gap of noise, and the key again"),
        example=N_("A key, a gap of noise, and the key again: {question} → {answer}"),
        symbols=f"{_KEYS}{_NOISE}?",
        possible_answers=len(_KEYS),
        default_length=60,
        make=_recall,
    ),
    "copy": Task(
        # Translators: the name of a task.
        name=N_("copy"),
        title=N_("Copy: a random string, and the same string again"),
        example=N_("A random string, and the same string again: {question} → {answer}"),
        symbols=f"{_LETTERS}|",
        possible_answers=len(_LETTERS),
        default_length=20,
        make=_copy,
    ),
    "parity": Task(
        name=N_("parity"),
        title=N_("Parity: after each bit, whether the ones so far are odd"),
        example=N_("After each bit, whether the ones so far are odd: {question} → {answer}"),
        symbols="01",
        possible_answers=2,
        default_length=40,
        make=_parity,
    ),
}


@dataclass(frozen=True)
class TaskSettings(Settings):
    task: str | None = setting(
        None, N_("Recall a key after a gap, copy a string, or keep the parity of some bits."), choices=TASKS
    )
    length: int | None = setting(
        None,
        N_(
            "The longest gap, or the length of the string. "
            "By default 60 for recall, 20 for copy, 40 for parity."
        ),
        low=1,
        high=200,
    )
    seed: int = setting(0, N_("The same seed gives the same accuracies."), low=0, high=MAX_SEED)
