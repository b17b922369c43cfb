"""What a run's plan chooses, from the text, the budget and the machine."""

import math
from types import SimpleNamespace

import msgspec
import pytest
import torch

from engine import UserError
from engine.training.schedule import Budget, LearningRateSchedule
from engine.training.tuned import timing
from engine.training.tuned.feedforward import FeedForwardPlanner
from engine.training.tuned.recurrent import RecurrentPlanner, widest_embedding
from engine.training.tuned.sizing import Allowance, read_plan
from engine.training.tuned.transformer import TransformerPlanner
from tests.support.networks import PLAN, job_on

PLANNERS = {"feedforward": FeedForwardPlanner, "gru": RecurrentPlanner, "transformer": TransformerPlanner}


def recurrent_batch(run_tokens, text_tokens, window=None, most_tokens=math.inf):
    corpus = SimpleNamespace(train=range(text_tokens), vocabulary=SimpleNamespace(tokens="ab"))
    planner = RecurrentPlanner(job_on(corpus, window=window))
    allowance = Allowance(flops=1e12, most_tokens=most_tokens, usual_tokens=run_tokens, threads=1)
    return planner.batch_size(allowance), planner.sequence_length(allowance)


def test_a_bptt_length_that_is_given_never_makes_a_batch_have_more_sequences():
    assert recurrent_batch(1e7, text_tokens=5000) == (8, 32)
    assert recurrent_batch(1e7, text_tokens=5000, window=100) == (8, 100)
    assert recurrent_batch(1e7, text_tokens=10**6, window=1000) == (16, 1000)


@pytest.mark.parametrize("most_tokens", [math.inf, 10**7])
def test_a_short_run_on_a_long_text_has_no_tiny_batches(most_tokens):
    assert recurrent_batch(1e5, text_tokens=10**6, most_tokens=most_tokens) == (32, 16)


def test_the_learning_rate_warms_up_holds_and_decays():
    schedule = LearningRateSchedule(warm_up=0.1, decay_from=0.5, final_scale=0.2)
    scales = [schedule.lr_scale(share) for share in (0.05, 0.1, 0.5, 0.75, 1)]
    assert scales == pytest.approx([0.5, 1, 1, 0.6, 0.2])


def test_only_a_huge_vocabulary_narrows_the_embedding():
    assert [min(widest_embedding(size), 256) for size in (10_000, 100_000, 435_000)] == [256, 256, 80]


@pytest.mark.parametrize("kind", ["feedforward", "transformer"])
def test_the_sizes_follow_the_text_and_the_budget(zoo, kind):
    jobs = [job_on(zoo.load("kn").corpus, kind, Budget(epochs=epochs)) for epochs in (1, 30)]
    short, long = (PLANNERS[kind](job).plan(pytest.fail).config for job in jobs)
    assert short.width < long.width
    assert short.dropout == 0 < long.dropout


@pytest.mark.parametrize("kind", PLANNERS)
def test_a_plan_is_stored_flat_and_read_back_the_same(zoo, kind):
    job = job_on(zoo.load("kn").corpus, kind, Budget(epochs=30), window=5)
    planned = PLANNERS[kind](job).plan(pytest.fail)
    stored = planned.to_stored()
    assert stored.keys() >= {"width", "embedding", "layers", "dropout", "rows", "rate", "decay", "ramp"}
    assert stored.get("context", stored["window"]) == 5
    assert read_plan(job, type(planned.config), stored) == planned


def planned_at(zoo, tokens_per_second, seconds=5, **settings):
    """The plan for an LSTM, and the one whose steps were timed."""
    trials = []
    job = job_on(zoo.load("kn").corpus, budget=Budget(seconds=seconds), **settings)
    return RecurrentPlanner(job).plan(
        lambda trial: trials.append(trial) or tokens_per_second, "bfloat16"
    ), trials


@pytest.mark.parametrize("tokens_per_second", [100, 5000])
def test_a_slow_machine_still_gets_a_width_of_some_use(zoo, tokens_per_second):
    assert planned_at(zoo, tokens_per_second)[0].config.width >= 64


def test_a_budget_in_seconds_is_planned_for_the_speed_of_steps_in_its_own_precision(zoo):
    (slow, _), (quick, [trial]) = planned_at(zoo, 10_000), planned_at(zoo, 20_000)
    assert trial.precision == "bfloat16"
    assert quick.planned_flops == pytest.approx(2 * slow.planned_flops)
    assert quick.config.width > slow.config.width


def test_a_very_wide_network_is_timed_by_a_narrower_one(zoo):
    planned, [trial] = planned_at(zoo, 10_000, width=1024)
    assert (planned.config.width, trial.config.width) == (1024, 256)


@pytest.mark.parametrize(("share_of_cores", "tried", "best"), [(1, [4], 4), (0.5, [4, 2, 1], 1)])
def test_fewer_threads_are_timed_only_where_other_programs_take_turns(
    zoo, monkeypatch, share_of_cores, tried, best
):
    now, worked, threads = [0.0], [0.0], []

    def step(batch, **_):
        seconds = 0.04 / threads[-1] if share_of_cores == 1 else 0.04 * threads[-1]
        now[0] += seconds
        worked[0] += seconds * threads[-1] * share_of_cores

    clock = SimpleNamespace(perf_counter=lambda: now[0], process_time=lambda: worked[0])
    monkeypatch.setattr(timing, "time", clock)
    monkeypatch.setattr(torch, "set_num_threads", threads.append)
    plan = msgspec.structs.replace(PLAN, threads=4)
    speed = timing.tokens_per_second(SimpleNamespace(step=step), plan, zoo.load("kn").corpus)
    assert threads == tried
    assert speed == pytest.approx(best * PLAN.batch_size * PLAN.sequence_length / 0.04)


@pytest.mark.parametrize(("given", "chosen"), [({"heads": 3}, "width"), ({"width": 10}, "heads")])
def test_a_transformers_heads_share_its_width_whichever_is_given(workspace, tiny, given, chosen):
    sizes = workspace.train(tiny, model="transformer", steps=1, **given).run.sizes
    assert sizes.items() >= given.items()
    assert sizes["width"] % (2 * sizes["heads"]) == 0, chosen


def test_a_width_that_the_heads_cannot_share_is_refused(workspace, tiny):
    with pytest.raises(UserError, match=r"width cannot be 20.*multiple of 8"):
        workspace.train(tiny, model="transformer", width=20, heads=4)
    assert workspace.models() == []
