"""A class's marks, as a table and as a CSV file for a spreadsheet."""

import csv
import io
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.formatting import listed
from engine.base.messages import Message, _, ngettext, pgettext
from engine.base.tables import Rows, Table
from engine.base.visible import visible
from engine.plugins.findings import Finding
from engine.plugins.functions import BEAM_SEARCH, SAMPLER
from engine.store.files import write_new

_STARTS_A_FORMULA = ("=", "+", "-", "@")
#: In a spreadsheet. A list has a line for each item.
Cell = str | int | list[Message]


@dataclass(frozen=True)
class PartMark:
    total: int
    #: The names of the checks that it did not pass, with those that could not be run.
    failed: list[str]
    #: Of those that were run.
    mistakes: list[Finding]
    is_missing: bool

    @property
    def passed(self) -> int:
        return self.total - len(self.failed)


@dataclass(frozen=True)
class Mark:
    #: From the folder that was marked.
    file: str
    #: The file's STUDENT.
    student: str | None
    parts: dict[str, PartMark]
    #: A time-out or a crash.
    problem: Message | None

    @property
    def passed(self) -> int:
        return sum(part.passed for part in self.parts.values())

    @property
    def total(self) -> int:
        return sum(part.total for part in self.parts.values())

    @property
    def failed(self) -> list[str]:
        return [name for part in self.parts.values() for name in part.failed]

    @property
    def feedback(self) -> list[Message]:
        """A line for each part that is missing, and for each mistake."""
        lines = []
        for name, part in self.parts.items():
            lines += [_("{name} is missing, or not written yet.", name=name)] * part.is_missing
            lines += [
                _("{name}, {check}: {detail}", name=name, check=each.label, detail=each.detail)
                for each in part.mistakes
            ]
        return lines

    def to_json(self) -> dict[str, Any]:
        parts = {
            name: {"passed": part.passed, "total": part.total, "failed": part.failed}
            for name, part in self.parts.items()
        }
        keys = ("file", "student", "passed", "total", "failed", "problem", "feedback")
        return {key: getattr(self, key) for key in keys} | {"parts": parts}


class Marks(Rows[Mark]):
    def __init__(self, marks: Sequence[Mark], others: Sequence[str]) -> None:
        """`others` are the files that were not marked."""
        super().__init__(marks, tabulate_marks)
        self._others = others

    @property
    def notes(self) -> list[Message]:
        notes = []
        if self._others:
            template = ngettext(
                "{count:,} file is not Python, and was not marked: {files}.",
                "{count:,} files are not Python, and were not marked: {files}.",
                len(self._others),
                files=listed(self._others, most=20),
            )
            notes.append(template)
        full = sum(not (mark.failed or mark.problem) for mark in self)
        summary = ngettext(
            "{full:,} of {count:,} submission passed every check.",
            "{full:,} of {count:,} submissions passed every check.",
            len(self),
            full=full,
        )
        return [*notes, summary]

    def save_csv(self, path: str | Path, *, force: bool = False) -> None:
        """Excel reads UTF-8 only after a byte-order mark, and would read a mark such as 3/5 as a date."""
        parts = self[0].parts
        headings = [_("{name} (of {total})", name=name, total=part.total) for name, part in parts.items()]
        rows: list[Sequence[Cell]] = [
            [_("file"), _("student"), _("passed"), _("total"), *headings, _("problem"), _("feedback")]
        ]
        for mark in self:
            numbers = [mark.passed, mark.total, *(part.passed for part in mark.parts.values())]
            rows.append([mark.file, mark.student or "", *numbers, mark.problem or "", mark.feedback])
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_in_spreadsheet, row) for row in rows)
        write_new(Path(path).expanduser(), text.getvalue().encode("utf-8-sig"), overwrite=force)


def tabulate_marks(marks: Sequence[Mark]) -> Table:
    # With these the table fits 80 columns.
    short_names = {SAMPLER: pgettext("part", "sampler"), BEAM_SEARCH: pgettext("part", "beam")}
    parts = [short_names.get(name, name) for name in marks[0].parts] if marks else []
    rows = [
        [
            mark.file,
            mark.student or "",
            f"{'! ' if mark.problem else ''}{mark.passed}/{mark.total}",
            *(_cell(part) for part in mark.parts.values()),
        ]
        for mark in marks
    ]
    problems = [_problem_of(mark.file, mark.problem) for mark in marks if mark.problem]
    numeric = [_("passed"), *parts]
    return Table([_("file"), _("student"), *numeric], rows, numeric, footer="\n".join(map(visible, problems)))


def _problem_of(file: str, problem: Message) -> Message:
    return problem if problem.startswith(file) else _("{file}: {problem}", file=file, problem=problem)


def _cell(part: PartMark) -> str:
    if part.is_missing:
        return "–"
    return f"{part.passed}/{part.total}" if part.failed else "✓"


def _in_spreadsheet(cell: Cell) -> str | int:
    if isinstance(cell, list):
        return "\n".join(map(_as_text, cell))
    return _as_text(cell) if isinstance(cell, str) else cell


def _as_text(cell: str) -> str:
    """After an apostrophe, a spreadsheet runs no formula, and rounds no student's long number."""
    cell = visible(cell)
    plain = unicodedata.normalize("NFKC", cell).strip()
    return f"'{cell}" if plain.startswith(_STARTS_A_FORMULA) or plain.isdigit() else cell
