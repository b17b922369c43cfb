"""Draws a plot in Braille dots. Each series has a glyph as well as a colour."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.text import Text

from engine.lab.plot import Plot, Point, Series
from tui.drawing.style import MUTED, SERIES, fit, line

_GLYPHS = "●◆■▲×+○"
_STYLE_GLYPHS = {"star": "★", "level": "┄", "faint": "⠒"}
_STYLE_COLOURS = {"star": "bold", "faint": MUTED}
_NARROWEST = 20
_COLUMNS_PER_GLYPH = 3  # a line with more points than this allows has a glyph only at its end

# A Braille character has two columns of four dots. Each dot is a bit, which is added to the blank one.
_BLANK_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_DOTS_ACROSS, _DOTS_DOWN = 2, 4

#: A glyph and its style.
_Cell = tuple[str, str]
#: Across from the left, and down from the top.
_Dot = tuple[int, int]


class _Trace(NamedTuple):
    series: Series
    look: _Cell
    #: Those of its points that the axes can show.
    points: list[Point]


class _Axis(NamedTuple):
    low: float
    high: float
    is_log: bool
    dots: int

    def place(self, value: float) -> int:
        """The dot that shows a value, counting from the low end."""
        low, high = self.low, self.high
        if self.is_log:
            low = math.log(low)
            high = math.log(high)
            value = math.log(value)
        if high == low:
            return (self.dots - 1) // 2
        return round((value - low) / (high - low) * (self.dots - 1))


class _Grid:
    def __init__(self, plot: Plot, points: Sequence[Point], columns: int, rows: int) -> None:
        xs, ys = zip(*points, strict=True)
        self._x = _Axis(min(xs), max(xs), plot.log_x, columns * _DOTS_ACROSS)
        self._y = _Axis(min(ys), max(ys), plot.log_y, rows * _DOTS_DOWN)
        self.cells: list[list[_Cell]] = [[(" ", "")] * columns for _ in range(rows)]

    def mark(self, point: Point, look: _Cell) -> None:
        row, column = self._cell_of(point)
        self.cells[row][column] = look

    def rule_across(self, point: Point, look: _Cell) -> None:
        row, _ = self._cell_of(point)
        self.cells[row] = [look] * len(self.cells[row])

    def pick_out(self, point: Point) -> None:
        row, column = self._cell_of(point)
        glyph, style = self.cells[row][column]
        self.cells[row][column] = glyph, f"reverse {style}"

    def join(self, points: Sequence[Point], style: str) -> None:
        dots = [self._dot_of(point) for point in points]
        for (x0, y0), (x1, y1) in pairwise([dots[0], *dots]):  # so that a lone point shows too
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(steps + 1):
                x = round(x0 + (x1 - x0) * step / steps)
                y = round(y0 + (y1 - y0) * step / steps)
                self._add_dot(x, y, style)

    def _add_dot(self, x: int, y: int, style: str) -> None:
        column, across = divmod(x, _DOTS_ACROSS)
        row, down = divmod(y, _DOTS_DOWN)
        glyph, _ = self.cells[row][column]
        bits = ord(glyph) - _BLANK_BRAILLE
        if not 0 <= bits < 256:  # the cell holds something other than dots
            bits = 0
        bits |= _DOT_BITS[across][down]
        self.cells[row][column] = chr(_BLANK_BRAILLE + bits), style

    def _dot_of(self, point: Point) -> _Dot:
        x, y = point
        return self._x.place(x), self._y.dots - 1 - self._y.place(y)

    def _cell_of(self, point: Point) -> tuple[int, int]:
        x, y = self._dot_of(point)
        return y // _DOTS_DOWN, x // _DOTS_ACROSS


def draw_plot(plot: Plot, width: int, height: int, chosen: Point | None = None) -> list[Text]:
    """Up to `height` lines, or none if there is no room or nothing finite. `chosen` is picked out."""
    traces = [_trace(plot, index) for index in range(len(plot.series))]
    points = [point for trace in traces for point in trace.points]
    legend = _legend(plot.y_label, traces, width)
    rows = height - len(legend) - 1  # less the x axis
    if rows < 2 or width < _NARROWEST or not points:
        return []

    xs, ys = zip(*points, strict=True)
    ticks = {}
    if plot.y_axis:
        ticks = {0: _tick(max(ys)), rows - 1: _tick(min(ys))}
    else:
        rows = min(rows, 2 * len(traces) - 1)  # a row for each series, and one between
    tick_width = max(map(len, ticks.values()), default=0)
    columns = width - tick_width - 2

    grid = _Grid(plot, points, columns, rows)
    _paint(grid, traces, columns)
    if chosen and chosen in points:
        grid.pick_out(chosen)

    body = []
    for row, cells in enumerate(grid.cells):
        y_axis = f"{ticks[row]:>{tick_width}} ┤" if row in ticks else f"{'':>{tick_width}} │"
        body.append(Text.assemble((y_axis, MUTED), *cells))
    low = _tick(min(xs))
    high = _tick(max(xs))
    middle = f" {plot.x_label} ".center(columns - len(low) - len(high) - 2, "─")
    x_axis = fit(f"{'':>{tick_width}} └{low} {middle} {high}", width, MUTED)
    return [*legend, *body, x_axis]


def _trace(plot: Plot, index: int) -> _Trace:
    series = plot.series[index]
    look = index if series.look is None else series.look
    glyph = _STYLE_GLYPHS.get(series.style, _GLYPHS[look % len(_GLYPHS)])
    colour = _STYLE_COLOURS.get(series.style, SERIES[look % len(SERIES)])
    points = [(x, y) for x, y in series.points if _can_show(x, plot.log_x) and _can_show(y, plot.log_y)]
    return _Trace(series, (glyph, colour), points)


def _paint(grid: _Grid, traces: list[_Trace], columns: int) -> None:
    """What is painted later lies on top: the first series' line, then the glyphs, and a star over all."""
    traces = [trace for trace in traces if trace.points]
    for series, look, points in reversed(traces):
        if series.style == "level":
            grid.rule_across(points[0], look)
        elif series.style in ("line", "faint"):
            grid.join(points, style=look[1])
    for series, look, points in sorted(traces, key=lambda trace: trace.series.style == "star"):
        if series.style in ("level", "faint"):
            continue
        is_crowded = series.style == "line" and len(points) * _COLUMNS_PER_GLYPH > columns
        for point in points[-1:] if is_crowded else points:
            grid.mark(point, look)


def _legend(y_label: str, traces: list[_Trace], width: int) -> list[Text]:
    keys = [line((y_label + ":", MUTED))] if y_label else []
    for series, look, points in traces:
        name = series.name if points else f"{series.name} (∞)"
        keys.append(line(look, " ", (name, MUTED)))
    lines = keys[:1]
    for key in keys[1:]:
        if lines[-1].cell_len + 2 + key.cell_len <= width:
            lines[-1] = line(lines[-1], "  ", key)
        else:
            lines.append(key)
    return lines


def _can_show(value: float, is_log: bool) -> bool:
    return math.isfinite(value) and (value > 0 or not is_log)


def _tick(value: float) -> str:
    if 100 <= abs(value) < 1e7:
        return f"{value:,.0f}"
    if 0 < abs(value) < 0.01:
        return f"{value:.0e}"
    return f"{value:.3g}"
