"""A map with a column for each token. A column is as wide as its token, so the headings read as the text."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.cells import cell_len

from engine.base.formatting import clamp
from engine.playground.inside_views import InsideView
from tui.inside.cells import Run, cut
from tui.inside.paging import Page
from tui.style import MUTED, SELECTED

_WIDEST = 14
_ZOOMS = (3, 6, 12)  # a text of so few tokens has wider columns, to fill the map


@dataclass(frozen=True)
class Columns:
    """The tokens in view. `shown` picks theirs out of anything that a view has for each token."""

    shown: slice
    tokens: tuple[str, ...]
    widths: list[int]
    #: The tokens' positions in the text, and the index of the one before the cursor.
    positions: range
    chosen: int

    @classmethod
    def of(cls, inside: InsideView, page: Page, room: int, narrowest: int = 0) -> "Columns":
        widths = [clamp(cell_len(token) + 1, narrowest, min(_WIDEST, room)) for token in inside.tokens]
        for count in _ZOOMS:
            zoomed = [max(width, room // count) for width in widths[:count]]
            if len(widths) <= count and sum(zoomed) <= room:
                widths = zoomed
                break
        positions = page.around(inside.position, widths, room, inside.first)
        shown = slice(positions.start - inside.first, positions.stop - inside.first)
        return cls(shown, inside.tokens[shown], widths[shown], positions, inside.position - positions.start)

    def headings(self) -> list[Run]:
        runs = []
        for index, (token, width) in enumerate(zip(self.tokens, self.widths, strict=True)):
            centred = " " * ((width - cell_len(token)) // 2) + cut(token, width - 1).rstrip()
            style = SELECTED if index == self.chosen else MUTED if index > self.chosen else "bold"
            runs.append((cut(centred, width), style))
        return runs

    def cells(self, looks: Iterable[Run]) -> list[Run]:
        """Each column filled with one character, in its style."""
        return [(glyph * width, style) for (glyph, style), width in zip(looks, self.widths, strict=True)]
