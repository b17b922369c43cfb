"""The inside of a plot: cells that hold Braille dots, glyphs and labels."""

from collections.abc import Sequence
from itertools import pairwise

from engine.plots.axes import Axis
from engine.plots.plot import Point

# A Braille character has two columns of four dots. Each dot is a bit, which is added to the blank one.
_BLANK_BRAILLE = 0x2800
_DOT_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_DOTS_ACROSS, _DOTS_DOWN = 2, 4

#: A glyph and its style.
Cell = tuple[str, str]
_BLANK = (" ", "")


class Grid:
    def __init__(self, x: Axis, y: Axis, columns: int, rows: int) -> None:
        self._x, self._y, self._columns, self._rows = x, y, columns, rows
        self.cells = [[_BLANK] * columns for _ in range(rows)]

    def column_of(self, x: float) -> int:
        return self._dot_across(x) // _DOTS_ACROSS

    def row_of(self, y: float) -> int:
        return self._dot_down(y) // _DOTS_DOWN

    def mark(self, point: Point, look: Cell) -> None:
        x, y = point
        self.cells[self.row_of(y)][self.column_of(x)] = look

    def rule_across(self, y: float, look: Cell) -> None:
        self.cells[self.row_of(y)] = [look] * self._columns

    def pick_out(self, point: Point) -> None:
        x, y = point
        glyph, style = self.cells[self.row_of(y)][self.column_of(x)]
        self.mark(point, (glyph, f"reverse {style}"))

    def join(self, points: Sequence[Point], style: str) -> None:
        dots = [(self._dot_across(x), self._dot_down(y)) for x, y in points]
        for (x0, y0), (x1, y1) in pairwise([dots[0], *dots]):  # so that a lone point shows too
            steps = max(abs(x1 - x0), abs(y1 - y0), 1)
            for step in range(steps + 1):
                x = round(x0 + (x1 - x0) * step / steps)
                y = round(y0 + (y1 - y0) * step / steps)
                self._add_dot(x, y, style)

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

    def _dot_across(self, x: float) -> int:
        return round(self._x.share(x) * (self._columns * _DOTS_ACROSS - 1))

    def _dot_down(self, y: float) -> int:
        return round((1 - self._y.share(y)) * (self._rows * _DOTS_DOWN - 1))
