"""Trains a recurrent model within a budget, as a generator of events."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch

from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.errors import UserError
from engine.models.recurrent import Recurrent
from engine.store.events import Checkpoint, Ended, Event, Planned, Working
from engine.store.folder import RESUME, WEIGHTS, Folder
from engine.training.glimpse import glimpse
from engine.training.plan import Plan, choose_device, make_plan
from engine.training.settings import DEFAULT_SECONDS, Budget, Training
from engine.training.trainer import Trainer
from engine.training.validation import mean_loss, thinned

_WARM_UP = 0.03  # the share of the budget over which the rate rises; it then falls to 0
_REPORT_EVERY, _SAVE_EVERY = 0.5, 60.0  # seconds
_PATIENCE, _WORSE = 3, 0.02  # so many checkpoints, each this much above the best loss: overfitting
_CHECKING, _LAST_CHECK = 0.03, 0.14  # the shares of a budget that validation may take
_MOST_FLOPS = 2e12  # for the last validation pass, where there is no clock to bound it


@dataclass
class Position:
    """Where a run stands. A leg is one budget: the first, or one added to train for longer."""

    step: int = 0
    seconds: float = 0.0
    leg: int = 0
    leg_step: int = 0
    leg_seconds: float = 0.0
    leg_checkpoints: int = 0
    #: The training loss since the last checkpoint, as a sum and a count.
    loss_sum: float = 0.0
    loss_tokens: int = 0
    best_loss: float | None = None
    worse_in_a_row: int = 0
    #: How many validation tokens a checkpoint scores, and what scoring one has cost, in seconds.
    check_tokens: int = 0
    check_cost: float = 0.0


def train_recurrent(
    folder: Folder, corpus: Corpus, settings: Training, budgets: Sequence[Budget]
) -> Iterator[Event]:
    threads = torch.get_num_threads()
    torch.set_flush_denormal(True)  # tiny gradients would otherwise slow the processor many times
    try:
        yield from _Run(folder, corpus, settings, budgets).events()
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


class _Run:
    def __init__(self, folder: Folder, corpus: Corpus, settings: Training, budgets: Sequence[Budget]) -> None:
        self._folder, self._corpus, self._seed = folder, corpus, settings.seed
        self._device = choose_device(settings.device)
        header, tensors = folder.read(RESUME) if folder.has(RESUME) else ({}, {})
        self._plan = (
            Plan(**header["plan"]) if header else make_plan(corpus, settings, budgets[0], self._device)
        )
        torch.set_num_threads(self._plan.threads)
        self._trainer = Trainer(corpus, settings.model, self._plan, settings.seed, self._device)
        self._check_flops = 2 * Recurrent(corpus.vocabulary, self._trainer.network).parameters  # a token
        self._at = at = Position(**header.get("position", {}))
        if tensors:
            with folder.reading():
                self._trainer.restore(tensors)
        if at.leg != len(budgets) - 1:
            at.leg, at.leg_step, at.leg_seconds = len(budgets) - 1, at.step, at.seconds
            at.leg_checkpoints = at.worse_in_a_row = 0
        if not folder.has(WEIGHTS):
            at.best_loss = None

        # With no budget given there are two limits, a minute and the epochs that are of any use.
        budget, self._open_ended = budgets[-1], not budgets[-1].changed()
        epochs = self._plan.most_epochs if self._open_ended else budget.epochs
        self._steps = math.ceil(epochs * self._trainer.batches.steps_per_epoch) if epochs else budget.steps
        self._seconds = DEFAULT_SECONDS if self._open_ended else budget.seconds
        self._checkpoints = int(
            min(max(2.2 * math.sqrt(self._seconds or 0), math.sqrt(self._steps or 0) / 3, 4), 40)
        )
        # Without held-out text, the start of the training text still shows if the loss blows up.
        self._held_out = bool(corpus.valid.known.any())
        opening = corpus.train[:500]
        self._valid = corpus.valid if self._held_out else Encoded(opening, np.ones(len(opening), bool))
        self._ceiling = 10 * math.log(len(corpus.vocabulary.tokens))
        self._saved = self._reported = self._began = time.monotonic()
        self._began -= at.seconds
        self._speed: float | None = None

    def events(self) -> Iterator[Event]:
        at, plan = self._at, self._plan
        shown = ("width", "layers", "window", "dropout", "rate")
        yield Planned(
            {name: getattr(plan, name) for name in shown} | {"batch": plan.rows, "device": self._device.type}
        )
        if at.best_loss is None:
            yield from self._checkpoint()
        tokens, since = 0, time.monotonic()
        while (share := self._share()) < 1 and not (self._open_ended and at.worse_in_a_row >= _PATIENCE):
            if self._folder.asked_to_stop():
                self._save()
                yield Ended("paused", seconds=at.seconds)
                return
            middle = max(share, (at.step - at.leg_step + 0.5) / self._steps if self._steps else 1e-4)
            loss, count = self._trainer.step(at.step, min(middle / _WARM_UP, 1 - middle))
            at.step += 1
            at.loss_sum += loss * count
            at.loss_tokens += count
            self._check_sane(loss)
            tokens += count
            if (now := time.monotonic()) - self._reported > _REPORT_EVERY:
                self._speed, tokens, since = tokens / (now - since), 0, now
                yield self._working("training")
            if self._checkpoints_due() > at.leg_checkpoints and self._share() < 1:
                yield from self._checkpoint()
                tokens, since = 0, time.monotonic()
            elif now - self._saved > _SAVE_EVERY:
                self._save()
        yield from self._finish()

    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def _last_check_tokens(self) -> float:
        if self._seconds:
            return max(_LAST_CHECK * self._seconds / (self._at.check_cost or 1), self._at.check_tokens)
        return _MOST_FLOPS / self._check_flops

    def _share(self) -> float:
        """How much of this leg's budget is spent. Only a budget in seconds looks at the clock."""
        at = self._at
        share = (at.step - at.leg_step) / self._steps if self._steps else 0.0
        if self._seconds:
            last = min(self._last_check_tokens(), len(self._valid.ids))
            reserve = at.check_cost * (at.check_tokens + last * (last > at.check_tokens))
            spent = (self._elapsed() - at.leg_seconds) / max(self._seconds - reserve, self._seconds / 2)
            share = max(share, spent if at.step > at.leg_step else 0)
        return share

    def _checkpoints_due(self) -> int:
        """They come closer together at first, when the model changes fastest."""
        return int(self._share() ** (2 / 3) * self._checkpoints + 1e-9)

    def _working(self, stage: str) -> Working:
        self._reported, share = time.monotonic(), min(self._share(), 1)
        spent = self._elapsed() - self._at.leg_seconds
        left = spent / share - spent if share > 0.01 else self._seconds
        return Working(share, stage, left, self._speed)

    def _check_sane(self, loss: float) -> None:
        if not loss <= self._ceiling:
            raise UserError(
                f"Training diverged at step {self._at.step}: the loss is {loss:.3g}, "
                f"above 10 × ln V = {self._ceiling:.0f}.",
                f"The last good checkpoint is kept. Train again with a --rate below {self._plan.rate:g}.",
            )

    def _loss(self, model: Recurrent, text: Encoded) -> float:
        def progress(share: float, stage: str) -> None:
            if time.monotonic() - self._reported > _REPORT_EVERY:
                self._folder.log(self._working(f"validating {share:.0%}"))

        return mean_loss(model, text, progress)

    def _checkpoint(self) -> Iterator[Event]:
        at, model = self._at, Recurrent(self._corpus.vocabulary, self._trainer.network)
        if not at.check_tokens:
            at.check_tokens = len(thinned(self._valid, self._affordable()).ids)
        text, began = thinned(self._valid, at.check_tokens), time.monotonic()
        loss = self._loss(model, text)
        at.check_cost = min((time.monotonic() - began) / len(text.ids), at.check_cost * 1.2 or math.inf)
        self._check_sane(loss)

        if best := at.best_loss is None or loss < at.best_loss or not self._held_out:
            at.best_loss = loss
            self._folder.write(WEIGHTS, *model.save())
        at.worse_in_a_row = at.worse_in_a_row + 1 if loss > (at.best_loss or 0) + _WORSE else 0
        train_loss = at.loss_sum / at.loss_tokens if at.loss_tokens else None
        at.loss_sum, at.loss_tokens = 0.0, 0
        at.leg_checkpoints = self._checkpoints_due()
        # Told before it is saved: a kill between the two repeats this checkpoint, and loses none.
        yield Checkpoint(
            at.step, train_loss, loss if self._held_out else None, best, glimpse(model, self._seed + at.step)
        )
        self._save()

    def _affordable(self) -> float:
        """How many validation tokens each checkpoint can score, from the cost of a token in FLOPs."""
        return _CHECKING * self._plan.planned_flops / self._checkpoints / self._check_flops

    def _save(self) -> None:
        self._at.seconds, self._saved = self._elapsed(), time.monotonic()
        header = {"plan": asdict(self._plan), "position": asdict(self._at)}
        self._folder.write(RESUME, header, self._trainer.save())

    def _finish(self) -> Iterator[Event]:
        at, early = self._at, self._open_ended and self._elapsed() < 0.85 * DEFAULT_SECONDS
        if at.loss_tokens:
            yield from self._checkpoint()
        reason = "It stopped early: more training would only overfit." * early
        if not self._held_out:
            yield Ended("done", reason, self._elapsed())
            return
        loss, text = at.best_loss or 0.0, thinned(self._valid, self._last_check_tokens())
        if len(text.ids) > at.check_tokens:
            best = Recurrent.restore(self._corpus.vocabulary, *self._folder.read(WEIGHTS))
            loss = self._loss(Recurrent(best.codec, best.network.to(self._device)), text)
        else:
            text = thinned(self._valid, at.check_tokens)
        if len(text.ids) < len(self._valid.ids):
            reason += (
                f" To keep to the budget, the figure is from {len(text.ids) / len(self._valid.ids):.0%} "
                "of the validation text."
            )
        yield Ended("done", reason.strip(), self._elapsed(), math.exp(loss), int(text.known.sum()))
