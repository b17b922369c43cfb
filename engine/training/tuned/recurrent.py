"""Trains a recurrent network: its sizes, and the state that it carries from one batch to the next."""

from collections.abc import Iterator, Mapping

import torch
from msgspec.structs import asdict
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
from engine.training.job import TrainingJob
from engine.training.network import train_network
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.optimisers import SOAP, AdamW
from engine.training.tuned.settings import RecurrentSettings
from engine.training.tuned.shapes import RecurrentShape
from engine.training.tuned.sizing import Allowance, SizedPlan, make_plan, recurrent_batch
from engine.training.tuned.tricks import ALL_TRICKS, Tricks

_TYPES_FOR_TOPICS = 500  # a word tells what a passage is about, and a letter does not
_TOKENS_FOR_TOPICS = 50_000  # a shorter text has too few passages to learn that from
_LONGEST_MEMORY = 100  # tokens, that a unit starts out with
_RARITY = 3  # a power, which leaves most units' memories short


class RecurrentPlan(SizedPlan, frozen=True, kw_only=True):
    uses_soap: bool = False


def train(job: TrainingJob[RecurrentSettings]) -> Iterator[Event]:
    return train_network(job, RecurrentPlan, plan_for, RecurrentLearner)


def plan_for(job: TrainingJob[RecurrentSettings], device: torch.device) -> RecurrentPlan:
    shape = RecurrentShape(len(job.corpus.vocabulary.tokens), job.settings.layers or 1, CELLS[job.kind])
    allowance = Allowance.of(job, shape, device)
    batch_size, window = recurrent_batch(allowance, len(job.corpus.train), job.settings.window)
    plan = make_plan(job, shape, allowance, batch_size, window)
    uses_soap = shape.suits_soap(plan.width, plan.batch_size * plan.window)
    return RecurrentPlan(**asdict(plan), uses_soap=uses_soap)


class RecurrentLearner(TunedLearner[RecurrentNetwork]):
    def __init__(
        self,
        job: TrainingJob[RecurrentSettings],
        plan: RecurrentPlan,
        device: torch.device,
        tricks: Tricks = ALL_TRICKS,
    ) -> None:
        vocabulary = job.corpus.vocabulary
        is_running = vocabulary.scheme.running
        is_long = len(job.corpus.train) > _TOKENS_FOR_TOPICS
        has_topics = is_running and is_long and len(vocabulary.tokens) > _TYPES_FOR_TOPICS
        with seeded(job.common.seed):
            network = RecurrentNetwork(
                job.kind, len(vocabulary.tokens), plan.embedding_size, plan.width, plan.layers, plan.dropout
            )
            if tricks.long_memories and job.kind == "lstm" and has_topics:
                _lengthen_memories(network)
        self._uses_soap = tricks.soap and plan.uses_soap
        super().__init__(network, job, plan, device, tricks)

        groups = stream_groups(len(job.corpus.train), plan.batch_size) if is_running else 1
        #: The state that each group of streams was left in.
        self._carried = torch.stack([self.network.zero_hidden(plan.batch_size)] * groups)
        self._carries_state = tricks.carried_state and is_running

    def model(self) -> RecurrentModel:
        return RecurrentModel(self._vocabulary, self._network_to_predict())

    def load_model(self, stored: Stored) -> RecurrentModel:
        return RecurrentModel.restore(stored, self._device)

    def _optimiser_of(self, matrices: Mapping[str, Tensor], weight_decay: float) -> AdamW | SOAP:
        if self._uses_soap:
            return SOAP(matrices, weight_decay)
        return AdamW(matrices, weight_decay)

    def _is_a_layers_matrix(self, name: str, weight: Tensor) -> bool:
        return name.startswith("cell.weight")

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


def _lengthen_memories(network: RecurrentNetwork) -> None:
    """With a bias of log T, a forget gate is near 1 − 1 / T, and so keeps what it has for about T tokens."""
    tokens_kept = 1 + _LONGEST_MEMORY * torch.rand(network.layers, network.width) ** _RARITY
    network.favour_keeping(tokens_kept.log())
