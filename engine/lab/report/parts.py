"""What a report is made of. `markdown.py` writes these parts to a file, and the app draws them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.base.messages import Message, _
from engine.base.notes import Note
from engine.base.tables import Table
from engine.lab.result import Chart, Example, Result
from engine.plots.plot import Plot
from engine.plugins import registry


@dataclass(frozen=True)
class Heading:
    level: int
    title: Message


@dataclass(frozen=True)
class Paragraph:
    words: Message | Note
    #: Whether it only says how something was measured.
    is_note: bool = False


@dataclass(frozen=True)
class Emphasised:
    """A paragraph that begins with a template in which ** or ` sets words apart. All else is plain text."""

    template: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    rest: Message | None = None

    def spans(self) -> list[tuple[str, bool]]:
        """The translated template's words, and whether each run of them is set apart."""
        placeholders = {name: f"{{{name}}}" for name in self.arguments}
        unfilled = _(self.template, **placeholders)
        runs = re.split(r"\*\*|`", unfilled)
        return [(run.format(**self.arguments), index % 2 == 1) for index, run in enumerate(runs)]


@dataclass(frozen=True)
class Metrics:
    """An experiment's table, and what its columns mean."""

    result: Result[Any]

    @property
    def meanings(self) -> list[tuple[str, str]]:
        measured = [column for column in self.result.shown_columns if column.format]
        return list(dict.fromkeys((column.group or column.title, column.help) for column in measured))


@dataclass(frozen=True)
class Samples:
    examples: Sequence[Example]


@dataclass(frozen=True)
class Continuations:
    """One prompt, and how each of several ways of writing went on from it."""

    prompt: str
    by_writer: Mapping[str, Example]


@dataclass(frozen=True)
class Checks:
    table: Table


@dataclass(frozen=True)
class Student:
    name: str = ""


@dataclass(frozen=True)
class Answer:
    """The student's to an exercise, in Markdown of their own."""

    exercise: int
    text: str = ""

    @property
    def title(self) -> str:
        """It is found again by its number, and by its colon of either width."""
        words = _("{heading}:", heading=_("Your answer"))
        return f"A{self.exercise}. {words}"


@dataclass(frozen=True)
class Commands:
    lines: Sequence[str]

    @classmethod
    def of(cls, commands: Sequence[Sequence[str]]) -> "Commands":
        """Each is the words after `nextword`. It gets the files that are plugged in."""
        plugins = [word for file in plugin_files() for word in ("--plugin", str(file))]
        return cls([shlex.join(["nextword", *plugins, *words]) for words in commands])


@dataclass(frozen=True)
class Figure:
    plot: Plot
    #: A plot with no y-axis ranks the rows of a table. These are the same rows as bars, for a terminal.
    bars: Chart | None = None


Words = (
    Heading
    | Paragraph
    | Emphasised
    | Metrics
    | Checks
    | Samples
    | Continuations
    | Commands
    | Student
    | Answer
)
Part = Words | Figure


@dataclass(frozen=True)
class Report:
    #: Of its Markdown file.
    path: Path
    parts: Sequence[Part]
    #: What to see to before it is handed in. They stand at its top too.
    cautions: Sequence[Message] = ()


def plugin_files() -> list[Path]:
    """From the working folder if they are in it, since a report is read on another machine."""
    files, here = (source for source in registry.SOURCES if isinstance(source, Path)), Path.cwd()
    return [file.relative_to(here) if file.is_relative_to(here) else file for file in files]


def figures(result: Result[Any]) -> list[Part]:
    return [Figure(plot, None if plot.y_axis else result.chart) for plot in result.plots]


def notes(written: Sequence[Note]) -> list[Part]:
    return [Paragraph(note, is_note=True) for note in written]
