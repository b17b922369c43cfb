import itertools
import math
import pkgutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.kinds import KINDS
from engine.store.events import Checkpoint, Working
from engine.store.folder import RESUME, Folder
from engine.training import loop, plan, schedule
from engine.training.batches import PAD, Shuffled, Streams
from engine.training.job import CommonSettings, TrainingJob
from engine.training.loop import torch_for_training
from engine.training.tuned import recurrent, sizing
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.softmax import SampledSoftmax
from tests.support.networks import CPU, job_on
from tests.support.runs import carry_on, stop_after, weights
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
    carry_on(workspace, "broken")
    assert weights(workspace, "broken") == weights(workspace, "whole")
    assert workspace.listing("broken").run.curve == workspace.listing("whole").run.curve


def test_another_seed_gives_other_weights_and_torchs_own_generator_is_untouched(workspace, tiny):
    before = torch.get_rng_state()
    for seed in (1, 2):
        workspace.train(tiny, name=f"s{seed}", model="rnn", steps=2, seed=seed)
    assert weights(workspace, "s1") != weights(workspace, "s2")
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("steps", [1, 50])
def test_a_huge_rate_stops_says_why_and_keeps_the_last_good_checkpoint(workspace, steps):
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
    assert worse[-4:] == [False, True, True, True]


@pytest.mark.parametrize("held_out", [True, False])
def test_a_default_run_that_still_improves_names_the_limit_that_ended_it(
    workspace, tiny, step_clock, monkeypatch, held_out
):
    monkeypatch.setattr(plan, "_USUAL_MOST_EPOCHS", 1)
    monkeypatch.setattr(plan, "_FEWEST_TOKENS", 12)
    model = workspace.train("starter" if held_out else tiny, model="rnn", width=8)
    assert model.run.curve[-1].best
    assert model.run.ended.reason.startswith("It ended after 1 epoch")


def test_a_default_run_that_the_clock_ends_says_so(workspace, step_clock, monkeypatch):
    monkeypatch.setattr(schedule, "DEFAULT_SECONDS", 0.1)
    assert "after a minute" in workspace.train("starter", model="rnn", width=8).run.ended.reason


def test_a_long_validation_pass_shows_progress(workspace, monkeypatch):
    monkeypatch.setattr(loop, "_REPORT_EVERY", -1)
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


@given(st.lists(st.integers(1, 30), min_size=1, max_size=60), st.integers(1, 4), st.integers(1, 6))
def test_an_epoch_of_a_list_has_each_token_once(lengths, batch_size, window):
    ids = np.arange(2, sum(lengths) + 2)
    ids[np.cumsum(lengths) - 1] = 0
    batches = Shuffled(ids, batch_size, window, seed=0)
    epoch = [batches.get(step, None) for step in range(batches.steps_per_epoch)]
    assert sorted(np.concatenate([batch.targets[batch.targets != PAD] for batch in epoch])) == sorted(ids)
    assert not any(batch.continues.any() for batch in epoch)


def test_streams_carry_on_and_start_afresh_only_at_a_units_start():
    ids = np.arange(2, 40_002)
    ids[6::7] = 0
    batches = Streams(ids, 4, 5)
    rng = np.random.default_rng(0)
    resets = 0
    for step in range(300):
        now = batches.get(step, rng)
        later = batches.get(step + batches.groups, rng)
        assert now.group == later.group
        assert later.inputs[0].tolist() == now.targets[-1].tolist()
        assert not later.inputs[0][~later.continues].any()
        resets += np.count_nonzero(~later.continues)
    assert resets > 10


def test_the_sampled_softmax_estimates_the_whole_sum():
    rng = np.random.default_rng(0)
    counts = 20_000 // np.arange(1, 3001)
    softmax = SampledSoftmax(counts, 100)
    probs = counts / counts.sum()
    sums = []
    for _ in range(200):
        targets = rng.choice(len(counts), 100, p=probs)
        sample = softmax.draw(targets, rng)
        sums.append((probs[sample] / np.exp(softmax.log_chance[sample])).sum())
    assert np.mean(sums) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("given", "chosen"), [({"heads": 3}, "width"), ({"width": 10}, "heads")])
def test_a_transformers_heads_share_its_width_whichever_is_given(workspace, tiny, given, chosen):
    sizes = workspace.train(tiny, model="transformer", steps=1, **given).run.sizes
    assert sizes.items() >= given.items()
    assert sizes["width"] % (2 * sizes["heads"]) == 0, chosen


def test_a_width_that_the_heads_cannot_share_is_refused(workspace, tiny):
    with pytest.raises(UserError, match=r"width cannot be 20.*multiple of 8"):
        workspace.train(tiny, model="transformer", width=20, heads=4)
    assert workspace.models() == []


@pytest.mark.parametrize("kind", ["feedforward", "transformer"])
def test_the_sizes_follow_the_text_and_the_budget(zoo, kind):
    plan_for = pkgutil.resolve_name(f"engine.training.tuned.{kind}:plan_for")
    job = TrainingJob(kind, KINDS[kind].settings(), CommonSettings(), [], zoo.load("kn").corpus, folder=None)
    short, long = (plan_for(replace(job, budgets=[schedule.Budget(epochs=n)]), CPU) for n in (1, 30))
    assert short.width < long.width
    assert short.dropout == 0 < long.dropout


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


def test_the_speed_that_is_planned_for_allows_for_the_turns_of_other_programs(monkeypatch):
    def speed_with(gaps):
        clock = itertools.accumulate(itertools.cycle(gaps))
        monkeypatch.setattr(plan, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
        with torch_for_training():
            return plan.flops_per_second(CPU, most_threads=1)

    assert speed_with([0.004, 0.004, 0.016]) == pytest.approx(speed_with([0.004]) / 2, rel=0.1)


@pytest.mark.parametrize("speed", [1e9, 5e10])
def test_a_slow_machine_still_gets_a_width_of_some_use(zoo, monkeypatch, speed):
    monkeypatch.setattr(sizing, "flops_per_second", lambda *_: speed)
    job = replace(job_on(zoo.load("kn").corpus), budgets=[schedule.Budget(seconds=5)])
    assert recurrent.plan_for(job, CPU).width >= 64
