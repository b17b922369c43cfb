"""A GPU is used only once a step has run on it. Most of these tests stand in for a faulty one."""

import pytest
import torch

from engine import UserError
from engine.training import schedule
from engine.training.tuned.learner import TunedLearner
from engine.training.tuned.recurrent import RecurrentLearner
from tests.support.runs import resume_here

NETWORK = {"name": "net", "model": "lstm", "width": 8, "steps": 3}


@pytest.fixture(params=["no kernel image is available", "CUDA out of memory"])
def broken_gpu(request, monkeypatch):
    """torch says that it is available, and the first step on it fails."""
    build, step = RecurrentLearner.__init__, TunedLearner.step

    def build_on_the_cpu(learner, *arguments):
        learner.on_the_gpu = arguments[-1].type == "cuda"
        build(learner, *arguments[:-1], torch.device("cpu"))

    def fail_on_the_gpu(learner, *arguments, **options):
        if learner.on_the_gpu:
            raise RuntimeError(f"{request.param}\nMore advice.")
        return step(learner, *arguments, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(RecurrentLearner, "__init__", build_on_the_cpu)
    monkeypatch.setattr(TunedLearner, "step", fail_on_the_gpu)
    return request.param


def test_auto_passes_over_a_gpu_on_which_no_step_runs(workspace, tiny, broken_gpu):
    run = workspace.train(tiny, **NETWORK).run
    assert run.sizes["device"] == "cpu"
    [note] = run.notes
    assert str(note) == f"A step cannot run on the cuda device: {broken_gpu}. It trains on the CPU."


def test_a_gpu_that_was_asked_for_fails_with_the_cause_and_the_run_resumes_elsewhere(
    workspace, tiny, broken_gpu
):
    with pytest.raises(UserError, match=f"{broken_gpu}.*--device cpu"):
        workspace.train(tiny, device="cuda", **NETWORK)
    listing = resume_here(workspace, "net", device="cpu")
    assert listing.status == "done"
    assert listing.run.sizes["device"] == "cpu"


def test_auto_never_takes_mps(workspace, tiny, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    run = workspace.train(tiny, **NETWORK).run
    assert run.sizes["device"] == "cpu"
    assert run.notes == ()


def test_a_gpu_that_fills_up_later_names_the_hint(workspace, tiny, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(TunedLearner, "step", full)
    with pytest.raises(UserError, match=r"GPU ran out of memory.*resume net.*--device cpu"):
        workspace.train(tiny, device="cpu", **NETWORK)


def test_the_stopwatch_leaves_out_a_suspension_but_not_a_long_step(monkeypatch):
    class Time:
        now = worked = 0.0

        def monotonic(self):
            return self.now

        def process_time(self):
            return self.worked

    time = Time()
    monkeypatch.setattr(schedule, "time", time)
    stopwatch = schedule.Stopwatch(10)
    readings = []
    for passed, worked in ((0.25, 0.125), (30, 60), (3600, 0.5)):
        time.now, time.worked = time.now + passed, time.worked + worked
        readings.append(stopwatch.read())
    assert readings == [10.25, 40.25, 40.75]
