"""Nothing that a run has gained is lost: its best weights only give way to better ones."""

import contextlib

import numpy as np
import pytest

from engine import UserError
from engine.library.curves import Baselines
from engine.training import validation
from engine.training.tuned.learner import TunedLearner
from engine.training.validation import Validation
from tests.support.runs import resume_here, untimed_curve, weights
from tests.support.spying import spy
from tests.support.texts import TALES, piped

NETWORK = {"name": "net", "model": "lstm", "width": 16}


def whole_perplexity(workspace, name="net"):
    model = workspace.load(name)
    valid = model.corpus.valid
    return np.exp(-model.language_model.score(valid.ids)[valid.known].mean())


@pytest.fixture
def sampled(workspace, monkeypatch):
    """A corpus whose checkpoints score only a part of its validation text."""
    monkeypatch.setattr(validation, "ALWAYS_WHOLE", 0)
    monkeypatch.setattr(validation, "CHECKPOINTS_SHARE", 0)
    return workspace.read(piped(TALES[:66_000]), valid=piped(TALES[66_000:]))


def test_a_short_validation_set_is_always_scored_whole(workspace, monkeypatch):
    monkeypatch.setattr(validation, "CHECKPOINTS_SHARE", 0)
    corpus = workspace.read(piped(TALES[:66_000]), valid=piped(TALES[66_000:]))
    assert {point.valid_share for point in workspace.train(corpus, steps=5, **NETWORK).run.curve} == {1}


def test_a_later_budget_that_gains_nothing_keeps_the_weights_and_says_so(workspace, monkeypatch):
    before = workspace.train("starter", steps=40, **NETWORK).run.valid_perplexity
    kept, step = weights(workspace, "net"), TunedLearner.step

    def step_uphill(learner, batch, lr_scale, rng):
        return step(learner, batch, -lr_scale, rng)

    monkeypatch.setattr(TunedLearner, "step", step_uphill)
    run = resume_here(workspace, "net", steps=8).run
    assert weights(workspace, "net") == kept
    assert run.valid_perplexity == before
    assert "gained nothing" in run.ended.reason


def test_weights_that_are_better_only_on_the_sample_are_not_kept(workspace, sampled, monkeypatch):
    before = workspace.train(sampled, steps=40, **NETWORK).run
    assert before.curve[-1].valid_share < before.ended.valid_share == 1
    kept = weights(workspace, "net")
    kept_model = workspace.load("net").language_model
    true_losses = Validation.losses

    def misleading(validation, model, text):
        """Any new weights are a little better on the sample, by luck, and worse on the whole."""
        losses = true_losses(validation, kept_model, text)
        if (model.network.bias == kept_model.network.bias).all():
            return losses
        if len(text.ids) == len(sampled.valid.ids):
            return losses + 0.05
        luck = np.sin(np.arange(len(losses)) / 30)
        return losses + luck - luck.mean() - 0.05

    monkeypatch.setattr(Validation, "losses", misleading)
    run = resume_here(workspace, "net", steps=8).run
    assert run.curve[-1].valid_loss < before.curve[-1].valid_loss
    assert weights(workspace, "net") == kept
    assert run.valid_perplexity == before.valid_perplexity


def test_a_gain_too_small_for_the_sample_is_taken_up_at_the_end(workspace, sampled, monkeypatch):
    before = workspace.train(sampled, steps=20, **NETWORK).run.valid_perplexity
    monkeypatch.setattr("engine.training.checkpoints.clearly_lower", lambda *_: False)
    run = resume_here(workspace, "net", steps=20).run
    assert run.valid_perplexity == pytest.approx(whole_perplexity(workspace))
    assert run.valid_perplexity < before
    assert run.curve[-1].best is True
    assert run.ended.reason == ""


def test_a_clear_gain_on_the_sample_is_taken_up_at_once(workspace, sampled):
    workspace.train(sampled, steps=4, **NETWORK)
    *during, _ = [point for point in resume_here(workspace, "net", steps=60).run.curve if point.step > 4]
    assert any(point.best for point in during)


def test_the_ngrams_baseline_is_measured_on_the_curves_own_tokens(workspace, sampled, monkeypatch):
    passes = spy(monkeypatch, Validation, "losses")
    workspace.train(sampled, steps=4, **NETWORK)
    _, curve_text = passes[0].arguments
    ngram = workspace.train(sampled)
    expected = np.exp(-ngram.language_model.score(curve_text.ids)[curve_text.known].mean())
    level = Baselines(workspace.home).of(workspace.listing("net"), workspace.models())
    assert level == (ngram.name, pytest.approx(expected))
    assert expected != pytest.approx(ngram.run.valid_perplexity, rel=0.01)


def test_a_perplexity_from_a_part_of_the_text_says_so(workspace, sampled, monkeypatch):
    monkeypatch.setattr(validation, "FINAL_FLOPS", 0)
    workspace.train(sampled, steps=4, **NETWORK)
    assert "% of standard input" in workspace.listing("net").valid_text


@pytest.mark.parametrize("at_pass", [1, 4, 10])
def test_a_stop_during_validation_is_heeded_and_changes_no_weights(workspace, sampled, monkeypatch, at_pass):
    """The first pass, a checkpoint's, and the final one."""

    def stop_inside(validation, model, text):
        passes.append("begun")
        if len(passes) == at_pass:
            workspace.stop("net")
        losses = true_losses(validation, model, text)
        passes[-1] = "finished"
        return losses

    passes, true_losses = [], Validation.losses
    options = NETWORK | {"steps": 20}
    whole = workspace.train(sampled, **options | {"name": "whole"})
    monkeypatch.setattr(Validation, "losses", stop_inside)
    with pytest.raises(UserError, match="no checkpoint yet") if at_pass == 1 else contextlib.nullcontext():
        workspace.train(sampled, **options)
    assert workspace.listing("net").status == "paused"
    assert len(passes) == at_pass
    assert passes[-1] == "begun"
    assert untimed_curve(resume_here(workspace, "net").run) == untimed_curve(whole.run)
    assert weights(workspace, "net") == weights(workspace, "whole")
