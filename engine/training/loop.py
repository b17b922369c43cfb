"""The product's training loop: step, validate now and then, keep the best weights, and stop when asked.

It is the loop of `book/train.py` with a budget, checkpoints and resuming. It knows no kind of network: a
`Learner` takes the steps.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
import numpy as np
import torch

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.messages import Message, _, ngettext, sentences
from engine.base.progress import Cancelled
from engine.base.records import checked
from engine.machine import devices
from engine.machine.threads import ThreadChooser, counts_up_to
from engine.models.protocol import LanguageModel
from engine.store.events import Checkpoint, Ended, Event, Noted, Planned, Working
from engine.store.folder import RESUME
from engine.training.batches import batches_of
from engine.training.checkpoints import BestWeights, checkpoint_sample, keep_for_rewinding
from engine.training.gradient_log import GradientLog
from engine.training.job import SGD, NetworkSettings, TrainingJob
from engine.training.learner import Learner
from engine.training.plan import Plan
from engine.training.schedule import Position, Schedule
from engine.training.trend import CLEARLY_WORSE
from engine.training.validation import Validation

P = TypeVar("P", bound=Plan)

REPORT_EVERY, _SAVE_EVERY = 0.5, 60.0  # seconds
# Early stopping: so many checkpoints in a row, each clearly worse than the best, mean overfitting.
_PATIENCE = 3
_FEWEST_BEFORE_STOPPING = 8  # checkpoints, so that the run has a history to go through
_DIVERGED = 10  # times ln V, which is the loss of a uniform distribution
_ENOUGH_TO_EXTRAPOLATE = 0.01  # a share of the budget
_TRIAL_TOKENS = 2500  # that a GPU must score before it is trusted


class TrainingLoop:
    def __init__(
        self,
        job: TrainingJob[NetworkSettings],
        plan: Plan,
        learner: Learner,
        position: Position,
        threads: ThreadChooser,
    ) -> None:
        self._job, self._plan, self._learner, self._position = job, plan, learner, position
        self._threads = threads
        self._batches = batches_of(job.corpus, plan.batch_size, plan.sequence_length, job.common.seed)
        self._schedule = Schedule(
            job.budgets[-1],
            plan.most_epochs,
            self._batches.steps_per_epoch,
            position,
            plan.fewest_checkpoints,
        )
        self._clock = self._schedule.clock
        self._reporter = Reporter(job, self._schedule)
        parameters = learner.model().parameters
        self._validation = Validation(
            job.corpus, plan.planned_flops, self._schedule, parameters, self._reporter.validating
        )
        self._best = BestWeights(job, learner, self._validation)

    def run(self) -> Iterator[Event]:
        try:
            yield from self._train()
            yield from self._finish()
        except Cancelled:
            self._save()
            yield Ended("paused", seconds=self._position.seconds)

    def _train(self) -> Iterator[Event]:
        if self._best.exist():
            self._best.measure()
        else:
            yield from self._checkpoint()
        self._reporter.restart_count()

        while self._schedule.share_spent() < 1 and not self._overfits():
            checkpoint_is_due = self._schedule.checkpoints_due() > self._position.checkpoints_taken
            if checkpoint_is_due and self._has_unchecked_steps() and self._schedule.can_afford_checkpoint():
                yield from self._checkpoint()
                self._reporter.restart_count()
            else:
                self._job.heed_stop()
                yield from self._step()

    def _step(self) -> Iterator[Event]:
        position = self._position
        rng = np.random.default_rng([self._job.common.seed, position.step])
        batch = self._batches.get(position.step, rng)
        lr_scale = self._plan.lr_schedule.lr_scale(self._schedule.share_at_next_step())
        began = time.perf_counter()
        loss, gradient_norm = self._learner.step(batch, lr_scale, rng)
        self._threads.stepped(batch.tokens, time.perf_counter() - began)
        position.step += 1
        position.unchecked_tokens += batch.tokens
        if gradient_norm is not None:
            position.gradients.add(position.step, gradient_norm)
        if self._has_diverged(loss):
            yield from self._end_in_divergence(loss)
        self._reporter.trained(batch.tokens)
        if self._clock.read() - position.seconds > _SAVE_EVERY:
            self._save()

    def _checkpoint(self) -> Iterator[Event]:
        position, validation = self._position, self._validation
        began = self._clock.read()
        model = self._learner.model()
        losses = validation.checkpoint_losses(model)
        loss = float(losses.mean())
        if self._has_diverged(loss):
            yield from self._end_in_divergence(loss)

        record = self._measured(model, loss)  # first, as a pause may come during it
        is_best = self._best.offer(model, losses)
        if loss > self._best.loss + CLEARLY_WORSE:
            position.worse_in_a_row += 1
        else:
            position.worse_in_a_row = 0
        position.checkpoints_taken = self._schedule.checkpoints_due()
        position.unchecked_tokens = 0

        yield from keep_for_rewinding(self._job.folder, position.step, model)
        sample = checkpoint_sample(model, self._job.common.seed)
        # Logged before it is saved: a kill between the two repeats this checkpoint, and loses none.
        yield replace(record, best=is_best, sample=sample)
        position.gradients = GradientLog()
        self._save()
        self._schedule.checkpoint_took(self._clock.read() - began)

    def _measured(self, model: LanguageModel, valid_loss: float) -> Checkpoint:
        position, validation = self._position, self._validation
        # By the same weights, with no dropout, so that the two curves compare.
        train_loss = float(validation.losses(model, validation.training_text).mean())
        return Checkpoint(
            step=position.step,
            train_loss=_or_infinity(train_loss),
            valid_loss=_or_infinity(valid_loss) if validation.has_validation_set else None,
            best=False,
            sample="",
            valid_share=validation.share_of_whole(validation.checkpoint_text),
            train_share=len(validation.training_text.ids) / len(self._job.corpus.train),
            epoch=position.step / self._batches.steps_per_epoch,
            seconds=self._clock.read(),
            gradient_norm=position.gradients.mean,
            gradient_peaks=tuple(position.gradients.peaks),
        )

    def _save(self) -> None:
        self._position.seconds = self._clock.read()
        header = {"plan": self._plan.to_stored(), "position": msgspec.to_builtins(self._position)}
        self._job.folder.write(RESUME, header, self._learner.save())

    def _finish(self) -> Iterator[Event]:
        notes = [self._why_it_ended()]
        if self._has_unchecked_steps():
            yield from self._checkpoint()

        ending = Ended("done")
        if self._validation.has_validation_set:
            ending = yield from self._final_validation()
            run = self._job.folder.read_run()
            improved = any(point.best for point in run.curve if point.step > self._position.budget_start_step)
            had_weights = self._position.budget_index > 0 or self._job.base is not None
            if had_weights and not improved:
                notes.append(_("The extra training gained nothing, so the earlier, better weights are kept."))
                if run.measured and run.measured.valid_tokens > ending.valid_tokens:
                    ending = run.measured  # of the same weights, on more text
            if ending.valid_share < 1:
                notes.append(_("Scoring the whole validation set would not have kept to the budget."))
        yield replace(ending, reason=sentences(*notes), seconds=self._clock.read())

    def _final_validation(self) -> Generator[Event, None, Ended]:
        """Measure the best weights on as much of the validation set as can be afforded."""
        text = self._validation.final_text()
        if len(text.ids) <= len(self._validation.checkpoint_text.ids):
            text = self._validation.checkpoint_text
            loss = self._best.loss
        else:
            # The last weights may have lost on the checkpoints' text by luck, so they are scored again.
            curve = self._job.folder.read_run().curve
            challenger = self._learner.model() if curve and not curve[-1].best else None
            loss, challenger_won = self._best.final_comparison(text, challenger)
            if challenger_won:
                yield replace(curve[-1], best=True)
        return Ended(
            "done",
            valid_perplexity=math.exp(loss),
            valid_tokens=int(text.known.sum()),
            valid_share=self._validation.share_of_whole(text),
        )

    def _has_unchecked_steps(self) -> bool:
        return self._position.unchecked_tokens > 0

    def _overfits(self) -> bool:
        """Early stopping. A run that was given a budget spends all of it."""
        may_stop_early = self._schedule.open_ended and self._validation.has_validation_set
        if not may_stop_early or self._position.worse_in_a_row < _PATIENCE:
            return False
        return len(self._job.folder.read_run().curve) >= _FEWEST_BEFORE_STOPPING

    def _why_it_ended(self) -> Message | None:
        schedule = self._schedule
        if not schedule.open_ended:
            return None  # its budget is spent, which needs no saying
        if self._overfits():
            return ngettext(
                "It stopped early: {count} checkpoint was worse than the best, "
                "so more training would only overfit.",
                "It stopped early: {count} checkpoints in a row were worse than the best, "
                "so more training would only overfit.",
                self._position.worse_in_a_row,
            )
        if schedule.steps and schedule.steps_taken >= schedule.steps:
            return ngettext(
                "It ended after {count} epoch, the most for a run with no budget.",
                "It ended after {count} epochs, the most for a run with no budget.",
                round(self._plan.most_epochs),
            )
        return _("It ended after a minute, the most for a run with no budget.")

    @property
    def _ceiling(self) -> float:
        return _DIVERGED * math.log(len(self._job.corpus.vocabulary.tokens))

    def _has_diverged(self, loss: float) -> bool:
        return math.isnan(loss) or loss > self._ceiling

    def _end_in_divergence(self, loss: float) -> Iterator[Event]:
        """The curves get a last point, which shows it. The run is not saved, so the good weights stay."""
        model = self._learner.model()
        valid_loss = float(self._validation.losses(model, self._validation.checkpoint_text).mean())
        sample = ""
        if math.isfinite(valid_loss):  # it can still be tried
            yield from keep_for_rewinding(self._job.folder, self._position.step, model)
            sample = checkpoint_sample(model, self._job.common.seed)
        yield replace(self._measured(model, valid_loss), sample=sample)
        cause = _(
            "Training diverged at step {step}: the loss is {loss:.3g}, above {factor} × ln V = "
            "{ceiling:.0f}. The last good checkpoint is kept.",
            step=self._position.step,
            loss=loss,
            factor=_DIVERGED,
            ceiling=self._ceiling,
        )
        rate = self._plan.learning_rate
        if self._job.settings.optimiser == SGD and not self._plan.max_norm:
            raise UserError(cause, Hint(Fix.CLIP, f"{1 / rate:.2g}"))  # so that no step is longer than 1
        raise UserError(cause, Hint(Fix.LOWER_LEARNING_RATE, f"{rate:g}"))


def _or_infinity(loss: float) -> float:
    return math.inf if math.isnan(loss) else loss


class Reporter:
    """Logs how far the run has come."""

    def __init__(self, job: TrainingJob[NetworkSettings], schedule: Schedule) -> None:
        self._job, self._schedule, self._clock = job, schedule, schedule.clock
        self._reported_at = self._counting_since = self._clock.read()
        self._tokens = 0
        self._tokens_per_second: float | None = None

    def restart_count(self) -> None:
        """After a checkpoint, whose time is no part of the speed of training."""
        self._tokens = 0
        self._counting_since = self._clock.read()

    def trained(self, tokens: int) -> None:
        self._tokens += tokens
        if self._is_due():
            self._tokens_per_second = self._tokens / (self._clock.read() - self._counting_since)
            self.restart_count()
            self._report(_("training"))

    def validating(self, share: float, stage: Message) -> None:
        """The progress callback of a pass over validation text."""
        self._job.heed_stop()
        if self._is_due():
            self._report(_("validating {share:.0%}", share=share))

    def _is_due(self) -> bool:
        return self._clock.read() - self._reported_at > REPORT_EVERY

    def _report(self, stage: Message) -> None:
        share = min(self._schedule.share_spent(), 1)
        seconds_left = self._schedule.seconds
        if share > _ENOUGH_TO_EXTRAPOLATE:
            taken = self._schedule.seconds_taken()
            seconds_left = taken / share - taken
        self._job.folder.log(Working(share, stage, seconds_left, self._tokens_per_second))
        self._reported_at = self._clock.read()


def train_network(
    job: TrainingJob[NetworkSettings],
    read_plan: Callable[[Any], P],
    make_plan: Callable[[torch.device], P],
    make_learner: Callable[[P, torch.device], Learner],
) -> Iterator[Event]:
    """Starts or resumes a run: finds its device and its plan, and hands its learner to the loop."""
    folder = job.folder
    stored_plan = None
    position = Position()
    tensors = None
    if folder.has(RESUME):
        header, tensors = folder.read(RESUME)
        with folder.reading():
            stored_plan = read_plan(header["plan"])
            position = checked(header["position"], Position)
    if position.budget_index != len(job.budgets) - 1:
        position.begin_budget(len(job.budgets) - 1)

    def plan_on(device: torch.device) -> tuple[torch.device, P]:
        plan = stored_plan or make_plan(device)
        if device.type != "cpu":
            _try_a_step(job, plan, make_learner(plan, device))
        return device, plan

    with torch_for_training(), _explaining_a_full_gpu(folder.name):
        (device, plan), device_note = devices.set_up(job.common.device, plan_on)
        # Sums are rounded differently on another number of threads, so only a run by the clock may change it.
        may_change = job.budgets[-1].is_by_clock and device.type == "cpu"
        counts = counts_up_to(plan.threads) if may_change else [plan.threads]
        threads = ThreadChooser(counts, torch.set_num_threads)
        learner = make_learner(plan, device)
        if tensors:
            with folder.reading():
                learner.restore(tensors, position.step)
        elif job.base:
            with folder.reading():
                learner.start_from(job.base)

        yield Planned(plan.sizes() | {"device": device.type})
        if device_note:
            yield Noted.of(device_note)
        yield from map(Noted.of, learner.notes)
        yield from TrainingLoop(job, plan, learner, position, threads).run()


def _try_a_step(job: TrainingJob[NetworkSettings], plan: Plan, learner: Learner) -> None:
    rng = np.random.default_rng(0)
    batch = batches_of(job.corpus, plan.batch_size, plan.sequence_length, seed=0).get(0, rng)
    learner.step(batch, lr_scale=0.0, rng=rng)
    learner.model().score(job.corpus.train[:_TRIAL_TOKENS])


@contextmanager
def torch_for_training() -> Iterator[None]:
    """torch's settings belong to the whole process, which may be a notebook, so they are put back."""
    threads = torch.get_num_threads()
    torch.set_flush_denormal(True)  # tiny gradients would otherwise slow the CPU many times
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@contextmanager
def _explaining_a_full_gpu(name: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        cause = _("The GPU ran out of memory. The last checkpoint is kept.")
        raise UserError(cause, Hint(Fix.RESUME_ELSEWHERE, name)) from error
