"""A plot as data. Whoever shows it decides how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    #: "line" and "faint" join the points, "dots" marks each, "star" marks a point of reference,
    #: and "level" rules a line across at the first.
    style: Literal["line", "faint", "dots", "star", "level"] = "line"
    #: Its number among the colours and glyphs, to match another plot's. By default, its place in this one.
    look: int | None = None


@dataclass(frozen=True)
class Plot:
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    #: False where the height only keeps the series apart.
    y_axis: bool = True
    #: The point that stands for a row of the experiment's table, by the row's index.
    row_points: Mapping[int, Point] = field(default_factory=dict)
