"""What an experiment returns. The lab screen, the command line and the report all draw from it."""

import math
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    #: A format specification, such as ".1f" or ".0%". Text has none.
    format: str
    #: What the figure means, in one line of plain words.
    help: str

    def show(self, row: Row) -> str:
        return show(row.get(self.key), self.format)


@dataclass(frozen=True)
class Series:
    name: str
    points: list[tuple[float, float]]
    #: "line" and "faint" join the points, "dots" marks each, "star" marks a point of reference,
    #: and "level" rules a line across at the first.
    style: str = "line"


@dataclass(frozen=True)
class Plot:
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = False
    log_y: bool = False
    #: False where the height only keeps the series apart.
    y_axis: bool = True


@dataclass(frozen=True)
class Result:
    """A row may also hold `samples`, a list of {"text", "copied"}, which no column shows."""

    title: str
    columns: list[Column]
    rows: list[Row]
    plots: list[Plot]
    conclusion: str
    notes: list[str] = field(default_factory=list)


def show(value: Any, specification: str = "") -> str:
    if value is None:
        return "–"
    if isinstance(value, list):  # an interval
        return "–".join(show(end, specification) for end in value)
    return "∞" if value == math.inf else format(value, specification)
