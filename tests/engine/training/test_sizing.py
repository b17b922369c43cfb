"""What a run's plan chooses, from the text, the budget and the machine."""

import itertools
import math
from types import SimpleNamespace

import pytest

from engine import UserError
from engine.training import plan
from engine.training.loop import torch_for_training
from engine.training.schedule import Budget, LearningRateSchedule
from engine.training.tuned import sizing
from engine.training.tuned.feedforward import FeedForwardPlanner
from engine.training.tuned.rates import for_recurrent
from engine.training.tuned.recurrent import RecurrentPlanner, widest_embedding
from engine.training.tuned.sizing import Allowance, read_plan
from engine.training.tuned.transformer import TransformerPlanner
from tests.support.networks import CPU, job_on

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


def test_heavy_dropout_lets_an_embedding_remember_longer_but_no_longer_than_the_layers():
    rates = for_recurrent(1.0, types=1300, width=224, run_tokens=450_000, text_tokens=18_000)
    assert rates.embedding_memory_under(0.3) == rates.embedding_memory
    assert rates.embedding_memory_under(0.55) == pytest.approx(2.09 * rates.embedding_memory, rel=0.01)
    assert rates.embedding_memory_under(0.9) == rates.memory


def test_only_a_huge_vocabulary_narrows_the_embedding():
    assert [min(widest_embedding(size), 256) for size in (10_000, 100_000, 435_000)] == [256, 256, 80]


@pytest.mark.parametrize("kind", ["feedforward", "transformer"])
def test_the_sizes_follow_the_text_and_the_budget(zoo, kind):
    jobs = [job_on(zoo.load("kn").corpus, kind, Budget(epochs=epochs)) for epochs in (1, 30)]
    short, long = (PLANNERS[kind](job).plan(CPU).config for job in jobs)
    assert short.width < long.width
    assert short.dropout == 0 < long.dropout


@pytest.mark.parametrize("kind", PLANNERS)
def test_a_plan_is_stored_flat_and_read_back_the_same(zoo, kind):
    job = job_on(zoo.load("kn").corpus, kind, Budget(epochs=30), window=5)
    planned = PLANNERS[kind](job).plan(CPU)
    stored = planned.to_stored()
    assert stored.keys() >= {"width", "embedding", "layers", "dropout", "rows", "rate", "decay", "ramp"}
    assert stored.get("context", stored["window"]) == 5
    assert read_plan(job, type(planned.config), stored) == planned


@pytest.mark.parametrize("speed", [1e9, 5e10])
def test_a_slow_machine_still_gets_a_width_of_some_use(zoo, monkeypatch, speed):
    monkeypatch.setattr(sizing, "flops_per_second", lambda *_: speed)
    job = job_on(zoo.load("kn").corpus, budget=Budget(seconds=5))
    assert RecurrentPlanner(job).plan(CPU).config.width >= 64


def test_the_speed_that_is_planned_for_allows_for_the_turns_of_other_programs(monkeypatch):
    def speed_with(gaps):
        clock = itertools.accumulate(itertools.cycle(gaps))
        monkeypatch.setattr(plan, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
        with torch_for_training():
            return plan.flops_per_second(CPU, most_threads=1)

    assert speed_with([0.004, 0.004, 0.016]) == pytest.approx(speed_with([0.004]) / 2, rel=0.1)


@pytest.mark.parametrize(("given", "chosen"), [({"heads": 3}, "width"), ({"width": 10}, "heads")])
def test_a_transformers_heads_share_its_width_whichever_is_given(workspace, tiny, given, chosen):
    sizes = workspace.train(tiny, model="transformer", steps=1, **given).run.sizes
    assert sizes.items() >= given.items()
    assert sizes["width"] % (2 * sizes["heads"]) == 0, chosen


def test_a_width_that_the_heads_cannot_share_is_refused(workspace, tiny):
    with pytest.raises(UserError, match=r"width cannot be 20.*multiple of 8"):
        workspace.train(tiny, model="transformer", width=20, heads=4)
    assert workspace.models() == []
