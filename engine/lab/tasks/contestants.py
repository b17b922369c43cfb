"""A small model of each kind, all of about one size, which learn a task from the same examples."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import nn
from torch.nn import functional

from engine.base.arrays import Ids
from engine.lab.tasks.puzzles import Examples, Task
from engine.models.neural.feedforward import FeedForwardNetwork
from engine.models.neural.network import Network
from engine.models.neural.recurrent import RecurrentNetwork
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import count_weights
from engine.models.neural.transformer import Transformer
from engine.training.batches import PAD
from engine.training.network import torch_for_training
from engine.training.tuned.optimisers import AdamW

# These sizes give each model about so many numbers.
_SIZE = 40_000
_EMBEDDING_SIZE = 16
_RECURRENT_WIDTHS = {"rnn": 180, "gru": 104, "lstm": 88}
_FEEDFORWARD_WIDTH, _FEEDFORWARD_WINDOW = 272, 8
_TRANSFORMER_WIDTH, _LAYERS, _HEADS = 40, 2, 2
_ANY_LENGTH = 10_000  # a window that hides nothing

_RATE, _ELMAN_RATE = 0.004, 0.002
_LONGEST_GRADIENT = 1.0
_OPEN_GATE = 5.0  # a bias; σ(5) keeps 99.3% of a memory at each step
_ANSWERED_AT_ONCE = 64  # examples
_TIMINGS = 3
# A cancelled task may still be ending as the next begins, and must put torch's settings back first.
_ONE_AT_A_TIME = threading.Lock()


class Contestant(ABC):
    parameters: int
    #: How many tokens it can see, or None if there is no set limit.
    window: int | None = None

    @abstractmethod
    def learn(self, examples: Examples, lr_scale: float) -> None: ...

    @abstractmethod
    def answer(self, inputs: Ids) -> Ids:
        """Its best guess after each input."""

    def accuracy(self, examples: Examples) -> float:
        is_right = self.answer(examples.inputs) == examples.answers
        return float(is_right[examples.answers != PAD].mean())


class Counting(Contestant):
    """An n-gram: it gives the answer that has most often followed the last few inputs."""

    window: int

    def __init__(self, task: Task) -> None:
        self._start = len(task.symbols)  # the marker that fills a window before the first input
        self._base = self._start + 1
        # The longer the window, the larger the table. This brings it nearest to the networks' size.
        self.window = round(math.log(_SIZE / task.possible_answers, self._base))
        self._counts = np.zeros((self._base**self.window, task.possible_answers), np.int64)
        self.parameters = self._counts.size

    def learn(self, examples: Examples, lr_scale: float) -> None:
        is_due = examples.answers != PAD
        np.add.at(self._counts, (self._contexts(examples.inputs)[is_due], examples.answers[is_due]), 1)

    def answer(self, inputs: Ids) -> Ids:
        commonest: Ids = self._counts[self._contexts(inputs)].argmax(axis=-1)
        return commonest

    def _contexts(self, inputs: Ids) -> Ids:
        """The window that ends at each input, read as the digits of one number."""
        padded = np.pad(inputs, [(0, 0), (self.window - 1, 0)], constant_values=self._start)
        windows = sliding_window_view(padded, self.window, axis=1)
        contexts: Ids = windows @ self._base ** np.arange(self.window)
        return contexts


class Learning(Contestant):
    """One of the product's own networks, under the step of `training/plain.py` with its gradient clipped."""

    def __init__(self, network: Network, rate: float = _RATE, window: int | None = None) -> None:
        self._network, self._rate, self.window = network, rate, window
        self._optimiser = AdamW(dict(network.named_parameters()), weight_decay=0)
        self._steps_taken = 0
        self.parameters = count_weights(network)

    def learn(self, examples: Examples, lr_scale: float) -> None:
        logits = self._logits(examples.inputs)
        answers = torch.from_numpy(examples.answers)
        loss = functional.cross_entropy(logits.flatten(0, 1), answers.flatten(), ignore_index=PAD)
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), _LONGEST_GRADIENT)
        self._steps_taken += 1
        self._optimiser.step(self._steps_taken, lr_scale * self._rate)

    @torch.no_grad()
    def answer(self, inputs: Ids) -> Ids:
        batches = np.split(inputs, range(_ANSWERED_AT_ONCE, len(inputs), _ANSWERED_AT_ONCE))
        return np.concatenate([self._logits(batch).argmax(dim=-1).numpy() for batch in batches])

    def seconds_per_step(self, length: int) -> float:
        """On one sequence of this length, at a rate of 0. The best of a few timings is taken."""
        zeros = np.zeros((1, length), np.int64)
        times = []
        for _ in range(_TIMINGS):
            began = time.perf_counter()
            self.learn(Examples(zeros, zeros), lr_scale=0)
            times.append(time.perf_counter() - began)
        return min(times)

    def _logits(self, inputs: Ids) -> torch.Tensor:
        outputs, _ = self._network.run(self._network.embed(torch.from_numpy(inputs)))
        return self._network.logits(outputs)


def line_of_descent(task: Task, seed: int) -> dict[str, Contestant]:
    """By the names of their kinds, oldest idea first."""
    symbols = len(task.symbols)
    with seeded(seed):
        feedforward = FeedForwardNetwork(symbols, _EMBEDDING_SIZE, _FEEDFORWARD_WIDTH, _FEEDFORWARD_WINDOW)
        return {
            "ngram": Counting(task),
            "feedforward": Learning(feedforward, window=_FEEDFORWARD_WINDOW),
            "rnn": Learning(_recurrent("rnn", symbols), _ELMAN_RATE),
            "gru": Learning(_keeping(_recurrent("gru", symbols))),
            "lstm": Learning(_keeping(_recurrent("lstm", symbols))),
            "transformer": Learning(Transformer(symbols, _TRANSFORMER_WIDTH, _LAYERS, _HEADS, _ANY_LENGTH)),
        }


def _recurrent(cell: str, symbols: int) -> RecurrentNetwork:
    return RecurrentNetwork(cell, symbols, _EMBEDDING_SIZE, _RECURRENT_WIDTHS[cell], layers=1)


def _keeping(network: RecurrentNetwork) -> RecurrentNetwork:
    """Gates that were half open would let no gradient back over the gap, and could not learn to do better."""
    network.favour_keeping(torch.full((network.layers, network.width), _OPEN_GATE))
    return network


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Models so small gain nothing from more, and a seed's figures then depend on no count of cores."""
    with _ONE_AT_A_TIME, torch_for_training():
        torch.set_num_threads(1)
        yield
