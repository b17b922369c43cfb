"""Draws an experiment's table and its samples."""

from typing import Any

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from engine.evaluation.result import Result, Row, sample_tag
from tui.drawing.ink import GOOD, KEY, MUTED, WARN, fit, line, literal, wrap

_TAG_INKS = {"copied": WARN, "new": GOOD, "real": MUTED}


def result_table(result: Result, width: int, row: int | None = None, column: int | None = None) -> list[Text]:
    """A heading and a line for each row, with the chosen row and column picked out."""
    columns = result.shown_columns
    cells = [
        [literal(c.title) for c in columns],
        *([literal(c.show(r)) for c in columns] for r in result.rows),
    ]
    widths = [max(cell.cell_len for cell in each) for each in zip(*cells, strict=True)]
    gap = 2 if sum(widths) + 2 * len(widths) <= width else 1
    if (excess := sum(widths) + gap * (len(widths) - 1) + 2 - width) > 0:  # names give way to figures
        name = next((i for i, c in enumerate(columns) if not c.format), None)
        if name is not None:
            widths[name] = max(widths[name] - excess, 8)
    lines = []
    for index, each in enumerate(cells, -1):
        inks = [
            (f"{KEY} underline" if i == column else MUTED) if index < 0 else KEY * (index == row)
            for i in range(len(columns))
        ]
        fitted = (
            fit(_shortened(cell.plain, w), w, ink, right=bool(c.format))
            for cell, w, c, ink in zip(each, widths, columns, inks, strict=True)
        )
        lines.append(line(("▸ ", KEY) if index == row else "  ", Text(" " * gap).join(fitted)))
    return lines


def _shortened(name: str, width: int) -> str:
    """Cut in the middle, since names such as "temperature 0.5" and "alice-lstm" differ at their ends."""
    if cell_len(name) <= width:
        return name
    ending = name[-4:]
    return fit(name, width - cell_len(ending)).plain + ending


def sample_text(sample: dict[str, Any], most: int = 400) -> Text:
    name = sample_tag(sample)
    tag = (f"{name} ", _TAG_INKS[name]) if name else ""
    prompt, text = sample.get("prompt", ""), sample["text"].rstrip()
    text = text[:most] + "…" * (len(text) > most)
    return line(
        tag, literal(prompt, "bold", lines=True), literal(text if prompt else text.lstrip(), lines=True)
    )


def row_samples(row: Row, width: int) -> list[Text]:
    return [each for sample in row.get("samples", []) for each in [*wrap(sample_text(sample), width), Text()]]


def side_by_side(result: Result, width: int) -> list[Table]:
    """Each model's samples in a column, with as many columns to a table as can be read."""
    tables, most = [], max(width // 26, 1)
    for first in range(0, len(result.rows), most):
        rows = result.rows[first : first + most]
        table = Table(box=None, expand=True, padding=(0, 2, 1, 0), header_style=KEY)
        for row in rows:
            table.add_column(literal(row["name"]), ratio=1, overflow="fold")
        for samples in zip(*(row["samples"] for row in rows), strict=True):
            table.add_row(*(sample_text(sample, 4 * width // len(rows)) for sample in samples))
        tables.append(table)
    return tables
