"""Learners, made and stepped outside the loop."""

import msgspec
import numpy as np
import torch

from engine.kinds import RecurrentSettings
from engine.training.batches import batches_of
from engine.training.job import CommonSettings, TrainingJob
from engine.training.schedule import Budget
from engine.training.tuned.feedforward import FeedForwardLearner, FeedForwardPlan
from engine.training.tuned.recurrent import RecurrentLearner, RecurrentPlan
from engine.training.tuned.sizing import SizedPlan
from engine.training.tuned.transformer import TransformerLearner, TransformerPlan
from engine.training.tuned.tricks import Tricks

CPU = torch.device("cpu")
PLAN = SizedPlan(
    width=8,
    embedding_size=8,
    layers=1,
    batch_size=16,
    window=16,
    dropout=0,
    learning_rate=0.01,
    weight_decay=0.5,
    threads=1,
    most_epochs=1,
    planned_flops=0,
)


def job_on(corpus, cell="lstm"):
    return TrainingJob(cell, RecurrentSettings(), CommonSettings(), [Budget()], corpus, folder=None)


def tuned_learner(corpus, cell="lstm", tricks=None, **changes):
    plan = RecurrentPlan(**msgspec.structs.asdict(PLAN) | {"uses_soap": True} | changes)
    return RecurrentLearner(job_on(corpus, cell), plan, CPU, tricks or Tricks())


def windowed_learner(corpus, kind, tricks, dropout=0):
    """A feed-forward network's, or a Transformer's."""
    fields = msgspec.structs.asdict(PLAN) | {"dropout": dropout, "context": 4}
    if kind == "feedforward":
        return FeedForwardLearner(job_on(corpus, kind), FeedForwardPlan(**fields), CPU, tricks)
    return TransformerLearner(job_on(corpus, kind), TransformerPlan(**fields, heads=2), CPU, tricks)


def take_steps(learner, corpus, count, lr_scale):
    """Returns each step's loss."""
    batches = batches_of(corpus, PLAN.batch_size, PLAN.window, seed=0)
    losses = []
    for step in range(count):
        rng = np.random.default_rng(step)
        losses.append(learner.step(batches.get(step, rng), lr_scale, rng))
    return losses
