"""Trains a feed-forward network: its sizes, and its learner."""

from collections.abc import Iterator

import torch
from msgspec.structs import asdict

from engine.models.neural.feedforward import FeedForwardNetwork
from engine.models.neural.feedforward_model import FeedForwardModel
from engine.models.neural.seeding import seeded
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.job import TrainingJob
from engine.training.network import train_network
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.settings import FeedForwardSettings
from engine.training.tuned.shapes import FeedForwardShape
from engine.training.tuned.sizing import Allowance, SizedPlan, batch_size_for_muon, make_plan
from engine.training.tuned.tricks import ALL_TRICKS, Tricks

_WINDOW_FOR_WORDS, _WINDOW_FOR_PIECES = 4, 6  # tokens; a longer one costs more than it gains
# A text of a batch is some windows long, since only its first few tokens then have a window with a gap in it.
_WINDOWS_PER_TEXT, _SHORTEST_TEXT = 4, 32


class FeedForwardPlan(SizedPlan, frozen=True, kw_only=True):
    #: How many tokens it sees, which users know as its window.
    context: int

    def sizes(self) -> dict[str, int | float | str]:
        sizes = super().sizes() | {"window": self.context}
        del sizes["layers"]
        return sizes


def train(job: TrainingJob[FeedForwardSettings]) -> Iterator[Event]:
    return train_network(job, FeedForwardPlan, plan_for, FeedForwardLearner)


def plan_for(job: TrainingJob[FeedForwardSettings], device: torch.device) -> FeedForwardPlan:
    vocabulary = job.corpus.vocabulary
    usual_window = _WINDOW_FOR_WORDS if vocabulary.tokens_per_word == 1 else _WINDOW_FOR_PIECES
    context = job.settings.window or usual_window
    shape = FeedForwardShape(len(vocabulary.tokens), layers=1, window=context)
    allowance = Allowance.of(job, shape, device)
    length = max(_WINDOWS_PER_TEXT * context, _SHORTEST_TEXT)
    batch_size = batch_size_for_muon(length, len(job.corpus.train))
    plan = make_plan(job, shape, allowance, batch_size, length)
    return FeedForwardPlan(**asdict(plan), context=context)


class FeedForwardLearner(TunedLearner[FeedForwardNetwork]):
    def __init__(
        self,
        job: TrainingJob[FeedForwardSettings],
        plan: FeedForwardPlan,
        device: torch.device,
        tricks: Tricks = ALL_TRICKS,
    ) -> None:
        vocabulary_size = len(job.corpus.vocabulary.tokens)
        with seeded(job.common.seed):
            network = FeedForwardNetwork(
                vocabulary_size, plan.embedding_size, plan.width, plan.context, plan.dropout
            )
        super().__init__(network, job, plan, device, tricks)

    def model(self) -> FeedForwardModel:
        return FeedForwardModel(self._vocabulary, self._network_to_predict())

    def load_model(self, stored: Stored) -> FeedForwardModel:
        return FeedForwardModel.restore(stored, self._device)
