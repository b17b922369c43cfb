"""Trains a recurrent network: its sizes, and the state that it carries from one batch to the next."""

from collections.abc import Iterator

import torch
from torch import Tensor

from engine.models.neural import fused
from engine.models.neural.cells import CELLS
from engine.models.neural.network import Dropout
from engine.models.neural.recurrent import RecurrentNetwork
from engine.models.neural.recurrent_model import RecurrentModel
from engine.models.neural.seeding import seeded
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.batches import Batch, stream_groups
from engine.training.fast.learner import TunedLearner
from engine.training.fast.settings import RecurrentSettings
from engine.training.fast.shapes import RecurrentShape
from engine.training.fast.sizing import Allowance, SizedPlan, make_plan, recurrent_batch
from engine.training.fast.tricks import ALL_TRICKS, Tricks
from engine.training.job import TrainingJob
from engine.training.network import train_network


def train(job: TrainingJob[RecurrentSettings]) -> Iterator[Event]:
    return train_network(job, SizedPlan, plan_for, RecurrentLearner)


def plan_for(job: TrainingJob[RecurrentSettings], device: torch.device) -> SizedPlan:
    shape = RecurrentShape(len(job.corpus.vocabulary.tokens), job.settings.layers or 1, CELLS[job.kind])
    allowance = Allowance.of(job, shape, device)
    batch_size, window = recurrent_batch(allowance, len(job.corpus.train))
    return make_plan(job, shape, allowance, batch_size, job.settings.window or window)


class RecurrentLearner(TunedLearner[RecurrentNetwork]):
    suits_muon = False  # its sizes and rates were fitted with AdamW

    def __init__(
        self,
        job: TrainingJob[RecurrentSettings],
        plan: SizedPlan,
        device: torch.device,
        tricks: Tricks = ALL_TRICKS,
    ) -> None:
        vocabulary = job.corpus.vocabulary
        with seeded(job.common.seed):
            network = RecurrentNetwork(
                job.kind, len(vocabulary.tokens), plan.embedding_size, plan.width, plan.layers, plan.dropout
            )
        super().__init__(network, job, plan, device, tricks)

        is_running = vocabulary.scheme.running
        groups = stream_groups(len(job.corpus.train), plan.batch_size) if is_running else 1
        #: The state that each group of streams was left in.
        self._carried = torch.stack([self.network.zero_hidden(plan.batch_size)] * groups)
        self._carries_state = tricks.carried_state and is_running

    def model(self) -> RecurrentModel:
        return RecurrentModel(self._vocabulary, self.network)

    def load_model(self, stored: Stored) -> RecurrentModel:
        return RecurrentModel.restore(stored, self._device)

    def _run(self, embedded: Tensor, batch: Batch, dropout: Dropout) -> Tensor:
        outputs, hidden = fused.run(self.network, embedded, self._hidden_before(batch), dropout)
        if self._carries_state:
            self._carried[batch.group] = hidden.detach()
        return outputs

    def _hidden_before(self, batch: Batch) -> Tensor:
        if not self._carries_state:
            return self.network.zero_hidden(len(batch.continues))
        continues = torch.from_numpy(batch.continues).to(self._device)
        return torch.where(continues[:, None], self._carried[batch.group], 0)

    def _state(self) -> dict[str, Tensor]:
        return {"hidden": self._carried, **super()._state()}
