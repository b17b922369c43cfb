"""Draws an experiment's table and its samples."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from engine.base.visible import visible
from engine.lab.result import Column, Example, Origin, Result, Row
from tui.style import GOOD, KEY, MUTED, WARN, colour_of, fit, line, literal, pointer, tail, wrap

_ORIGIN_STYLES = {Origin.COPIED: WARN, Origin.NEW: GOOD, Origin.REAL: MUTED}
_POINTER_WIDTH = 2
_NARROWEST_NAME, _KEPT_ENDING = 8, 4
_NARROWEST_HEADING = len("…") + _KEPT_ENDING
_NARROWEST_SAMPLE = 26
_SAMPLE_LINES = 4  # side by side, a sample is cut to about this many


def result_table(
    result: Result[Any], width: int, chosen_row: int | None = None, chosen_column: int | None = None
) -> list[Text]:
    """Its headings and then a line for each row, with the chosen row and column picked out."""
    columns = result.shown_columns
    chosen = None if chosen_column is None else columns[chosen_column]
    columns = _in_view(columns, result.shown_rows, width, chosen)
    body = [[visible(column.show(row)) for column in columns] for row in result.shown_rows]
    widths, gap = _widths(columns, body, width)

    def table_line(cells: list[Text], is_chosen: bool = False) -> Text:
        fitted = [
            fit(cell, cell_width, right=bool(column.format))
            for cell, cell_width, column in zip(cells, widths, columns, strict=True)
        ]
        return line(pointer(is_chosen), Text(" " * gap).join(fitted))

    lines = [_group_headings(columns, widths, gap)] if any(column.group for column in columns) else []
    headings = zip(columns, widths, strict=True)
    lines.append(table_line([_heading(column, room, column is chosen) for column, room in headings]))
    for index, cells in enumerate(body):
        style = KEY if index == chosen_row else ""
        shortened = [line((_shortened(cell, room), style)) for cell, room in zip(cells, widths, strict=True)]
        lines.append(table_line(shortened, is_chosen=index == chosen_row))
    return lines


def _in_view(
    columns: list[Column[Any]], rows: Sequence[Row], width: int, chosen: Column[Any] | None
) -> list[Column[Any]]:
    """With more models side by side than fit, the first ones scroll away until the chosen one shows."""

    def least_width(some: list[Column[Any]]) -> int:
        return sum(1 + max(_NARROWEST_HEADING, *(cell_len(each.show(row)) for row in rows)) for each in some)

    columns = list(columns)
    while chosen and chosen.group and columns[1] is not chosen:
        if _POINTER_WIDTH + least_width(columns[: columns.index(chosen) + 1]) <= width:
            break
        del columns[1]
    return columns


def _widths(columns: list[Column[Any]], body: list[list[str]], width: int) -> tuple[list[int], int]:
    """Of each column, and of the gaps between them. Names give way to numbers."""
    of_cells = [max(map(cell_len, cells)) for cells in zip(*body, strict=True)]
    widths = [max(cell_len(column.title), least) for column, least in zip(columns, of_cells, strict=True)]
    groups = [column.group for column in columns]
    for index, group in enumerate(groups):
        if groups.count(group) == 1:
            widths[index] = max(widths[index], cell_len(group))
    gap = 2 if sum(widths) + 2 * len(widths) <= width else 1
    excess = _POINTER_WIDTH + sum(widths) + gap * (len(widths) - 1) - width

    narrowest = {}
    for index, column in enumerate(columns):
        if column.group:
            narrowest[index] = max(of_cells[index], _NARROWEST_HEADING)
        elif not column.format:
            narrowest[index] = _NARROWEST_NAME
    for _ in range(excess):
        with_slack = [index for index, least in narrowest.items() if widths[index] > least]
        if with_slack:
            widths[max(with_slack, key=widths.__getitem__)] -= 1
    return widths, gap


def _heading(column: Column[Any], width: int, is_chosen: bool) -> Text:
    colour = MUTED if column.look is None else colour_of(column.look)
    if is_chosen:  # not a message
        colour = f"{KEY} underline" if column.look is None else f"bold underline {colour}"
    return tail(line((column.title, colour)), width)


def _group_headings(columns: list[Column[Any]], widths: list[int], gap: int) -> Text:
    spans = []
    for group, members in groupby(zip(columns, widths, strict=True), key=lambda pair: pair[0].group):
        span = sum(width + gap for _, width in members) - gap
        wide_cells = cell_len(group) - len(group)  # `center` counts characters
        title = f" {group} ".center(span - wide_cells, "─") if cell_len(group) + 2 <= span else group
        spans.append(fit(title if group else "", span, MUTED, right=True))
    return line(pointer(False), Text(" " * gap).join(spans))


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
    tag = (f"{example.origin.label} ", _ORIGIN_STYLES[example.origin]) if example.origin else ""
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
