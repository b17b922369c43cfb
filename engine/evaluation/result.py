"""What an experiment returns. The lab screen, the command line and the report all draw from it."""

import math
from collections.abc import Collection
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
    #: The models whose figures compare with each other, and so may share the column. None is all.
    models: Collection[str] | None = None

    def value(self, row: Row) -> Any:
        if self.models is not None and row.get("model", row.get("name")) not in self.models:
            return None
        return row.get(self.key)

    def show(self, row: Row) -> str:
        return show(self.value(row), self.format)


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
    """A row may also hold `samples`, a list of {"text", "copied"}, which no column shows.

    A sample that an author wrote also has `real`.
    """

    title: str
    columns: list[Column]
    rows: list[Row]
    plots: list[Plot]
    conclusion: str
    #: What the figures are measured on.
    tested_on: str
    #: How they were measured, and why any of them may mislead or is missing.
    details: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        return [*self.cautions, f"Tested on {self.tested_on}.", *self.details]

    @property
    def shown_columns(self) -> list[Column]:
        return [column for column in self.columns if any(column.value(row) is not None for row in self.rows)]


def show(value: Any, specification: str = "") -> str:
    if value is None:
        return "–"
    if isinstance(value, list):  # an interval
        return "–".join(show(end, specification) for end in value)
    if value == math.inf:
        return "∞"
    if isinstance(value, float) and value >= 1e9:  # too many digits to read
        return f"{value:.1e}"
    return format(value, specification)


def show_perplexity(value: float | None, places: int = 1) -> str:
    if value is not None and value < 10:
        places = 2
    return show(value, f",.{places}f")


def sample_tag(sample: dict[str, Any]) -> str:
    """What to call a sample: real, copied or new; or nothing, where there is no training text to tell by."""
    if sample.get("real"):
        return "real"
    return {True: "copied", False: "new", None: ""}[sample["copied"]]
