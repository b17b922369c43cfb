"""Trains an n-gram model, as a generator of events."""

import math
from collections.abc import Iterator

from engine.corpus.corpus import Corpus
from engine.errors import NoRoom
from engine.evaluation.perplexity import perplexity
from engine.limits import MAX_ORDER
from engine.models.ngram.counting import Counts, count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.progress import Cancelled
from engine.store.events import Checkpoint, Ended, Event, Noted, Planned, Working
from engine.store.folder import WEIGHTS, Folder
from engine.training.clock import Stopwatch
from engine.training.glimpse import glimpse
from engine.training.settings import Training

_USUAL_ORDER = 3  # where validation text cannot tell
_WORTH_GOING_ON, _NEAR_BEST = 1.001, 1.01


def train_ngram(folder: Folder, corpus: Corpus, settings: Training) -> Iterator[Event]:
    clock, valid = Stopwatch(), corpus.valid

    def check_stop(share: float, stage: str) -> None:
        clock.read()
        if folder.asked_to_stop():
            raise Cancelled

    def fit(counts: list[Counts]) -> tuple[Ngram, list[int], float | None]:
        model, fallbacks = estimate(counts, corpus.vocabulary, settings.smoothing, settings.alpha, check_stop)
        if not corpus.validates:
            return model, fallbacks, None
        return model, fallbacks, perplexity(model.score(valid.ids, progress=check_stop)[valid.known])

    searching = settings.order is None and corpus.validates
    highest = settings.order or (MAX_ORDER if searching else _USUAL_ORDER)
    counter, counts, figures = count(corpus.train, len(corpus.vocabulary.tokens)), [], []
    too_large = None  # the lowest order for which there is no memory
    for n in range(1, highest + 1):
        yield Working(n / (n + 4) if searching else 0.6 * (n - 1) / highest, f"counting {n}-grams")
        check_stop(0, "")
        try:
            counts.append(next(counter))
            if searching:
                figures.append(fit(counts)[2] or math.inf)
        except (NoRoom, MemoryError):
            if not figures:
                raise
            too_large = n
            del counts[len(figures) :]
            break
        if searching and n >= _USUAL_ORDER and not figures[-1] * _WORTH_GOING_ON < min(figures[:-1]):
            break
    del counter
    if figures and math.isfinite(best := min(figures)) and settings.smoothing != "mle":
        del counts[next(n for n, figure in enumerate(figures, 1) if figure <= best * _NEAR_BEST) :]

    yield Working(0.8, "smoothing")
    while True:
        try:
            model, fallbacks, figure = fit(counts)
            break
        except (NoRoom, MemoryError):
            if not searching or len(counts) == 1:
                raise
            too_large = len(counts)
            del counts[-1]
    del counts
    yield Planned({"order": model.order, "smoothing": settings.smoothing})
    if too_large:
        yield Noted(f"Order {too_large} would not fit in memory, so this is the best order below it.")
    if fallbacks:
        orders = f"order{'s' * (len(fallbacks) > 1)} {', '.join(map(str, fallbacks))}"
        yield Noted(f"The counts give no valid discounts at {orders}, so the fallback discounts are used.")
    if settings.alpha != 1 and settings.smoothing != "add":
        yield Noted("alpha plays no part here: only add smoothing uses it.")
    folder.write(WEIGHTS, *model.save())
    yield Checkpoint(0, None, math.log(figure) if figure else None, True, glimpse(model, settings.seed))
    yield Ended("done", "", clock.read(), figure, int(valid.known.sum()) if figure else 0)
