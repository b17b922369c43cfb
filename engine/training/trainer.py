"""One step of training, and all the state that the next step depends on."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.arrays import Ids, Tensors
from engine.corpus.corpus import Corpus
from engine.corpus.vocabulary import UNKNOWN
from engine.models.network import Network
from engine.training.batches import PAD, Shuffled, Streams
from engine.training.optimiser import Optimiser
from engine.training.plan import Plan
from engine.training.softmax import SampledSoftmax

_UNKNOWN_CHANCE = 0.3  # that a word seen only once is shown as <unk>


class Trainer:
    """Each step's random numbers come from the seed and the step, so there are none to save."""

    def __init__(self, corpus: Corpus, cell: str, plan: Plan, seed: int, device: torch.device) -> None:
        self._plan, self._seed, self._device = plan, seed, device
        ids, size = corpus.train, len(corpus.vocabulary.tokens)
        counts = np.bincount(ids, minlength=size)
        self._rare = (counts == 1) & (not corpus.vocabulary.knows_unk)
        self.network = _fresh_network(cell, counts, plan, seed).to(device)
        self.batches = (
            Streams(ids, plan.rows, plan.window)
            if corpus.vocabulary.scheme.running
            else Shuffled(ids, plan.rows, plan.window, seed)
        )
        self._softmax = SampledSoftmax(counts, plan.rows * plan.window)
        self._optimiser = Optimiser(self.network, plan)
        self._hidden = torch.stack([self.network.zeros(plan.rows)] * self.batches.groups)
        self._place = np.zeros(size, np.int64)  # each word's place among those that a step touches

    def step(self, step: int, pace: float) -> tuple[float, int]:
        """Take the step numbered `step`, from 0, at a share of the full rate. Returns its loss and tokens."""
        network, rng = self.network.train(), np.random.default_rng([self._seed, step])
        inputs, targets, carried, group = self.batches.get(step, rng)
        inputs = np.where(self._rare[inputs] & (rng.random(inputs.shape) < _UNKNOWN_CHANCE), UNKNOWN, inputs)
        scored = np.flatnonzero(targets != PAD)
        targets = targets.ravel()[scored]

        words, sampled = self._softmax.draw(inputs, targets, rng)
        self._place[words] = np.arange(len(words))
        touched = self._tensor(words)
        rows = network.embedding.index_select(0, touched).requires_grad_()  # (words, embedding)
        biases = network.bias[touched].requires_grad_()

        def drop(vectors: Tensor, strength: float) -> Tensor:
            """One mask for the whole window: it costs little, and regularises better."""
            keep = 1 - self._plan.dropout * strength
            mask = (rng.random(vectors.shape[1:], np.float32) < keep) / np.float32(keep)
            return vectors * torch.from_numpy(mask).to(self._device) if keep < 1 else vectors

        hidden = (
            self._hidden[group] * self._tensor(carried)[:, None]
            if carried.any()
            else network.zeros(len(carried))
        )
        outputs, hidden = network.recur(
            functional.embedding(self._tensor(self._place[inputs]), rows), hidden, drop
        )
        if isinstance(self.batches, Streams):
            self._hidden[group] = hidden.detach()
        outputs = outputs.flatten(0, 1)
        if len(scored) < len(outputs):
            outputs = outputs.index_select(0, self._tensor(scored))
        correction = torch.from_numpy(self._softmax.log_chance[words[:sampled]]).to(self._device)
        logits = functional.linear(outputs, rows[:sampled], biases[:sampled] - correction)
        losses = functional.cross_entropy(logits, self._tensor(self._place[targets]), reduction="none")
        losses.mean().backward()  # type: ignore[no-untyped-call]
        self._optimiser.step(step + 1, pace, touched, rows, biases)
        return self._softmax.full_loss(losses.detach().cpu().numpy(), targets), len(scored)

    def save(self) -> Tensors:
        return {name: tensor.detach().cpu().numpy() for name, tensor in self._state().items()}

    @torch.no_grad()
    def restore(self, tensors: Tensors) -> None:
        for name, tensor in self._state().items():
            tensor.copy_(torch.tensor(tensors[name]))

    def _state(self) -> dict[str, Tensor]:
        weights = {f"network.{name}": tensor for name, tensor in self.network.state_dict().items()}
        moments = {f"optimiser.{name}": tensor for name, tensor in self._optimiser.state.items()}
        return {**weights, **moments, "hidden": self._hidden}

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(array, np.int64)).to(self._device)


def _fresh_network(cell: str, counts: Ids, plan: Plan, seed: int) -> Network:
    """The output bias starts at the log frequencies, so the network begins as a unigram model."""
    network = Network(cell, len(counts), plan.embedding, plan.width, plan.layers, seed)
    network.embedding.normal_(std=0.05, generator=torch.Generator().manual_seed(seed + 1))
    network.bias.copy_(torch.from_numpy(np.log((counts + 0.5) / counts.sum())))
    torch.nn.init.constant_(network.norm_out.weight, 0.5)
    return network
