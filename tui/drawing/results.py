"""Draws an experiment's table and its samples."""

from typing import Any

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from engine.lab.result import Example, Origin, Result, Row
from engine.visible import visible
from tui.drawing.style import GOOD, KEY, MUTED, WARN, fit, line, literal, pointer, wrap

_ORIGIN_STYLES = {Origin.COPIED: WARN, Origin.NEW: GOOD, Origin.REAL: MUTED}
_POINTER_WIDTH = 2
_NARROWEST_NAME, _KEPT_ENDING = 8, 4
_NARROWEST_SAMPLE = 26
_SAMPLE_LINES = 4  # side by side, a sample is cut to about this many


def result_table(
    result: Result[Any], width: int, chosen_row: int | None = None, chosen_column: int | None = None
) -> list[Text]:
    """A heading and a line for each row, with the chosen row and column picked out."""
    columns = result.shown_columns
    headings = [visible(column.title) for column in columns]
    body = [[visible(column.show(row)) for column in columns] for row in result.rows]
    widths = [max(map(cell_len, cells)) for cells in zip(headings, *body, strict=True)]
    gap = 2 if sum(widths) + 2 * len(widths) <= width else 1
    excess = _POINTER_WIDTH + sum(widths) + gap * (len(widths) - 1) - width
    text_columns = [index for index, column in enumerate(columns) if not column.format]
    if excess > 0 and text_columns:  # names give way to figures
        widths[text_columns[0]] = max(widths[text_columns[0]] - excess, _NARROWEST_NAME)

    def table_line(cells: list[str], styles: list[str], is_chosen: bool) -> Text:
        fitted = [
            fit(_shortened(cell, cell_width), cell_width, style, right=bool(column.format))
            for cell, cell_width, style, column in zip(cells, widths, styles, columns, strict=True)
        ]
        return line(pointer(is_chosen), Text(" " * gap).join(fitted))

    heading_styles = [
        f"{KEY} underline" if index == chosen_column else MUTED for index in range(len(columns))
    ]
    lines = [table_line(headings, heading_styles, is_chosen=False)]
    for index, cells in enumerate(body):
        style = KEY if index == chosen_row else ""
        lines.append(table_line(cells, [style] * len(cells), is_chosen=index == chosen_row))
    return lines


def _shortened(name: str, width: int) -> str:
    """Cut in the middle, since names such as "temperature 0.5" and "alice-lstm" differ at their ends."""
    if cell_len(name) <= width:
        return name
    ending = name[-_KEPT_ENDING:]
    return fit(name, width - cell_len(ending)).plain + ending


def example_text(example: Example, most_characters: int = 400) -> Text:
    text = example.text.rstrip()
    if len(text) > most_characters:
        text = text[:most_characters] + "…"
    if not example.prompt:
        text = text.lstrip()
    tag = (f"{example.origin.value} ", _ORIGIN_STYLES[example.origin]) if example.origin else ""
    return line(tag, literal(example.prompt or "", "bold", lines=True), literal(text, lines=True))


def row_samples(row: Row, width: int) -> list[Text]:
    lines = []
    for example in row.samples or ():
        lines += [*wrap(example_text(example), width), Text()]
    return lines


def side_by_side(result: Result[Any], width: int) -> list[Table]:
    """Each model's samples in a column, with as many columns to a table as can be read."""
    tables = []
    most_columns = max(width // _NARROWEST_SAMPLE, 1)
    for first in range(0, len(result.rows), most_columns):
        rows = result.rows[first : first + most_columns]
        table = Table(box=None, expand=True, padding=(0, 2, 1, 0), header_style=KEY)
        for row in rows:
            table.add_column(literal(row.model), ratio=1, overflow="fold")
        most_characters = _SAMPLE_LINES * width // len(rows)
        for examples in zip(*(row.samples for row in rows), strict=True):
            table.add_row(*(example_text(example, most_characters) for example in examples))
        tables.append(table)
    return tables
