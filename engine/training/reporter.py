"""Tells the log, twice a second, how far a network's run has come."""

from engine.base.settings import Settings
from engine.store.events import Working
from engine.training.budget import Schedule
from engine.training.job import TrainingJob

_REPORT_EVERY = 0.5  # seconds
_ENOUGH_TO_EXTRAPOLATE = 0.01  # a share of the budget


class Reporter:
    def __init__(self, job: TrainingJob[Settings], schedule: Schedule) -> None:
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
            self._report("training")

    def validating(self, share: float, stage: str) -> None:
        """The progress callback of a pass over validation text."""
        self._job.heed_stop()
        if self._is_due():
            self._report(f"validating {share:.0%}")

    def _is_due(self) -> bool:
        return self._clock.read() - self._reported_at > _REPORT_EVERY

    def _report(self, stage: str) -> None:
        share = min(self._schedule.share_spent(), 1)
        seconds_left = self._schedule.seconds
        if share > _ENOUGH_TO_EXTRAPOLATE:
            taken = self._schedule.seconds_taken()
            seconds_left = taken / share - taken
        self._job.folder.log(Working(share, stage, seconds_left, self._tokens_per_second))
        self._reported_at = self._clock.read()
