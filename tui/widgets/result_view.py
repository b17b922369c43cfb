"""One experiment's table, with a plot and the selected row's samples beneath."""

from typing import Any

from rich.text import Text

from engine.figures import clamp
from engine.lab.result import Result, Row
from tui.drawing.plot import draw_plot
from tui.drawing.results import result_table, row_samples
from tui.drawing.style import MUTED, beside, column_width, line, wrap, wrap_each
from tui.remedies import with_keys
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.menu import scrolled

_TALL = 28  # rows; with more, there is room for all the remarks and not only the cautions
_WIDE = 100  # columns, for two panels at once


class ResultView(Canvas, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="result")
        self.result: Result[Any] | None = None
        #: What stands in the place of a result: progress, or a message.
        self.notice: list[Text] = []
        self._row = self._column = self._top = self._panel = 0

    @property
    def row(self) -> Row | None:
        return self.result.rows[self._row] if self.result else None

    @property
    def hint(self) -> str:
        return self.result.shown_columns[self._column].help if self.result else ""

    def show(self, result: Result[Any] | None, notice: list[Text]) -> None:
        if result and result is not self.result:
            self._row = self._top = self._panel = 0
            measurements = (index for index, column in enumerate(result.shown_columns) if not column.is_label)
            self._column = next(measurements, 0)
        self.result, self.notice = result, notice
        self.redraw()

    def grow(self, result: Result[Any]) -> None:
        """A later state of the result that is shown. What the user has chosen in it stays chosen."""
        if self.result:
            self.result = result
        self.show(result, [])

    def move(self, rows: int = 0, columns: int = 0, panels: int = 0) -> None:
        if self.result:
            self._row = clamp(self._row + rows, 0, len(self.result.rows) - 1)
            self._column = (self._column + columns) % len(self.result.shown_columns)
            self._panel += panels
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        result = self.result
        if result is None:
            return wrap_each(self.notice, width)
        is_tall = height > _TALL
        remarks = result.remarks if is_tall else result.cautions
        lines = wrap(with_keys(result.conclusion), width, "bold")
        lines += wrap_each(map(with_keys, remarks), width, MUTED)[: height // 5]
        table = self._table(result, width, (height - len(lines)) // 2)
        if is_tall:
            lines.append(Text())
        lines += table
        return lines + self._panels(result, width, height - len(lines))

    def _table(self, result: Result[Any], width: int, height: int) -> list[Text]:
        heading, *rows = result_table(result, width, self._row, self._column)
        room = min(len(rows), max(height - 1, 2))
        self._top = scrolled(self._top, self._row, len(rows), room)
        hidden = len(rows) - self._top - room
        footer = line((f"  ↓ {hidden} more", MUTED)) if hidden else Text()
        return [heading, *rows[self._top : self._top + room], footer]

    def _panels(self, result: Result[Any], width: int, height: int) -> list[Text]:
        """Each plot is a panel, and so are the samples, which come last."""
        row = result.rows[self._row]
        plots = [result.plots[self._row]] if result.has_plot_for_each_row else result.plots
        panels = len(plots) if row.samples is None else len(plots) + 1
        shown = min(2 if width >= _WIDE else 1, panels)
        panel_width = column_width(width, shown)
        drawn = []
        for offset in range(shown):
            index = (self._panel + offset) % panels
            if index < len(plots):
                plot = plots[index]
                drawn.append(draw_plot(plot, panel_width, height, plot.row_points.get(self._row)))
            else:
                drawn.append(row_samples(row, panel_width)[:height])
        return beside(drawn, panel_width)
