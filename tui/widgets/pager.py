"""Text that is longer than the screen."""

from collections.abc import Callable, Sequence

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.geometry import Size
from textual.strip import Strip

from engine.base.formatting import clamp
from engine.base.messages import ngettext
from tui import actions
from tui.bindings import bindings
from tui.style import WARN, beside, column_width, line, wrap
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.page import View

#: Gives the content at a width. It is asked again whenever the pager's size changes.
Content = Callable[[int], Sequence[Text | Table]]


class Pager(Canvas, can_focus=True):
    BINDINGS = bindings(actions.PAGER)

    def __init__(self, content: Content, least_column: int | None = None) -> None:
        """Given the least width of a column, lines of text run on into a second one where that fits."""
        super().__init__()
        self._content, self._least_column = content, least_column
        self._top = 0
        self._laid_out: list[Text | Strip] = []
        self._laid_out_at: Size | None = None

    def show(self, content: Content, top: int | None = None) -> None:
        """It stays scrolled as it is, unless `top` gives the first line to show."""
        if top is not None:
            self._top = top
        self._content = content
        self._laid_out_at = None
        self.redraw()

    def action_scroll_by(self, change: int) -> None:
        self._top += change
        self.redraw()

    def action_turn_page(self, pages: int) -> None:
        """The last row says how many more there are, and the one before it stays in sight."""
        self.action_scroll_by(pages * max(self.size.height * self._columns(self.size.width) - 2, 1))

    def draw(self, width: int, height: int) -> Drawn:
        columns = self._columns(width)
        width = column_width(width, columns)
        lines = self._in_sight(width, height * columns)
        if columns == 1:
            return lines
        texts = [each for each in lines if isinstance(each, Text)]
        return beside([texts[:height], texts[height:]], width)

    def _columns(self, width: int) -> int:
        return 2 if self._least_column and column_width(width, 2) >= self._least_column else 1

    def _in_sight(self, width: int, height: int) -> Drawn:
        if self._laid_out_at != self.size:
            self._laid_out, self._laid_out_at = self._lay_out(width), self.size
        lines = self._laid_out
        self._top = clamp(self._top, 0, len(lines) - height)
        if self._top + height >= len(lines):
            return lines[self._top :]
        stop = self._top + height - 1
        more = ngettext("↓ {count:,} more line", "↓ {count:,} more lines", len(lines) - stop)
        return [*lines[self._top : stop], line((more, WARN))]

    def _lay_out(self, width: int) -> list[Text | Strip]:
        console = self.app.console
        options = console.options.update_width(width).update(height=None)
        lines: list[Text | Strip] = []
        for part in self._content(width):
            if isinstance(part, Text):
                lines.append(part)
            else:
                lines += [Strip(segments) for segments in console.render_lines(part, options)]
        return lines


class Reader(View[None]):
    """Something to read."""

    def __init__(self, title: str, content: Content, hint: str = "", least_column: int | None = None) -> None:
        super().__init__(title, hint)
        self.pager = Pager(content, least_column)

    def compose_box(self) -> ComposeResult:
        yield self.pager


def hanging(before: Text, text: Text, width: int) -> list[Text]:
    """The text wrapped in a column of its own, after a name or a sign on its first line."""
    room = width - before.cell_len
    is_one_line = text.cell_len <= room and "\n" not in text.plain  # wrapping is slow
    first, *others = [text] if is_one_line else wrap(text, room)
    return [line(before, first), *(line(" " * before.cell_len, other) for other in others)]
