"""Starts or resumes a network's run: finds its device and its plan, and hands its learner to the loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.records import checked
from engine.base.settings import Settings
from engine.machine import devices
from engine.machine.threads import ThreadChooser, counts_up_to
from engine.store.events import Event, Noted, Planned
from engine.store.folder import RESUME
from engine.training.batches import batches_of
from engine.training.job import TrainingJob
from engine.training.learner import Learner
from engine.training.loop import TrainingLoop
from engine.training.plan import Plan
from engine.training.position import Position

S = TypeVar("S", bound=Settings)
P = TypeVar("P", bound=Plan)

_TRIAL_TOKENS = 2500


def train_network(
    job: TrainingJob[S],
    plan_type: type[P],
    make_plan: Callable[[TrainingJob[S], torch.device], P],
    make_learner: Callable[[TrainingJob[S], P, torch.device], Learner],
) -> Iterator[Event]:
    folder = job.folder
    stored_plan = None
    position = Position()
    tensors = None
    if folder.has(RESUME):
        header, tensors = folder.read(RESUME)
        with folder.reading():
            stored_plan = checked(header["plan"], plan_type)
            position = checked(header["position"], Position)
    if position.budget_index != len(job.budgets) - 1:
        position.begin_budget(len(job.budgets) - 1)

    def plan_on(device: torch.device) -> tuple[torch.device, P]:
        plan = stored_plan or make_plan(job, device)
        if device.type != "cpu":
            _try_a_step(job, plan, make_learner(job, plan, device))
        return device, plan

    with torch_for_training(), _telling_of_a_full_gpu(folder.name):
        (device, plan), device_remark = devices.set_up(job.common.device, plan_on)
        # Sums are rounded differently on another number of threads, so only a run by the clock may change it.
        may_change = job.budgets[-1].is_by_clock and device.type == "cpu"
        counts = counts_up_to(plan.threads) if may_change else [plan.threads]
        threads = ThreadChooser(counts, torch.set_num_threads)
        learner = make_learner(job, plan, device)
        if tensors:
            with folder.reading():
                learner.restore(tensors, position.step)
        elif job.origin:
            with folder.reading():
                learner.start_from(job.origin)

        yield Planned(plan.sizes() | {"device": device.type})
        if device_remark:
            yield Noted.of(device_remark)
        yield from TrainingLoop(job, plan, learner, position, threads).run()


def _try_a_step(job: TrainingJob[Settings], plan: Plan, learner: Learner) -> None:
    rng = np.random.default_rng(0)
    batch = batches_of(job.corpus, plan.batch_size, plan.window, seed=0).get(0, rng)
    learner.step(batch, lr_scale=0.0, rng=rng)
    learner.model().score(job.corpus.train[:_TRIAL_TOKENS])


@contextmanager
def torch_for_training() -> Iterator[None]:
    """torch's settings belong to the whole process, which may be a notebook, so they are put back."""
    threads = torch.get_num_threads()
    torch.set_flush_denormal(True)  # tiny gradients would otherwise slow the processor many times
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@contextmanager
def _telling_of_a_full_gpu(name: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        cause = "The GPU ran out of memory. The last checkpoint is kept."
        raise UserError(cause, Hint(Fix.RESUME_ELSEWHERE, name)) from error
