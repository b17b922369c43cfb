"""Where a checkpoint takes long, as with a huge vocabulary, most of the budget still goes to training."""

from collections import Counter

import pytest

from engine.training import loop
from engine.training.schedule import Stopwatch
from engine.training.tuned.recurrent import RecurrentLearner


@pytest.fixture
def spent(monkeypatch, step_clock):
    """A pretended clock, on which a step takes half a second and a checkpoint's sample two."""
    spent, step = Counter(), RecurrentLearner.step

    def slow_step(learner, *arguments):
        spent["training"] += 0.5
        return step(learner, *arguments)

    def slow_sample(model, seed):
        spent["checkpoints"] += 2
        return ""

    monkeypatch.setattr(Stopwatch, "read", lambda _: float(spent.total()))
    monkeypatch.setattr(RecurrentLearner, "step", slow_step)
    monkeypatch.setattr(loop, "checkpoint_sample", slow_sample)
    return spent


def test_by_the_clock_they_are_spaced_out(workspace, spent):
    model = workspace.train("starter", model="lstm", width=16, seconds=60)
    assert spent["training"] > 0.8 * 60
    assert len(model.run.curve) > 2


def test_by_steps_they_fall_where_they_always_do(workspace, spent):
    model = workspace.train("starter", model="lstm", width=16, steps=20)
    assert [point.step for point in model.run.curve] == [0, 3, 8, 13, 20]
