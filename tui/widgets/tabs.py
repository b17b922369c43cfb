"""The lab's top line."""

from collections.abc import Sequence

from tui.drawing.style import KEY, MUTED, line
from tui.widgets.canvas import Canvas, Drawn


class Tabs(Canvas):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = names
        self.current = names[0]

    def draw(self, width: int, height: int) -> Drawn:
        styles = ["reverse" if name == self.current else MUTED for name in self._names]
        labels = [f"{number} {name}" for number, name in enumerate(self._names, 1)]
        tabs = line(*(line("  ", tab) for tab in zip(labels, styles, strict=True)))
        title = "nextword lab" if tabs.cell_len + len("nextword lab") <= width else "lab"
        return [line((title, KEY), tabs)]
