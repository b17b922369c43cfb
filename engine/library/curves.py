"""A network's learning curves, and the baseline that they must get under: the best n-gram's perplexity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.base.arrays import exp_or_infinity
from engine.base.errors import EXPECTED
from engine.base.formatting import at_least_one_percent, show_perplexity
from engine.base.messages import N_, _
from engine.base.records import checked
from engine.evaluation.perplexity import perplexity
from engine.library.listing import Listing, best_ngram
from engine.library.saved import SavedModel
from engine.plots.plot import Landmark, Plot, Point, Series
from engine.store.events import Run
from engine.store.folder import RESUME, Folder
from engine.store.home import Home
from engine.training.schedule import Position
from engine.training.trend import Shape, trend_of
from engine.training.validation import thinned

SHAPE_LABELS = {
    Shape.DIVERGING: N_("diverging"),
    Shape.OVERFITTING: N_("overfitting"),
    Shape.IMPROVING: N_("still improving"),
    Shape.UNSTABLE: N_("unstable"),
    Shape.LEVEL: N_("levelled off"),
}

_HEADROOM = 30  # times the perplexity at which the curves begin


class Baseline(NamedTuple):
    """An n-gram's perplexity on the same tokens as a network's validation curve."""

    model: str
    perplexity: float


def learning_curves(name: str, run: Run, baseline: Baseline | None, looks: Mapping[str, int]) -> Plot | None:
    """Perplexity against steps, if it has taken any, with the best checkpoint and what the curves say."""
    points = run.curve
    if not any(point.step for point in points):
        return None
    share = points[-1].valid_share
    series = []
    if validation := _curve({point.step: point.valid_loss for point in points}):
        series.append(Series(_("validation"), validation, look=looks.get(name)))
    if baseline:
        # A model has one validation perplexity, on the whole text. Its baseline on a part gets no number.
        label = _("n-gram")
        if share == 1:
            label = _("n-gram {perplexity}", perplexity=show_perplexity(baseline.perplexity))
        series.append(
            Series(label, [(points[0].step, baseline.perplexity)], "level", looks.get(baseline.model))
        )

    if training := _curve({point.step: point.train_loss for point in points if point.train_share}):
        series.append(Series(_("training"), training, "faint"))
    else:
        with_dropout = _curve({point.step: point.train_loss for point in points})
        series.append(Series(_("training, with dropout on"), with_dropout, "faint"))
    title = _("How {model} learned", model=name)
    if validation and share < 1:
        title = _(
            "How {model} learned, measured on {share:.0%} of the validation set",
            model=name,
            share=at_least_one_percent(share),
        )
    landmarks, top = _landmarks(run), ceiling_of(series)
    return Plot(title, _("step"), _("perplexity"), series, log_y=True, landmarks=landmarks, y_top=top)


def _landmarks(run: Run) -> list[Landmark]:
    landmarks = []
    if run.best and run.best.valid_loss is not None and math.isfinite(run.best.valid_loss):
        landmarks.append(Landmark((run.best.step, exp_or_infinity(run.best.valid_loss)), _("best")))
    if (trend := trend_of(run.curve)) and trend.shape is not Shape.LEVEL:
        landmarks.append(Landmark((trend.since.step, 1), _(SHAPE_LABELS[trend.shape]), is_stretch=True))
    return landmarks


def ceiling_of(series: Sequence[Series]) -> float:
    """A run that diverges may reach any perplexity at all."""
    return _HEADROOM * max((each.points[0][1] for each in series if each.points), default=math.inf)


def gradient_peaks(run: Run) -> list[Point]:
    return [peak for point in run.curve for peak in point.gradient_peaks]


def gradient_curve(name: str, run: Run, looks: Mapping[str, int]) -> Plot | None:
    if not (peaks := gradient_peaks(run)):
        return None
    series = [Series(_("before clipping"), peaks, look=looks.get(name))]
    if clip := run.sizes.get("clip"):
        series.append(Series(_("clipped to {norm:g}", norm=clip), [(peaks[0][0], clip)], "level"))
    title = _("The gradient of {model}: its largest norm in each few steps", model=name)
    return Plot(title, _("step"), _("gradient norm"), series, log_y=True)


def _curve(losses: Mapping[int, float | None]) -> list[tuple[float, float]]:
    return [(step, exp_or_infinity(loss)) for step, loss in losses.items() if loss is not None]


@dataclass
class Baselines:
    """Remembers what it has measured, so that it can be asked at each redrawing."""

    home: Home
    _measured: dict[tuple[float, float], Baseline | None] = field(default_factory=dict)

    def of(self, network: Listing, listings: list[Listing]) -> Baseline | None:
        ngram = best_ngram(network.corpus_key, listings)
        if ngram is None or len(network.run.curve) < 2:
            return None
        pair = network.created, ngram.created
        if pair not in self._measured:
            ngrams_folder, networks_folder = (
                Folder(self.home.models / each.name) for each in (ngram, network)
            )
            self._measured[pair] = measure_baseline(ngrams_folder, networks_folder)
        return self._measured[pair]


def measure_baseline(ngram: Folder, network: Folder) -> Baseline | None:
    try:
        measured = _perplexity_on_same_tokens(ngram, network)
    except EXPECTED:
        return None  # the curve is drawn without it
    return Baseline(ngram.name, measured) if measured else None


def _perplexity_on_same_tokens(ngram: Folder, network: Folder) -> float | None:
    """The n-gram's, on the part of the validation set that the network's checkpoints score."""
    with network.reading():
        position = checked(network.read_header(RESUME)["position"], Position)
    listing = Listing.of(ngram)
    if listing.corpus and position.validation_tokens >= listing.corpus.valid_tokens:
        return listing.run.valid_perplexity
    model = SavedModel.load(ngram)
    if not model.corpus:
        return None
    text = thinned(model.corpus.valid, position.validation_tokens)
    log_probs = model.language_model.score(text.ids)
    return perplexity(log_probs[text.known])
