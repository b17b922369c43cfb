"""Draws a plot, in thick lines where it has the room. Each series has a glyph, a name and a colour."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, significant
from engine.base.visible import visible
from engine.plots.axes import Axis
from engine.plots.plot import Plot, Point, Series
from tui.style import FAINT, MUTED, colour_of, line, wrap

# A Braille character has two columns of four dots. Each dot is a bit, which is added to the blank one.
_BLANK_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_DOTS_ACROSS, _DOTS_DOWN = 2, 4

#: A glyph and its style.
Cell = tuple[str, str]
_BLANK = (" ", "")

_GLYPHS = "●◆■▲×+○▼"
_STYLE_GLYPHS = {"star": "★", "level": "┄", "faint": "⠒"}
_STYLE_COLOURS = {"star": "bold", "faint": MUTED}
_CURSOR = "┊"
_NARROWEST = 20
_ROOMY = 16  # rows; with fewer, the titles of both axes share a line
_ROWS_FOR_THICK = 8  # inside the axes; with fewer, lines are drawn in Braille dots, which are finer
_ROOM_BESIDE_NAMES = 32  # columns; with fewer left, lines are named over the plot and not at their ends
_COLUMNS_PER_GLYPH = 3  # a line with more points than this allows has a glyph only at its end
_COLUMNS_PER_TICK, _X_AXIS_LINES = 6, 2


class _Grid:
    """The inside of a plot: cells that hold lines, glyphs and labels."""

    def __init__(self, x: Axis, y: Axis, columns: int, rows: int) -> None:
        self._x, self._y, self._columns, self._rows = x, y, columns, rows
        self.cells = [[_BLANK] * columns for _ in range(rows)]
        self._halves: dict[tuple[int, int], list[str]] = {}

    def column_of(self, x: float) -> int:
        return self._dot_across(x) // _DOTS_ACROSS

    def row_of(self, y: float) -> int:
        return self._dot_down(y) // _DOTS_DOWN

    def mark(self, point: Point, look: Cell) -> None:
        x, y = point
        self.cells[self.row_of(y)][self.column_of(x)] = look

    def rule_across(self, y: float, look: Cell) -> None:
        self.cells[self.row_of(y)] = [look] * self._columns

    def rule_down(self, x: float, look: Cell) -> None:
        for cells in self.cells:
            cells[self.column_of(x)] = look

    def lead_from(self, point: Point) -> None:
        x, y = point
        cells = self.cells[self.row_of(y)]
        for column in range(self.column_of(x) + 2, self._columns, 2):
            if cells[column] == _BLANK:
                cells[column] = "·", FAINT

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

    def label(self, point: Point, cells: Sequence[Cell]) -> None:
        """Beside a point, or else over or under it. A label that would cover anything is left out."""
        x, y = point
        row, column, length = self.row_of(y), self.column_of(x), len(cells)
        beside = [(row, column + 2), (row, column - 1 - length)]
        starts = (column - length // 2, column, column + 1 - length)
        over_or_under = [(other, start) for other in (row - 1, row + 1) for start in starts]
        for row, start in [*beside, *over_or_under]:
            if self._is_free(row, start, start + length):
                self.cells[row][start : start + length] = cells
                return

    def _is_free(self, row: int, start: int, stop: int) -> bool:
        """With a cell to spare on each side."""
        is_inside = 0 <= row < self._rows and start >= 0 and stop <= self._columns
        return is_inside and all(cell == _BLANK for cell in self.cells[row][max(start - 1, 0) : stop + 1])

    def _add_dot(self, x: int, y: int, style: str) -> None:
        column, across = divmod(x, _DOTS_ACROSS)
        row, down = divmod(y, _DOTS_DOWN)
        glyph, _ = self.cells[row][column]
        bits = ord(glyph) - _BLANK_BRAILLE
        if not 0 <= bits < 256:  # the cell holds something other than dots
            bits = 0
        bits |= _DOT_BITS[across][down]
        self.cells[row][column] = chr(_BLANK_BRAILLE + bits), style

    def _add_block(self, x: int, y: int, style: str) -> None:
        """It fills the upper or the lower half of a cell, so two lines can share one."""
        column = x // _DOTS_ACROSS
        row, half = divmod(y // (_DOTS_DOWN // 2), 2)
        halves = self._halves.setdefault((row, column), ["", ""])
        halves[half] = style
        upper, lower = halves
        if upper and lower and upper != lower:
            self.cells[row][column] = "▀", f"{upper} on {lower}"  # not a message
        else:
            self.cells[row][column] = "█" if upper == lower else "▀" if upper else "▄", style

    def _dot_across(self, x: float) -> int:
        return round(self._x.share(x) * (self._columns * _DOTS_ACROSS - 1))

    def _dot_down(self, y: float) -> int:
        return round((1 - self._y.share(y)) * (self._rows * _DOTS_DOWN - 1))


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
    y_title, x_title = line((f"↑ {plot.y_title}", MUTED)), line((f"→ {plot.x_title}", MUTED))
    is_roomy = height >= _ROOMY and x_title.cell_len <= width
    titles = [y_title] if is_roomy else [y_title, x_title]
    below = _X_AXIS_LINES + is_roomy
    reading = _reading(traces, chosen)
    if reading and len(flowed([*titles, reading], width)) == 1:
        titles.append(reading)

    heading = flowed(titles, width)
    margin = 1 + max(trace.key.cell_len for trace in traces)
    has_dots = any(trace.series.style == "dots" for trace in traces)
    has_room_for_names = len(traces) <= height - len(heading) - below
    if has_dots or width - margin < _ROOM_BESIDE_NAMES or not has_room_for_names:
        heading, margin = flowed([*titles, *(trace.key for trace in traces)], width), 0
    rows = height - len(heading) - below
    if rows < 2:
        return []

    xs, ys = zip(*plot.all_points, strict=True)
    y = Axis.around(ys, plot.log_y, most_ticks=rows // (3 if is_roomy else 2) + 1)
    indent = max(map(len, y.labels.values())) + 1
    columns = width - indent - 1 - margin
    if columns < _COLUMNS_PER_TICK:
        return []
    x = Axis.around(xs, plot.log_x, columns // _COLUMNS_PER_TICK)
    grid = _Grid(x, y, columns, rows)
    _paint(grid, traces, columns, chosen, are_thick=rows >= _ROWS_FOR_THICK)

    ticks = {grid.row_of(tick): words for tick, words in y.labels.items()}
    names = _names_by_row(grid, traces, rows) if margin else {}
    body = []
    for row, cells in enumerate(grid.cells):
        y_axis = f"{ticks[row]} ┤" if row in ticks else "│"
        name = line(" ", names[row]) if row in names else ""
        body.append(Text.assemble((y_axis.rjust(indent + 1), MUTED), joined(cells), name))
    lines = [*heading, *body, *_x_axis(grid, x, indent, width)]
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


def _trace(plot: Plot, index: int) -> _Trace:
    series, look = plot.series[index], plot.look_of(index)
    glyph = _STYLE_GLYPHS.get(series.style, _glyphs(plot)[index])
    colour = _STYLE_COLOURS.get(series.style, colour_of(look))
    key = line((f"{glyph} {plot.name_of(series)}", colour))
    return _Trace(series, (glyph, colour), plot.shown_points(series), key)


def _glyphs(plot: Plot) -> list[str]:
    """Each series has its look's glyph, or else the next that no earlier one has."""
    glyphs: list[str] = []
    for index in range(len(plot.series)):
        first = plot.look_of(index) % len(_GLYPHS)
        free = (glyph for glyph in _GLYPHS[first:] + _GLYPHS if glyph not in glyphs)
        glyphs.append(next(free, _GLYPHS[first]))
    return glyphs


def _reading(traces: list[_Trace], chosen: Sequence[Point]) -> Text | None:
    """Each line's value, where the chosen points lie on several lines at one x."""
    values = [
        line((f"{trace.look[0]} {significant(y, digits=3)}", trace.look[1]))
        for trace in traces
        for x, y in trace.points
        if (x, y) in chosen
    ]
    if len(values) < 2 or len({x for x, _y in chosen}) > 1:
        return None
    return line((f"{_CURSOR} {significant(chosen[0][0], digits=10)}: ", "bold"), Text("  ").join(values))


def _paint(grid: _Grid, traces: list[_Trace], columns: int, chosen: Sequence[Point], are_thick: bool) -> None:
    """What is painted later lies on top: the first series' line, then the glyphs, and a star over all."""
    traces = [trace for trace in traces if trace.points]
    picked = set(chosen) & {point for trace in traces for point in trace.points}
    if len(picked) > 1 and len(places := {x for x, _y in picked}) == 1:
        grid.rule_down(places.pop(), (_CURSOR, "bold"))
    for series, look, points, _ in reversed(traces):
        if series.style == "level":
            grid.rule_across(points[0][1], look)
        elif series.style in ("line", "faint"):
            grid.join(points, look[1], is_thick=are_thick and series.style == "line")
    for series, look, points, _ in sorted(traces, key=lambda trace: trace.series.style == "star"):
        if series.style in ("level", "faint"):
            continue
        is_crowded = series.style == "line" and len(points) * _COLUMNS_PER_GLYPH > columns
        is_thick = series.style == "line" and are_thick  # a bare glyph would be a gap in it
        for point in () if is_crowded else points[:-1]:
            grid.mark(point, _reversed(look) if is_thick else look)
        grid.mark(points[-1], look)

    scattered = [trace for trace in traces if trace.series.style in ("dots", "star")]
    labelled = [
        (point, trace) for trace in scattered for point in trace.points if point in trace.series.labels
    ]
    for point, trace in sorted(labelled, key=lambda each: each[0] not in chosen):
        if point in chosen:
            grid.mark(point, trace.look)
        if grid.shows(point, trace.look):
            grid.label(point, _cells_of(trace.series.labels[point], style=trace.look[1]))
    for trace in traces:
        for point in picked.intersection(trace.points):
            grid.mark(point, _reversed(trace.look))


def _reversed(look: Cell) -> Cell:
    glyph, style = look
    return glyph, f"reverse {style}"  # not a message


def _cells_of(words: str, style: str) -> list[Cell]:
    """A wide character takes a second cell, which is empty."""
    cells = []
    for character in visible(words):
        if cell_len(character) == 1:
            cells.append((character, style))
        elif cell_len(character) == 2:
            cells += [(character, style), ("", style)]
    return cells


def _names_by_row(grid: _Grid, traces: list[_Trace], rows: int) -> dict[int, Text]:
    """Each is level with its line's end, or as near as the others allow. Dots lead to a distant one."""
    ends = [(grid.row_of(trace.points[-1][1]) if trace.points else 0, trace) for trace in traces]
    ends.sort(key=lambda end: end[0])
    names, first_free = {}, 0
    for index, (wanted, trace) in enumerate(ends):
        still_to_place = len(ends) - index
        row = clamp(wanted, first_free, rows - still_to_place)
        names[row], first_free = trace.key, row + 1
        if trace.points and row == wanted:
            grid.lead_from(trace.points[-1])
    return names


def _x_axis(grid: _Grid, x: Axis, indent: int, width: int) -> list[Text]:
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
