"""Trains an n-gram model: counts it, chooses its order if none was given, and smooths it."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import NoRoom
from engine.base.formatting import listed
from engine.base.limits import MAX_ORDER
from engine.base.messages import N_, _, ngettext
from engine.base.settings import Settings, setting
from engine.models.ngram.counting import Counts, count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.ngram.smoothing import SMOOTHERS
from engine.store.events import Event, Noted, Planned, Working
from engine.store.files import SpilledArrays
from engine.training.counted import finish_counting, validation_perplexity
from engine.training.job import TrainingJob
from engine.training.schedule import Stopwatch

USUAL_ORDER = 3  # where there is no validation set to choose by
_LEAST_GAIN = 1.001  # the search ends at an order that lowers the perplexity by less than this ratio
_NEAR_BEST = 1.01  # and takes the lowest order within this ratio of the best
# For the progress bar.
_COUNTING_SHARE, _SMOOTHING_FROM = 0.6, 0.8
_HALFWAY_ORDER = 4  # of a search, whose end is not known


@dataclass(frozen=True)
class NgramSettings(Settings):
    order: int | None = setting(
        None, N_("Tokens in an n-gram. By default, the lowest within 1% of the best."), low=1, high=MAX_ORDER
    )
    smoothing: str = setting(
        "kneser-ney", N_("How probability is set aside for what was never seen."), choices=SMOOTHERS
    )
    alpha: float = setting(
        1.0,
        N_("What add smoothing adds to every count."),
        low=1e-9,
        high=1000,
        only_with=("smoothing", "add"),
    )

    def nickname(self) -> str:
        """Such as kn3."""
        return f"{SMOOTHERS[self.smoothing].abbreviation}{self.order or ''}"


class _Fitted(NamedTuple):
    model: Ngram
    fallback_orders: list[int]
    valid_perplexity: float | None


def train_ngram(job: TrainingJob[NgramSettings]) -> Iterator[Event]:
    settings, trainer = job.settings, _Trainer(job)
    if settings.order is None and job.corpus.validates:
        fitted = yield from trainer.fit_best_order()
    else:
        fitted = yield from trainer.fit_order(settings.order or USUAL_ORDER)
    model, fallback_orders, valid_perplexity = fitted

    yield Planned({"order": model.order, "smoothing": settings.smoothing})
    if trainer.order_too_large:
        yield Noted(
            _(
                "Order {order} would not fit in memory, so this is the best order below it.",
                order=trainer.order_too_large,
            )
        )
    if fallback_orders:
        yield Noted(
            ngettext(
                "The counts give no valid discounts at order {orders}, so the fallback discounts are used.",
                "The counts give no valid discounts at orders {orders}, so the fallback discounts are used.",
                len(fallback_orders),
                orders=listed(fallback_orders, most=MAX_ORDER),
            )
        )
    if settings.alpha != 1 and settings.smoothing != "add":
        yield Noted(_("alpha plays no part here: only add smoothing uses it."))
    yield from finish_counting(job, model, valid_perplexity, trainer.clock)


class _Trainer:
    def __init__(self, job: TrainingJob[NgramSettings]) -> None:
        self._job, self._corpus = job, job.corpus
        self.clock = Stopwatch()
        self._spilled = SpilledArrays(job.folder.path)
        #: The lowest order for which there was no memory.
        self.order_too_large: int | None = None

    def fit_order(self, order: int) -> Generator[Event, None, _Fitted]:
        counter = count(self._corpus.train, len(self._corpus.vocabulary.tokens))
        counts = []
        for n in range(1, order + 1):
            yield Working(_COUNTING_SHARE * (n - 1) / order, _("counting {n}-grams", n=n))
            self._poll()
            counts.append(self._on_disk(next(counter)))
        del counter  # it holds arrays as long as the text
        yield Working(_SMOOTHING_FROM, _("smoothing"))
        return self._fit(counts)

    def fit_best_order(self) -> Generator[Event, None, _Fitted]:
        counts, perplexities = yield from self._try_orders()
        best = min(perplexities)
        # Unsmoothed, only the unigram model would find the validation text possible.
        if math.isfinite(best) and self._job.settings.smoothing != "mle":
            order = next(n for n, each in enumerate(perplexities, 1) if each <= best * _NEAR_BEST)
            del counts[order:]

        yield Working(_SMOOTHING_FROM, _("smoothing"))
        while len(counts) > 1:
            try:
                return self._fit(counts)
            except (NoRoom, MemoryError):
                self.order_too_large = len(counts)
                counts.pop()
        return self._fit(counts)

    def _try_orders(self) -> Generator[Event, None, tuple[list[Counts], list[float]]]:
        """The counts and the validation perplexity of order 1, 2, 3 and so on, until they stop gaining."""
        counter = count(self._corpus.train, len(self._corpus.vocabulary.tokens))
        counts: list[Counts] = []
        perplexities: list[float] = []
        for n in range(1, MAX_ORDER + 1):
            yield Working(n / (n + _HALFWAY_ORDER), _("counting {n}-grams", n=n))
            self._poll()
            try:
                counts.append(self._on_disk(next(counter)))
                perplexity = self._fit(counts).valid_perplexity or math.inf
            except (NoRoom, MemoryError):
                if n == 1:
                    raise
                self.order_too_large = n
                return counts[: n - 1], perplexities
            gained = perplexity * _LEAST_GAIN < min(perplexities, default=math.inf)
            perplexities.append(perplexity)
            if n >= USUAL_ORDER and not gained:
                break
        return counts, perplexities

    def _fit(self, counts: list[Counts]) -> _Fitted:
        settings, vocabulary = self._job.settings, self._corpus.vocabulary
        model, fallbacks = estimate(counts, vocabulary, settings.smoothing, settings.alpha, self._poll)
        return _Fitted(model, fallbacks, validation_perplexity(model, self._corpus, self._poll))

    def _on_disk(self, counts: Counts) -> Counts:
        """Only an order or two are worked on at a time, so those of a large text wait on disk."""
        return Counts(**{name: self._spilled.spill(array) for name, array in vars(counts).items()})

    def _poll(self, share: float = 0, stage: str = "") -> None:
        """The progress callback: the stopwatch must be read often, and a stop heeded."""
        self._spilled.release()
        self.clock.read()
        self._job.heed_stop()
