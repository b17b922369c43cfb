"""What sizing knows of each kind of network before its width: its costs, and how it differs from an LSTM."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from engine.models.neural.cells import Cell
from engine.models.neural.transformer import EXPANSION
from engine.training.fast.softmax import SAMPLE_SIZE
from engine.training.plan import TRAINING_FLOPS_PER_WEIGHT

WIDTH_STEP = 16  # multiples of it suit the processor's vector instructions
_ROOT_VOCABULARY_PER_STEP = 2.2  # the embedding is one step wider for each so much of √V
_FOURTH_ROOT_PER_STEP = 2.6  # or, for a feed-forward network, of V^¼
_LARGEST_EMBEDDING = 32e6  # numbers

_RATE_AT_ONE_EPOCH, _RATE_BY_EPOCHS, _FEWEST_EPOCHS = 1.55, 0.36, 0.25  # a Transformer's

# What a token costs. Work that is not arithmetic is counted as the arithmetic that takes as long.
_GATE_OVERHEAD = 70  # the sigmoids and products of a layer's unit, as so many more inputs to it
_LOGIT_OVERHEAD = 100  # the exponential and the update of a sampled word, likewise
_TRANSFORMER_OVERHEAD = 900  # its norms, rotations and attention, likewise
_DISTINCT_TARGETS = 0.35  # the share of a batch's targets that add a word to the softmax's sample
_STEP_OVERHEAD = 2.5e8  # FLOPs; Python's and torch's fixed cost for a step
_STEP_OVERHEAD_PER_LAYER = 4e8  # a Transformer's, with its many small operations and Muon's rounds

# Memory.
_BYTES_PER_NUMBER = 4
_GATES = 4  # an LSTM's, which has the most
_COPIES_OF_WEIGHTS = 6  # with their gradients, Adam's two means and a checkpoint
_ACTIVATIONS_PER_UNIT = 20  # kept for backpropagation, for each token
_COPIES_OF_LOGITS = _COPIES_OF_ATTENTION = 3


@dataclass(frozen=True)
class Shape(ABC):
    vocabulary_size: int
    layers: int

    # Each was fitted on validation text, against an LSTM of the same text and budget.
    #: The greatest width that is of use, and the tokens that it needs to see.
    relative_width = 1.0
    relative_tokens = 1.0
    #: In a short run, how many times over weight decay makes it forget.
    forgettings_per_run = 3

    def relative_rate(self, epochs: float) -> float:
        return 1.0

    def relative_dropout(self, weights_per_token: float) -> float:
        return 1.0

    @abstractmethod
    def weights_in_layers(self, width: int) -> int: ...

    def work_in_layers(self, width: int) -> float:
        """For one token, as the number of weights that would take as long."""
        return self.weights_in_layers(width)

    def step_overhead(self) -> float:
        return _STEP_OVERHEAD

    def activations(self, width: int) -> int:
        """For one token."""
        return _ACTIVATIONS_PER_UNIT * width * self.layers

    def embedding_size(self, width: int) -> int:
        """A few dozen characters need no wide embedding, and a narrow one saves a third of the work.

        Nor does a huge vocabulary, most of which is seen once. There it would slow every checkpoint.
        """
        steps = math.ceil(math.sqrt(self.vocabulary_size) / _ROOT_VOCABULARY_PER_STEP)
        most_steps = math.ceil(_LARGEST_EMBEDDING / self.vocabulary_size / WIDTH_STEP)
        return min(width, WIDTH_STEP * min(steps, most_steps))

    def weights(self, width: int) -> int:
        return self.weights_in_layers(width) + self.vocabulary_size * self.embedding_size(width)

    def flops_per_token(self, width: int, batch_tokens: int) -> float:
        sampled_words = min(self.vocabulary_size, SAMPLE_SIZE + _DISTINCT_TARGETS * batch_tokens)
        in_softmax = sampled_words * (self.embedding_size(width) + _LOGIT_OVERHEAD)
        work = self.work_in_layers(width) + in_softmax
        return TRAINING_FLOPS_PER_WEIGHT * work + self.step_overhead() / batch_tokens

    def bytes_needed(self, width: int, batch_tokens: int) -> float:
        logits = _COPIES_OF_LOGITS * (SAMPLE_SIZE + batch_tokens)
        numbers = _COPIES_OF_WEIGHTS * self.weights(width) + batch_tokens * (self.activations(width) + logits)
        return _BYTES_PER_NUMBER * numbers


@dataclass(frozen=True)
class RecurrentShape(Shape):
    cell: Cell

    def relative_rate(self, epochs: float) -> float:
        return self.cell.relative_rate

    def weights_in_layers(self, width: int) -> int:
        return _GATES * width * self._inputs_per_unit(width)

    def work_in_layers(self, width: int) -> float:
        return self.cell.cost * width * (self._inputs_per_unit(width) + _GATE_OVERHEAD * self.layers)

    def _inputs_per_unit(self, width: int) -> int:
        """Through all the layers: each reads its own h, and the embedding or the h of the one below."""
        return self.embedding_size(width) + (2 * self.layers - 1) * width


@dataclass(frozen=True)
class FeedForwardShape(Shape):
    window: int

    relative_width = 1.25
    forgettings_per_run = 1

    def relative_rate(self, epochs: float) -> float:
        return 1.5

    def relative_dropout(self, weights_per_token: float) -> float:
        """With fewer weights than the text has tokens, it has no room to learn the text by heart."""
        return 0.55 * min(weights_per_token, 1) ** 2

    def embedding_size(self, width: int) -> int:
        """Each place of the window has an embedding's worth of weights, so it gains from a narrower one."""
        steps = math.ceil(self.vocabulary_size**0.25 / _FOURTH_ROOT_PER_STEP)
        return min(width, WIDTH_STEP * max(steps, 2))

    def weights_in_layers(self, width: int) -> int:
        return (self.window + 1) * self.embedding_size(width) * width

    def activations(self, width: int) -> int:
        return super().activations(width) + 2 * self.window * self.embedding_size(width)


@dataclass(frozen=True)
class TransformerShape(Shape):
    #: The most tokens that are read in one call, and its heads.
    length: int
    heads: int

    relative_width = 0.5
    relative_tokens = 0.55
    forgettings_per_run = 1

    def relative_rate(self, epochs: float) -> float:
        """A high rate learns a large text quickly, but learns a small one by heart."""
        return _RATE_AT_ONE_EPOCH * math.pow(max(epochs, _FEWEST_EPOCHS), -_RATE_BY_EPOCHS)

    def relative_dropout(self, weights_per_token: float) -> float:
        return 0.5

    def embedding_size(self, width: int) -> int:
        return width

    def weights_in_layers(self, width: int) -> int:
        in_attention, in_mlp = 4 * width**2, 2 * EXPANSION * width**2
        return self.layers * (in_attention + in_mlp)

    def work_in_layers(self, width: int) -> float:
        return self.weights_in_layers(width) + self.layers * width * (_TRANSFORMER_OVERHEAD + 2 * self.length)

    def step_overhead(self) -> float:
        return _STEP_OVERHEAD + _STEP_OVERHEAD_PER_LAYER * self.layers

    def activations(self, width: int) -> int:
        return super().activations(width) + _COPIES_OF_ATTENTION * self.layers * self.heads * self.length
