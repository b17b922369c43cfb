"""What one step of the tuned learner does, part by part."""

import numpy as np
import pytest
import torch

from engine.corpus.tokenisers.base import UNKNOWN
from engine.models.neural.fused import FusedRecurrentNetwork
from engine.training.batches import stream_groups
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.softmax import SampledSoftmax
from tests.support.networks import PLAN, take_steps, tuned_learner
from tests.support.spying import spy


@pytest.fixture
def tales(zoo):
    return zoo.load("kn").corpus


def test_a_stream_continues_from_the_state_that_its_last_batch_left(tales, monkeypatch):
    runs = spy(monkeypatch, FusedRecurrentNetwork, "run")
    groups = stream_groups(len(tales.train), PLAN.batch_size)
    take_steps(tuned_learner(tales), tales, groups + 1, lr_scale=0.5)
    _, left = runs[0].result
    _, taken_up = runs[-1].arguments
    assert (taken_up == left).all(dim=-1).float().mean() > 0.75  # the others start a sentence afresh


def test_dropout_switches_off_its_share_for_a_whole_sequence_and_keeps_the_mean(tales):
    learner = tuned_learner(tales, dropout=0.4)
    take_steps(learner, tales, 1, lr_scale=0.5)
    first_token, second_token = learner.network.dropout_out(torch.ones(200, 2, 200)).unbind(dim=1)
    assert (first_token == 0).float().mean().item() == pytest.approx(0.4, abs=0.02)
    assert first_token.mean().item() == pytest.approx(1, abs=0.02)
    assert torch.equal(first_token, second_token)


def test_some_words_seen_once_are_shown_as_unk_but_never_asked_for(tales, monkeypatch):
    runs, draws = spy(monkeypatch, FusedRecurrentNetwork, "run"), spy(monkeypatch, SampledSoftmax, "draw")
    learner = tuned_learner(tales)
    take_steps(learner, tales, 60, lr_scale=0)
    embedded = torch.cat([run.arguments[0] for run in runs])
    shown_as_unknown = (embedded == learner.network.embedding[UNKNOWN]).all(dim=-1).sum().item()
    targets = np.concatenate([draw.arguments[0] for draw in draws])
    seen_once = np.bincount(tales.train) == 1
    assert shown_as_unknown / seen_once[targets].sum() == pytest.approx(0.3, abs=0.08)
    assert UNKNOWN not in targets


def test_the_sampled_softmax_estimates_the_whole_sum():
    rng = np.random.default_rng(0)
    counts = 20_000 // np.arange(1, 3001)
    softmax = SampledSoftmax(counts, 100)
    probs = counts / counts.sum()
    sums = []
    for _ in range(200):
        targets = rng.choice(len(counts), 100, p=probs)
        sample = softmax.draw(targets, rng)
        sums.append((probs[sample] / np.exp(softmax.log_q[sample])).sum())
    assert np.mean(sums) == pytest.approx(1, abs=0.01)


def test_the_learning_rate_warms_up_briefly_and_then_decays_to_nothing(workspace, tiny, monkeypatch):
    steps = spy(monkeypatch, TunedLearner, "step")
    workspace.train(tiny, model="feedforward", width=4, steps=100)
    shares = [step.arguments[1] for step in steps]
    assert shares[:4] == pytest.approx([1 / 6, 1 / 2, 5 / 6, 0.965])
    assert shares[3:] == pytest.approx(np.linspace(0.965, 0.005, 97))


@pytest.mark.parametrize(("epochs", "last"), [(1, 0), (6, 0.25)])
def test_a_recurrent_learning_rate_decays_to_nothing_unless_the_weights_are_averaged(
    workspace, monkeypatch, epochs, last
):
    steps = spy(monkeypatch, TunedLearner, "step")
    workspace.train("starter", model="rnn", width=4, epochs=epochs)
    assert steps[-1].arguments[1] == pytest.approx(last, abs=0.02)
