"""Trains a recurrent model within a budget, as a generator of events."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch

from engine.arrays import Floats
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.errors import UserError
from engine.models.recurrent import Recurrent
from engine.progress import Cancelled
from engine.records import checked
from engine.store.events import Checkpoint, Ended, Event, Noted, Planned, Working
from engine.store.folder import RESUME, Folder
from engine.training import devices
from engine.training.clock import Stopwatch
from engine.training.glimpse import glimpse
from engine.training.keeper import Keeper
from engine.training.plan import Plan, make_plan
from engine.training.settings import DEFAULT_SECONDS, Budget, Training
from engine.training.trainer import Trainer
from engine.training.validation import SHORT, known_losses, thinned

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
    except torch.OutOfMemoryError as error:
        raise UserError(
            "The GPU ran out of memory. The last checkpoint is kept.",
            f"Run `nextword resume {folder.name}` when it is free, or with --device cpu.",
        ) from error
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


class _Run:
    def __init__(self, folder: Folder, corpus: Corpus, settings: Training, budgets: Sequence[Budget]) -> None:
        self._folder, self._corpus, self._seed = folder, corpus, settings.seed
        header, tensors = folder.read(RESUME) if folder.has(RESUME) else ({}, {})
        with folder.reading():
            fixed_plan = checked(header["plan"], Plan) if header else None
            self._at = at = checked(header.get("position", {}), Position)

        def rehearse(device: torch.device) -> tuple[torch.device, Plan]:
            plan = fixed_plan or make_plan(corpus, settings, budgets[0], device)
            if device.type != "cpu":
                trial = Trainer(corpus, settings.model, plan, settings.seed, device)
                trial.step(0, 0.0)
                Recurrent(corpus.vocabulary, trial.network).score(corpus.train[:SHORT])
            return device, plan

        (self._device, self._plan), self._device_remark = devices.set_up(settings.device, rehearse)
        torch.set_num_threads(self._plan.threads)
        self._trainer = Trainer(corpus, settings.model, self._plan, settings.seed, self._device)
        self._check_flops = 2 * Recurrent(corpus.vocabulary, self._trainer.network).parameters  # a token
        if tensors:
            with folder.reading():
                self._trainer.restore(tensors)
        if at.leg != len(budgets) - 1:
            at.leg, at.leg_step, at.leg_seconds = len(budgets) - 1, at.step, at.seconds
            at.leg_checkpoints = at.worse_in_a_row = 0

        # With no budget given there are two limits, a minute and the epochs that are of any use.
        budget, self._open_ended = budgets[-1], not budgets[-1].changed()
        epochs = self._plan.most_epochs if self._open_ended else budget.epochs
        self._steps = math.ceil(epochs * self._trainer.batches.steps_per_epoch) if epochs else budget.steps
        self._seconds = DEFAULT_SECONDS if self._open_ended else budget.seconds
        self._checkpoints = int(
            min(max(2.2 * math.sqrt(self._seconds or 0), math.sqrt(self._steps or 0) / 3, 4), 40)
        )
        # Without held-out text, the start of the training text still shows if the loss blows up.
        self._held_out = corpus.validates
        opening = corpus.train[:500]
        self._valid = corpus.valid if self._held_out else Encoded(opening, np.ones(len(opening), bool))
        if not at.check_tokens:
            at.check_tokens = len(thinned(self._valid, max(self._affordable(), SHORT)).ids)
        #: What each checkpoint scores.
        self._sample = thinned(self._valid, at.check_tokens)
        self._ceiling = 10 * math.log(len(corpus.vocabulary.tokens))
        self._keeper = Keeper(folder, corpus.vocabulary, self._device, self._valid, self._losses)
        self._clock = Stopwatch(at.seconds)
        self._saved = self._reported = at.seconds
        self._speed: float | None = None

    def events(self) -> Iterator[Event]:
        sizes = {name: getattr(self._plan, name) for name in ("width", "layers", "window", "dropout", "rate")}
        yield Planned(sizes | {"batch": self._plan.rows, "device": self._device.type})
        if self._device_remark:
            yield Noted(self._device_remark)
        try:
            yield from self._train()
            yield from self._finish()
        except Cancelled:
            self._save()
            yield Ended("paused", seconds=self._at.seconds)

    def _train(self) -> Iterator[Event]:
        at = self._at
        if not self._keeper.take_up(self._sample):
            yield from self._checkpoint()
        tokens, since = 0, self._clock.read()
        while (share := self._share()) < 1 and not self._overfits():
            if at.loss_tokens and self._checkpoints_due() > at.leg_checkpoints:
                yield from self._checkpoint()
                tokens, since = 0, self._clock.read()
                continue
            self._heed_stop()
            middle = max(share, (at.step - at.leg_step + 0.5) / self._steps if self._steps else 1e-4)
            loss, count = self._trainer.step(at.step, min(middle / _WARM_UP, 1 - middle))
            at.step += 1
            at.loss_sum += loss * count
            at.loss_tokens += count
            self._check_sane(loss)
            tokens += count
            if (now := self._clock.read()) - self._reported > _REPORT_EVERY:
                self._speed, tokens, since = tokens / (now - since), 0, now
                yield self._working("training")
            if now - self._saved > _SAVE_EVERY:
                self._save()

    def _heed_stop(self) -> None:
        if self._folder.asked_to_stop():
            raise Cancelled

    def _overfits(self) -> bool:
        return self._open_ended and self._held_out and self._at.worse_in_a_row >= _PATIENCE

    def _last_check_tokens(self) -> float:
        if self._seconds:
            seconds = _LAST_CHECK * self._seconds / self._last_passes()
            return max(seconds / (self._at.check_cost or 1), self._at.check_tokens)
        return _MOST_FLOPS / self._check_flops

    def _last_passes(self) -> int:
        """After a later leg, the last weights are usually scored as well as the kept ones."""
        return 2 if self._at.leg else 1

    def _share(self) -> float:
        """How much of this leg's budget is spent. Only a budget in seconds looks at the clock."""
        at = self._at
        share = (at.step - at.leg_step) / self._steps if self._steps else 0.0
        if self._seconds:
            last = min(self._last_check_tokens(), len(self._valid.ids))
            reserve = at.check_cost * at.check_tokens
            if last > at.check_tokens:
                reserve += at.check_cost * last * self._last_passes()
            spent = (self._clock.read() - at.leg_seconds) / max(self._seconds - reserve, self._seconds / 2)
            share = max(share, spent if at.step > at.leg_step else 0)
        return share

    def _checkpoints_due(self) -> int:
        """They come closer together at first, when the model changes fastest."""
        return int(self._share() ** (2 / 3) * self._checkpoints + 1e-9)

    def _working(self, stage: str) -> Working:
        self._reported, share = self._clock.read(), min(self._share(), 1)
        spent = self._reported - self._at.leg_seconds
        left = spent / share - spent if share > 0.01 else self._seconds
        return Working(share, stage, left, self._speed)

    def _check_sane(self, loss: float) -> None:
        if not loss <= self._ceiling:
            raise UserError(
                f"Training diverged at step {self._at.step}: the loss is {loss:.3g}, "
                f"above 10 × ln V = {self._ceiling:.0f}.",
                f"The last good checkpoint is kept. Train again with a --rate below {self._plan.rate:g}.",
            )

    def _losses(self, model: Recurrent, text: Encoded) -> Floats:
        def progress(share: float, stage: str) -> None:
            self._heed_stop()
            if self._clock.read() - self._reported > _REPORT_EVERY:
                self._folder.log(self._working(f"validating {share:.0%}"))

        return known_losses(model, text, progress)

    def _checkpoint(self) -> Iterator[Event]:
        at, model = self._at, Recurrent(self._corpus.vocabulary, self._trainer.network)
        began = self._clock.read()
        losses = self._losses(model, self._sample)
        cost = (self._clock.read() - began) / len(self._sample.ids)
        at.check_cost = min(cost, at.check_cost * 1.2 or math.inf)
        loss = float(losses.mean())
        self._check_sane(loss)

        best = not self._held_out or self._keeper.is_beaten_by(losses, self._sample, settled=at.leg > 0)
        if best:
            self._keeper.keep(model, loss)
        at.worse_in_a_row = at.worse_in_a_row + 1 if loss > self._keeper.loss + _WORSE else 0
        train_loss = at.loss_sum / at.loss_tokens if at.loss_tokens else None
        at.loss_sum, at.loss_tokens = 0.0, 0
        at.leg_checkpoints = self._checkpoints_due()
        # Told before it is saved: a kill between the two repeats this checkpoint, and loses none.
        sample, share = glimpse(model, self._seed + at.step), len(self._sample.ids) / len(self._valid.ids)
        yield Checkpoint(at.step, train_loss, loss if self._held_out else None, best, sample, share)
        self._save()

    def _affordable(self) -> float:
        """How many validation tokens each checkpoint can score, from the cost of a token in FLOPs."""
        return _CHECKING * self._plan.planned_flops / self._checkpoints / self._check_flops

    def _save(self) -> None:
        self._at.seconds = self._saved = self._clock.read()
        header = {"plan": asdict(self._plan), "position": asdict(self._at)}
        self._folder.write(RESUME, header, self._trainer.save())

    def _finish(self) -> Iterator[Event]:
        at, reasons = self._at, [self._why_it_ended()]
        if at.loss_tokens:
            yield from self._checkpoint()
        if not self._held_out:
            yield Ended("done", reasons[0], self._clock.read())
            return

        figure = yield from self._last_check()
        run = self._folder.follow()[1]
        if at.leg and not any(point.best for point in run.curve if point.step > at.leg_step):
            reasons.append("The extra training gained nothing, so the earlier, better weights are kept.")
            if run.measured and run.measured.valid_tokens > figure.valid_tokens:
                figure = run.measured
        if figure.valid_share < 1:
            reasons.append("Scoring all of the validation text would not have kept to the budget.")
        yield replace(figure, reason=" ".join(filter(None, reasons)), seconds=self._clock.read())

    def _last_check(self) -> Generator[Event, None, Ended]:
        """Measure the kept weights on as much validation text as can be afforded."""
        text = thinned(self._valid, self._last_check_tokens())
        if len(text.ids) <= len(self._sample.ids):
            text, loss = self._sample, self._keeper.loss
        else:
            # The last weights may have lost on the sample by chance, so they get a second hearing.
            curve, last = self._folder.follow()[1].curve, None
            if curve and not curve[-1].best:
                last = Recurrent(self._corpus.vocabulary, self._trainer.network)
            loss, last_wins = self._keeper.settle(last, text)
            if last_wins:
                yield replace(curve[-1], best=True)
        share = len(text.ids) / len(self._valid.ids)
        return Ended(
            "done", valid_perplexity=math.exp(loss), valid_tokens=int(text.known.sum()), valid_share=share
        )

    def _why_it_ended(self) -> str:
        """A run that was given a budget ends when that is spent, which needs no saying."""
        if self._overfits():
            return (
                f"It stopped early: {_PATIENCE} checkpoints in a row were worse than the best, "
                "so more training would only overfit."
            )
        if not self._open_ended:
            return ""
        if self._steps and self._at.step - self._at.leg_step >= self._steps:
            epochs = round(self._plan.most_epochs)
            return f"It ended after {epochs} epochs, the most for a run with no budget."
        return "It ended after a minute, the most for a run with no budget."
