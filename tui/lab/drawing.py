"""Draws an experiment's table, its findings and its samples."""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from engine.base.visible import visible
from engine.lab.result import Column, Example, Origin, Result, Row
from tui.hints import with_keys
from tui.style import GOOD, KEY, MUTED, WARN, colour_of, fit, line, literal, pointer, tail, wrap, wrap_each
from tui.widgets.table import Table

MARKED = f"underline {WARN}"  # not a message
_ORIGIN_STYLES = {Origin.COPIED: WARN, Origin.NEW: GOOD, Origin.REAL: MUTED}
_POINTER_WIDTH, _GAP = 2, 2
_NARROWEST_SAMPLE = 26
_SAMPLE_LINES = 4  # side by side, a sample is cut to about this many


def result_table(result: Result[Any], width: int) -> list[Text]:
    """Every column, in as many tables as the width needs."""
    tables = [_table(result.shown_rows, columns, width) for columns in _pages(result, width)]
    return [each for table in tables for each in (Text(), *table)][1:]


def table_around(result: Result[Any], width: int, row: int, column: int) -> tuple[list[Text], int]:
    """The table that has the chosen column, with that and the row picked out; and how many it lacks."""
    chosen = result.shown_columns[column]
    columns = next(page for page in _pages(result, width) if any(each is chosen for each in page))
    return _table(result.shown_rows, columns, width, row, chosen), len(result.shown_columns) - len(columns)


def _pages(result: Result[Any], width: int) -> list[list[Column[Any]]]:
    """The columns, as many at a time as fit uncut. Those that name the rows come first on every page."""
    columns = result.shown_columns
    labels = list(takewhile(lambda column: column.is_label, columns))
    pages = [list(labels)]
    for column in columns[len(labels) :]:
        widths = _widths([*pages[-1], column], result.shown_rows)
        if _POINTER_WIDTH + sum(widths) + _GAP * (len(widths) - 1) > width and len(pages[-1]) > len(labels):
            pages.append(list(labels))
        pages[-1].append(column)
    return pages


def _table(
    rows: Sequence[Row],
    columns: list[Column[Any]],
    width: int,
    chosen_row: int | None = None,
    chosen: Column[Any] | None = None,
) -> list[Text]:
    """Its headings, and then a line for each row."""
    widths = _widths(columns, rows)
    # Only a model's name can be so long that a single number does not fit beside it.
    excess = _POINTER_WIDTH + sum(widths) + _GAP * (len(widths) - 1) - width
    widths[widths.index(max(widths))] -= max(excess, 0)

    def table_line(cells: list[Text], is_chosen: bool = False) -> Text:
        fitted = [
            fit(tail(cell, room), room, right=bool(column.format))
            for cell, room, column in zip(cells, widths, columns, strict=True)
        ]
        return line(pointer(is_chosen), Text(" " * _GAP).join(fitted))

    lines = [_group_headings(columns, widths)] if any(column.group for column in columns) else []
    lines.append(table_line([_heading(column, column is chosen) for column in columns]))
    for index, row in enumerate(rows):
        style = KEY if index == chosen_row else ""
        lines.append(
            table_line([literal(column.show(row), style) for column in columns], index == chosen_row)
        )
    return lines


def _widths(columns: list[Column[Any]], rows: Sequence[Row]) -> list[int]:
    groups, widths = [column.group for column in columns], []
    for column in columns:
        lone_group = column.group if groups.count(column.group) == 1 else ""
        widths.append(
            max(cell_len(visible(each)) for each in (column.title, lone_group, *map(column.show, rows)))
        )
    return widths


def _heading(column: Column[Any], is_chosen: bool) -> Text:
    colour = MUTED if column.look is None else colour_of(column.look)
    if is_chosen:  # not a message
        colour = f"{KEY} underline" if column.look is None else f"bold underline {colour}"
    return line((column.title, colour))


def _group_headings(columns: list[Column[Any]], widths: list[int]) -> Text:
    spans = []
    for group, members in groupby(zip(columns, widths, strict=True), key=lambda pair: pair[0].group):
        span = sum(width + _GAP for _, width in members) - _GAP
        wide_cells = cell_len(group) - len(group)  # `center` counts characters
        title = f" {group} ".center(span - wide_cells, "─") if cell_len(group) + 2 <= span else group
        spans.append(fit(title if group else "", span, MUTED, right=True))
    return line(pointer(False), Text(" " * _GAP).join(spans))


def example_text(example: Example, most_characters: int = 400, *, lines: bool = True) -> Text:
    """Without `lines`, a line break is a space, so that a few rows hold more of it."""
    words = example.text.rstrip()
    if len(words) > most_characters:
        words = words[:most_characters] + "…"
    prompt = example.prompt or ""
    if not lines:
        prompt, words = prompt.replace("\n", " "), words.replace("\n", " ")
    text = literal(words, lines=True)
    for start, stop in example.marked:
        text.stylize(MARKED, start, stop)
    if not prompt:
        text = text[len(words) - len(words.lstrip()) :]
    tag = (f"{example.origin.label} ", _ORIGIN_STYLES[example.origin]) if example.origin else ""
    return line(tag, literal(prompt, "bold", lines=True), text)


def findings(result: Result[Any], width: int) -> list[Text]:
    """The whole conclusion, and the notes."""
    return [
        *wrap(with_keys(result.conclusion), width),
        *wrap_each(map(with_keys, result.notes), width, MUTED),
    ]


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
