"""The tuned learner: the plain step of `../plain.py`, with the tricks that `tricks.py` lists."""

from collections.abc import Mapping
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.base.arrays import Ids, Tensors
from engine.base.settings import Settings
from engine.corpus.corpus import Corpus
from engine.corpus.tokenisers.base import UNKNOWN
from engine.models.neural.network import EMBEDDING_DEVIATION, Dropout, Network
from engine.models.neural.tensors import id_tensor, load_weights, shapes_of, to_arrays
from engine.training.batches import PAD, Batch
from engine.training.job import TrainingJob
from engine.training.learner import Learner
from engine.training.origin import NEW, Origin
from engine.training.tuned.averaging import Average
from engine.training.tuned.optimisers import SOAP, AdamW, Muon, RowRMSprop
from engine.training.tuned.sizing import SizedPlan
from engine.training.tuned.softmax import SAMPLE_SIZE, SampledSoftmax
from engine.training.tuned.tricks import Tricks

N = TypeVar("N", bound=Network)

_UNKNOWN_CHANCE = 0.3  # that a word seen only once is shown as <unk>
_PSEUDO_COUNT = 0.5  # so that no token starts out impossible
_OLD_SHARE = 0.6  # of a token's expected frequency in a new text, that comes from the old one
_NEW_WORDS_EXTRA_RATE = 3.5  # times the old words' rate; fitted on validation text
_FIRST_OUTPUT_GAIN = 0.5  # under 1, so that at first the bias outweighs the untrained layers


class TunedLearner(Learner, Generic[N]):
    """Each kind of network has a subclass, which makes the network and wraps it as a model."""

    def __init__(
        self, network: N, job: TrainingJob[Settings], plan: SizedPlan, device: torch.device, tricks: Tricks
    ) -> None:
        self._vocabulary, self._plan, self._device, self._tricks = job.corpus.vocabulary, plan, device, tricks
        self._steps_taken = 0
        vocabulary_size = len(self._vocabulary.tokens)
        counts = self._counts = np.bincount(job.corpus.train, minlength=vocabulary_size)
        if tricks.unigram_start:
            _start_as_unigram(network, counts, job.common.seed)
        self.network = network.to(device)
        self._average = Average(self.network) if tricks.averaging and plan.ramp.last_rate else None

        # A text that has <unk> in it already teaches what that means.
        self._is_rare = (counts == 1) & (not self._vocabulary.learned.knows_unk)
        sample_size = SAMPLE_SIZE if tricks.sampled_softmax else vocabulary_size
        self._softmax = SampledSoftmax(counts, plan.batch_size * plan.window, sample_size)
        #: Each word's place among those that the present step uses.
        self._place = np.zeros(vocabulary_size, np.int64)

        weights = dict(self.network.named_parameters())
        self._row_optimisers: dict[str, RowRMSprop] = {}
        if tricks.sparse_embedding:
            scales = _favouring_new_words(job.origin, job.corpus, device) if job.origin else None
            # A step's decay is its rate times this, so the embedding's own rate is divided out.
            decay = plan.embedding_decay * plan.weight_decay / plan.embedding_rate
            self._row_optimisers["embedding"] = RowRMSprop(weights.pop("embedding"), decay, scales)
            self._row_optimisers["bias"] = RowRMSprop(weights.pop("bias"), weight_decay=0)
        matrices = {
            name: weight for name, weight in weights.items() if self._is_a_layers_matrix(name, weight)
        }
        others = {name: weight for name, weight in weights.items() if name not in matrices}
        self._optimisers = (AdamW(others, plan.weight_decay), self._optimiser_of(matrices, plan.weight_decay))

    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> float:
        network = self.network.train()
        inputs = self._hide_rare_words(batch.inputs, rng)
        scored = np.flatnonzero(batch.targets != PAD)
        targets = batch.targets.ravel()[scored]

        # The step works on a small vocabulary of its own: the softmax's sample, then any other inputs.
        sample = self._softmax.draw(targets, rng)
        words = self._number_words(sample, inputs)
        embedding = self._rows_of(network.embedding, words)
        bias = self._rows_of(network.bias, words)

        embedded = functional.embedding(self._tensor(self._place[inputs]), embedding)
        dropout = partial(_dropout, rng, self._tricks.locked_dropout)
        outputs = self._run(embedded, batch, dropout).flatten(0, 1)
        if len(scored) < len(outputs):
            outputs = outputs.index_select(0, self._tensor(scored))

        log_chance = torch.from_numpy(self._softmax.log_chance[sample]).to(self._device)
        logits = functional.linear(outputs, embedding[: len(sample)], bias[: len(sample)] - log_chance)
        loss = functional.cross_entropy(logits, self._tensor(self._place[targets]))
        torch.autograd.backward(loss)

        self._update(lr_scale * self._plan.learning_rate, words, {"embedding": embedding, "bias": bias})
        return loss.item()

    def _optimiser_of(self, matrices: Mapping[str, Tensor], weight_decay: float) -> AdamW | SOAP | Muon:
        if self._tricks.muon:
            return Muon(matrices, weight_decay)
        return AdamW(matrices, weight_decay)

    def _is_a_layers_matrix(self, name: str, weight: Tensor) -> bool:
        return weight.dim() == 2 and name != "embedding"

    def _network_to_predict(self) -> N:
        return self._average.after(self._steps_taken) if self._average else self.network

    @torch.no_grad()
    def start_from(self, origin: Origin) -> None:
        """The bias began as the old text's log frequencies, so it is moved towards the new text's."""
        load_weights(self.network, origin.widened(shapes_of(self.network)))
        old = origin.old_frequencies()
        new = (1 - _OLD_SHARE) * self._counts / self._counts.sum() + _OLD_SHARE * old
        self.network.bias.add_(torch.from_numpy(np.log(new / old, dtype=np.float32)).to(self._device))

    def save(self) -> Tensors:
        return to_arrays(self._state())

    def restore(self, tensors: Tensors, steps_taken: int) -> None:
        self._steps_taken = steps_taken
        for name, tensor in self._state().items():
            tensor.copy_(torch.tensor(tensors[name]))

    def _run(self, embedded: Tensor, batch: Batch, dropout: Dropout) -> Tensor:
        """The outputs, from an empty state. Like the batch, they have time first."""

        def batch_first_dropout(vectors: Tensor, probability: float) -> Tensor:
            return dropout(vectors.transpose(0, 1), probability).transpose(0, 1)

        outputs, _ = self.network.run(embedded.transpose(0, 1).contiguous(), None, batch_first_dropout)
        return outputs.transpose(0, 1)

    def _hide_rare_words(self, inputs: Ids, rng: np.random.Generator) -> Ids:
        if not self._tricks.rare_words_as_unknown:
            return inputs
        unlucky = rng.random(inputs.shape) < _UNKNOWN_CHANCE
        return np.where(self._is_rare[inputs] & unlucky, UNKNOWN, inputs)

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


def _favouring_new_words(origin: Origin, corpus: Corpus, device: torch.device) -> Tensor:
    """The rate is low, to spare what the network knows. But of a new word it has everything to learn."""
    old_share = 1 - origin.new_share(corpus)
    scales = np.where(origin.old_ids == NEW, 1 + _NEW_WORDS_EXTRA_RATE * old_share, 1)
    return torch.tensor(scales, dtype=torch.float32, device=device)


def _dropout(rng: np.random.Generator, locked: bool, vectors: Tensor, probability: float) -> Tensor:
    """For vectors of shape (time, batch, size). A locked mask has no axis for time."""
    if probability == 0:
        return vectors
    shape = vectors.shape[1:] if locked else vectors.shape
    chance_kept = 1 - probability
    kept = rng.random(shape, np.float32) < chance_kept
    mask = kept / np.float32(chance_kept)
    return vectors * torch.from_numpy(mask).to(vectors.device)


@torch.no_grad()
def _start_as_unigram(network: Network, counts: Ids, seed: int) -> None:
    frequencies = (counts + _PSEUDO_COUNT) / counts.sum()
    network.bias.copy_(torch.from_numpy(np.log(frequencies)))
    network.norm_out.weight.fill_(_FIRST_OUTPUT_GAIN)
    # Drawn apart from the layers, so that a seed gives the same embedding whichever the cell.
    generator = torch.Generator().manual_seed(seed + 1)
    network.embedding.normal_(std=EMBEDDING_DEVIATION, generator=generator)
