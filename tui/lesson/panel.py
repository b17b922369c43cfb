"""The lesson's present step, at the foot of the screen. It never has the focus."""

from typing import NamedTuple

from rich.text import Text
from textual.geometry import Size

from tui.style import GOOD, MUTED, line, with_keys_marked, wrap
from tui.widgets.canvas import Canvas, Drawn

_MOST_LINES = 6


class Card(NamedTuple):
    title: str
    #: What the step is about or, once it is done, what happened. It may hold users' text.
    words: str
    is_done: bool
    #: What to do, and the lesson's own keys. These have each key in square brackets.
    ask: str
    keys: str


class LessonPanel(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.card: Card | None = None
        self.display = False

    def show(self, card: Card | None) -> None:
        if card != self.card:
            self.card, self.display = card, card is not None
            self.refresh(layout=True)
            self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width, 0))

    def draw(self, width: int, height: int) -> Drawn:
        card = self.card
        if card is None:
            return []
        title, keys = line((f" {card.title} ", "bold reverse")), with_keys_marked(card.keys)
        rule = "─" * (width - title.cell_len - keys.cell_len - 2)
        words = line(("✓ ", f"bold {GOOD}"), card.words) if card.is_done else line(card.words)
        ask = with_keys_marked(card.ask, "" if card.is_done else "bold")
        body = [Text(" ").join([words, ask])] if card.is_done else [words, ask]
        lines = [each for paragraph in body for each in wrap(paragraph, width)]
        return [line(title, (f" {rule} ", MUTED), keys), *lines[: _MOST_LINES - 1]]
