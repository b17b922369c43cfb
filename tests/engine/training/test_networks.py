"""Whole runs of the built-in networks."""

import math

import numpy as np
import pytest
import torch

from engine import UserError
from engine.store.events import Checkpoint, Working
from engine.store.folder import RESUME, Folder
from engine.training import loop, plan, schedule
from engine.training.tuned.learner import TunedLearner
from tests.support.runs import resume_here, stop_after, untimed_curve, weights
from tests.support.spying import spy
from tests.support.texts import TINY, piped

NETWORKS = ["feedforward", "rnn", "gru", "lstm", "transformer"]


@pytest.mark.parametrize("kind", NETWORKS)
def test_batch_and_window_shrink_to_fit_a_tiny_text(workspace, tiny, kind):
    model = workspace.train(tiny, model=kind, steps=80)
    planned = model.folder.read_header(RESUME)["plan"]
    assert planned["window"] * planned["rows"] <= 12
    assert model.generate("blue", temperature=0)[0].text == "owl sleeps"
    assert model.run.valid_perplexity is None


@pytest.mark.parametrize("kind", NETWORKS)
def test_every_weight_learns_and_the_state_remembers(workspace, kind):
    """The last word follows from the first alone, so it must be carried past the one between."""
    text = piped("".join(f"{first} then {last}\n" for first, last in ("ab", "cd", "ef") * 1000))
    first = workspace.train(text, model=kind, width=32, steps=1, rate=1e-9).language_model.save()[1]
    model = workspace.train(text, model=kind, width=32, steps=200)
    assert [model.next(f"{word} then", top=1)[0].token for word in "ace"] == ["b", "d", "f"]
    for name, learned in model.language_model.save()[1].items():
        # Weight decay alone would move a frozen matrix, but only by scaling it.
        scale = np.vdot(first[name], learned) / max(np.vdot(first[name], first[name]), 1e-12)
        assert np.abs(learned - scale * first[name]).max() > 0.01, name


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tokens": "char", "unit": "line"},
        {"model": "gru", "layers": 2},
        {"tokens": "space", "steps": 60},  # enough epochs for the weights to be averaged
        {"model": "feedforward"},
        {"model": "transformer", "heads": 2},
    ],
)
def test_a_run_stopped_and_resumed_has_the_same_weights(workspace, monkeypatch, options):
    source = piped(TINY * 400) if "tokens" in options else "starter"
    options = {"model": "lstm", "steps": 20, "width": 16, "dropout": 0.2, **options}
    workspace.train(source, name="whole", **options)
    stop_after(monkeypatch, TunedLearner, steps=10, stop=lambda: workspace.stop("broken"))
    workspace.train(source, name="broken", **options)
    assert workspace.listing("broken").status == "paused"
    assert weights(workspace, "broken") != weights(workspace, "whole")
    resume_here(workspace, "broken")
    assert weights(workspace, "broken") == weights(workspace, "whole")
    assert untimed_curve(workspace.listing("broken").run) == untimed_curve(workspace.listing("whole").run)


def test_another_seed_gives_other_weights_and_torchs_own_generator_is_untouched(workspace, tiny):
    before = torch.get_rng_state()
    for seed in (1, 2):
        workspace.train(tiny, name=f"s{seed}", model="rnn", steps=2, seed=seed)
    assert weights(workspace, "s1") != weights(workspace, "s2")
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("steps", [1, 50])
def test_a_huge_learning_rate_stops_says_why_and_keeps_the_last_good_checkpoint(workspace, steps):
    with pytest.raises(UserError, match=r"diverged.*10 × ln V.*--rate"):
        workspace.train("starter", name="wild", model="lstm", width=16, rate=1e6, steps=steps)
    assert workspace.listing("wild").status == "failed"
    assert math.isfinite(workspace.load("wild").evaluate(text="The cat sat.").perplexity)


def test_valid_perplexity_is_the_best_checkpoints_from_the_full_softmax(zoo):
    model = zoo.load("lstm")
    valid = model.corpus.valid
    assert model.run.valid_perplexity == pytest.approx(
        np.exp(-model.language_model.score(valid.ids)[valid.known].mean())
    )
    assert math.log(model.run.valid_perplexity) == pytest.approx(
        min(point.valid_loss for point in model.run.curve)
    )


def test_a_default_run_stops_once_it_only_overfits(workspace, step_clock):
    noise = " ".join(f"w{n}" for n in np.random.default_rng(0).integers(60, size=2600))
    model = workspace.train(piped(noise), tokens="space", model="lstm", dropout=0, width=48)
    assert "overfit" in model.run.ended.reason
    best = math.log(model.run.valid_perplexity)
    worse = [point.valid_loss > best + 0.02 for point in model.run.curve]
    assert worse[-3:] == [True, True, True]
    assert len(worse) == 8  # it turned early, and went on until it had a history


@pytest.mark.parametrize("validates", [True, False])
def test_a_default_run_that_still_improves_names_the_limit_that_ended_it(
    workspace, tiny, step_clock, monkeypatch, validates
):
    monkeypatch.setattr(plan, "USUAL_MOST_EPOCHS", 1)
    monkeypatch.setattr(plan, "FEWEST_TOKENS", 12)
    model = workspace.train("starter" if validates else tiny, model="rnn", width=8)
    assert model.run.curve[-1].best
    assert model.run.ended.reason.startswith("It ended after 1 epoch")


def test_a_default_run_that_the_clock_ends_says_so(workspace, step_clock, monkeypatch):
    monkeypatch.setattr(schedule, "DEFAULT_SECONDS", 0.1)
    assert "after a minute" in workspace.train("starter", model="rnn", width=8).run.ended.reason


def test_a_long_validation_pass_shows_progress(workspace, monkeypatch):
    monkeypatch.setattr(loop, "REPORT_EVERY", -1)
    logged = spy(monkeypatch, Folder, "log")
    workspace.train("starter", valid="starter", model="rnn", width=8, steps=2)
    events = [call.arguments[0] for call in logged]
    stages = {event.stage for event in events if isinstance(event, Working)}
    assert len({stage for stage in stages if stage.startswith("validating")}) > 3
    assert all(event.sample for event in events if isinstance(event, Checkpoint))


def test_a_device_that_is_not_there_is_refused(workspace, tiny, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match=r"no cuda device.*--device cpu"):
        workspace.train(tiny, model="lstm", device="cuda")
    assert workspace.models() == []


@pytest.mark.parametrize("kind", ["feedforward", "transformer"])
def test_a_new_kind_travels_in_a_zip_and_serves_a_neural_cache(workspace, adopt, kind):
    adopt("kn", kind)
    workspace.mix("kn", kind, name="both", cache=True)
    workspace.export_model("both", "both.zip")
    assert workspace.import_model("both.zip").name == "both-2"
    mixture = workspace.load("both-2")
    moved, original = (model.next("The cat") for model in (mixture, workspace.load("both")))
    assert [(each.token, each.p) for each in moved] == [(each.token, each.p) for each in original]
    assert mixture.language_model.components[-1].model.encoder is mixture.language_model.components[1].model
