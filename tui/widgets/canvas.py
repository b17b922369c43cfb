"""A widget that is drawn as lines, and sends the terminal only the cells that have changed."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

Drawn = Sequence[Text | Strip]


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: Drawn = []
        self._strips: list[Strip] = []
        self._drawn_width = 0

    def draw(self, width: int, height: int) -> Drawn:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        if width != self._drawn_width:
            self._lines, self._strips = [], []
            self._drawn_width = width
        lines = self.draw(width, height)[:height]
        background = self.rich_style
        strips = []
        for y, (new, old, before) in enumerate(zip_longest(lines, self._lines, self._strips)):
            if before is not None and (new is old or _same(new, old)):
                strips.append(before)
                continue
            strip = self._strip(Text() if new is None else new, width)
            strip = strip.apply_style(background).simplify()
            strips.append(strip)
            if region := _difference(before, strip, y):
                self.refresh(region)
        self._lines, self._strips = lines, strips

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if y < len(self._strips) and width == self._drawn_width:
            return self._strips[y]
        return Strip.blank(width, self.rich_style)

    def _strip(self, text: Text | Strip, width: int) -> Strip:
        if isinstance(text, Text):
            if text.cell_len > width:
                text = text.copy()
                text.truncate(width, overflow="ellipsis")
            base = self.app.console.get_style(text.style or "none")
            text = Strip(Segment.apply_style(text.render(self.app.console), base))
        return text.adjust_cell_length(width)


def _same(new: Text | Strip | None, old: Text | Strip | None) -> bool:
    return isinstance(new, Text) and isinstance(old, Text) and new == old and new.style == old.style


def _difference(old: Strip | None, new: Strip, y: int) -> Region | None:
    """The cells of a line from its first changed segment to its last."""
    if old is None:
        return Region(0, y, new.cell_length, 1)
    if old == new:
        return None

    def shared(pairs: "zip[tuple[Segment, Segment]]") -> int:
        cells = 0
        for before, after in pairs:
            if before != after:
                break
            cells += after.cell_length
        return cells

    start = shared(zip(old, new, strict=False))
    stop = new.cell_length - shared(zip(reversed(old), reversed(new), strict=False))
    return Region(start, y, max(stop - start, 1), 1)
