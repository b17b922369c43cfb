"""The units lab: which of a recurrent network's units has come to track each feature of a text.

Among hundreds of units, one will fit anything a little. So the unit is chosen on one half of the text and
scored on the other, and an untrained network is put through the same test.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ids
from engine.errors import UserError
from engine.evaluation.tracking import auc, correlation
from engine.lab.conditions import Conditions
from engine.lab.features import Feature, features_of
from engine.lab.remarks import ChosenOnOneHalf, TooRare
from engine.lab.result import Column, Result, Row
from engine.lab.verdicts import Tracker, UnitFindings
from engine.library.saved import SavedModel
from engine.models.inside import Recurrent
from engine.plots.plot import Plot, Series
from engine.progress import Progress, portion, silent
from engine.remedies import Action, Remedy

_MOST_TOKENS, _MOST_VALUES = 60_000, 20_000_000
_LANE, _LEAD_IN = 1000, 300  # tokens: a lane's own, and those that it reads first
_FEWEST_SWITCHES = 4  # in each half, for a figure to mean anything
# A unit tracks a feature if it scores so much, and is this share of the way from the untrained score to 1.
# Where that score is nearly 1 already, the least gain keeps a sliver from counting as learning.
_GOOD_AUC, _GOOD_CORRELATION = 0.9, 0.7
_CLEAR_GAIN, _LEAST_GAIN = 0.5, 0.02
_PLOTTED_BEFORE, _PLOTTED_AFTER = 20, 120  # tokens on each side of the feature's first change


@dataclass(frozen=True, kw_only=True)
class UnitRow(Row):
    feature: str
    about: str
    unit: int
    #: "AUC" or "r".
    measure: str
    score: float
    untrained: float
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


class _Best(NamedTuple):
    unit: int
    sign: int
    score: float


_COLUMNS: list[Column[UnitRow]] = [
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
        "tracks it",
        lambda row: row.verdict,
        "s",
        f"Yes for an AUC of {_GOOD_AUC} or an r of {_GOOD_CORRELATION}, well above the untrained score.",
    ),
]


def units(model: SavedModel, conditions: Conditions, progress: Progress = silent) -> Result[UnitRow]:
    network = model.language_model
    if not isinstance(network, Recurrent):
        raise UserError(f"{model.name} is not a recurrent network.", "Choose an rnn, a gru or an lstm.")
    unseen = conditions.unseen_by(model)
    ids = unseen.text.ids[: min(_MOST_TOKENS, _MOST_VALUES // network.units)]
    pieces = model.codec.pieces(ids.tolist(), unseen.text.spellings)
    features = features_of(pieces, ids == model.codec.end, conditions.words)
    testable = [feature for feature in features if _varies_in_each_half(feature)]
    if not testable:
        raise UserError(f"{unseen.name} is too short to test any unit on.", Remedy(Action.GIVE_TEXT, "more"))

    trained = _unit_values(network, ids, portion(progress, 0, 3, "reading the text"))
    twin = network.untrained(conditions.settings.seed)
    untrained = _unit_values(twin, ids, portion(progress, 1, 3, "reading it untrained"))
    rows, plots = [], []
    for index, feature in enumerate(testable):
        progress((2 + index / len(testable)) / 3, "trying each unit")
        best = _best_unit(trained, feature)
        rows.append(_row(model.name, feature, best, _best_unit(untrained, feature).score))
        plots.append(_plot(feature, trained[:, best.unit], best))

    too_rare = tuple(feature.about for feature in features if feature not in testable)
    trackers = tuple(
        Tracker(row.about, row.unit, row.measure, row.score, row.untrained, row.found) for row in rows
    )
    return Result(
        title=f"Units of {model.name}",
        columns=_COLUMNS,
        rows=rows,
        plots=plots,
        conclusion=UnitFindings(trackers),
        tested_on=unseen.name,
        details=[ChosenOnOneHalf()],
        cautions=[*unseen.cautions, TooRare(too_rare)] if too_rare else unseen.cautions,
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
        values[positions] = [network.unit_values(state) for state in states]
    return values


def _varies_in_each_half(feature: Feature) -> bool:
    halves = np.split(feature.values, [len(feature.values) // 2])
    return all(np.count_nonzero(half[1:] != half[:-1]) >= _FEWEST_SWITCHES for half in halves)


def _best_unit(values: Floats, feature: Feature) -> _Best:
    middle = len(values) // 2
    first_half, second_half = slice(middle), slice(middle, None)

    def measure(unit_values: Floats, half: slice) -> Floats:
        if feature.is_yes_or_no:
            return auc(unit_values[half], feature.values[half].astype(bool))
        return correlation(unit_values[half], feature.values[half].astype(float))

    chance = 0.5 if feature.is_yes_or_no else 0.0
    leads = measure(values, first_half) - chance
    unit = int(np.abs(leads).argmax())
    sign = 1 if leads[unit] >= 0 else -1
    [score] = measure(sign * values[:, [unit]], second_half)
    return _Best(unit, sign, abs(float(score)))


def _row(model: str, feature: Feature, best: _Best, untrained: float) -> UnitRow:
    is_good = best.score >= (_GOOD_AUC if feature.is_yes_or_no else _GOOD_CORRELATION)
    is_learned = best.score - untrained >= max(_CLEAR_GAIN * (1 - untrained), _LEAST_GAIN)
    return UnitRow(
        model=model,
        feature=feature.name,
        about=feature.about,
        unit=best.unit,
        measure="AUC" if feature.is_yes_or_no else "r",
        score=best.score,
        untrained=untrained,
        sign=best.sign,
        found=is_good and is_learned,
        is_innate=is_good and not is_learned,
    )


def _plot(feature: Feature, values: Floats, best: _Best) -> Plot:
    """The unit along a stretch of the scoring half, with the feature stretched to the unit's range."""
    middle = len(values) // 2
    first_switch = middle + int(np.argmax(feature.values[middle:] != feature.values[middle]))
    stretch = slice(max(first_switch - _PLOTTED_BEFORE, 0), first_switch + _PLOTTED_AFTER)
    shown, truth = values[stretch], best.sign * feature.values[stretch].astype(float)
    stretched_truth = np.interp(truth, (truth.min(), truth.max()), (shown.min(), shown.max()))
    series = [
        Series(f"unit {best.unit}", list(enumerate(shown.tolist()))),
        Series(f"{feature.about}, scaled to fit", list(enumerate(stretched_truth.tolist())), "faint"),
    ]
    return Plot(f"Unit {best.unit} and {feature.about}", "tokens of held-out text", "value", series)
