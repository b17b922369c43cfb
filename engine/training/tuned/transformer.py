"""Trains a Transformer: its sizes, and its learner."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec
import torch
from msgspec.structs import asdict

from engine.models.neural.seeding import seeded
from engine.models.neural.transformer import Transformer
from engine.models.neural.transformer_model import TransformerModel
from engine.models.stored import Stored
from engine.store.events import Event
from engine.training.job import TrainingJob
from engine.training.network import train_network
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.settings import TransformerSettings
from engine.training.tuned.shapes import TransformerShape
from engine.training.tuned.sizing import Allowance, SizedPlan, batch_size_for_muon, make_plan
from engine.training.tuned.tricks import ALL_TRICKS, Tricks

_USUAL_HEADS, _USUAL_LENGTH = 4, 32
# By the FLOPs from which each is worth its cost. A laptop does about 1e13 in a minute. The first two windows
# and the first depth were fitted, and the rest carry on their trend.
_WINDOWS = {0: 16, 1.5e12: 32, 3e13: 64, 3e14: 128}
_LAYERS = {0: 2, 3e13: 3, 1.2e14: 4}
_WINDOWS_PER_TEXT = 2  # of a batch, so that half of its tokens have a full window, as nearly all will in use


class TransformerPlan(SizedPlan, frozen=True, kw_only=True):
    heads: int
    #: How many tokens a layer attends to, which users know as its window.
    context: int

    def sizes(self) -> dict[str, int | float | str]:
        shape = {"width": self.width, "layers": self.layers, "heads": self.heads}
        return {**shape, **super().sizes(), "window": self.context}


def train(job: TrainingJob[TransformerSettings]) -> Iterator[Event]:
    return train_network(job, TransformerPlan, plan_for, TransformerLearner)


def plan_for(job: TrainingJob[TransformerSettings], device: torch.device) -> TransformerPlan:
    settings, text_tokens = job.settings, len(job.corpus.train)
    heads = settings.heads or _choose_heads(settings.width)
    usual = TransformerShape(len(job.corpus.vocabulary.tokens), _LAYERS[0], _USUAL_LENGTH, heads)
    allowance = Allowance.of(job, usual, device)

    context = settings.window or _for_budget(_WINDOWS, allowance.flops)
    length = _WINDOWS_PER_TEXT * context
    shape = replace(usual, layers=settings.layers or _for_budget(_LAYERS, allowance.flops), length=length)
    plan = make_plan(job, shape, allowance, batch_size_for_muon(length, text_tokens), length)

    multiple = 2 * heads  # each head takes an equal share of the width, in pairs
    width = multiple * math.ceil(plan.width / multiple)
    plan = msgspec.structs.replace(plan, width=width, embedding_size=width)
    return TransformerPlan(**asdict(plan), heads=heads, context=context)


def _choose_heads(width: int | None) -> int:
    """The usual number, or as many as can share a width that the user gave."""
    if width is None:
        return _USUAL_HEADS
    return max(heads for heads in range(1, _USUAL_HEADS + 1) if width % (2 * heads) == 0)


def _for_budget(ladder: Mapping[float, int], flops: float) -> int:
    return max(size for least_flops, size in ladder.items() if flops >= least_flops)


class TransformerLearner(TunedLearner[Transformer]):
    def __init__(
        self,
        job: TrainingJob[TransformerSettings],
        plan: TransformerPlan,
        device: torch.device,
        tricks: Tricks = ALL_TRICKS,
    ) -> None:
        vocabulary_size = len(job.corpus.vocabulary.tokens)
        with seeded(job.common.seed):
            network = Transformer(
                vocabulary_size, plan.width, plan.layers, plan.heads, plan.context, plan.dropout
            )
        super().__init__(network, job, plan, device, tricks)

    def model(self) -> TransformerModel:
        return TransformerModel(self._vocabulary, self._network_to_predict())

    def load_model(self, stored: Stored) -> TransformerModel:
        return TransformerModel.restore(stored, self._device)
