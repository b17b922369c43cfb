"""The tuned learner: the plain step of `book/train.py`, with the tricks that `tricks.py` lists."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.base.arrays import Ids, Tensors
from engine.book.network import Network
from engine.book.train import clip_gradient
from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import UNKNOWN
from engine.models.neural.model import NetworkModel
from engine.models.neural.tensors import id_tensor, load_weights, seeded, shapes_of, to_arrays
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.batches import PAD, Batch
from engine.training.fine_tuning import NEW, BaseWeights
from engine.training.job import TEXTBOOK, NetworkSettings, TrainingJob
from engine.training.learner import Learner, Step
from engine.training.loop import train_network
from engine.training.textbook import TextbookLearner, by_the_book
from engine.training.tuned.optimisers import SOAP, AdamW, Muon, RowRMSprop, WeightAverage
from engine.training.tuned.precision import best_precision, computing_in, precision_notes
from engine.training.tuned.sizing import Planner, TunedPlan, read_plan
from engine.training.tuned.softmax import SAMPLE_SIZE, SampledSoftmax, cross_entropy_with_gradient
from engine.training.tuned.timing import tokens_per_second
from engine.training.tuned.tricks import ALL_TRICKS, Tricks, replace_dropout, start_as_unigram

_UNKNOWN_PROBABILITY = 0.3  # that a word seen only once is shown as <unk>
_MEASURE_EVERY = 8  # steps; to take the gradient's norm at each would slow a small network by 2%
# Fine-tuning.
_OLD_SHARE = 0.6  # of a token's expected frequency in the new text, that comes from the base model's text
_NEW_WORDS_EXTRA_RATE = 3.5  # times the old words' learning rate; fitted on validation sets


class TunedLearner(Learner):
    """It trains any network of the book, and wraps it in `model_class` to predict."""

    def __init__(
        self,
        job: TrainingJob[Any],
        model_class: type[NetworkModel[Any]],
        plan: TunedPlan[Any],
        device: torch.device,
        tricks: Tricks = ALL_TRICKS,
    ) -> None:
        self._job, self._model_class, self._plan = job, model_class, plan
        self._vocabulary, self._device, self._tricks = job.corpus.vocabulary, device, tricks
        self._product_type = torch.bfloat16 if plan.precision == "bfloat16" else torch.float32
        self.notes = precision_notes(plan.precision, device)
        self._steps_taken = 0
        vocabulary_size = len(self._vocabulary.tokens)
        counts = self._counts = np.bincount(job.corpus.train, minlength=vocabulary_size)
        with seeded(job.common.seed):
            network = self._new_network()
        if tricks.unigram_start:
            start_as_unigram(network, counts, job.common.seed)
        self._dropouts = replace_dropout(network, tricks.locked_dropout)
        self.network = network.to(device)
        is_averaged = tricks.averaging and plan.lr_schedule.final_scale
        self._average = WeightAverage(self.network) if is_averaged else None

        # A text that has <unk> in it already teaches what that means.
        self._is_rare = (counts == 1) & (not self._vocabulary.learned.knows_unk)
        sample_size = SAMPLE_SIZE if tricks.sampled_softmax else vocabulary_size
        self._softmax = SampledSoftmax(counts, plan.batch_size * plan.sequence_length, sample_size)
        #: Each word's place among those that the present step uses.
        self._place = np.zeros(vocabulary_size, np.int64)

        weights = dict(self.network.named_parameters())
        self._row_optimisers: dict[str, RowRMSprop] = {}
        if tricks.sparse_embedding:
            scales = _favouring_new_words(job.base, job.corpus, device) if job.base else None
            # A step's decay is its learning rate times this, so the embedding's own factor is divided out.
            decay = plan.embedding_decay * plan.weight_decay / plan.embedding_rate
            self._row_optimisers["embedding"] = RowRMSprop(weights.pop("embedding"), decay, scales)
            self._row_optimisers["bias"] = RowRMSprop(weights.pop("bias"), weight_decay=0)
        matrices = {
            name: weight for name, weight in weights.items() if self._is_a_layers_matrix(name, weight)
        }
        others = {name: weight for name, weight in weights.items() if name not in matrices}
        self._optimisers = (AdamW(others, plan.weight_decay), self._optimiser_of(matrices, plan.weight_decay))

    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> Step:
        network = self.network.train()
        for dropout in self._dropouts:
            dropout.rng = rng
        # The tokens are listed by time and then by row. A seed's weights depend on that order, since it
        # decides which random number each token gets, and how sums over the tokens are rounded.
        inputs, targets = self._hide_rare_words(batch.inputs.T, rng), batch.targets.T.ravel()
        scored = np.flatnonzero(targets != PAD)
        targets = targets[scored]

        # The step works on a small vocabulary of its own: the softmax's sample, then any other inputs.
        sample = self._softmax.draw(targets, rng)
        words = self._number_words(sample, inputs)
        embedding = self._rows_of(network.embedding, words)
        bias = self._rows_of(network.bias, words)

        log_q = torch.from_numpy(self._softmax.log_q[sample]).to(self._device)
        with computing_in(self._plan.precision, self._device):
            embedded = functional.embedding(self._tensor(self._place[inputs]), embedding).transpose(0, 1)
            outputs = self._run(embedded, batch).transpose(0, 1).flatten(0, 1)  # (tokens, embedding size)
            if len(scored) < len(outputs):
                outputs = outputs.index_select(0, self._tensor(scored))
            logits = functional.linear(outputs, embedding[: len(sample)], bias[: len(sample)] - log_q)
        loss, gradient = cross_entropy_with_gradient(logits.detach(), self._tensor(self._place[targets]))
        torch.autograd.backward(logits, gradient)

        norm = self._clip(embedding, bias)
        self._update(lr_scale * self._plan.learning_rate, words, {"embedding": embedding, "bias": bias})
        return Step(loss, norm)

    def model(self) -> NetworkModel[Any]:
        network = self._average.after(self._steps_taken) if self._average else self.network
        return self._model_class(self._vocabulary, network)

    def load_model(self, stored: Stored) -> NetworkModel[Any]:
        return self._model_class.restore(stored, self._device)

    @torch.no_grad()
    def start_from(self, base: BaseWeights) -> None:
        """The bias began as the old text's log frequencies, so it is moved towards the new text's."""
        load_weights(self.network, base.widened(shapes_of(self.network)))
        old = base.old_frequencies()
        new = (1 - _OLD_SHARE) * self._counts / self._counts.sum() + _OLD_SHARE * old
        self.network.bias.add_(torch.from_numpy(np.log(new / old, dtype=np.float32)).to(self._device))

    def save(self) -> Tensors:
        return to_arrays(self._state())

    def restore(self, tensors: Tensors, steps_taken: int) -> None:
        self._steps_taken = steps_taken
        for name, tensor in self._state().items():
            tensor.copy_(torch.tensor(tensors[name]))

    # A kind of network may replace these four.

    def _new_network(self) -> Network:
        network: Network = self._model_class.network_class(self._plan.config)
        return network

    def _run(self, embedded: Tensor, batch: Batch) -> Tensor:
        """The outputs, from an empty state. Like the embeddings, they are (batch, time, embedding size)."""
        outputs, _ = self.network.run(embedded)
        return outputs

    def _optimiser_of(self, matrices: Mapping[str, Tensor], weight_decay: float) -> AdamW | SOAP | Muon:
        if self._tricks.muon:
            return Muon(matrices, weight_decay, self._product_type)
        return AdamW(matrices, weight_decay)

    def _is_a_layers_matrix(self, name: str, weight: Tensor) -> bool:
        return weight.dim() == 2 and name != "embedding"

    # The parts of a step.

    def _hide_rare_words(self, inputs: Ids, rng: np.random.Generator) -> Ids:
        if not self._tricks.rare_words_as_unknown:
            return inputs
        is_drawn = rng.random(inputs.shape) < _UNKNOWN_PROBABILITY
        return np.where(self._is_rare[inputs] & is_drawn, UNKNOWN, inputs)

    def _number_words(self, sample: Ids, inputs: Ids) -> Tensor:
        """The words that the step uses, with the sample first. It notes the place of each."""
        self._place[inputs] = -1
        self._place[sample] = np.arange(len(sample))
        others = np.unique(inputs[self._place[inputs] == -1])
        self._place[others] = len(sample) + np.arange(len(others))
        return self._tensor(np.concatenate([sample, others]))

    def _rows_of(self, table: Tensor, words: Tensor) -> Tensor:
        if not self._tricks.sparse_embedding:
            return table.index_select(0, words)
        # The gradient stops at this copy, so that none as large as the table is ever made.
        return table.detach().index_select(0, words).requires_grad_()

    def _clip(self, *used_rows: Tensor) -> float | None:
        """Returns the gradient's norm. Unless it is to be clipped, that is measured only now and then."""
        if not self._plan.max_norm and self._steps_taken % _MEASURE_EVERY:
            return None
        weights = [*self.network.parameters(), *(rows for rows in used_rows if rows.is_leaf)]
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        return clip_gradient(gradients, self._plan.max_norm)

    def _update(self, learning_rate: float, words: Tensor, used_rows: dict[str, Tensor]) -> None:
        self._steps_taken += 1
        for of_layers in self._optimisers:
            of_layers.step(self._steps_taken, learning_rate)
        rate_of_rows = self._plan.embedding_rate * learning_rate
        for name, optimiser in self._row_optimisers.items():
            optimiser.step(self._steps_taken, rate_of_rows, words, used_rows[name])
        if self._average:
            self._average.note_step(self._steps_taken)

    def _state(self) -> dict[str, Tensor]:
        state = {}
        for name, weight in self.network.state_dict().items():
            state[f"network.{name}"] = weight
        if self._average:
            for name, weight in self._average.mean.state_dict().items():
                state[f"average.{name}"] = weight
        for of_layers in self._optimisers:
            for name, moments in of_layers.moments.items():
                state[f"optimiser.{name}"] = moments
        for name, optimiser in self._row_optimisers.items():
            state[f"optimiser.{name}"] = optimiser.v
        return state

    def _tensor(self, ids: Ids) -> Tensor:
        return id_tensor(ids, self._device)


def _favouring_new_words(base: BaseWeights, corpus: Corpus, device: torch.device) -> Tensor:
    """The learning rate is low, to spare what the base model knows. But a new word is yet to be learned."""
    old_share = 1 - base.new_share(corpus)
    scales = np.where(base.old_ids == NEW, 1 + _NEW_WORDS_EXTRA_RATE * old_share, 1)
    return torch.tensor(scales, dtype=torch.float32, device=device)


def train_built_in(
    job: TrainingJob[NetworkSettings],
    model_class: type[NetworkModel[Any]],
    planner: Planner[Any],
    learner_class: type[TunedLearner] = TunedLearner,
) -> Iterator[Event]:
    """By the recipe that the job asks for."""

    def make_learner(plan: TunedPlan[Any], device: torch.device) -> Learner:
        if job.settings.recipe == TEXTBOOK:
            return TextbookLearner(job, model_class, plan.config, plan, device)
        return learner_class(job, model_class, plan, device)

    def make_plan(device: torch.device) -> TunedPlan[Any]:
        def time_steps(trial: TunedPlan[Any]) -> float:
            return tokens_per_second(learner_class(job, model_class, trial, device), trial, job.corpus)

        if job.settings.recipe == TEXTBOOK:
            return by_the_book(planner.plan(time_steps, "float32"), job)
        return planner.plan(time_steps, best_precision(device))

    return train_network(job, partial(read_plan, job, model_class.config_class), make_plan, make_learner)
