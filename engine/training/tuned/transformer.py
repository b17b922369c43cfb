"""How a Transformer is planned and trained."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from engine.book.transformer import EXPANSION, TransformerConfig
from engine.models.neural.transformer import TransformerModel
from engine.store.events import Event
from engine.training.job import NetworkSettings, TrainingJob
from engine.training.tuned.learner import train_built_in
from engine.training.tuned.rates import Rates, for_muon
from engine.training.tuned.sizing import Allowance, Planner

_USUAL_HEADS = 4
# By the FLOPs from which each is worth its cost. A laptop does about 1e13 in a minute. The first two context
# lengths and the first depth were fitted, and the rest continue their trend.
_CONTEXT_LENGTHS = {0: 16, 1.5e12: 32, 3e13: 64, 3e14: 128}
_LAYERS = {0: 2, 3e13: 3, 1.2e14: 4}
_CONTEXTS_PER_SEQUENCE = 2  # so that half of its tokens have a full context, as nearly all will in use

_RATE_AT_ONE_EPOCH, _RATE_BY_EPOCHS, _FEWEST_EPOCHS = 1.55, 0.36, 0.25  # against Muon's usual rate
_SMALLEST_FITTED_TEXT = 15_000  # tokens; a smaller text's epochs are too few steps to call for a lower rate

_NEURON_OVERHEAD = 900  # a neuron's norms, rotations and attention take as long as so many weights
_STEP_OVERHEAD_PER_LAYER = 4e8  # FLOPs, for its many small operations and Muon's rounds
_COPIES_OF_ATTENTION = 3  # in memory


def train(job: TrainingJob[NetworkSettings]) -> Iterator[Event]:
    return train_built_in(job, TransformerModel, TransformerPlanner(job))


class TransformerPlanner(Planner[TransformerConfig]):
    relative_width = 0.5
    enough_epochs = 6.6
    tokens_for_budget = 1.05e6

    def config(self, width: int, flops: float) -> TransformerConfig:
        heads = self.settings.heads or _choose_heads(self.settings.width)
        multiple = 2 * heads  # each head takes an equal share of the width, in pairs
        return TransformerConfig(
            vocabulary_size=self.vocabulary_size,
            width=multiple * math.ceil(width / multiple),
            layers=self.settings.layers or _for_budget(_LAYERS, flops),
            heads=heads,
            context_length=self._context_length(flops),
        )

    def usual_config(self) -> TransformerConfig:
        return replace(super().usual_config(), layers=_LAYERS[0], context_length=_CONTEXT_LENGTHS[0])

    def sequence_length(self, allowance: Allowance) -> int:
        return _CONTEXTS_PER_SEQUENCE * self._context_length(allowance.flops)

    def rates(self, config: TransformerConfig, run_tokens: float) -> Rates:
        """A high learning rate learns a large text quickly, but memorises a small one."""
        epochs = run_tokens / max(self.text_tokens, _SMALLEST_FITTED_TEXT)
        relative_rate = _RATE_AT_ONE_EPOCH * math.pow(max(epochs, _FEWEST_EPOCHS), -_RATE_BY_EPOCHS)
        return for_muon(relative_rate, run_tokens, self.text_tokens)

    def relative_dropout(self, weights_per_token: float) -> float:
        return 0.5

    def weights_in_layers(self, config: TransformerConfig) -> int:
        in_attention, in_feedforward = 4 * config.width**2, 2 * EXPANSION * config.width**2
        return config.layers * (in_attention + in_feedforward)

    def work_in_layers(self, config: TransformerConfig) -> float:
        keys = _CONTEXTS_PER_SEQUENCE * config.context_length
        return self.weights_in_layers(config) + config.layers * config.width * (_NEURON_OVERHEAD + 2 * keys)

    def step_overhead(self, config: TransformerConfig, batch_tokens: int) -> float:
        return super().step_overhead(config, batch_tokens) + _STEP_OVERHEAD_PER_LAYER * config.layers

    def activations(self, config: TransformerConfig) -> int:
        keys = _CONTEXTS_PER_SEQUENCE * config.context_length
        return config.layers * (super().activations(config) + _COPIES_OF_ATTENTION * config.heads * keys)

    def _context_length(self, flops: float) -> int:
        return self.settings.window or _for_budget(_CONTEXT_LENGTHS, flops)


def _choose_heads(width: int | None) -> int:
    """The usual number, or as many as can share a width that the user gave."""
    if width is None:
        return _USUAL_HEADS
    return max(heads for heads in range(1, _USUAL_HEADS + 1) if width % (2 * heads) == 0)


def _for_budget(ladder: Mapping[float, int], flops: float) -> int:
    return max(size for least_flops, size in ladder.items() if flops >= least_flops)
