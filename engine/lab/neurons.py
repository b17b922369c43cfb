"""The neurons lab: which neuron of a recurrent network has come to track each feature of a text.

Among hundreds of neurons, one will fit anything a little. So the neuron is chosen on one half of the text and
scored on the other, and untrained networks are put through the same test. A feature that occurs in only a few
places is not judged at all: a neuron that responds to anything else in those places would seem to track it.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.base.errors import UserError
from engine.base.formatting import listed_in_full
from engine.base.hints import Fix, Hint
from engine.base.limits import MAX_SEED
from engine.base.messages import N_, Message, _, ngettext, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.evaluation.tracking import auc, correlation
from engine.lab.conditions import Conditions
from engine.lab.features import Feature, features_of
from engine.lab.result import Column, Result, Row
from engine.library.saved import SavedModel
from engine.models.inside import Recurrent
from engine.plots.plot import Passage, Plot, Series

_MOST_TOKENS, _MOST_ACTIVATIONS = 60_000, 20_000_000
_CHUNK, _WARM_UP = 1000, 300  # tokens: a chunk's own, and those before it that set the hidden state
# Each half is cut into so many stretches, and a feature must occur in this many of them to be judged.
_STRETCHES, _FEWEST_STRETCHES = 100, 12
_UNTRAINED_NETWORKS = 3  # the best neuron of one may score 0.91 on a word, and of the next 0.98
# A neuron tracks a feature if it scores so much, and is this share of the way from the untrained score to 1.
# Where that score is nearly 1 already, the least gain keeps a tiny rise from counting as learning.
_GOOD_AUC, _GOOD_CORRELATION = 0.9, 0.7
_CLEAR_GAIN, _LEAST_GAIN = 0.5, 0.05
_PLOTTED, _PASSAGE = 140, 1200  # tokens in the plot, and in the passage, which fills a large screen
_OPENINGS = (20, 60, 180, 540)  # tokens: as much of a passage as a line shows, and larger and larger screens


@dataclass(frozen=True, kw_only=True)
class NeuronRow(Row):
    #: The feature's id, and its label.
    feature: str
    about: Message
    #: The neuron's number.
    unit: int
    measure: Literal["AUC", "r"]
    score: float
    untrained: float
    #: The score minus the untrained one. Features are ranked by it.
    gain: float
    #: 1 if the neuron is high for a yes or a large number, and −1 if it is low.
    sign: int
    #: Whether it tracks the feature and had to learn to, or tracks it little better than an untrained one.
    found: bool
    is_innate: bool

    @property
    def least_good_score(self) -> float:
        return _least_good_score(is_binary=self.measure == "AUC")

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        if self.feature == "position_in_unit":  # in JSON a sequence is a unit, as in --unit
            record["about"] = "the place in the unit"  # not a message
        return record


class BestNeuron(NamedTuple):
    neuron: int
    sign: int
    score: float


def neurons(model: SavedModel, conditions: Conditions, progress: Progress = silent) -> Result[NeuronRow]:
    network = model.language_model
    if not isinstance(network, Recurrent):
        raise UserError(
            _("{model} is not a recurrent network.", model=model.name), _("Choose an rnn, a gru or an lstm.")
        )
    unseen = conditions.unseen_by(model)
    ids = unseen.text.ids[: min(_MOST_TOKENS, _MOST_ACTIVATIONS // network.neurons)]
    pieces = model.codec.pieces(ids.tolist(), unseen.text.spellings)
    features = features_of(pieces, ids == model.codec.end, conditions.words)
    testable = [feature for feature in features if occurs_enough(feature)]
    if not testable:
        raise UserError(
            _("No feature occurs often enough in {text} to test a neuron on.", text=unseen.name),
            Hint(Fix.GIVE_TEXT),
        )

    stages = 1 + _UNTRAINED_NETWORKS
    untrained_scores = []
    for twin in range(_UNTRAINED_NETWORKS):
        seed = (conditions.settings.seed * _UNTRAINED_NETWORKS + twin) % MAX_SEED
        reading = portion(progress, twin, stages, _("reading the text untrained"))
        values = activations(network.untrained(seed), ids, reading)
        untrained_scores.append([best_neuron(values, feature).score for feature in testable])
    values = activations(network, ids, portion(progress, stages - 1, stages, _("reading the text")))
    tested = []
    for feature, untrained in zip(testable, np.max(untrained_scores, axis=0).tolist(), strict=True):
        best = best_neuron(values, feature)
        row = _row(model.name, feature, best, untrained)
        tested.append(
            (row, _plot(row, feature, pieces, values[:, row.unit], conditions.looks.get(row.model)))
        )
    rows, plots = zip(*sorted(tested, key=lambda pair: -pair[0].gain), strict=True)
    first_found = next((index for index, row in enumerate(rows) if row.found), 0)
    method = _(
        "Each neuron was chosen on the first half of that text, and scored on the second. "
        "A feature needs {needed} separate occurrences in each half.",
        needed=_FEWEST_STRETCHES,
    )
    return Result(
        title=_("Neurons of {model}", model=model.name),
        columns=_columns(),
        rows=list(rows),
        plots=list(plots),
        headline=_headline(rows[first_found]),
        conclusion=Note(_conclusion(list(rows))),
        tested_on=unseen.name,
        details=[Note(method)],
        warnings=[*unseen.warnings, *_too_rare([each for each in features if each not in testable])],
        has_plot_for_each_row=True,
        opening_row=first_found,
    )


# Measuring


def activations(network: Recurrent, ids: Ids, progress: Progress = silent, chunk: int = _CHUNK) -> Floats:
    """(tokens, neurons): each neuron's value after each token. Chunks of the text are read as one batch."""
    values = np.empty((len(ids), network.neurons), np.float32)
    starts = np.arange(0, len(ids), chunk)
    states = [network.read(ids[max(start - _WARM_UP, 0) : start].tolist()) for start in starts]
    for offset in range(min(chunk, len(ids))):
        progress(offset / chunk, Message())
        positions = starts[starts + offset < len(ids)] + offset  # the last chunk may end early
        states = network.advance(states[: len(positions)], ids[positions].tolist())
        values[positions] = [network.neuron_values(state) for state in states]
    return values


def occurs_enough(feature: Feature) -> bool:
    """An occurrence ends where the value falls: at a closing bracket, say. A cluster of them counts once."""
    for half in np.split(feature.values, [len(feature.values) // 2]):
        falls = np.flatnonzero(np.diff(half.astype(float)) < 0)
        if len(np.unique(falls * _STRETCHES // max(len(half), 1))) < _FEWEST_STRETCHES:
            return False
    return True


def best_neuron(values: Floats, feature: Feature) -> BestNeuron:
    """The neuron is chosen on the first half of the activations, and scored on the second."""
    middle = len(values) // 2
    first_half, second_half = slice(middle), slice(middle, None)

    def measure(neuron_values: Floats, half: slice) -> Floats:
        if feature.is_binary:
            return auc(neuron_values[half], feature.values[half].astype(bool))
        return correlation(neuron_values[half], feature.values[half].astype(float))

    baseline = 0.5 if feature.is_binary else 0.0
    leads = measure(values, first_half) - baseline
    neuron = int(np.abs(leads).argmax())
    sign = 1 if leads[neuron] >= 0 else -1
    [score] = measure(sign * values[:, [neuron]], second_half)
    return BestNeuron(neuron, sign, max(float(score), 0))  # under 0, its sign differs between the halves


def _least_good_score(is_binary: bool) -> float:
    return _GOOD_AUC if is_binary else _GOOD_CORRELATION


def _row(model: str, feature: Feature, best: BestNeuron, untrained: float) -> NeuronRow:
    is_good = best.score >= _least_good_score(feature.is_binary)
    is_learned = best.score - untrained >= max(_CLEAR_GAIN * (1 - untrained), _LEAST_GAIN)
    return NeuronRow(
        model=model,
        feature=feature.name,
        about=feature.label,
        unit=best.neuron,
        measure="AUC" if feature.is_binary else "r",
        score=best.score,
        untrained=untrained,
        gain=best.score - untrained,
        sign=best.sign,
        found=is_good and is_learned,
        is_innate=is_good and not is_learned,
    )


# Concluding


def _headline(row: NeuronRow) -> Message:
    if row.found:
        template = N_("Nobody told it to, but neuron {neuron} has learned to track {feature}.")
    elif row.is_innate:
        template = N_("Neuron {neuron} tracks {feature}, but an untrained network has one nearly as good.")
    else:
        template = N_("No single neuron tracks {feature}. Neuron {neuron} comes closest.")
    return _(template, neuron=row.unit, feature=row.about)


def _conclusion(rows: list[NeuronRow]) -> Message:
    findings = [
        _(
            "Neuron {neuron} tracks {feature} ({metric} {score:.2f}, against {untrained:.2f} untrained).",
            neuron=row.unit,
            feature=row.about,
            metric=row.measure,
            score=row.score,
            untrained=row.untrained,
        )
        for row in rows
        if row.found
    ]
    if missing := [row.about for row in rows if not row.found]:
        findings.append(
            ngettext(
                "No single neuron has learned to track {features}.",
                "No single neuron has learned to track any of these: {features}.",
                len(missing),
                features=listed_in_full(missing),
            )
        )
    return sentences(*findings)


def _too_rare(features: list[Feature]) -> list[Note]:
    labels = [feature.label for feature in features]
    return [Note(_("Too rare to test: {features}.", features=listed_in_full(labels)))] if labels else []


# Showing


def _columns() -> list[Column[NeuronRow]]:
    return [
        Column(
            _("feature"), lambda row: row.about, "", _("What a neuron might keep track of."), is_label=True
        ),
        Column(_("neuron"), lambda row: row.unit, "d", _("The neuron that follows it best."), is_label=True),
        Column(
            _("metric"),
            lambda row: row.measure,
            "s",
            _("AUC is for a yes or a no, and a coin gets 0.5. r is the correlation with a number."),
            is_label=True,
        ),
        Column(
            _("score"),
            lambda row: row.score,
            ".2f",
            _("1 is perfect. A coin gets an AUC of 0.5, and an r of 0."),
        ),
        Column(
            _("untrained"),
            lambda row: row.untrained,
            ".2f",
            _("The best neuron's score if the weights are random."),
        ),
        Column(
            _("gain"),
            lambda row: row.gain,
            ".2f",
            _("What training has added to the score. The largest comes first."),
        ),
        Column(
            _("tracks it"),
            _tracks_it,
            "s",
            _(
                "Yes for an AUC of {auc} or an r of {correlation}, well above the untrained score.",
                auc=_GOOD_AUC,
                correlation=_GOOD_CORRELATION,
            ),
        ),
    ]


def _tracks_it(row: NeuronRow) -> Message:
    if row.is_innate:
        # Translators: a neuron of an untrained network tracks the feature too.
        return _("untrained too")
    return _("yes") if row.found else _("no")


def liveliest_start(truth: Floats | Mask) -> int:
    """Where in the scoring half the feature is most evenly high and low. The neuron has no say in this."""
    middle = len(truth) // 2
    starts = np.arange(middle, max(len(truth) - _OPENINGS[-1], middle) + 1)
    highs_before = np.concatenate([[0], np.cumsum(truth > truth.mean())])
    evenness = np.ones(len(starts))
    for length in _OPENINGS:
        stops = np.minimum(starts + length, len(truth))
        share = (highs_before[stops] - highs_before[starts]) / (stops - starts)
        evenness *= share * (1 - share)
    return int(starts[evenness.argmax()])


def _plot(row: NeuronRow, feature: Feature, pieces: list[str], values: Floats, look: int | None) -> Plot:
    """The neuron along a stretch of the scoring half, with the feature scaled to the neuron's range."""
    start = liveliest_start(feature.values)
    plotted, read = slice(start, start + _PLOTTED), slice(start, start + _PASSAGE)
    shown, truth = values[plotted], row.sign * feature.values[plotted].astype(float)
    scaled_truth = np.interp(truth, (truth.min(), truth.max()), (shown.min(), shown.max()))
    series = [
        Series(_("neuron {neuron}", neuron=row.unit), list(enumerate(shown.tolist())), look=look),
        Series(_("the truth, scaled"), list(enumerate(scaled_truth.tolist())), "faint"),
    ]
    return Plot(
        _("Neuron {neuron} and {feature}", neuron=row.unit, feature=row.about),
        _("tokens of held-out text"),
        _("activation"),
        series,
        passage=Passage(pieces[read], values[read].tolist(), feature.values[read].tolist()),
        headline=_headline(row),
    )
