"""The choice of threads, on a pretended machine."""

import os

import pytest
import torch

from engine.machine.threads import ThreadChooser, counts_up_to
from engine.training.job import CommonSettings
from engine.training.plan import choose_threads

#: Seconds for a step, by the number of threads.
IDLE = {1: 0.010, 2: 0.007, 4: 0.005}
ONE_CORE_FREE = {1: 0.010, 2: 0.130, 4: 0.300}
TWO_CORES_FREE = {1: 0.010, 2: 0.007, 4: 0.300}


def steps_in_each(phases, seconds=30):
    used = []
    chooser = ThreadChooser(counts_up_to(4), used.append)
    for step_seconds in phases:
        steps = spent = 0
        while spent < seconds:
            spent += step_seconds[used[-1]]
            chooser.stepped(512, step_seconds[used[-1]])
            steps += 1
        yield steps


@pytest.mark.parametrize("machine", [IDLE, ONE_CORE_FREE, TWO_CORES_FREE])
def test_it_comes_near_the_best_number_of_threads(machine):
    [steps] = steps_in_each([machine])
    assert steps > 0.93 * 30 / min(machine.values())


def test_it_gives_way_at_once_and_takes_the_cores_back():
    _, crowded, idle_again = steps_in_each([IDLE, ONE_CORE_FREE, IDLE], seconds=60)
    assert crowded > 0.95 * 60 / ONE_CORE_FREE[1]
    assert idle_again > 0.85 * 60 / IDLE[4]


def test_the_counts():
    assert [counts_up_to(most) for most in (1, 2, 3, 8)] == [[1], [1, 2], [1, 2, 3], [1, 2, 4, 8]]


@pytest.mark.parametrize(("budget", "counts"), [({"steps": 20}, {2}), ({"seconds": 0.2}, {1, 2})])
def test_only_a_run_by_the_clock_changes_its_threads(workspace, step_clock, monkeypatch, budget, counts):
    used, stepped = set(), ThreadChooser.stepped

    def as_if_slow(chooser, tokens, seconds):
        used.add(torch.get_num_threads())
        stepped(chooser, tokens, 1.0)

    monkeypatch.setattr(ThreadChooser, "stepped", as_if_slow)
    workspace.train("starter", model="lstm", width=16, threads=2, **budget)
    assert used == counts


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux has affinity")
def test_threads_follow_affinity(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    assert choose_threads(CommonSettings()) == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux has affinity")
def test_the_app_takes_half_of_the_cores_that_it_may_use(cli, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5, 6})
    monkeypatch.delenv("OMP_NUM_THREADS")
    cli("play")  # which refuses to go on without a terminal
    assert os.environ["OMP_NUM_THREADS"] == "1"
