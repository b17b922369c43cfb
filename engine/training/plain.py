"""The plain learner: the step of `book/train.py` under the product's loop. It trains any `nn.Module`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from engine.base.arrays import Tensors, prefixed, within
from engine.base.records import checked
from engine.base.settings import Settings
from engine.book.train import make_optimiser, train_step
from engine.models.neural import modules
from engine.models.neural.modules import MakeNetwork, ModuleModel
from engine.models.neural.tensors import count_weights, id_tensor, load_weights, seeded, shapes_of, to_arrays
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.batches import Batch, in_windows
from engine.training.fine_tuning import BaseWeights
from engine.training.job import NetworkSettings, TrainingJob
from engine.training.learner import Learner
from engine.training.loop import train_network
from engine.training.plan import (
    TRAINING_FLOPS_PER_WEIGHT,
    Plan,
    choose_threads,
    flops_per_second,
    most_epochs,
    shrink_to_fit,
)
from engine.training.schedule import DEFAULT_SECONDS

# Nothing is known of the network, so these are common choices for a small one, and are not fitted.
_BATCH_SIZE = 16
LEARNING_RATE, _WEIGHT_DECAY = 0.003, 0.01
_FINE_TUNING_RATE = 0.001


def train_plainly(
    job: TrainingJob[NetworkSettings], stored_as: str, make_network: MakeNetwork
) -> Iterator[Event]:
    make_plan = partial(_make_plan, make_network, job)
    make_learner = partial(PlainLearner, stored_as, make_network, job)
    return train_network(job, partial(checked, kind=Plan), make_plan, make_learner)


class PlainLearner(Learner):
    def __init__(
        self,
        stored_as: str,
        make_network: MakeNetwork,
        job: TrainingJob[Settings],
        plan: Plan,
        device: torch.device,
    ) -> None:
        self._stored_as, self._make_network = stored_as, make_network
        self._vocabulary, self._plan, self._device = job.corpus.vocabulary, plan, device
        size = len(self._vocabulary.tokens)
        on_trial = modules.on_trial(make_network, size)
        self._is_stateful = modules.has_sound_state(on_trial, size, plan.sequence_length)
        with seeded(job.common.seed):
            self.network = make_network(size).to(device)
        self._optimiser = make_optimiser(self.network, plan.learning_rate, plan.weight_decay)

    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> float:
        if not self._is_stateful:
            batch = in_windows(batch, self._plan.sequence_length)
        inputs, targets = tensors_of(batch, self._device)
        learning_rate = lr_scale * self._plan.learning_rate
        with seeded(int(rng.integers(2**32)), self._device):  # for the network's own dropout
            return train_step(self.network, self._optimiser, inputs, targets, learning_rate)

    def model(self) -> ModuleModel:
        return modules.as_model(
            self._stored_as, self._vocabulary, self.network, self._plan.sequence_length, self._is_stateful
        )

    def load_model(self, stored: Stored) -> ModuleModel:
        return modules.restore(stored, self._make_network, self._device)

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
        planned_flops = (budget.seconds or DEFAULT_SECONDS) * flops_per_second(device, threads)
    usual_rate = _FINE_TUNING_RATE if job.base else LEARNING_RATE
    return Plan(
        batch_size=batch_size,
        sequence_length=window,
        learning_rate=job.settings.rate or usual_rate,
        weight_decay=_WEIGHT_DECAY,
        threads=threads,
        most_epochs=most_epochs(text_tokens),
        planned_flops=planned_flops,
    )


def tensors_of(batch: Batch, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The inputs and the targets, both (batch, time)."""
    return id_tensor(batch.inputs, device), id_tensor(batch.targets, device)
