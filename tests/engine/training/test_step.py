"""What one step of training does, piece by piece."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.corpus.vocabulary import UNKNOWN
from engine.models.network import Network
from engine.training.batches import Shuffled
from engine.training.optimiser import Optimiser
from engine.training.plan import Plan
from engine.training.softmax import SampledSoftmax
from engine.training.trainer import Trainer

PLAN = Plan(
    width=8, embedding=8, layers=1, rows=16, window=16, dropout=0, rate=0.01, decay=0.5, threads=1,
    most_epochs=1, planned_flops=0,
)  # fmt: skip


@pytest.fixture
def tales(zoo):
    return zoo.load("kn").corpus


def trainer_of(corpus, **changes):
    return Trainer(corpus, "lstm", replace(PLAN, **changes), 0, torch.device("cpu"))


def spy(monkeypatch, owner, name):
    """The list to which each call of a method adds its arguments and its result."""
    calls, method = [], getattr(owner, name)

    def recorded(self, *arguments):
        calls.append((arguments, result := method(self, *arguments)))
        return result

    monkeypatch.setattr(owner, name, recorded)
    return calls


def test_the_layers_learn_as_under_torchs_adamw():
    ours = Network("gru", 5, 8, 8, 1)
    theirs = copy.deepcopy(ours)
    groups = [{"params": [w], "weight_decay": PLAN.decay if w.dim() == 2 else 0} for w in theirs.parameters()]
    optimiser, adamw = Optimiser(ours, PLAN), torch.optim.AdamW(groups, PLAN.rate, (0.9, 0.99), eps=1e-9)
    generator, rows, biases = torch.Generator().manual_seed(0), torch.zeros(1, 8), torch.zeros(1)
    rows.grad, biases.grad = torch.zeros(1, 8), torch.zeros(1)
    for step in range(1, 6):
        for weight, twin in zip(ours.parameters(), theirs.parameters(), strict=True):
            weight.grad = torch.randn(weight.shape, generator=generator)
            twin.grad = weight.grad.clone()
        optimiser.step(step, 1.0, torch.tensor([0]), rows, biases)
        adamw.step()
    for weight, twin in zip(ours.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(weight, twin)


def test_a_stream_goes_on_from_the_state_that_its_last_batch_left(tales, monkeypatch):
    trainer, calls = trainer_of(tales), spy(monkeypatch, Network, "recur")
    for step in range(trainer.batches.groups + 1):
        trainer.step(step, 0.5)
    (_, (_, left)), ((_, taken_up, _), _) = calls[0], calls[-1]
    assert (taken_up == left).all(dim=-1).float().mean() > 0.75  # the others start a unit afresh


def test_the_training_loss_estimates_the_full_softmaxs(tales, monkeypatch):
    trainer, calls = trainer_of(tales), spy(monkeypatch, SampledSoftmax, "draw")
    trainer.network.embedding.zero_()  # so that the bias alone gives the logits
    losses = [trainer.step(step, 0.0)[0] for step in range(20)]
    targets = np.concatenate([targets for (_, targets, _), _ in calls])
    assert np.mean(losses) == pytest.approx(
        -trainer.network.bias.log_softmax(0).numpy()[targets].mean(), abs=0.02
    )


def test_dropout_switches_off_its_share_and_keeps_the_mean(tales, monkeypatch):
    calls = spy(monkeypatch, Network, "recur")
    trainer_of(tales, dropout=0.4).step(0, 0.5)
    [((_, _, drop), _)] = calls
    dropped = drop(torch.ones(1, 200, 200), 1.0)
    assert [(dropped == 0).float().mean().item(), dropped.mean().item()] == pytest.approx([0.4, 1], abs=0.02)


def test_some_words_seen_once_are_shown_as_unk_but_never_asked_for(tales, monkeypatch):
    trainer, calls = trainer_of(tales), spy(monkeypatch, SampledSoftmax, "draw")
    for step in range(60):
        trainer.step(step, 0.0)
    inputs, targets = (np.concatenate([arguments[k].ravel() for arguments, _ in calls]) for k in (0, 1))
    once = np.bincount(tales.train) == 1
    assert np.count_nonzero(inputs == UNKNOWN) / once[targets].sum() == pytest.approx(0.3, abs=0.08)
    assert UNKNOWN not in targets


def test_the_rate_rises_briefly_and_then_falls_to_nothing(workspace, tiny, monkeypatch):
    calls = spy(monkeypatch, Trainer, "step")
    workspace.train(tiny, model="rnn", width=4, steps=100)
    shares = [share for (_, share), _ in calls]
    assert shares[:4] == pytest.approx([1 / 6, 1 / 2, 5 / 6, 0.965])
    assert shares[3:] == pytest.approx(np.linspace(0.965, 0.005, 97))


def test_a_lists_batches_do_not_come_shortest_first():
    lengths = np.arange(1, 60).repeat(5)
    ids = np.full(lengths.sum(), 2)
    ids[np.cumsum(lengths) - 1] = 0
    batches = Shuffled(ids, 8, 16, seed=0)
    longest = [len(batches.get(step, None).inputs) for step in range(batches.steps_per_epoch)]
    assert abs(np.corrcoef(longest, range(len(longest)))[0, 1]) < 0.4
