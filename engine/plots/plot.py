"""A plot as data. The terminal and `picture.py` each draw it in their own way."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine.base.formatting import significant
from engine.base.messages import _

Point = tuple[float, float]

#: A look is the number of a colour and a marker. The first model of each of these kinds has the same look in
#: every plot, as the kind has in the tasks.
KIND_LOOKS = {"ngram": 0, "lstm": 1, "rnn": 2, "transformer": 3, "gru": 4, "feedforward": 5}
COLOURS = 7


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    #: "line" and "faint" join the points, "dots" marks each, "star" marks a point of reference,
    #: and "level" rules a line across at the first.
    style: Literal["line", "faint", "dots", "star", "level"] = "line"
    #: A model has a look of its own. By default, the look is the series' place in the plot.
    look: int | None = None
    #: What to write beside some of the points, where there is room.
    labels: Mapping[Point, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Landmark:
    """Words on a plot: at a point, which is starred, or else over the stretch from that point to the end."""

    point: Point
    words: str
    is_stretch: bool = False


@dataclass(frozen=True)
class Passage:
    """A stretch of text, with a neuron's activation and a feature's true value after each token."""

    #: The text that each token adds.
    pieces: Sequence[str]
    activations: Sequence[float]
    #: Booleans for a yes or a no, and otherwise numbers.
    truth: Sequence[float]


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    #: False where the height only keeps the series apart, each on a row under its name.
    y_axis: bool = True
    #: The points that stand for a row of the experiment's table, by the row's index.
    row_points: Mapping[int, Sequence[Point]] = field(default_factory=dict)
    #: Where the plot runs along a text. The lab screen draws that as heat on the text itself.
    passage: Passage | None = None
    #: What to see in it, where that is not the headline of its experiment.
    headline: str = ""
    landmarks: Sequence[Landmark] = ()
    #: Anything higher is drawn at this height, so that one wild value does not flatten the rest.
    y_top: float = math.inf

    def look_of(self, index: int) -> int:
        look = self.series[index].look
        return index if look is None else look

    def shown_points(self, series: Series) -> list[Point]:
        """Those that the axes can show."""
        points = ((x, min(y, self.y_top)) for x, y in series.points)
        return [(x, y) for x, y in points if _can_show(x, self.log_x) and _can_show(y, self.log_y)]

    def name_of(self, series: Series) -> str:
        """For the legend, which says if a line has left the plot."""
        shown = self.shown_points(series)
        if not shown:
            return _("{name} (∞)", name=series.name)
        if (peak := max(y for _x, y in series.points)) > self.y_top:
            # Translators: a line in a plot that goes above the top, and its highest value.
            return _(
                "{name} (↑ {peak})", name=series.name, peak=significant(peak) if peak < math.inf else "∞"
            )
        if series.style == "line" and series.points[-1][1] == math.inf:
            # Translators: a line in a plot whose later values are infinite.
            return _("{name} (then ∞)", name=series.name)
        if series.style == "line" and self.log_y and series.points[-1][1] == 0:
            # Translators: a line whose later values are 0, which a log scale cannot show.
            return _("{name} (then 0)", name=series.name)
        return series.name

    @property
    def all_points(self) -> list[Point]:
        return [point for series in self.series for point in self.shown_points(series)]

    @property
    def x_title(self) -> str:
        return _axis_title(self.x_label, self.log_x)

    @property
    def y_title(self) -> str:
        return _axis_title(self.y_label, self.log_y)


def looks_by_kind(kinds: Mapping[str, str | None]) -> dict[str, int]:
    """Each model's look, given its kind, oldest first. No two have the same."""
    firsts = {kind: model for model, kind in reversed(list(kinds.items()))}
    looks = {firsts[kind]: look for kind, look in KIND_LOOKS.items() if kind in firsts}
    for model, kind in kinds.items():
        # Once the colours run out, a model takes its kind's, so that models of different kinds still differ.
        wanted = itertools.chain(
            range(COLOURS), itertools.count(KIND_LOOKS.get(kind or "", COLOURS - 1), COLOURS)
        )
        looks.setdefault(model, next(look for look in wanted if look not in looks.values()))
    return {model: looks[model] for model in kinds}


def distinct_looks(looks: Sequence[int | None]) -> list[int]:
    """For one picture. A model keeps its own colour if no other has it. The rest take the first free ones."""
    own = {look: index for index, look in enumerate(looks) if look is not None and look < COLOURS}
    kept = {index: look for look, index in own.items()}
    free = (look for look in itertools.count() if look not in own)
    return [kept[index] if index in kept else next(free) for index in range(len(looks))]


def nth_points(series: Sequence[Series]) -> dict[int, Sequence[Point]]:
    """`row_points`, where each series has a point for each row."""
    return dict(enumerate(zip(*(each.points for each in series), strict=True)))


def _can_show(value: float, is_log: bool) -> bool:
    return math.isfinite(value) and (value > 0 or not is_log)


def _axis_title(label: str, is_log: bool) -> str:
    return _("{label} (log scale)", label=label) if is_log else label
