"""A widget that is drawn as lines, and repaints only those that have changed."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.heat import Heat
from tui.themes import LOOKS, Look, heat_of

Drawn = Sequence[Text | Strip]


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: Drawn = []
        self._strips: list[Strip] = []
        #: What those were drawn for: the width, the widget's own style and the theme.
        self._drawn_for: tuple[int, Style, str] = (0, Style(), "")

    @property
    def heat(self) -> Heat:
        """It changes with the theme, so a drawing that is kept must be kept under it."""
        return heat_of(self.app)

    def draw(self, width: int, height: int) -> Drawn:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        base, look = self.rich_style, LOOKS[self.app.theme]
        if self._drawn_for != (width, base, look.name):
            self._drawn_for = width, base, look.name
            self._lines, self._strips = [], []
        lines = self.draw(width, height)[:height]
        strips = []
        for y, (new, old, before) in enumerate(zip_longest(lines, self._lines, self._strips)):
            if before is not None and (new is old or _same(new, old)):
                strips.append(before)
                continue
            segments = self._strip(Text() if new is None else new, width)
            strip = Strip(
                [Segment(text, _themed(style, base, look)) for text, style, _ in segments], width
            ).simplify()
            strips.append(strip)
            if strip != before:
                self.refresh(Region(0, y, width, 1))
        self._lines, self._strips = lines, strips

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.redraw())

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if y < len(self._strips) and width == self._drawn_for[0]:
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


class Drawing(Canvas):
    """A canvas that a function draws, given its width and height."""

    def __init__(self, drawing: Callable[[int, int], Drawn], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._drawing = drawing

    def draw(self, width: int, height: int) -> Drawn:
        return self._drawing(width, height)


def _same(new: Text | Strip | None, old: Text | Strip | None) -> bool:
    return isinstance(new, Text) and isinstance(old, Text) and new == old and new.style == old.style


@lru_cache(4096)
def _themed(style: Style | None, base: Style, look: Look) -> Style:
    return base + look.swapped(style) if style else base
