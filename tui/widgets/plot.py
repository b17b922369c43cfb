"""Draws a plot, in thick lines where it has the room. A line is named where it ends."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, significant
from engine.base.messages import _
from engine.base.visible import visible
from engine.plots.axes import Axis
from engine.plots.plot import Landmark, Plot, Point, Series
from tui.style import MUTED, WARN, bold, colour_of, line, wrap

# A Braille character has two columns of four dots. Each dot is a bit, which is added to the blank one.
_BLANK_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_DOTS_ACROSS, _DOTS_DOWN = 2, 4

#: A glyph and its style.
Cell = tuple[str, str]
_BLANK = (" ", "")

_GLYPHS = "●◆■▲×+○▼"
_STYLE_GLYPHS = {"star": "★", "level": "╍", "faint": "▬"}
_STYLE_COLOURS = {"star": "bold", "faint": MUTED}
_CURSOR = "┊"
_STRETCH = bold(WARN)
_NARROWEST = 20
_ROOMY = 16  # rows; with fewer, the titles of both axes share a line
_ROWS_FOR_THICK = 8  # inside the axes; with fewer, lines are drawn in Braille dots, which are finer
_ROOM_BESIDE_NAMES = 32  # columns; with fewer left, lines are named over the plot and not at their ends
_DASH = 2  # columns
_FURTHEST_NAME = 3  # rows from its line's end
_COLUMNS_PER_TICK, _X_AXIS_LINES = 6, 2


class _Grid:
    """The inside of a plot: cells that hold lines, glyphs and labels, and a margin for names."""

    def __init__(self, x: Axis, y: Axis, columns: int, rows: int, margin: int) -> None:
        self._x, self._y, self.columns, self.rows = x, y, columns, rows
        self.cells = [[_BLANK] * (columns + margin) for _row in range(rows)]
        self._halves: defaultdict[tuple[int, int, int], list[str]] = defaultdict(list)

    def column_of(self, x: float) -> int:
        return self._dot_across(x) // _DOTS_ACROSS

    def row_of(self, y: float) -> int:
        return self._dot_down(y) // _DOTS_DOWN

    def mark(self, point: Point, look: Cell) -> None:
        x, y = point
        self.cells[self.row_of(y)][self.column_of(x)] = look

    def rule_across(self, y: float, look: Cell) -> None:
        self.cells[self.row_of(y)][: self.columns] = [look] * self.columns

    def rule_down(self, x: float, look: Cell) -> None:
        """It passes behind whatever has been drawn."""
        column = self.column_of(x)
        for cells in self.cells:
            if cells[column] == _BLANK:
                cells[column] = look

    def join(self, points: Sequence[Point], style: str, is_thick: bool) -> None:
        add = self._add_block if is_thick else self._add_dot
        dots = [(self._dot_across(x), self._dot_down(y)) for x, y in points]
        for (x0, y0), (x1, y1) in pairwise([dots[0], *dots]):  # so that a lone point shows too
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(steps + 1):
                x = round(x0 + (x1 - x0) * step / steps)
                y = round(y0 + (y1 - y0) * step / steps)
                add(x, y, style)

    def shows(self, point: Point, look: Cell) -> bool:
        """Whether its glyph has not been covered by another's."""
        x, y = point
        return self.cells[self.row_of(y)][self.column_of(x)] == look

    def label(self, point: Point, cells: Sequence[Cell], reach: int = 1) -> None:
        """Beside a point, or else over or under it. A label that would cover anything is left out."""
        x, y = point
        row, column, length = self.row_of(y), self.column_of(x), len(cells)
        beside = [(row, column + 2), (row, column - 1 - length)]
        starts = (column - length // 2, column, column + 1 - length)
        over_or_under = [(row + away, start) for away in (-1, 1, -2, 2)[: 2 * reach] for start in starts]
        self.write(cells, [*beside, *over_or_under])

    def write(self, cells: Sequence[Cell], places: Iterable[tuple[int, int]]) -> int | None:
        """At the first of these rows and columns that is free, with a cell to spare on each side.

        Returns that row.
        """
        for row, start in places:
            stop = start + len(cells)
            is_inside = 0 <= row < self.rows and start >= 0 and stop <= len(self.cells[row])
            if is_inside and all(cell == _BLANK for cell in self.cells[row][max(start - 1, 0) : stop + 1]):
                self.cells[row][start:stop] = cells
                return row
        return None

    def _add_dot(self, x: int, y: int, style: str) -> None:
        column, across = divmod(x, _DOTS_ACROSS)
        row, down = divmod(y, _DOTS_DOWN)
        bits = ord(self.cells[row][column][0]) - _BLANK_BRAILLE
        if not 0 <= bits < 256:  # the cell holds something other than dots
            bits = 0
        bits |= _DOT_BITS[across][down]
        self.cells[row][column] = chr(_BLANK_BRAILLE + bits), style

    def _add_block(self, x: int, y: int, style: str) -> None:
        """It fills the upper or the lower half of a cell. Lines that share a half take turns, as dashes."""
        column = x // _DOTS_ACROSS
        row, half = divmod(y // (_DOTS_DOWN // 2), 2)
        if style not in self._halves[row, column, half]:
            self._halves[row, column, half].append(style)
        halves = (self._halves[row, column, each] or [""] for each in (0, 1))
        upper, lower = (styles[column // _DASH % len(styles)] for styles in halves)
        if upper and lower and upper != lower:
            self.cells[row][column] = "▀", f"{upper} on {lower}"  # not a message
        else:
            self.cells[row][column] = "█" if upper == lower else "▀" if upper else "▄", upper or lower

    def _dot_across(self, x: float) -> int:
        return round(self._x.share(x) * (self.columns * _DOTS_ACROSS - 1))

    def _dot_down(self, y: float) -> int:
        return round((1 - self._y.share(y)) * (self.rows * _DOTS_DOWN - 1))


class _Trace(NamedTuple):
    series: Series
    look: Cell
    #: Those of its points that the axes can show.
    points: list[Point]
    name: str

    @property
    def key(self) -> Text:
        glyph, colour = self.look
        return line((f"{glyph} {self.name}", colour))


def draw_plot(plot: Plot, width: int, height: int, chosen: Sequence[Point] = ()) -> list[Text]:
    """Up to `height` lines, or none if there is no room or nothing finite. `chosen` is picked out."""
    if width < _NARROWEST or not plot.all_points:
        return []
    traces = _traces(plot)
    y_title, x_title = line((f"↑ {plot.y_title}", MUTED)), line((f"→ {plot.x_title}", MUTED))
    is_roomy = height >= _ROOMY and x_title.cell_len <= width
    titles = [y_title] if is_roomy else [y_title, x_title]
    stretches = [each for each in plot.landmarks if each.is_stretch]
    below = _X_AXIS_LINES + is_roomy
    cursor = chosen[0][0] if chosen and not _has_dots(traces) else None
    if cursor is not None and 0 < (reading := _reading(traces, cursor)).cell_len <= width:
        titles.append(reading)

    heading, margin = _heading(titles, traces, width, height - len(stretches) - below)
    rows = height - len(heading) - len(stretches) - below
    if rows < 2:
        return []
    xs, ys = zip(*plot.all_points, strict=True)
    y = Axis.around(ys, plot.log_y, most_ticks=rows // (3 if is_roomy else 2) + 1)
    indent = max(map(len, y.labels.values())) + 1
    columns = width - indent - 1 - margin
    if columns < _COLUMNS_PER_TICK:
        return []
    x = Axis.around(xs, plot.log_x, columns // _COLUMNS_PER_TICK)

    grid = _Grid(x, y, columns, rows, margin)
    _draw_lines(grid, traces)
    if margin:
        _name_lines(grid, traces)
    else:
        _mark_points(grid, traces, chosen)
    for landmark in plot.landmarks:
        if not landmark.is_stretch:
            _star(grid, landmark)
    if cursor is not None and min(xs) <= cursor <= max(xs):
        grid.rule_down(cursor, (_CURSOR, "bold"))

    heading += [_stretch(grid, each, max(xs), indent + 1, width) for each in stretches]
    lines = [*heading, *_with_y_axis(grid, y, indent), *_x_axis(grid, x, indent, width)]
    if is_roomy:
        start = clamp(indent + (columns - x_title.cell_len) // 2, 0, width - x_title.cell_len)
        lines.append(line(" " * start, x_title))
    return lines


def joined(cells: Sequence[Cell]) -> Text:
    """With one span for each run of a style, which is quicker to draw than one for each cell."""
    runs = groupby(cells, key=itemgetter(1))
    return Text.assemble(*(("".join(map(itemgetter(0), run)), style) for style, run in runs))


def flowed(parts: Sequence[Text], width: int, gap: str = "  ") -> list[Text]:
    """As many parts to a line as fit. One that is longer than a line is wrapped."""
    lines: list[Text] = []
    for part in parts:
        if lines and lines[-1].cell_len + len(gap) + part.cell_len <= width:
            lines[-1] = line(lines[-1], gap, part)
        else:
            lines += [part] if part.cell_len <= width else wrap(part, width)
    return lines


def _traces(plot: Plot) -> list[_Trace]:
    """Each series has its look's glyph, or else the next that no earlier one has."""
    traces: list[_Trace] = []
    for index, series in enumerate(plot.series):
        look = plot.look_of(index)
        first, taken = look % len(_GLYPHS), {trace.look[0] for trace in traces}
        free = (glyph for glyph in _GLYPHS[first:] + _GLYPHS if glyph not in taken)
        glyph = _STYLE_GLYPHS.get(series.style) or next(free, _GLYPHS[first])
        colour = _STYLE_COLOURS.get(series.style, colour_of(look))
        traces.append(_Trace(series, (glyph, colour), plot.shown_points(series), plot.name_of(series)))
    return traces


def _has_dots(traces: list[_Trace]) -> bool:
    return any(trace.series.style in ("dots", "star") for trace in traces)


def _reading(traces: list[_Trace], cursor: float) -> Text:
    """Each line's value at the cursor."""
    values = [
        line((f"{trace.series.name} {significant(y, digits=3)}", trace.look[1]))
        for trace in traces
        for x, y in trace.series.points
        if x == cursor and trace.series.style != "level"
    ]
    place = _("at {place}:", place=significant(cursor, digits=10))
    return line((f"{_CURSOR} {place} ", "bold"), Text("  ").join(values)) if values else Text()


def _heading(titles: list[Text], traces: list[_Trace], width: int, height: int) -> tuple[list[Text], int]:
    """And the width of the margin for names. Where there is no room for that, the heading has a legend."""
    heading = flowed(titles, width)
    margin = 1 + max(cell_len(visible(trace.name)) for trace in traces)
    if _has_dots(traces) or width - margin < _ROOM_BESIDE_NAMES or len(traces) > height - len(heading):
        return flowed([*titles, *(trace.key for trace in traces)], width), 0
    return heading, margin


def _draw_lines(grid: _Grid, traces: list[_Trace]) -> None:
    """In dots, the first series lies on top."""
    is_thick = grid.rows >= _ROWS_FOR_THICK
    for series, look, points, _name in reversed(traces):
        if points and series.style == "level":
            grid.rule_across(points[0][1], look)
        elif points and series.style in ("line", "faint"):
            grid.join(points, look[1], is_thick)


def _mark_points(grid: _Grid, traces: list[_Trace], chosen: Sequence[Point]) -> None:
    """With the legend's glyphs: each line's end, and every dot. A star lies over all but the chosen dot."""
    dots = []
    for trace in sorted(traces, key=lambda trace: trace.series.style == "star"):
        if trace.series.style in ("dots", "star"):
            dots += [(point, trace) for point in trace.points]
        elif trace.points and trace.series.style == "line":
            end = trace.points[-1]
            grid.mark(end, trace.look)  # which is only as exact as a row, so its value is written too
            grid.label(end, _cells_of("≈" + significant(end[1], digits=2), trace.look[1]))
    for point, trace in sorted(dots, key=lambda dot: dot[0] in chosen):
        grid.mark(point, trace.look)
    for point, trace in sorted(dots, key=lambda dot: dot[0] not in chosen):
        glyph, colour = trace.look
        if point in trace.series.labels and grid.shows(point, trace.look):
            grid.label(point, _cells_of(trace.series.labels[point], colour))
        if point in chosen:
            grid.mark(point, (glyph, f"reverse {colour}"))  # not a message


def _star(grid: _Grid, landmark: Landmark) -> None:
    grid.mark(landmark.point, (_STYLE_GLYPHS["star"], bold("reverse")))
    grid.label(landmark.point, _cells_of(landmark.words, "bold"), reach=2)


def _stretch(grid: _Grid, landmark: Landmark, last_x: float, indent: int, width: int) -> Text:
    """An arrow over the plot. Its words are on it, or else before it or after it."""
    start, stop = (indent + grid.column_of(x) for x in (landmark.point[0], last_x))
    words, shaft = f" {landmark.words} ", max(stop - start - 1, 0)
    if cell_len(words) <= shaft:
        before = (shaft - cell_len(words)) // 2
        return line(
            " " * start, (f"├{'─' * before}{words}{'─' * (shaft - before - cell_len(words))}▶", _STRETCH)
        )
    arrow = f"├{'─' * shaft}▶"
    if cell_len(words) <= start or stop + cell_len(words) >= width:
        return line(" " * (start - cell_len(words)), (words + arrow, _STRETCH))
    return line(" " * start, (arrow + words, _STRETCH))


def _name_lines(grid: _Grid, traces: list[_Trace]) -> None:
    """Each name follows its line's end as nearly as it can, and names keep the order of the ends."""
    highest_first = sorted(traces, key=lambda trace: -trace.points[-1][1] if trace.points else -math.inf)
    margin, row = grid.columns + 1, -1
    for index, trace in enumerate(highest_first):
        wanted, start = 0, margin
        if trace.points:
            x, y = trace.points[-1]
            wanted, start = grid.row_of(y), margin if trace.series.style == "level" else grid.column_of(x) + 2
        in_order = range(row + 1, grid.rows - (len(traces) - index) + 1)
        wanted = clamp(wanted, in_order.start, in_order.stop - 1)
        nearest = sorted(range(grid.rows), key=lambda other: (other not in in_order, abs(other - wanted)))
        at_end = [
            (other, start) for other in nearest if other in in_order and abs(other - wanted) <= _FURTHEST_NAME
        ]
        written = grid.write(
            _cells_of(trace.name, trace.look[1]), [*at_end, *((other, margin) for other in nearest)]
        )
        row = written if written in in_order and written is not None else wanted


def _cells_of(words: str, style: str) -> list[Cell]:
    """A wide character takes a second cell, which is empty."""
    cells = []
    for character in visible(words):
        if cell_len(character) == 1:
            cells.append((character, style))
        elif cell_len(character) == 2:
            cells += [(character, style), ("", style)]
    return cells


def _with_y_axis(grid: _Grid, y: Axis, indent: int) -> list[Text]:
    ticks = {grid.row_of(tick): f"{words} ┤" for tick, words in y.labels.items()}
    axis = [(ticks.get(row, "│").rjust(indent + 1), MUTED) for row in range(grid.rows)]
    return [joined([label, *cells]) for label, cells in zip(axis, grid.cells, strict=True)]


def _x_axis(grid: _Grid, x: Axis, indent: int, width: int) -> list[Text]:
    """Its rule, and the numbers under that. One that would touch the last is left out."""
    rule = ["─"] * grid.columns
    numbers = ""
    for tick, words in x.labels.items():
        column = grid.column_of(tick)
        start = min(indent + 1 + column - len(words) // 2, width - len(words))
        if start > len(numbers):
            rule[column] = "┬"
            numbers = numbers.ljust(start) + words
    return [line((" " * indent + "└" + "".join(rule), MUTED)), line((numbers, MUTED))]
