"""A list with one row selected."""

from collections.abc import Sequence

from rich.text import Text

from engine.base.formatting import clamp
from tui import actions
from tui.bindings import bindings
from tui.style import KEY, line, pointer
from tui.widgets.canvas import Canvas, Drawn


def scrolled(top: int, selected: int, count: int, height: int) -> int:
    """The first row to show: as near to `top` as keeps the selected one in view."""
    showing_selected = clamp(top, selected - height + 1, selected)
    return clamp(showing_selected, 0, count - height)


class Menu(Canvas, can_focus=True):
    BINDINGS = bindings(actions.MENU)

    def __init__(self, rows: Sequence[Text] = (), selected: int = 0) -> None:
        super().__init__()
        self.rows, self.selected, self._top = rows, selected, 0

    def action_move(self, change: int) -> None:
        self.selected = clamp(self.selected + change, 0, len(self.rows) - 1)
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        self._top = scrolled(self._top, self.selected, len(self.rows), height)
        shown = enumerate(self.rows[self._top : self._top + height], self._top)
        return [_chosen(row) if index == self.selected else line(pointer(False), row) for index, row in shown]


def _chosen(row: Text) -> Text:
    """The row's own colours stay."""
    drawn = line(pointer(True), row)
    drawn.stylize_before(KEY)
    return drawn
