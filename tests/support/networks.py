"""Networks and learners, made and stepped outside the loop, and a clock that counts steps."""

from dataclasses import fields, replace

import msgspec
import numpy as np
import torch

from engine.book.feedforward import FeedForwardConfig
from engine.book.recurrent import RecurrentConfig
from engine.book.transformer import TransformerConfig
from engine.kinds import KINDS
from engine.models.neural.feedforward import FeedForwardModel
from engine.models.neural.recurrent import RecurrentModel
from engine.models.neural.transformer import TransformerModel
from engine.training.batches import batches_of
from engine.training.job import CommonSettings, TrainingJob
from engine.training.loop import Reporter
from engine.training.schedule import Budget, Stopwatch
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.recurrent import RecurrentLearner
from engine.training.tuned.sizing import TunedPlan
from engine.training.tuned.tricks import ALL_TRICKS, Tricks

BUILT_IN = [name for name, kind in KINDS.items() if kind.is_network and not kind.is_plugin]
CPU = torch.device("cpu")
TRICKS = [field.name for field in fields(Tricks)]
NO_TRICKS = Tricks(**dict.fromkeys(TRICKS, False))

TINY = {"vocabulary_size": 9, "width": 8}
CONFIGS = {
    "feedforward": FeedForwardConfig(**TINY, embedding_size=8, context_length=4),
    "rnn": RecurrentConfig(**TINY, cell="rnn", embedding_size=8),
    "gru": RecurrentConfig(**TINY, cell="gru", embedding_size=8, layers=2),
    "lstm": RecurrentConfig(vocabulary_size=9, width=12, cell="lstm", embedding_size=8),
    "transformer": TransformerConfig(**TINY, layers=1, heads=2, context_length=4),
}
MODEL_CLASSES = {each.config_class: each for each in (FeedForwardModel, RecurrentModel, TransformerModel)}
PLAN = TunedPlan(
    config=None,
    batch_size=16,
    sequence_length=16,
    learning_rate=0.01,
    weight_decay=0.5,
    threads=1,
    most_epochs=1,
    planned_flops=0,
    uses_soap=True,
)


def job_on(corpus, kind="lstm", budget=None, **settings):
    budgets = [budget or Budget()]
    return TrainingJob(kind, KINDS[kind].settings(**settings), CommonSettings(), budgets, corpus, folder=None)


def tuned_learner(corpus, kind="lstm", tricks=ALL_TRICKS, dropout=0, **changes):
    config = replace(CONFIGS[kind], vocabulary_size=len(corpus.vocabulary.tokens), dropout=dropout)
    model_class = MODEL_CLASSES[type(config)]
    learner_class = RecurrentLearner if model_class is RecurrentModel else TunedLearner
    changed_plan = msgspec.structs.replace(PLAN, config=config, **changes)
    return learner_class(job_on(corpus, kind), model_class, changed_plan, CPU, tricks)


def take_steps(learner, corpus, count, lr_scale):
    """Returns each step's loss."""
    batches = batches_of(corpus, PLAN.batch_size, PLAN.sequence_length, seed=0)
    losses = []
    for step in range(count):
        rng = np.random.default_rng(step)
        losses.append(learner.step(batches.get(step, rng), lr_scale, rng).loss)
    return losses


def use_step_clock(monkeypatch):
    """For a run by the clock in this process: a machine of a steady speed, where a step takes 10 ms."""
    steps, trained = [], Reporter.trained
    monkeypatch.setattr(Reporter, "trained", lambda reporter, tokens: steps.append(trained(reporter, tokens)))
    monkeypatch.setattr(Stopwatch, "read", lambda _: 0.01 * len(steps))
    monkeypatch.setattr("engine.training.tuned.learner.tokens_per_second", lambda *_: 50_000)
