"""What an experiment returns. The lab screen, the command line and the report all draw from it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

from engine.base.formatting import show
from engine.base.messages import N_, Message, _, in_english
from engine.base.notes import Note
from engine.base.tables import Table, Tabular
from engine.corpus.split.copies import Copies
from engine.plots.plot import Plot
from engine.plots.saving import save_plots


class Origin(Enum):
    """Where a sample's text comes from. Each value is a template for its label."""

    REAL = N_("real")
    COPIED = N_("copied")
    NEW = N_("new")

    @property
    def label(self) -> Message:
        return _(self.value)


@dataclass(frozen=True)
class Example:
    """A sample to read beside the metrics."""

    text: str
    #: None where there is no training text to tell by.
    origin: Origin | None
    prompt: str | None = None
    #: Where each stretch of the text starts and stops that the experiment points to, such as a repeat.
    marked: Sequence[tuple[int, int]] = ()

    def to_json(self) -> dict[str, Any]:
        record: dict[str, Any] = {} if self.prompt is None else {"prompt": self.prompt}
        record["text"] = in_english(self.text)
        if self.origin is Origin.REAL:
            return record | {"copied": None, "real": True}
        record["copied"] = self.origin is Origin.COPIED if self.origin else None
        return record


@dataclass(frozen=True, kw_only=True)
class Row:
    """Each experiment adds its own metrics, under the names that `--json` gives them."""

    model: str
    #: None in an experiment that draws none.
    samples: Sequence[Example] | None = None

    def to_json(self) -> dict[str, Any]:
        """Scripts read this, so any words of ours are in English."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "samples"}
        record = {
            key: in_english(each) if isinstance(each, Message) else each for key, each in values.items()
        }
        if self.samples is not None:
            record["samples"] = [example.to_json() for example in self.samples]
        return record


R = TypeVar("R", bound=Row)


@dataclass(frozen=True)
class Column(Generic[R]):
    title: str
    read: Callable[[R], Any]
    #: A format specification, such as ".1f" or ".0%". Text has none.
    format: str
    #: What the value means, in one line of plain words.
    help: str
    #: The models whose values compare with each other, and so may share the column. None is all.
    models: Collection[str] | None = None
    #: Whether it says which row this is, and is no measurement.
    is_label: bool = False
    #: Where a column is one model's: the metric that it and its neighbours give, and the model's colour.
    group: str = ""
    look: int | None = None

    @property
    def full_title(self) -> str:
        return _("{metric}: {model}", metric=self.group, model=self.title) if self.group else self.title

    def value(self, row: R) -> Any:
        if self.models is not None and row.model not in self.models:
            return None
        return self.read(row)

    def show(self, row: R) -> str:
        return show(self.value(row), self.format)


@dataclass(frozen=True)
class Measure:
    """A column of bars, with a value for each row."""

    title: str
    values: Sequence[float | None]
    format: str
    #: The value of a full bar. By default, the largest.
    full: float | None = None
    #: A log scale starts at 1, and any other at 0.
    is_log: bool = False
    #: A value to hold the bars against.
    reference: float | None = None
    intervals: Sequence[tuple[float, float] | None] = ()


@dataclass(frozen=True)
class Chart:
    """The rows of a result as labelled bars, each with text to read."""

    names: Sequence[str]
    #: None is the colour of plain text.
    looks: Sequence[int | None]
    #: The most telling comes first.
    measures: Sequence[Measure]
    examples: Sequence[Sequence[Example]]
    #: For the legend: what the measures' references are, and what is marked in the examples.
    reference_label: str = ""
    marked_label: str = ""
    title: str = ""
    #: Where each example answers one question: that, and the right answer, each after its label.
    question: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, repr=False)
class Result(Tabular, Generic[R]):
    title: Message
    columns: Sequence[Column[Any]]
    rows: Sequence[R]
    plots: Sequence[Plot]
    conclusion: Note
    #: The name of the text that the metrics are measured on.
    tested_on: Message
    #: The one thing to see, in two short lines and with at most two numbers. By default, the conclusion.
    headline: Message | None = None
    #: How they were measured, and why any of them may mislead or is missing.
    details: Sequence[Note] = ()
    warnings: Sequence[Note] = ()
    #: Whether each row is a model, whose samples are to be read beside the others'.
    samples_side_by_side: bool = False
    #: Whether each plot belongs to the row of the same index.
    has_plot_for_each_row: bool = False
    #: The table's lines, where each gathers several rows so as to set models side by side.
    gathered_rows: Sequence[Row] = ()
    #: What the lab screen opens on, where bars say it better than the first plot.
    chart: Chart | None = None
    #: The row that shows best what the headline says, which is the first to be chosen.
    opening_row: int = 0

    @property
    def notes(self) -> list[Note]:
        return [*self.warnings, Note(_("Tested on {text}.", text=self.tested_on)), *self.details]

    @property
    def shown_rows(self) -> Sequence[Row]:
        return self.gathered_rows or self.rows

    @property
    def shown_columns(self) -> list[Column[Any]]:
        rows = self.shown_rows
        return [column for column in self.columns if any(column.value(row) is not None for row in rows)]

    def json_rows(self) -> list[dict[str, Any]]:
        """The lines that `--json` gives, which are the same in every language."""
        shared = {"conclusion": in_english(self.conclusion.text), "tested_on": in_english(self.tested_on)}
        return [row.to_json() | shared for row in self.rows]

    def save_plot(self, path: str | Path, *, force: bool = False) -> list[Note]:
        """Save its plots as one .svg or .png file. It returns any notes, such as of a font to install."""
        return save_plots(self.plots, Path(path).expanduser(), overwrite=force)

    def table(self) -> Table:
        columns = self.shown_columns
        return Table(
            headings=[column.full_title for column in columns],
            rows=[[column.show(row) for column in columns] for row in self.shown_rows],
            numeric=[column.full_title for column in columns if column.format],
            title=self.title,
            footer="\n".join(map(str, [*self.notes, self.conclusion])),
        )


#: A callback for the result so far, of an experiment that is worth watching.
Watcher = Callable[[Result[Any]], object]


def origin_of(tokens: Sequence[int], copies: Copies | None, prompt_length: int = 0) -> Origin | None:
    """A sample is copied if any of what follows its prompt is."""
    if copies is None:
        return None
    return Origin.COPIED if copies.mark(tokens)[prompt_length:].any() else Origin.NEW


def spans_of(pieces: Sequence[str], is_marked: Iterable[bool]) -> list[tuple[int, int]]:
    """Where each marked piece starts and stops, once the pieces are joined."""
    spans = pairwise(accumulate(map(len, pieces), initial=0))
    return [span for span, marked in zip(spans, is_marked, strict=True) if marked]
