"""What one step of training does, piece by piece."""

import numpy as np
import pytest
import torch

from engine.corpus.tokenisers.base import UNKNOWN
from engine.models.neural import fused
from engine.training.batches import Shuffled, stream_groups
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.softmax import SampledSoftmax
from tests.support.networks import PLAN, take_steps, tuned_learner
from tests.support.spying import spy


@pytest.fixture
def tales(zoo):
    return zoo.load("kn").corpus


def test_a_stream_goes_on_from_the_state_that_its_last_batch_left(tales, monkeypatch):
    runs = spy(monkeypatch, fused, "run")
    groups = stream_groups(len(tales.train), PLAN.batch_size)
    take_steps(tuned_learner(tales), tales, groups + 1, lr_scale=0.5)
    _, left = runs[0].result
    _, taken_up, _ = runs[-1].arguments
    assert (taken_up == left).all(dim=-1).float().mean() > 0.75  # the others start a unit afresh


def test_dropout_switches_off_its_share_for_a_whole_window_and_keeps_the_mean(tales, monkeypatch):
    runs = spy(monkeypatch, fused, "run")
    learner = tuned_learner(tales, dropout=0.4)
    take_steps(learner, tales, 1, lr_scale=0.5)
    _, _, dropout = runs[0].arguments
    first_token, second_token = dropout(torch.ones(2, 200, 200), learner.network.output_dropout)
    assert (first_token == 0).float().mean().item() == pytest.approx(0.4, abs=0.02)
    assert first_token.mean().item() == pytest.approx(1, abs=0.02)
    assert torch.equal(first_token, second_token)


def test_some_words_seen_once_are_shown_as_unk_but_never_asked_for(tales, monkeypatch):
    hidings = spy(monkeypatch, TunedLearner, "_hide_rare_words")
    draws = spy(monkeypatch, SampledSoftmax, "draw")
    take_steps(tuned_learner(tales), tales, 60, lr_scale=0)
    inputs = np.concatenate([hiding.result.ravel() for hiding in hidings])
    targets = np.concatenate([draw.arguments[0] for draw in draws])
    seen_once = np.bincount(tales.train) == 1
    assert np.count_nonzero(inputs == UNKNOWN) / seen_once[targets].sum() == pytest.approx(0.3, abs=0.08)
    assert UNKNOWN not in targets


def test_the_rate_rises_briefly_and_then_falls_to_nothing(workspace, tiny, monkeypatch):
    steps = spy(monkeypatch, TunedLearner, "step")
    workspace.train(tiny, model="feedforward", width=4, steps=100)
    shares = [step.arguments[1] for step in steps]
    assert shares[:4] == pytest.approx([1 / 6, 1 / 2, 5 / 6, 0.965])
    assert shares[3:] == pytest.approx(np.linspace(0.965, 0.005, 97))


@pytest.mark.parametrize(("epochs", "held", "last"), [(1, 0.22, 0), (6, 0, 0.25)])
def test_a_recurrent_rate_holds_for_a_while_unless_the_weights_are_averaged(
    workspace, monkeypatch, epochs, held, last
):
    steps = spy(monkeypatch, TunedLearner, "step")
    workspace.train("starter", model="rnn", width=4, epochs=epochs)
    shares = np.array([step.arguments[1] for step in steps])
    assert np.mean(shares == 1) == pytest.approx(held, abs=0.03)
    assert shares[-1] == pytest.approx(last, abs=0.02)


def test_a_lists_batches_do_not_come_shortest_first():
    lengths = np.arange(1, 60).repeat(5)
    ids = np.full(lengths.sum(), 2)
    ids[np.cumsum(lengths) - 1] = 0
    batches = Shuffled(ids, 8, 16, seed=0)
    longest = [len(batches.get(step, None).inputs) for step in range(batches.steps_per_epoch)]
    assert abs(np.corrcoef(longest, range(len(longest)))[0, 1]) < 0.4
