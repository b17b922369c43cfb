"""The plain learner: the step of `book/train.py` under the product's loop. It trains any `nn.Module`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import nn

from engine.base.arrays import Tensors, prefixed, within
from engine.base.records import checked
from engine.book.train import make_optimiser, train_step
from engine.models.neural import modules
from engine.models.neural.modules import MakeNetwork, ModuleModel
from engine.models.neural.tensors import count_weights, id_tensor, load_weights, seeded, shapes_of, to_arrays
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.batches import Batch, in_windows
from engine.training.fine_tuning import BaseWeights
from engine.training.job import SGD, NetworkSettings, TrainingJob
from engine.training.learner import Learner, Step
from engine.training.loop import train_network
from engine.training.plan import (
    TRAINING_FLOPS_PER_WEIGHT,
    USUAL_FLOPS_PER_SECOND,
    Plan,
    choose_threads,
    most_epochs,
    shrink_to_fit,
)
from engine.training.schedule import DEFAULT_SECONDS

# Nothing is known of the network, so these are common choices for a small one, and are not fitted.
_BATCH_SIZE = 16
LEARNING_RATE, WEIGHT_DECAY = 0.003, 0.01
_SGD_RATE = 1.0  # its step is as long as the gradient, where AdamW's is about the learning rate itself
_FINE_TUNING_SHARE = 1 / 3  # of the learning rate


def train_plainly(
    job: TrainingJob[NetworkSettings], stored_as: str, make_network: MakeNetwork
) -> Iterator[Event]:
    make_plan = partial(_make_plan, make_network, job)
    make_learner = partial(ModuleLearner, stored_as, make_network, job)
    return train_network(job, partial(checked, kind=Plan), make_plan, make_learner)


def usual_learning_rate(job: TrainingJob[NetworkSettings]) -> float:
    rate = _SGD_RATE if job.settings.optimiser == SGD else LEARNING_RATE
    return round(_FINE_TUNING_SHARE * rate, 4) if job.base else rate


class PlainLearner(Learner):
    """A subclass says how its network predicts."""

    def __init__(
        self, network: nn.Module, settings: NetworkSettings, plan: Plan, device: torch.device
    ) -> None:
        self.network, self._plan, self._device = network.to(device), plan, device
        self._optimiser: torch.optim.Optimizer
        if settings.optimiser == SGD:
            self._optimiser = torch.optim.SGD(self.network.parameters(), plan.learning_rate)
        else:
            self._optimiser = make_optimiser(self.network, plan.learning_rate, plan.weight_decay)

    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> Step:
        inputs, targets = tensors_of(batch, self._device)
        learning_rate, max_norm = lr_scale * self._plan.learning_rate, self._plan.max_norm
        with seeded(int(rng.integers(2**32)), self._device):  # for the network's own dropout
            return Step(*train_step(self.network, self._optimiser, inputs, targets, learning_rate, max_norm))

    def start_from(self, base: BaseWeights) -> None:
        load_weights(self.network, base.widened(shapes_of(self.network)))

    def save(self) -> Tensors:
        tensors = prefixed("network.", to_arrays(self.network.state_dict()))
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= prefixed(f"optimiser.{index}.", to_arrays(moments))
        return tensors

    def restore(self, tensors: Tensors, steps_taken: int) -> None:
        load_weights(self.network, within("network.", tensors))
        saved = self._optimiser.state_dict()
        for index, _ in enumerate(self.network.parameters()):
            moments = within(f"optimiser.{index}.", tensors)
            if moments:  # a weight has none until its first gradient
                saved["state"][index] = {name: torch.tensor(array) for name, array in moments.items()}
        self._optimiser.load_state_dict(saved)


class ModuleLearner(PlainLearner):
    """For a module of which nothing is known, such as a user's own."""

    def __init__(
        self,
        stored_as: str,
        make_network: MakeNetwork,
        job: TrainingJob[NetworkSettings],
        plan: Plan,
        device: torch.device,
    ) -> None:
        self._stored_as, self._make_network, self._vocabulary = stored_as, make_network, job.corpus.vocabulary
        size = len(self._vocabulary.tokens)
        on_trial = modules.on_trial(make_network, size)
        self._is_stateful = modules.has_sound_state(on_trial, size, plan.sequence_length)
        with seeded(job.common.seed):
            network = make_network(size)
        super().__init__(network, job.settings, plan, device)

    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> Step:
        if not self._is_stateful:
            batch = in_windows(batch, self._plan.sequence_length)
        return super().step(batch, lr_scale, rng)

    def model(self) -> ModuleModel:
        return modules.as_model(
            self._stored_as, self._vocabulary, self.network, self._plan.sequence_length, self._is_stateful
        )

    def load_model(self, stored: Stored) -> ModuleModel:
        return modules.restore(stored, self._make_network, self._device)


def _make_plan(make_network: MakeNetwork, job: TrainingJob[NetworkSettings], device: torch.device) -> Plan:
    budget = job.budgets[0]
    text_tokens = len(job.corpus.train)
    vocabulary_size = len(job.corpus.vocabulary.tokens)
    network = modules.on_trial(make_network, vocabulary_size)
    window = job.settings.window or modules.longest_window(network, vocabulary_size)
    batch_size, window = shrink_to_fit(_BATCH_SIZE, window, text_tokens)
    threads = choose_threads(job.common)
    weights = count_weights(network)

    if budget.steps:
        planned_flops = TRAINING_FLOPS_PER_WEIGHT * weights * float(budget.steps * batch_size * window)
    elif budget.epochs:
        planned_flops = TRAINING_FLOPS_PER_WEIGHT * weights * budget.epochs * text_tokens
    else:
        planned_flops = (budget.seconds or DEFAULT_SECONDS) * USUAL_FLOPS_PER_SECOND
    return Plan(
        batch_size=batch_size,
        sequence_length=window,
        learning_rate=job.settings.rate or usual_learning_rate(job),
        weight_decay=WEIGHT_DECAY,
        max_norm=job.settings.clip or 0,
        threads=threads,
        most_epochs=most_epochs(text_tokens),
        planned_flops=planned_flops,
    )


def tensors_of(batch: Batch, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The inputs and the targets, both (batch, time)."""
    return id_tensor(batch.inputs, device), id_tensor(batch.targets, device)
