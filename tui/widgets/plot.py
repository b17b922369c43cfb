"""Draws a plot in Braille dots. Each series has a glyph and a name as well as a colour."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.visible import visible
from engine.plots.axes import Axis
from engine.plots.plot import Plot, Point, Series
from tui.style import MUTED, colour_of, fit, line, tail
from tui.widgets.grid import Cell, Grid

_GLYPHS = "●◆■▲×+○▼"
_STYLE_GLYPHS = {"star": "★", "level": "┄", "faint": "⠒"}
_STYLE_COLOURS = {"star": "bold", "faint": MUTED}
_NARROWEST = 20
_ROOM_BESIDE_NAMES = 32  # columns; with fewer left, lines are named over the plot and not at their ends
_COLUMNS_PER_GLYPH = 3  # a line with more points than this allows has a glyph only at its end
_COLUMNS_PER_TICK, _X_AXIS_LINES = 6, 2


class _Trace(NamedTuple):
    series: Series
    look: Cell
    #: Those of its points that the axes can show.
    points: list[Point]
    #: Its glyph and its name.
    key: Text


def draw_plot(plot: Plot, width: int, height: int, chosen: Sequence[Point] = ()) -> list[Text]:
    """Up to `height` lines, or none if there is no room or nothing finite. `chosen` is picked out."""
    if width < _NARROWEST or not plot.all_points:
        return []
    traces = [_trace(plot, index) for index in range(len(plot.series))]
    if not plot.y_axis:
        return _in_rows(plot, traces, width, height, chosen)

    titles = [line((f"↑ {plot.y_title}", MUTED)), line((f"→ {plot.x_title}", MUTED))]
    heading = _flowed(titles, width)
    margin = 1 + max(trace.key.cell_len for trace in traces)
    has_dots = any(trace.series.style == "dots" for trace in traces)
    has_room_for_names = len(traces) <= height - len(heading) - _X_AXIS_LINES
    if has_dots or width - margin < _ROOM_BESIDE_NAMES or not has_room_for_names:
        heading, margin = _flowed([*titles, *(trace.key for trace in traces)], width), 0
    rows = height - len(heading) - _X_AXIS_LINES
    if rows < 2:
        return []

    xs, ys = zip(*plot.all_points, strict=True)
    y = Axis.around(ys, plot.log_y, most_ticks=rows // 2 + 1)
    indent = max(map(len, y.labels.values())) + 1
    columns = width - indent - 1 - margin
    if columns < _COLUMNS_PER_TICK:
        return []
    x = Axis.around(xs, plot.log_x, columns // _COLUMNS_PER_TICK)
    grid = Grid(x, y, columns, rows)
    _paint(grid, traces, columns, chosen)

    ticks = {grid.row_of(tick): words for tick, words in y.labels.items()}
    names = _names_by_row(grid, traces, rows) if margin else {}
    body = []
    for row, cells in enumerate(grid.cells):
        y_axis = f"{ticks[row]} ┤" if row in ticks else "│"
        name = line(" ", names[row]) if row in names else ""
        body.append(Text.assemble((y_axis.rjust(indent + 1), MUTED), *cells, name))
    return [*heading, *body, *_x_axis(grid, x, indent, width)]


def _in_rows(
    plot: Plot, traces: list[_Trace], width: int, height: int, chosen: Sequence[Point]
) -> list[Text]:
    """Each series on a row of its own, after its name and its label."""
    indent = min(max(trace.key.cell_len for trace in traces), width // 3) + 1
    labels = [" ".join(trace.series.labels.values()) for trace in traces]
    label_width = max(map(cell_len, labels))
    columns = width - indent - label_width - 2
    rows = height - 1 - _X_AXIS_LINES  # less the title too
    if columns < _COLUMNS_PER_TICK or rows < 1:
        return []
    x = Axis.around([x for x, _ in plot.all_points], plot.log_x, columns // _COLUMNS_PER_TICK)

    lines = [line((f"→ {plot.x_title}", MUTED))]
    for trace, label in zip(traces[:rows], labels, strict=False):
        _, level = trace.series.points[0]
        grid = Grid(x, Axis(level - 1, level + 1, is_log=False, ticks=()), columns, rows=1)
        _paint(grid, [trace], columns, chosen)
        name = line(fit(tail(trace.key, indent - 1), indent), fit(label, label_width, right=True))
        lines.append(Text.assemble(name, (" │", MUTED), *grid.cells[0]))
    return [*lines, *_x_axis(grid, x, indent + label_width + 1, width)]


def _trace(plot: Plot, index: int) -> _Trace:
    series, look = plot.series[index], plot.look_of(index)
    glyph = _STYLE_GLYPHS.get(series.style, _GLYPHS[look % len(_GLYPHS)])
    colour = _STYLE_COLOURS.get(series.style, colour_of(look))
    key = line((f"{glyph} {plot.name_of(series)}", colour))
    return _Trace(series, (glyph, colour), plot.shown_points(series), key)


def _paint(grid: Grid, traces: list[_Trace], columns: int, chosen: Sequence[Point]) -> None:
    """What is painted later lies on top: the first series' line, then the glyphs, and a star over all."""
    traces = [trace for trace in traces if trace.points]
    for series, look, points, _ in reversed(traces):
        if series.style == "level":
            grid.rule_across(points[0][1], look)
        elif series.style in ("line", "faint"):
            grid.join(points, style=look[1])
    for series, look, points, _ in sorted(traces, key=lambda trace: trace.series.style == "star"):
        if series.style in ("level", "faint"):
            continue
        is_crowded = series.style == "line" and len(points) * _COLUMNS_PER_GLYPH > columns
        for point in points[-1:] if is_crowded else points:
            grid.mark(point, look)

    scattered = [trace for trace in traces if trace.series.style in ("dots", "star")]
    labelled = [
        (point, trace) for trace in scattered for point in trace.points if point in trace.series.labels
    ]
    for point, trace in sorted(labelled, key=lambda each: each[0] not in chosen):
        if point in chosen:
            grid.mark(point, trace.look)
        if grid.shows(point, trace.look):
            grid.label(point, _cells_of(trace.series.labels[point], style=trace.look[1]))
    for point in set(chosen) & {point for trace in traces for point in trace.points}:
        grid.pick_out(point)


def _cells_of(words: str, style: str) -> list[Cell]:
    """A wide character takes a second cell, which is empty."""
    cells = []
    for character in visible(words):
        if cell_len(character) == 1:
            cells.append((character, style))
        elif cell_len(character) == 2:
            cells += [(character, style), ("", style)]
    return cells


def _names_by_row(grid: Grid, traces: list[_Trace], rows: int) -> dict[int, Text]:
    """Each is level with its line's end, or as near as the others allow."""
    ends = [(grid.row_of(trace.points[-1][1]) if trace.points else 0, trace.key) for trace in traces]
    ends.sort(key=lambda end: end[0])
    names, first_free = {}, 0
    for index, (wanted, key) in enumerate(ends):
        still_to_place = len(ends) - index
        row = clamp(wanted, first_free, rows - still_to_place)
        names[row], first_free = key, row + 1
    return names


def _x_axis(grid: Grid, x: Axis, indent: int, width: int) -> list[Text]:
    """Its rule, and the numbers under that. One that would touch the last is left out."""
    rule = ["─"] * len(grid.cells[0])
    numbers = ""
    for tick, words in x.labels.items():
        column = grid.column_of(tick)
        start = min(indent + 1 + column - len(words) // 2, width - len(words))
        if start > len(numbers):
            rule[column] = "┬"
            numbers = numbers.ljust(start) + words
    return [line((" " * indent + "└" + "".join(rule), MUTED)), line((numbers, MUTED))]


def _flowed(parts: list[Text], width: int) -> list[Text]:
    first, *others = (tail(part, width) for part in parts)
    lines = [first]
    for part in others:
        if lines[-1].cell_len + 2 + part.cell_len <= width:
            lines[-1] = line(lines[-1], "  ", part)
        else:
            lines.append(part)
    return lines
