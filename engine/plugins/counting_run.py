"""Trains a user's counting class in the worker, with its progress in the log."""

from collections.abc import Iterator

from engine.base.notes import Remark
from engine.base.progress import listening
from engine.base.settings import Settings
from engine.plugins.counting import ABOUT_MARKERS, TOLERANCE, CountingModel
from engine.plugins.plugin import Plugin
from engine.store.events import Event, Noted, Working
from engine.training.clock import Stopwatch
from engine.training.counted import finish_counting, validation_perplexity
from engine.training.job import TrainingJob

_REPORT_EVERY = 0.5  # seconds


class DoesNotSumToOne(Remark, frozen=True):
    kind: str
    total: float

    def statement(self) -> str:
        outcome = (
            "so they are scaled down, which is slow" if self.total > 1 else "which raises its perplexity"
        )
        return (
            f"{self.kind}'s probabilities add up to {self.total:.4g}, {outcome}. `nextword check` says more."
        )


def train(plugin: Plugin, job: TrainingJob[Settings]) -> Iterator[Event]:
    clock, vocabulary = Stopwatch(), job.corpus.vocabulary
    reported_at = clock.read()

    def progress(share: float, stage: str) -> None:
        nonlocal reported_at
        if clock.read() - reported_at > _REPORT_EVERY:
            reported_at = clock.read()
            job.heed_stop()
            job.folder.log(Working(share, stage))

    yield Working(0, "counting")
    events: list[Event] = []
    with listening(progress):
        model = CountingModel(plugin, vocabulary, job.corpus.train)
        furthest = max(model.some_totals) if model.sums.has_excess else min(model.some_totals)
        if abs(furthest - 1) > TOLERANCE and not model.sums.counts_start:
            events.append(Noted.of(DoesNotSumToOne(plugin.name, furthest)))
        if not model.knows_the_end:
            never_ends = f"{plugin.name} takes </s> for an unknown word, which raises its perplexity."
            events.append(Noted(f"{never_ends} {ABOUT_MARKERS}"))
        events += finish_counting(job, model, validation_perplexity(model, job.corpus, progress), clock)
    yield from events
