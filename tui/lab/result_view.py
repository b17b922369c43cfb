"""One experiment's result: a headline over a picture and, on request, the table and the findings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, _, ngettext
from engine.lab.result import Result, Row
from engine.plots.plot import Plot
from tui.actions import keyed
from tui.hints import with_keys
from tui.lab.chart import draw_chart, more_rows
from tui.lab.drawing import findings, row_samples, table_around
from tui.lab.passage import draw_neuron
from tui.style import MUTED, WARN, cut_short, line, with_keys_marked, wrap, wrap_each
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.menu import scrolled
from tui.widgets.plot import draw_plot

#: Draws lines, given their width and height.
Drawing = Callable[[int, int], list[Text]]

_TALL = 28  # rows; with more, blank lines set the parts apart
_LEAST_PICTURE = 10  # rows, under the table
_SHORT_PLOT = 18  # rows; with no more, a plot does without its title
_HEADLINE_LINES = 2


class _Panel(NamedTuple):
    draw: Drawing
    #: Where it is not the result's own.
    headline: str = ""


def saying(*paragraphs: Text) -> Drawing:
    return lambda width, height: wrap_each(paragraphs, width)


class ResultView(Canvas, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="result")
        self.result: Result[Any] | None = None
        #: It stands under a result's headline, or in the place of a result.
        self._notice = saying()
        self._row = self._column = self._top = self._panel = 0
        self._is_zoomed = self._shows_table = False

    @property
    def row(self) -> Row | None:
        return self.result.shown_rows[self._row] if self.result else None

    @property
    def hint(self) -> str:
        """What the chosen column means, which at first is the one that the picture leads with."""
        if self.result and (self._shows_table or self._panel % len(self._panels(self.result)) == 0):
            return self.result.shown_columns[self._column].help
        return ""

    @property
    def plots(self) -> Sequence[Plot]:
        """Those that go with the chosen row."""
        if self.result and self.result.has_plot_for_each_row:
            return [self.result.plots[self._row]]
        return self.result.plots if self.result else ()

    def show(self, result: Result[Any] | None, notice: Drawing) -> None:
        if result and result is not self.result:
            self._top, self._panel, self._row = 0, 0, result.opening_row
            measurements = (index for index, column in enumerate(result.shown_columns) if not column.is_label)
            self._column = next(measurements, 0)
        self.result, self._notice = result, notice
        self.redraw()

    def grow(self, result: Result[Any]) -> None:
        """A later state of the result that is shown. What the user has chosen in it stays chosen."""
        if self.result:
            self.result = result
        self.show(result, saying())

    def move(self, rows: int = 0, columns: int = 0, panels: int = 0) -> None:
        """A column is chosen in the table, so that comes into view."""
        if self.result:
            self._row = clamp(self._row + rows, 0, len(self.result.shown_rows) - 1)
            self._column = (self._column + columns) % len(self.result.shown_columns)
            self._panel += panels
        if columns:
            self._shows_table, self._is_zoomed = True, False
        elif panels and self.size.height <= _TALL:  # the table leaves a picture no room
            self._shows_table = False
        self.redraw()

    def zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed
        self.redraw()

    def toggle_table(self) -> None:
        self._shows_table, self._is_zoomed = self._is_zoomed or not self._shows_table, False
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        result = self.result
        if result is None:
            return self._notice(width, height)
        panels = self._panels(result)
        panel = panels[self._panel % len(panels)]
        if self._is_zoomed:
            return panel.draw(width, height)
        gap = [Text()] if height > _TALL else []
        headline = panel.headline or result.headline or with_keys(result.conclusion)
        lines = cut_short(wrap(headline, width, "bold"), width, _HEADLINE_LINES)
        if self._shows_table:
            lines += gap
            lines += self._table(result, width, height - len(lines))
            lines += _cut(findings(result, width), height - len(lines))
            if height - len(lines) <= _LEAST_PICTURE:
                return lines
        else:
            lines += self._notice(width, height)
            warnings = wrap_each(map(with_keys, result.warnings), width, WARN)
            lines += cut_short(warnings, width, max(height // 9, 1))
        lines += gap
        return lines + panel.draw(width, height - len(lines))

    def _table(self, result: Result[Any], width: int, height: int) -> list[Text]:
        lines, other_columns = table_around(result, width, self._row, self._column)
        first_row = len(lines) - len(result.shown_rows)
        headings, rows = lines[:first_row], lines[first_row:]
        room = min(len(rows), max(height - len(headings) - 2, 1))
        self._top = scrolled(self._top, self._row, len(rows), room)
        more = [more_rows(self._top, len(rows) - self._top - room)]
        if other_columns:
            more.append(ngettext("←→ {count} more column", "←→ {count} more columns", other_columns))
        footer = line("  ", ("  ".join(filter(None, more)), MUTED))
        return [*headings, *rows[self._top : self._top + room], footer]

    def _panels(self, result: Result[Any]) -> list[_Panel]:
        """Any chart comes first, then the plots that it does not stand for, and then the row's samples."""
        row = result.shown_rows[self._row]
        panels = [_Panel(partial(draw_chart, result.chart, chosen=self._row))] if result.chart else []
        for plot in self.plots:
            if plot.passage:
                on_text = partial(draw_neuron, result.rows, self._row, plot.passage, self.heat)
                panels.append(_Panel(on_text, plot.headline))
            if plot.y_axis:
                panels.append(_Panel(partial(self._plot, plot), plot.headline))
        if row.samples is not None:
            name = result.chart.names[self._row] if result.chart else row.model
            title = line((_("Samples: {name}", name=name), "bold"))
            panels.append(_Panel(lambda width, height: [title, Text(), *row_samples(row, width)]))
        return panels

    def _plot(self, plot: Plot, width: int, height: int) -> list[Text]:
        title = wrap(plot.title, width) if height > _SHORT_PLOT else []
        lines = draw_plot(plot, width, height - len(title), plot.row_points.get(self._row, ()))
        if not plot.all_points:
            lines = wrap(_("There is no finite value to plot."), width, MUTED)
        return [*title, *(lines or [with_keys_marked(keyed(N_("[{zoom_plot_key}] shows the plot.")), MUTED)])]


def _cut(lines: list[Text], height: int) -> list[Text]:
    if len(lines) <= height:
        return lines
    rest = with_keys_marked(keyed(N_("[{lab_samples_key}] shows all the conclusions and notes.")), MUTED)
    return [*lines[: max(height - 1, 0)], rest]
