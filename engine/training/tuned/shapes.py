"""What sizing knows of each kind of network before its width: its costs, and what suits it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from engine.models.neural.cells import Cell
from engine.models.neural.transformer import EXPANSION
from engine.training.plan import TRAINING_FLOPS_PER_WEIGHT
from engine.training.tuned.rates import Rates, for_muon, for_recurrent
from engine.training.tuned.softmax import SAMPLE_SIZE

WIDTH_STEP = 16  # multiples of it suit the processor's vector instructions
_ROOT_VOCABULARY_PER_STEP = 2.2  # the embedding is one step wider for each so much of √V
_FOURTH_ROOT_PER_STEP = 2.6  # or, for a feed-forward network, of V^¼
_LARGEST_EMBEDDING = 32e6  # numbers
_FEW_CHARACTERS = 16  # the steps of √V are counted from the root of this
_NARROWEST_EMBEDDING = 32

# Against Muon's usual rate.
_FEEDFORWARD_RATE = 1.5
_RATE_AT_ONE_EPOCH, _RATE_BY_EPOCHS, _FEWEST_EPOCHS = 1.55, 0.36, 0.25  # a Transformer's
_SMALLEST_FITTED_TEXT = 15_000  # tokens; a smaller text's epochs are too few steps to call for a lower rate

# What a token costs. Work that is not arithmetic is counted as the arithmetic that takes as long.
_GATE_OVERHEAD = 70  # the sigmoids and products of a layer's unit, as so many more inputs to it
_LOGIT_OVERHEAD = 100  # the exponential and the update of a sampled word, likewise
_TRANSFORMER_OVERHEAD = 900  # its norms, rotations and attention, likewise
_DISTINCT_TARGETS = 0.35  # the share of a batch's targets that add a word to the softmax's sample
_STEP_OVERHEAD = 2.5e8  # FLOPs; Python's and torch's fixed cost for a step
_SOAP_PRODUCTS = 2.3  # of a gradient with its axes, in a step
_STEP_OVERHEAD_PER_LAYER = 4e8  # a Transformer's, with its many small operations and Muon's rounds

# Memory.
_BYTES_PER_NUMBER = 4
_GATES = 4  # an LSTM's, which has the most
_COPIES_OF_WEIGHTS = 8  # with their gradients, the optimiser's means, their own mean and a checkpoint
_ACTIVATIONS_PER_UNIT = 20  # kept for backpropagation, for each token
_COPIES_OF_LOGITS = _COPIES_OF_ATTENTION = 3


@dataclass(frozen=True)
class Shape(ABC):
    vocabulary_size: int
    layers: int

    # Each was fitted on validation text.
    #: The greatest width that is of use, against an LSTM's, and the least that is worth the tokens it buys.
    relative_width = 1.0
    narrowest = 32
    #: More passes over the text than these add little, so what is left of a budget goes to width.
    enough_epochs = 12.0
    #: A budget of 10¹³ FLOPs is best spent on so many tokens, and they grow as this power of it.
    tokens_for_budget, tokens_by_flops = 1.9e6, 0.4
    most_dropout = 0.7
    #: Against the rate that would suit it from nothing, on the same share of new text.
    rate_going_on = 1.0
    #: As `flops_per_second` takes it.
    lost_to_threads = 0.0

    @abstractmethod
    def rates(self, width: int, run_tokens: float, text_tokens: int) -> Rates: ...

    def relative_dropout(self, weights_per_token: float) -> float:
        return 1.0

    @abstractmethod
    def weights_in_layers(self, width: int) -> int: ...

    def work_in_layers(self, width: int) -> float:
        """For one token, as the number of weights that would take as long."""
        return self.weights_in_layers(width)

    def step_overhead(self, width: int, batch_tokens: int) -> float:
        return _STEP_OVERHEAD

    def activations(self, width: int) -> int:
        """For one token."""
        return _ACTIVATIONS_PER_UNIT * width * self.layers

    def embedding_size(self, width: int) -> int:
        """A few dozen characters need no wide embedding, and a narrow one saves a third of the work.

        Nor does a huge vocabulary, most of which is seen once. There it would slow every checkpoint.
        """
        root = math.sqrt(self.vocabulary_size) - math.sqrt(_FEW_CHARACTERS)
        steps = math.ceil(root / _ROOT_VOCABULARY_PER_STEP)
        most_steps = math.ceil(_LARGEST_EMBEDDING / self.vocabulary_size / WIDTH_STEP)
        return min(width, max(WIDTH_STEP * min(steps, most_steps), _NARROWEST_EMBEDDING))

    def weights(self, width: int) -> int:
        return self.weights_in_layers(width) + self.vocabulary_size * self.embedding_size(width)

    def flops_per_token(self, width: int, batch_tokens: int) -> float:
        sampled_words = min(self.vocabulary_size, SAMPLE_SIZE + _DISTINCT_TARGETS * batch_tokens)
        in_softmax = sampled_words * (self.embedding_size(width) + _LOGIT_OVERHEAD)
        work = self.work_in_layers(width) + in_softmax
        return TRAINING_FLOPS_PER_WEIGHT * work + self.step_overhead(width, batch_tokens) / batch_tokens

    def bytes_needed(self, width: int, batch_tokens: int) -> float:
        logits = _COPIES_OF_LOGITS * (SAMPLE_SIZE + batch_tokens)
        numbers = _COPIES_OF_WEIGHTS * self.weights(width) + batch_tokens * (self.activations(width) + logits)
        return _BYTES_PER_NUMBER * numbers


@dataclass(frozen=True)
class RecurrentShape(Shape):
    cell: Cell

    narrowest = 64
    enough_epochs = 3.0
    tokens_for_budget, tokens_by_flops = 3.1e6, 0.66
    most_dropout = 0.55
    rate_going_on = 0.6
    lost_to_threads = 0.55  # it reads a token at a time, and the threads must meet after each

    def rates(self, width: int, run_tokens: float, text_tokens: int) -> Rates:
        return for_recurrent(self.cell.relative_rate, self.vocabulary_size, width, run_tokens, text_tokens)

    def relative_dropout(self, weights_per_token: float) -> float:
        return _room_to_memorise(weights_per_token)

    def suits_soap(self, width: int, batch_tokens: int) -> bool:
        """Its work grows as the cube of the width, and only a batch as large can repay that."""
        return width <= batch_tokens

    def step_overhead(self, width: int, batch_tokens: int) -> float:
        if not self.suits_soap(width, batch_tokens):
            return _STEP_OVERHEAD
        in_axes = self.embedding_size(width) ** 2 + (2 * self.layers - 1) * width**2
        return _STEP_OVERHEAD + _SOAP_PRODUCTS * 2 * self.cell.cost * width * in_axes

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

    def rates(self, width: int, run_tokens: float, text_tokens: int) -> Rates:
        return for_muon(_FEEDFORWARD_RATE, run_tokens, text_tokens)

    def relative_dropout(self, weights_per_token: float) -> float:
        return 0.55 * _room_to_memorise(weights_per_token)

    def embedding_size(self, width: int) -> int:
        """Each place of the window has an embedding's worth of weights, so it gains from a narrower one."""
        steps = math.ceil(self.vocabulary_size**0.25 / _FOURTH_ROOT_PER_STEP)
        return min(width, max(WIDTH_STEP * steps, _NARROWEST_EMBEDDING))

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
    enough_epochs = 6.6
    tokens_for_budget = 1.05e6

    def rates(self, width: int, run_tokens: float, text_tokens: int) -> Rates:
        """A high rate learns a large text quickly, but learns a small one by heart."""
        epochs = run_tokens / max(text_tokens, _SMALLEST_FITTED_TEXT)
        relative_rate = _RATE_AT_ONE_EPOCH * math.pow(max(epochs, _FEWEST_EPOCHS), -_RATE_BY_EPOCHS)
        return for_muon(relative_rate, run_tokens, text_tokens)

    def relative_dropout(self, weights_per_token: float) -> float:
        return 0.5

    def embedding_size(self, width: int) -> int:
        return width

    def weights_in_layers(self, width: int) -> int:
        in_attention, in_mlp = 4 * width**2, 2 * EXPANSION * width**2
        return self.layers * (in_attention + in_mlp)

    def work_in_layers(self, width: int) -> float:
        return self.weights_in_layers(width) + self.layers * width * (_TRANSFORMER_OVERHEAD + 2 * self.length)

    def step_overhead(self, width: int, batch_tokens: int) -> float:
        return _STEP_OVERHEAD + _STEP_OVERHEAD_PER_LAYER * self.layers

    def activations(self, width: int) -> int:
        return super().activations(width) + _COPIES_OF_ATTENTION * self.layers * self.heads * self.length


def _room_to_memorise(weights_per_token: float) -> float:
    """From 0 to 1. With fewer weights than the text has tokens, a network cannot learn it by heart."""
    return min(weights_per_token, 1) ** 2
