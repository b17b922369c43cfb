"""A widget that is drawn as lines, and repaints only those that have changed."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.heat import Heat
from tui.style import fit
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
            segments = self._segments(Text() if new is None else new, width)
            themed = (Segment(text, _themed(style, base, look)) for text, style, _ in segments if text)
            strip = Strip(Segment.simplify(themed), width)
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

    def _segments(self, text: Text | Strip, width: int) -> Iterable[Segment]:
        """Exactly `width` cells."""
        if isinstance(text, Strip):
            return text.adjust_cell_length(width)
        spare, console = width - text.cell_len, self.app.console
        if spare < 0:
            text, spare = fit(text, width), 0
        drawn = text.render(console) if text.spans else [Segment(text.plain, console.get_style(text.style))]
        return [*drawn, Segment(" " * spare)]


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
