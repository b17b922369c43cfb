"""A widget that is drawn as lines, and sends the terminal only the cells that have changed."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile, zip_longest

from rich.cells import cell_len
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
            strip = Strip(_joined(segments, base, look), width)
            strips.append(strip)
            if region := _difference(before, strip, y):
                self.refresh(region)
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


def _same(new: Text | Strip | None, old: Text | Strip | None) -> bool:
    return isinstance(new, Text) and isinstance(old, Text) and new == old and new.style == old.style


def _joined(segments: Iterable[Segment], base: Style, look: Look) -> list[Segment]:
    """As few segments as look the same, since each one's colours cost some 25 bytes to send."""
    joined: list[Segment] = []
    for text, own_style, _control in segments:
        style = _themed(own_style, base, look)
        if joined:
            earlier_text, earlier, _control = joined[-1]
            is_same_paper = _paper(style) == _paper(earlier)
            if style == earlier or (is_same_paper and text.isspace()):
                joined[-1] = Segment(earlier_text + text, earlier)
                continue
            if is_same_paper and earlier_text.isspace():
                joined[-1] = Segment(earlier_text + text, style)
                continue
        joined.append(Segment(text, style))
    return joined


@lru_cache(4096)
def _themed(style: Style | None, base: Style, look: Look) -> Style:
    if style and style.color in look.greys:
        style += Style(color=look.greys[style.color])
    return base + style


@lru_cache(4096)
def _paper(style: Style) -> object:
    """All that decides how a space looks."""
    return style if style.reverse or style.underline or style.strike else style.bgcolor


def _difference(old: Strip | None, new: Strip, y: int) -> Region | None:
    """The cells of a line from its first change to its last."""
    if old is None:
        return Region(0, y, new.cell_length, 1)
    if old == new:
        return None
    start = _shared_cells(zip(old, new, strict=False), step=1)
    stop = new.cell_length - _shared_cells(zip(reversed(old), reversed(new), strict=False), step=-1)
    return Region(min(start, stop), y, max(abs(stop - start), 1), 1)


def _shared_cells(pairs: Iterable[tuple[Segment, Segment]], step: int) -> int:
    """How far two lines agree, from the left or, with a `step` of -1, from the right."""
    cells = 0
    for before, after in pairs:
        if before != after:
            if before.style == after.style:
                characters = zip(before.text[::step], after.text[::step], strict=False)
                same = takewhile(lambda pair: pair[0] == pair[1], characters)
                cells += cell_len("".join(character for character, _twin in same))
            break
        cells += after.cell_length
    return cells
