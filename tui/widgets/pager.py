"""Text that is longer than the screen."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.strip import Strip

from tui.drawing.ink import WARN, line
from tui.widgets.canvas import Canvas, Drawn

#: Gives the content at a width.
Content = Callable[[int], Sequence[Text | Table]]


class Pager(Canvas, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "scroll_by(-1)", "scroll", key_display="↑↓"),
        Binding("down", "scroll_by(1)", show=False),
        Binding("pageup", "scroll_by(-15)", show=False),
        Binding("pagedown,space", "scroll_by(15)", show=False),
    ]

    def __init__(self, content: Content) -> None:
        super().__init__()
        self._content, self._top = content, 0
        self._laid_out: tuple[int, list[Text | Strip]] = (0, [])

    def show(self, content: Content) -> None:
        self._content, self._laid_out = content, (0, [])
        self.redraw()

    def action_scroll_by(self, change: int) -> None:
        self._top += change
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        if self._laid_out[0] != width:
            console, lines = self.app.console, list[Text | Strip]()
            for part in self._content(width):
                if isinstance(part, Text):
                    lines.append(part)
                else:
                    lines += map(
                        Strip,
                        console.render_lines(part, console.options.update_width(width).update(height=None)),
                    )
            self._laid_out = width, lines
        lines = self._laid_out[1]
        self._top = max(min(self._top, len(lines) - height), 0)
        if (below := len(lines) - self._top - height) > 0:
            return [*lines[self._top : self._top + height - 1], line((f"↓ {below + 1} more lines", WARN))]
        return lines[self._top :]
