"""Runs in this process."""

import itertools
from dataclasses import replace

from engine.runs import control
from engine.runs.worker import work
from engine.store.folder import WEIGHTS
from engine.training.schedule import Budget


def resume_here(workspace, name, device=None, **budget):
    """Resume, and return the model's listing."""
    folder = workspace.home.folder(name)
    with control.reopened(folder, Budget(**budget), device):
        folder.prepare_launch(0)
        work(folder)
    return workspace.listing(name)


def weights(workspace, name):
    return {key: array.tobytes() for key, array in workspace.home.folder(name).read(WEIGHTS)[1].items()}


def untimed_curve(run):
    return [replace(point, seconds=None) for point in run.curve]


def stop_after(monkeypatch, learner_class, steps, stop):
    """Call `stop` once, in the course of a learner's step of this number."""
    numbers, step = itertools.count(1), learner_class.step

    def counted_step(learner, *arguments):
        if next(numbers) == steps:
            stop()
        return step(learner, *arguments)

    monkeypatch.setattr(learner_class, "step", counted_step)
