"""The one training loop: step, validate now and then, keep the best weights, and stop when asked.

It knows no kind of model. A `Learner` takes the steps.
"""

import math
import time
from collections.abc import Generator, Iterator
from dataclasses import replace

import msgspec
import numpy as np

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.notes import Note
from engine.base.progress import Cancelled
from engine.base.settings import Settings
from engine.machine.threads import ThreadChooser
from engine.store.events import Checkpoint, Ended, Event
from engine.store.folder import RESUME
from engine.training.batches import batches_of
from engine.training.best import BestWeights
from engine.training.budget import Schedule
from engine.training.job import TrainingJob
from engine.training.learner import Learner
from engine.training.plan import Plan
from engine.training.position import Position
from engine.training.remarks import (
    EpochLimitReached,
    GainedNothing,
    PartlyValidated,
    StoppedEarly,
    TimeLimitReached,
)
from engine.training.reporter import Reporter
from engine.training.sample import checkpoint_sample
from engine.training.validation import Validation

_SAVE_EVERY = 60.0  # seconds
# Early stopping: so many checkpoints in a row, each so many nats above the best, mean overfitting.
_PATIENCE = 3
_CLEARLY_WORSE = 0.02
_DIVERGED = 10  # times ln V, which is the loss of guessing evenly


class TrainingLoop:
    def __init__(
        self,
        job: TrainingJob[Settings],
        plan: Plan,
        learner: Learner,
        position: Position,
        threads: ThreadChooser,
    ) -> None:
        self._job, self._plan, self._learner, self._position = job, plan, learner, position
        self._threads = threads
        self._batches = batches_of(job.corpus, plan.batch_size, plan.window, job.common.seed)
        self._schedule = Schedule(job.budgets[-1], plan.most_epochs, self._batches.steps_per_epoch, position)
        self._clock = self._schedule.clock
        self._reporter = Reporter(job, self._schedule)
        parameters = learner.model().parameters
        self._validation = Validation(job.corpus, plan, self._schedule, parameters, self._reporter.validating)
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
                self._step()

    def _step(self) -> None:
        position = self._position
        rng = np.random.default_rng([self._job.common.seed, position.step])
        batch = self._batches.get(position.step, rng)
        lr_scale = self._plan.ramp.lr_scale(self._schedule.share_at_next_step())
        began = time.perf_counter()
        loss = self._learner.step(batch, lr_scale, rng)
        self._threads.stepped(batch.tokens, time.perf_counter() - began)
        position.step += 1
        position.unchecked_tokens += batch.tokens
        self._check_for_divergence(loss)
        self._reporter.trained(batch.tokens)
        if self._clock.read() - position.seconds > _SAVE_EVERY:
            self._save()

    def _checkpoint(self) -> Iterator[Event]:
        position, validation = self._position, self._validation
        began = self._clock.read()
        model = self._learner.model()
        losses = validation.checkpoint_losses(model)
        loss = float(losses.mean())
        self._check_for_divergence(loss)

        train_loss = None
        if position.step:  # by the same weights, with no dropout, so that the two curves compare
            train_loss = float(validation.losses(model, validation.training_text).mean())

        is_best = self._best.offer(model, losses)
        if loss > self._best.loss + _CLEARLY_WORSE:
            position.worse_in_a_row += 1
        else:
            position.worse_in_a_row = 0
        position.checkpoints_taken = self._schedule.checkpoints_due()
        position.unchecked_tokens = 0

        # Told before it is saved: a kill between the two repeats this checkpoint, and loses none.
        yield Checkpoint(
            step=position.step,
            train_loss=train_loss,
            valid_loss=loss if validation.is_held_out else None,
            best=is_best,
            sample=checkpoint_sample(model, self._job.common.seed + position.step),
            valid_share=validation.share_of_whole(validation.checkpoint_text),
            train_share=len(validation.training_text.ids) / len(self._job.corpus.train),
        )
        self._save()
        self._schedule.checkpoint_took(self._clock.read() - began)

    def _save(self) -> None:
        self._position.seconds = self._clock.read()
        header = msgspec.to_builtins({"plan": self._plan, "position": self._position})
        self._job.folder.write(RESUME, header, self._learner.save())

    def _finish(self) -> Iterator[Event]:
        remarks = self._why_it_ended()
        if self._has_unchecked_steps():
            yield from self._checkpoint()

        ending = Ended("done")
        if self._validation.is_held_out:
            ending = yield from self._closing_validation()
            run = self._job.folder.read_run()
            improved = any(point.best for point in run.curve if point.step > self._position.budget_start_step)
            had_weights = self._position.budget_index > 0 or self._job.origin is not None
            if had_weights and not improved:
                remarks.append(GainedNothing())
                if run.measured and run.measured.valid_tokens > ending.valid_tokens:
                    ending = run.measured  # of the same weights, on more text
            if ending.valid_share < 1:
                remarks.append(PartlyValidated())
        yield replace(ending, reason=" ".join(map(str, remarks)), seconds=self._clock.read())

    def _closing_validation(self) -> Generator[Event, None, Ended]:
        """Measure the best weights on as much validation text as can be afforded."""
        text = self._validation.closing_text()
        if len(text.ids) <= len(self._validation.checkpoint_text.ids):
            text = self._validation.checkpoint_text
            loss = self._best.loss
        else:
            # The last weights may have lost on the checkpoints' text by chance, so they are scored again.
            curve = self._job.folder.read_run().curve
            challenger = self._learner.model() if curve and not curve[-1].best else None
            loss, challenger_won = self._best.close(text, challenger)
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
        """A run that was given a budget spends all of it."""
        may_stop_early = self._schedule.open_ended and self._validation.is_held_out
        return may_stop_early and self._position.worse_in_a_row >= _PATIENCE

    def _why_it_ended(self) -> list[Note]:
        schedule = self._schedule
        if not schedule.open_ended:
            return []  # its budget is spent, which needs no saying
        if self._overfits():
            return [StoppedEarly(_PATIENCE)]
        if schedule.steps and schedule.steps_taken >= schedule.steps:
            return [EpochLimitReached(self._plan.most_epochs)]
        return [TimeLimitReached()]

    def _check_for_divergence(self, loss: float) -> None:
        ceiling = _DIVERGED * math.log(len(self._job.corpus.vocabulary.tokens))
        if math.isnan(loss) or loss > ceiling:
            raise UserError(
                f"Training diverged at step {self._position.step}: the loss is {loss:.3g}, "
                f"above {_DIVERGED} × ln V = {ceiling:.0f}. The last good checkpoint is kept.",
                Hint(Fix.LOWER_LEARNING_RATE, f"{self._plan.learning_rate:g}"),
            )
