"""How a recurrent network is planned, and trained with its hidden state carried from batch to batch."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from engine.book.recurrent import RecurrentConfig, RecurrentNetwork
from engine.models.neural.model import NetworkModel
from engine.models.neural.recurrent import RecurrentModel
from engine.store.events import Event
from engine.training.batches import Batch, stream_groups
from engine.training.job import NetworkSettings, TrainingJob
from engine.training.tuned.learner import TunedLearner, train_built_in
from engine.training.tuned.optimisers import SOAP, AdamW
from engine.training.tuned.rates import Rates, for_recurrent
from engine.training.tuned.sizing import (
    NARROWEST_EMBEDDING,
    USUAL_BATCH_TOKENS,
    WIDTH_STEP,
    Allowance,
    Planner,
    TunedPlan,
)
from engine.training.tuned.tricks import ALL_TRICKS, Tricks, lengthen_memories

_RELATIVE_RATES = {"rnn": 0.5, "gru": 0.45, "lstm": 1.0}
_GATES = 4  # an LSTM's. To count the other cells' more exactly changes no perplexity by 1%
_GATE_OVERHEAD = 70  # a neuron's sigmoids and products take as long as so many more inputs to it
_SOAP_PRODUCTS = 2.3  # of a gradient with its axes, in a step

# The embedding is one step wider for each so much of √V, counted from the root of a few characters.
_ROOT_VOCABULARY_PER_STEP, _FEW_CHARACTERS = 2.2, 16
_LARGEST_EMBEDDING = 32e6  # numbers

# The batch. A short run gains more from many small steps, and a long one from quick large ones.
_SHORT_BPTT, _LONG_BPTT, _TOKENS_FOR_LONG_BPTT = 16, 32, 2e6
_BATCH_TOKENS = (256, 512, 1024, 2048)
_FEWEST_STEPS, _STEPS_PER_EPOCH = 600, 50  # the batch is the largest that leaves these
_FEWEST_SEQUENCES = 16  # in a batch, however long a BPTT length the user gives

_INPUT_TO_OUTPUT_DROPOUT = 0.75  # a ratio
TOKENS_FOR_TOPICS = 50_000  # a shorter text has too few passages to learn that from


def train(job: TrainingJob[NetworkSettings]) -> Iterator[Event]:
    return train_built_in(job, RecurrentModel, RecurrentPlanner(job), RecurrentLearner)


class RecurrentPlanner(Planner[RecurrentConfig]):
    narrowest = 64
    enough_epochs = 3.0
    tokens_for_budget, tokens_by_flops = 3.1e6, 0.66
    most_dropout = 0.55

    def config(self, width: int, flops: float) -> RecurrentConfig:
        return RecurrentConfig(
            cell=self.job.kind,
            vocabulary_size=self.vocabulary_size,
            embedding_size=min(width, widest_embedding(self.vocabulary_size)),
            width=width,
            layers=self.settings.layers or 1,
        )

    def sequence_length(self, allowance: Allowance) -> int:
        return self.settings.window or _usual_bptt_length(allowance)

    def batch_size(self, allowance: Allowance) -> int:
        # A step on fewer tokens than usual is hardly any quicker.
        for_run = max(allowance.usual_tokens / _FEWEST_STEPS, USUAL_BATCH_TOKENS)
        for_text = self.text_tokens / _STEPS_PER_EPOCH
        fitting = [tokens for tokens in _BATCH_TOKENS if tokens <= min(for_run, for_text)]
        batch_tokens = max(fitting, default=_BATCH_TOKENS[0])
        usual_size = batch_tokens // _usual_bptt_length(allowance)
        if not self.settings.window:
            return usual_size
        return min(usual_size, max(batch_tokens // self.settings.window, _FEWEST_SEQUENCES))

    def rates(self, config: RecurrentConfig, run_tokens: float) -> Rates:
        relative_rate = _RELATIVE_RATES[config.cell]
        return for_recurrent(
            relative_rate, config.vocabulary_size, config.width, run_tokens, self.text_tokens
        )

    def suits_soap(self, config: RecurrentConfig, batch_tokens: int) -> bool:
        """SOAP's work grows as the cube of the width, and only a batch as large can repay that."""
        return config.width <= batch_tokens

    def weights_in_layers(self, config: RecurrentConfig) -> int:
        return _GATES * config.width * _inputs_per_neuron(config)

    def work_in_layers(self, config: RecurrentConfig) -> float:
        inputs = _inputs_per_neuron(config) + _GATE_OVERHEAD * config.layers
        return _GATES * config.width * inputs

    def step_overhead(self, config: RecurrentConfig, batch_tokens: int) -> float:
        overhead = super().step_overhead(config, batch_tokens)
        if self.suits_soap(config, batch_tokens):
            in_axes = config.embedding_size**2 + (2 * config.layers - 1) * config.width**2
            overhead += _SOAP_PRODUCTS * 2 * _GATES * config.width * in_axes
        return overhead

    def activations(self, config: RecurrentConfig) -> int:
        return config.layers * super().activations(config)


def widest_embedding(vocabulary_size: int) -> int:
    """A few dozen characters need no wide embedding, and a narrow one saves a third of the work.

    Nor does a huge vocabulary, most of which is seen once. There it would slow every checkpoint.
    """
    root = math.sqrt(vocabulary_size) - math.sqrt(_FEW_CHARACTERS)
    steps = math.ceil(root / _ROOT_VOCABULARY_PER_STEP)
    most_steps = math.ceil(_LARGEST_EMBEDDING / vocabulary_size / WIDTH_STEP)
    return max(WIDTH_STEP * min(steps, most_steps), NARROWEST_EMBEDDING)


def _usual_bptt_length(allowance: Allowance) -> int:
    return _SHORT_BPTT if allowance.usual_tokens < _TOKENS_FOR_LONG_BPTT else _LONG_BPTT


def _inputs_per_neuron(config: RecurrentConfig) -> int:
    """Through all the layers: each reads its own h, and the embedding or the h of the layer below."""
    return config.embedding_size + (2 * config.layers - 1) * config.width


class RecurrentLearner(TunedLearner):
    network: RecurrentNetwork

    def __init__(
        self,
        job: TrainingJob[Any],
        model_class: type[NetworkModel[Any]],
        plan: TunedPlan[Any],
        device: torch.device,
        tricks: Tricks = ALL_TRICKS,
    ) -> None:
        super().__init__(job, model_class, plan, device, tricks)
        is_running = job.corpus.vocabulary.scheme.is_running_text
        groups = stream_groups(len(job.corpus.train), plan.batch_size) if is_running else 1
        #: The hidden state that each group of streams was left in: (groups, batch, h or c, layers, width).
        self._carried = torch.stack([self.network.zero_state(plan.batch_size)] * groups)
        self._is_stateful = tricks.stateful and is_running

    def _new_network(self) -> RecurrentNetwork:
        config, corpus = self._plan.config, self._job.corpus
        network: RecurrentNetwork = self._model_class.network_class(config)
        # In a narrow embedding each number counts for more.
        network.dropout_in.p *= _INPUT_TO_OUTPUT_DROPOUT * config.embedding_size / config.width
        has_topics = corpus.vocabulary.scheme.is_running_text and len(corpus.train) > TOKENS_FOR_TOPICS
        if self._tricks.long_memories and config.cell == "lstm" and has_topics:
            lengthen_memories(network)
        return network

    def _optimiser_of(self, matrices: Mapping[str, Tensor], weight_decay: float) -> AdamW | SOAP:
        if self._tricks.soap and self._plan.uses_soap:
            return SOAP(matrices, weight_decay, self._product_type)
        return AdamW(matrices, weight_decay)

    def _is_a_layers_matrix(self, name: str, weight: Tensor) -> bool:
        return name.startswith("cell.weight")

    def _run(self, embedded: Tensor, batch: Batch) -> Tensor:
        if not self._is_stateful:
            return super()._run(embedded, batch)
        continues = torch.from_numpy(batch.continues).to(self._device)
        state = torch.where(continues[:, None, None, None], self._carried[batch.group], 0)
        outputs, state = self.network.run(embedded, state)
        self._carried[batch.group] = state.detach()  # truncated BPTT: the gradient stops here
        return outputs

    def _state(self) -> dict[str, Tensor]:
        as_stored = self._carried.movedim(1, 3)  # a view: (groups, h or c, layers, batch, width)
        return {"hidden": as_stored, **super()._state()}
