"""The lab's bench: one experiment's table, with a plot and the selected row's samples beneath."""

from rich.text import Text

from engine.evaluation.result import Plot, Result, Row
from tui.drawing.ink import MUTED, beside, line, wrap
from tui.drawing.plot import draw_plot
from tui.drawing.results import result_table, row_samples
from tui.remedies import with_keys
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.menu import scrolled


class Bench(Canvas, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="bench")
        self.result: Result | None = None
        #: What stands in the place of a result: progress, or a message.
        self.notice: list[Text] = []
        self._row = self._column = self._top = self._panel = 0

    @property
    def row(self) -> Row | None:
        return self.result.rows[self._row] if self.result else None

    @property
    def hint(self) -> str:
        return self.result.shown_columns[self._column].help if self.result else ""

    def show(self, result: Result | None, notice: list[Text]) -> None:
        if result is not self.result:
            self._row = self._top = self._panel = 0
            columns = enumerate(result.shown_columns if result else ())
            self._column = next((i for i, column in columns if column.format not in ("", "d")), 0)
        self.result, self.notice = result, notice
        self.move()

    def move(self, rows: int = 0, columns: int = 0, panels: int = 0) -> None:
        if self.result:
            self._row = min(max(self._row + rows, 0), len(self.result.rows) - 1)
            self._column = (self._column + columns) % len(self.result.shown_columns)
            self._panel += panels
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        if not (result := self.result):
            return [each for text in self.notice for each in wrap(text, width)]
        lines = wrap(result.conclusion, width, "bold")
        notes = result.notes if height > 28 else result.cautions
        lines += [each for note in notes for each in wrap(with_keys(note), width, MUTED)][: height // 5]
        heading, *rows = result_table(result, width, self._row, self._column)
        room = min(len(rows), max((height - len(lines)) // 2 - 1, 2))
        self._top = scrolled(self._top, self._row, len(rows), room)
        hidden = len(rows) - self._top - room
        lines += [*[Text()] * (height > 28), heading, *rows[self._top : self._top + room]]
        lines.append(line((f"  ↓ {hidden} more" * bool(hidden), MUTED)))

        panels: list[Plot | None] = [*result.plots, *[None] * ("samples" in result.rows[0])]  # None: samples
        count = min(2 if width >= 100 else 1, len(panels))
        each = (width - 3 * (count - 1)) // count
        shown = [panels[(self._panel + index) % len(panels)] for index in range(count)]
        return [
            *lines,
            *beside([self._panel_lines(panel, each, height - len(lines)) for panel in shown], each),
        ]

    def _panel_lines(self, plot: Plot | None, width: int, height: int) -> list[Text]:
        row = self.row or {}
        if plot is None:
            return row_samples(row, width)[:height]
        # The point to pick out is the one made of two of this row's figures.
        figures = [value for value in row.values() if isinstance(value, int | float)]
        points = (point for series in plot.series for point in series.points)
        return draw_plot(
            plot, width, height, next((p for p in points if p[0] in figures and p[1] in figures), None)
        )
