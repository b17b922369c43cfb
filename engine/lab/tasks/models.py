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

from engine.base.arrays import Ids
from engine.book.feedforward import FeedForwardConfig, FeedForwardNetwork
from engine.book.network import Network
from engine.book.recurrent import RecurrentConfig
from engine.book.train import batch_loss
from engine.book.transformer import Transformer, TransformerConfig
from engine.lab.tasks.definitions import Examples, Task
from engine.models.neural.fused import FusedRecurrentNetwork
from engine.models.neural.tensors import count_weights, seeded
from engine.training.batches import PAD
from engine.training.loop import torch_for_training
from engine.training.tuned.optimisers import AdamW
from engine.training.tuned.tricks import bias_gates_to_remember

# These sizes give each model about so many parameters.
_PARAMETERS = 40_000
_EMBEDDING_SIZE = 16
_RECURRENT_WIDTHS = {"rnn": 180, "gru": 104, "lstm": 88}
_FEEDFORWARD_WIDTH, _FEEDFORWARD_CONTEXT = 272, 8
_TRANSFORMER_WIDTH, _LAYERS, _HEADS = 40, 2, 2
_ANY_LENGTH = 10_000  # a context length that hides nothing

_LEARNING_RATE, _ELMAN_LEARNING_RATE = 0.004, 0.002
_MAX_GRADIENT_NORM = 1.0
_OPEN_GATE = 5.0  # a bias; σ(5) keeps 99.3% of a memory at each step
_PREDICTION_BATCH_SIZE = 64  # examples
_TIMINGS = 3
# A cancelled task may still be ending as the next begins, and must put torch's settings back first.
_ONE_AT_A_TIME = threading.Lock()


class TaskModel(ABC):
    parameters: int
    #: How many tokens it can see, or None if there is no set limit.
    context_length: int | None = None

    @abstractmethod
    def train_step(self, examples: Examples, lr_scale: float) -> None: ...

    @abstractmethod
    def predict(self, inputs: Ids) -> Ids:
        """The most probable answer after each input."""

    def accuracy(self, examples: Examples) -> float:
        is_right = self.predict(examples.inputs) == examples.answers
        return float(is_right[examples.answers != PAD].mean())

    def seconds_per_step(self, length: int) -> float | None:
        """On one sequence of this length. None for a model that takes no gradient steps."""
        return None


class _NgramModel(TaskModel):
    """An n-gram: it gives the answer that has most often followed the last few inputs."""

    context_length: int

    def __init__(self, task: Task) -> None:
        self._start = len(task.symbols)  # the marker that pads the context before the first input
        self._base = self._start + 1
        # The longer the context, the larger the table. This brings it nearest to the networks' size.
        self.context_length = round(math.log(_PARAMETERS / task.possible_answers, self._base))
        self._counts = np.zeros((self._base**self.context_length, task.possible_answers), np.int64)
        self.parameters = self._counts.size

    def train_step(self, examples: Examples, lr_scale: float) -> None:
        is_due = examples.answers != PAD
        np.add.at(self._counts, (self._contexts(examples.inputs)[is_due], examples.answers[is_due]), 1)

    def predict(self, inputs: Ids) -> Ids:
        commonest: Ids = self._counts[self._contexts(inputs)].argmax(axis=-1)
        return commonest

    def _contexts(self, inputs: Ids) -> Ids:
        """The context that ends at each input, read as the digits of one number."""
        padded = np.pad(inputs, [(0, 0), (self.context_length - 1, 0)], constant_values=self._start)
        windows = sliding_window_view(padded, self.context_length, axis=1)
        contexts: Ids = windows @ self._base ** np.arange(self.context_length)
        return contexts


class _NetworkModel(TaskModel):
    """One of the product's own networks, trained by AdamW on the full softmax, with gradient clipping."""

    def __init__(
        self, network: Network, learning_rate: float = _LEARNING_RATE, context_length: int | None = None
    ) -> None:
        self._network, self._learning_rate, self.context_length = network, learning_rate, context_length
        self._optimiser = AdamW(dict(network.named_parameters()), weight_decay=0)
        self._steps_taken = 0
        self.parameters = count_weights(network)

    def train_step(self, examples: Examples, lr_scale: float) -> None:
        loss = batch_loss(
            self._network, torch.from_numpy(examples.inputs), torch.from_numpy(examples.answers)
        )
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM)
        self._steps_taken += 1
        self._optimiser.step(self._steps_taken, lr_scale * self._learning_rate)

    @torch.no_grad()
    def predict(self, inputs: Ids) -> Ids:
        batches = np.split(inputs, range(_PREDICTION_BATCH_SIZE, len(inputs), _PREDICTION_BATCH_SIZE))
        return np.concatenate([self._logits(batch).argmax(dim=-1).numpy() for batch in batches])

    def seconds_per_step(self, length: int) -> float:
        """The best of a few timings, at a learning rate of 0."""
        zeros = np.zeros((1, length), np.int64)
        times = []
        for _ in range(_TIMINGS):
            began = time.perf_counter()
            self.train_step(Examples(zeros, zeros), lr_scale=0)
            times.append(time.perf_counter() - began)
        return min(times)

    def _logits(self, inputs: Ids) -> torch.Tensor:
        logits: torch.Tensor = self._network(torch.from_numpy(inputs))[0]
        return logits


def model_of_each_kind(task: Task, seed: int) -> dict[str, TaskModel]:
    """By the names of their kinds, oldest idea first."""
    symbols = len(task.symbols)
    feedforward = FeedForwardConfig(
        vocabulary_size=symbols,
        embedding_size=_EMBEDDING_SIZE,
        width=_FEEDFORWARD_WIDTH,
        context_length=_FEEDFORWARD_CONTEXT,
    )
    transformer = TransformerConfig(
        vocabulary_size=symbols,
        width=_TRANSFORMER_WIDTH,
        layers=_LAYERS,
        heads=_HEADS,
        context_length=_ANY_LENGTH,
    )
    with seeded(seed):
        return {
            "ngram": _NgramModel(task),
            "feedforward": _NetworkModel(
                FeedForwardNetwork(feedforward), context_length=_FEEDFORWARD_CONTEXT
            ),
            "rnn": _NetworkModel(_recurrent("rnn", symbols), _ELMAN_LEARNING_RATE),
            "gru": _NetworkModel(_with_open_gates(_recurrent("gru", symbols))),
            "lstm": _NetworkModel(_with_open_gates(_recurrent("lstm", symbols))),
            "transformer": _NetworkModel(Transformer(transformer)),
        }


def _recurrent(cell: str, symbols: int) -> FusedRecurrentNetwork:
    config = RecurrentConfig(
        cell=cell, vocabulary_size=symbols, embedding_size=_EMBEDDING_SIZE, width=_RECURRENT_WIDTHS[cell]
    )
    return FusedRecurrentNetwork(config)


def _with_open_gates(network: FusedRecurrentNetwork) -> FusedRecurrentNetwork:
    """Gates that were half open would let no gradient back over the gap, and could not learn to do better."""
    bias_gates_to_remember(network, torch.full((network.config.layers, network.config.width), _OPEN_GATE))
    return network


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Models so small gain nothing from more, and a seed's results then depend on no count of cores."""
    with _ONE_AT_A_TIME, torch_for_training():
        torch.set_num_threads(1)
        yield
