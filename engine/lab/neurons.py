"""The units lab: which of a recurrent network's units has come to track each feature of a text.

Among hundreds of units, one will fit anything a little. So the unit is chosen on one half of the text and
scored on the other, and untrained networks are put through the same test. A feature that occurs in only a few
places is not judged at all: a unit that answers to anything else in those places would seem to track it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.limits import MAX_SEED
from engine.base.progress import Progress, portion, silent
from engine.evaluation.tracking import auc, correlation
from engine.lab.conditions import Conditions
from engine.lab.features import Feature, features_of
from engine.lab.remarks import ChosenOnOneHalf, TooRare
from engine.lab.result import Column, Result, Row
from engine.lab.verdicts import NeuronFindings, Tracker
from engine.library.saved import SavedModel
from engine.models.inside import Recurrent
from engine.plots.plot import Plot, Series

_MOST_TOKENS, _MOST_VALUES = 60_000, 20_000_000
_LANE, _LEAD_IN = 1000, 300  # tokens: a lane's own, and those that it reads first
# Each half is cut into so many stretches, and a feature must occur in this many of them to be judged.
_STRETCHES, _FEWEST_STRETCHES = 100, 12
_UNTRAINED_NETWORKS = 3  # the best unit of one may score 0.91 on a word, and of the next 0.98
# A unit tracks a feature if it scores so much, and is this share of the way from the untrained score to 1.
# Where that score is nearly 1 already, the least gain keeps a sliver from counting as learning.
_GOOD_AUC, _GOOD_CORRELATION = 0.9, 0.7
_CLEAR_GAIN, _LEAST_GAIN = 0.5, 0.05
_PLOTTED_BEFORE, _PLOTTED_AFTER = 20, 120  # tokens on each side of the feature's first change


@dataclass(frozen=True, kw_only=True)
class NeuronRow(Row):
    feature: str
    about: str
    unit: int
    #: "AUC" or "r".
    measure: str
    score: float
    untrained: float
    #: The score minus the untrained one. Features are ranked by it.
    gain: float
    #: 1 if the unit is high for a yes or a large number, and −1 if it is low.
    sign: int
    #: Whether it tracks the feature and had to learn to, or tracks it little better than an untrained one.
    found: bool
    is_innate: bool

    @property
    def verdict(self) -> str:
        if self.is_innate:
            return "untrained too"
        return "yes" if self.found else "no"

    @property
    def tracker(self) -> Tracker:
        return Tracker(self.about, self.unit, self.measure, self.score, self.untrained, self.found)


class _Best(NamedTuple):
    unit: int
    sign: int
    score: float


_COLUMNS: list[Column[NeuronRow]] = [
    Column("feature", lambda row: row.about, "", "What a unit might keep track of.", is_label=True),
    Column("unit", lambda row: row.unit, "d", "The unit that follows it best.", is_label=True),
    Column(
        "by",
        lambda row: row.measure,
        "s",
        "AUC is for a yes or a no, and a coin gets 0.5. r is the correlation with a number.",
        is_label=True,
    ),
    Column("score", lambda row: row.score, ".2f", "1 is perfect. A coin gets an AUC of 0.5, and an r of 0."),
    Column("untrained", lambda row: row.untrained, ".2f", "The best unit's score if the weights are random."),
    Column(
        "gain", lambda row: row.gain, ".2f", "What training has added to the score. The largest comes first."
    ),
    Column(
        "tracks it",
        lambda row: row.verdict,
        "s",
        f"Yes for an AUC of {_GOOD_AUC} or an r of {_GOOD_CORRELATION}, well above the untrained score.",
    ),
]


def units(model: SavedModel, conditions: Conditions, progress: Progress = silent) -> Result[NeuronRow]:
    network = model.language_model
    if not isinstance(network, Recurrent):
        raise UserError(f"{model.name} is not a recurrent network.", "Choose an rnn, a gru or an lstm.")
    unseen = conditions.unseen_by(model)
    ids = unseen.text.ids[: min(_MOST_TOKENS, _MOST_VALUES // network.units)]
    pieces = model.codec.pieces(ids.tolist(), unseen.text.spellings)
    features = features_of(pieces, ids == model.codec.end, conditions.words)
    testable = [feature for feature in features if _occurs_enough(feature)]
    if not testable:
        raise UserError(
            f"No feature occurs often enough in {unseen.name} to test a unit on.", Hint(Fix.GIVE_TEXT, "more")
        )

    stages = 1 + _UNTRAINED_NETWORKS
    untrained_scores = []
    for twin in range(_UNTRAINED_NETWORKS):
        seed = (conditions.settings.seed * _UNTRAINED_NETWORKS + twin) % MAX_SEED
        reading = portion(progress, twin, stages, "reading the text untrained")
        values = _unit_values(network.untrained(seed), ids, reading)
        untrained_scores.append([_best_unit(values, feature).score for feature in testable])
    values = _unit_values(network, ids, portion(progress, stages - 1, stages, "reading the text"))
    tested = []
    for feature, untrained in zip(testable, np.max(untrained_scores, axis=0).tolist(), strict=True):
        best = _best_unit(values, feature)
        plot = _plot(feature, values[:, best.unit], best, conditions.looks.get(model.name))
        tested.append((_row(model.name, feature, best, untrained), plot))
    rows, plots = zip(*sorted(tested, key=lambda pair: -pair[0].gain), strict=True)

    too_rare = tuple(feature.about for feature in features if feature not in testable)
    return Result(
        title=f"Units of {model.name}",
        columns=_COLUMNS,
        rows=list(rows),
        plots=list(plots),
        conclusion=NeuronFindings(tuple(row.tracker for row in rows)),
        tested_on=unseen.name,
        details=[ChosenOnOneHalf()],
        cautions=[*unseen.cautions, TooRare(too_rare, _FEWEST_STRETCHES)] if too_rare else unseen.cautions,
        has_plot_for_each_row=True,
    )


def _unit_values(network: Recurrent, ids: Ids, progress: Progress) -> Floats:
    """(tokens, units): the values after each token. Lanes of the text are read side by side, for speed."""
    values = np.empty((len(ids), network.units), np.float32)
    starts = np.arange(0, len(ids), _LANE)
    states = [network.read(ids[max(start - _LEAD_IN, 0) : start].tolist()) for start in starts]
    for offset in range(min(_LANE, len(ids))):
        progress(offset / _LANE, "")
        positions = starts[starts + offset < len(ids)] + offset  # the last lane may end early
        states = network.advance(states[: len(positions)], ids[positions].tolist())
        values[positions] = [network.neuron_values(state) for state in states]
    return values


def _occurs_enough(feature: Feature) -> bool:
    """An occurrence ends where the value falls: at a closing bracket, say. A cluster of them counts once."""
    for half in np.split(feature.values, [len(feature.values) // 2]):
        falls = np.flatnonzero(np.diff(half.astype(float)) < 0)
        if len(np.unique(falls * _STRETCHES // max(len(half), 1))) < _FEWEST_STRETCHES:
            return False
    return True


def _best_unit(values: Floats, feature: Feature) -> _Best:
    middle = len(values) // 2
    first_half, second_half = slice(middle), slice(middle, None)

    def measure(neuron_values: Floats, half: slice) -> Floats:
        if feature.is_yes_or_no:
            return auc(neuron_values[half], feature.values[half].astype(bool))
        return correlation(neuron_values[half], feature.values[half].astype(float))

    chance = 0.5 if feature.is_yes_or_no else 0.0
    leads = measure(values, first_half) - chance
    unit = int(np.abs(leads).argmax())
    sign = 1 if leads[unit] >= 0 else -1
    [score] = measure(sign * values[:, [unit]], second_half)
    return _Best(unit, sign, max(float(score), 0))  # under 0, it has turned the other way up


def _row(model: str, feature: Feature, best: _Best, untrained: float) -> NeuronRow:
    is_good = best.score >= (_GOOD_AUC if feature.is_yes_or_no else _GOOD_CORRELATION)
    is_learned = best.score - untrained >= max(_CLEAR_GAIN * (1 - untrained), _LEAST_GAIN)
    return NeuronRow(
        model=model,
        feature=feature.name,
        about=feature.about,
        unit=best.unit,
        measure="AUC" if feature.is_yes_or_no else "r",
        score=best.score,
        untrained=untrained,
        gain=best.score - untrained,
        sign=best.sign,
        found=is_good and is_learned,
        is_innate=is_good and not is_learned,
    )


def _plot(feature: Feature, values: Floats, best: _Best, look: int | None) -> Plot:
    """The unit along a stretch of the scoring half, with the feature stretched to the unit's range."""
    middle = len(values) // 2
    first_switch = middle + int(np.argmax(feature.values[middle:] != feature.values[middle]))
    stretch = slice(max(first_switch - _PLOTTED_BEFORE, 0), first_switch + _PLOTTED_AFTER)
    shown, truth = values[stretch], best.sign * feature.values[stretch].astype(float)
    stretched_truth = np.interp(truth, (truth.min(), truth.max()), (shown.min(), shown.max()))
    series = [
        Series(f"unit {best.unit}", list(enumerate(shown.tolist())), look=look),
        Series(f"{feature.about}, scaled to fit", list(enumerate(stretched_truth.tolist())), "faint"),
    ]
    return Plot(f"Unit {best.unit} and {feature.about}", "tokens of held-out text", "value", series)
