"""One experiment's table, with a plot and the selected row's samples beneath."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, _
from engine.lab.result import Result, Row
from engine.plots.plot import Plot
from tui.actions import keyed
from tui.hints import with_keys
from tui.lab.drawing import result_table, row_samples
from tui.style import MUTED, beside, column_width, line, with_keys_marked, wrap, wrap_each
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.menu import scrolled
from tui.widgets.plot import draw_plot

_TALL = 28  # rows; with more, there is room for all the notes and not only the warnings
_LEAST_PLOT_HEIGHT = 7
_WIDE = 100  # columns, for two panels at once


class ResultView(Canvas, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="result")
        self.result: Result[Any] | None = None
        #: What stands in the place of a result: progress, or a message.
        self.notice: list[Text] = []
        self._row = self._column = self._top = self._panel = 0
        self._is_zoomed = False

    @property
    def row(self) -> Row | None:
        return self.result.shown_rows[self._row] if self.result else None

    @property
    def hint(self) -> str:
        return self.result.shown_columns[self._column].help if self.result else ""

    @property
    def plots(self) -> Sequence[Plot]:
        """Those that go with the chosen row."""
        if self.result and self.result.has_plot_for_each_row:
            return [self.result.plots[self._row]]
        return self.result.plots if self.result else ()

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
            self._row = clamp(self._row + rows, 0, len(self.result.shown_rows) - 1)
            self._column = (self._column + columns) % len(self.result.shown_columns)
            self._panel += panels
        self.redraw()

    def zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        result = self.result
        if result is None:
            return wrap_each(self.notice, width)
        if self._is_zoomed:
            return self._panels(result, width, height, most=1)
        is_tall = height > _TALL
        notes = result.notes if is_tall else result.warnings
        lines = wrap(with_keys(result.conclusion), width, "bold")
        lines += wrap_each(map(with_keys, notes), width, MUTED)[: height // 5]
        room = height - len(lines)
        has_room_for_plot = room // 2 >= _LEAST_PLOT_HEIGHT
        table = self._table(result, width, room // 2 if has_room_for_plot else room - 1)
        if is_tall:
            lines.append(Text())
        lines += table
        return lines + self._panels(result, width, height - len(lines), most=2 if width >= _WIDE else 1)

    def _table(self, result: Result[Any], width: int, height: int) -> list[Text]:
        lines = result_table(result, width, self._row, self._column)
        first_row = len(lines) - len(result.shown_rows)
        headings, rows = lines[:first_row], lines[first_row:]
        room = min(len(rows), max(height - len(headings) - 1, 2))
        self._top = scrolled(self._top, self._row, len(rows), room)
        hidden = len(rows) - self._top - room
        footer = line("  ", (_("↓ {count:,} more", count=hidden), MUTED)) if hidden else Text()
        return [*headings, *rows[self._top : self._top + room], footer]

    def _panels(self, result: Result[Any], width: int, height: int, most: int) -> list[Text]:
        """Each plot is a panel, and so are the samples, which come last."""
        row, plots = result.shown_rows[self._row], self.plots
        panels = len(plots) if row.samples is None else len(plots) + 1
        shown = min(most, panels)
        panel_width = column_width(width, shown)
        drawn = []
        for offset in range(shown):
            index = (self._panel + offset) % panels
            if index < len(plots):
                plot = plots[index]
                lines = draw_plot(plot, panel_width, height, plot.row_points.get(self._row, ()))
                is_cramped = plot.y_axis and height < _LEAST_PLOT_HEIGHT
                if is_cramped:
                    lines = [with_keys_marked(keyed(N_("[{zoom_plot_key}] shows the plot.")), MUTED)]
                drawn.append(lines)
            else:
                drawn.append(row_samples(row, panel_width)[:height])
        return beside(drawn, panel_width)
