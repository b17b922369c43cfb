"""Puts the plain step under the training loop, so that any `nn.Module` can be a kind of model."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from engine.base.arrays import Tensors, prefixed, within
from engine.base.settings import Settings
from engine.models.neural import any_module
from engine.models.neural.module_model import MakeNetwork, ModuleModel
from engine.models.neural.seeding import seeded
from engine.models.neural.tensors import count_weights, id_tensor, load_weights, shapes_of, to_arrays
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.batches import Batch, in_windows
from engine.training.budget import DEFAULT_SECONDS
from engine.training.job import TrainingJob
from engine.training.learner import Learner
from engine.training.network import train_network
from engine.training.origin import Origin
from engine.training.plain import make_optimiser, train_step
from engine.training.plain_settings import PlainSettings
from engine.training.plan import (
    TRAINING_FLOPS_PER_WEIGHT,
    Plan,
    choose_threads,
    flops_per_second,
    most_epochs,
    shrink_to_fit,
)

# Nothing is known of the network, so these are common choices for a small one, and are not fitted.
_BATCH_SIZE = 16
LEARNING_RATE, _WEIGHT_DECAY = 0.003, 0.01
_RATE_GOING_ON = 0.001  # from another network's weights


def train_plainly(
    job: TrainingJob[PlainSettings], stored_as: str, make_network: MakeNetwork
) -> Iterator[Event]:
    make_plan = partial(_make_plan, make_network)
    make_learner = partial(PlainLearner, stored_as, make_network)
    return train_network(job, Plan, make_plan, make_learner)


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
        self._carries = any_module.has_sound_state(any_module.on_trial(make_network, size), size, plan.window)
        with seeded(job.common.seed):
            self.network = make_network(size).to(device)
        self._optimiser = make_optimiser(self.network, plan.learning_rate, plan.weight_decay)

    def step(self, batch: Batch, lr_scale: float, rng: np.random.Generator) -> float:
        if not self._carries:
            batch = in_windows(batch, self._plan.window)
        inputs = id_tensor(batch.inputs.T, self._device).contiguous()
        targets = id_tensor(batch.targets.T, self._device)
        learning_rate = lr_scale * self._plan.learning_rate
        with seeded(int(rng.integers(2**32)), self._device):  # for the network's own dropout
            return train_step(self.network, self._optimiser, inputs, targets, learning_rate)

    def model(self) -> ModuleModel:
        return any_module.as_model(
            self._stored_as, self._vocabulary, self.network, self._plan.window, self._carries
        )

    def load_model(self, stored: Stored) -> ModuleModel:
        return any_module.restore(stored, self._make_network, self._device)

    def start_from(self, origin: Origin) -> None:
        load_weights(self.network, origin.widened(shapes_of(self.network)))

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


def _make_plan(make_network: MakeNetwork, job: TrainingJob[PlainSettings], device: torch.device) -> Plan:
    budget = job.budgets[0]
    text_tokens = len(job.corpus.train)
    vocabulary_size = len(job.corpus.vocabulary.tokens)
    network = any_module.on_trial(make_network, vocabulary_size)
    window = job.settings.window or any_module.longest_window(network, vocabulary_size)
    batch_size, window = shrink_to_fit(_BATCH_SIZE, window, text_tokens)
    threads = choose_threads(job.common)
    weights = count_weights(network)

    if budget.steps:
        planned_flops = TRAINING_FLOPS_PER_WEIGHT * weights * float(budget.steps * batch_size * window)
    elif budget.epochs:
        planned_flops = TRAINING_FLOPS_PER_WEIGHT * weights * budget.epochs * text_tokens
    else:
        planned_flops = (budget.seconds or DEFAULT_SECONDS) * flops_per_second(device, threads)
    usual_rate = _RATE_GOING_ON if job.origin else LEARNING_RATE
    return Plan(
        batch_size=batch_size,
        window=window,
        learning_rate=job.settings.rate or usual_rate,
        weight_decay=_WEIGHT_DECAY,
        threads=threads,
        most_epochs=most_epochs(text_tokens),
        planned_flops=planned_flops,
    )


def tensors_of(batch: Batch, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The inputs and the targets, both (batch, time)."""
    return id_tensor(batch.inputs.T, device).contiguous(), id_tensor(batch.targets.T, device)
