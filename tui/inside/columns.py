"""A map with a column for each token. A column is as wide as its token, so the headings read as the text."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.playground.inside_views import InsideView
from tui.inside.cells import Run, cut, painter, side_by_side
from tui.inside.frame import HEADLINE_HEIGHT, Frame, details_in_lines, neighbours
from tui.style import FAINT, MUTED, SELECTED, padded

_WIDEST = 14
_HEIGHTS = "▁▂▃▄▅▆▇█"  # for a gate, which when shut would have the middle shade
_ZOOMS = (3, 6, 12)  # a text of so few tokens has wider columns, to fill the map
_SIDE_WIDTH, _GUTTER = 32, 2
_LEAST_WIDTH_FOR_SIDE, _LEAST_HEIGHT_FOR_SIDE = 150, 14
_LEAST_HEIGHT_FOR_NEIGHBOURS, _LEAST_HEIGHT_FOR_GAP = 15, 24
_MOST_NEIGHBOURS = 8


@dataclass(frozen=True)
class Columns:
    """The tokens in view. `shown` picks theirs out of anything that a view has for each token."""

    frame: Frame
    shown: slice
    tokens: tuple[str, ...]
    widths: list[int]
    #: The position of the first in the text, and the index of the one before the cursor.
    start: int
    chosen: int

    @classmethod
    def of(cls, inside: InsideView, frame: Frame, room: int, narrowest: int = 0) -> "Columns":
        widths = [clamp(cell_len(token) + 1, narrowest, min(_WIDEST, room)) for token in inside.tokens]
        for count in _ZOOMS:
            zoomed = [max(width, room // count) for width in widths[:count]]
            if len(widths) <= count and sum(zoomed) <= room:
                widths = zoomed
                break
        page = frame.paging.tokens.around(inside.position, widths, room, inside.first)
        shown = slice(page.start - inside.first, page.stop - inside.first)
        return cls(
            frame, shown, inside.tokens[shown], widths[shown], page.start, inside.position - page.start
        )

    def headings(self) -> list[Run]:
        runs = []
        for index, (token, width) in enumerate(zip(self.tokens, self.widths, strict=True)):
            style = SELECTED if index == self.chosen else MUTED if index > self.chosen else "bold"
            runs.append((_centred(token, width), style))
        return runs

    def cells(
        self, values: Iterable[float | None], *, with_tokens: bool = False, is_gate: bool = False
    ) -> list[Run]:
        """Each value is from −1 to 1, or None. The chosen column is outlined, unless it is the last."""
        heat = self.frame.heat
        paint, runs = painter(heat, signed=True), []
        for value, width in zip(values, self.widths, strict=True):
            glyph, style = ("·", FAINT) if value is None else paint(value)
            if is_gate and heat.is_shading and value is not None and 0 <= value <= 1:
                glyph = _HEIGHTS[round(value * (len(_HEIGHTS) - 1))]
            runs.append((glyph * width, style))
        if 0 <= self.chosen < len(runs) - 1:
            text, style = runs[self.chosen]
            runs[self.chosen] = ("│" + text[1:] if heat.is_shading else f"▏{text[2:]}▕", style)
        if with_tokens and not heat.is_shading:
            words = map(_centred, self.tokens, self.widths)
            return [(word, style) for word, (_text, style) in zip(words, runs, strict=True)]
        return runs


def _centred(token: str, width: int) -> str:
    return cut(" " * ((width - cell_len(token)) // 2) + cut(token, width - 1).rstrip(), width)


def room_for_map(frame: Frame) -> tuple[int, int]:
    """The width and height that the headline and the details leave."""
    if _has_side(frame):
        return frame.width - _SIDE_WIDTH - _GUTTER, frame.height - HEADLINE_HEIGHT
    return frame.width, frame.height - HEADLINE_HEIGHT - _lines_of_details(frame)


def with_details(lines: list[Text], inside: InsideView, frame: Frame) -> list[Text]:
    """The candidates and the neighbours stand beside the map, or else under it."""
    width, height = room_for_map(frame)
    lines = padded(lines, height)
    if not _has_side(frame):
        details = details_in_lines(frame, [neighbours(inside)], _lines_of_details(frame))
        return [*padded(lines, frame.height - HEADLINE_HEIGHT - len(details)), *details]
    lower = clamp(height // 2, 0, _MOST_NEIGHBOURS + 1)
    upper = padded(frame.candidates(_SIDE_WIDTH, height - lower - 1), height - lower)
    return side_by_side(lines, width + _GUTTER, [*upper, *neighbours(inside).as_column(_SIDE_WIDTH, lower)])


def _has_side(frame: Frame) -> bool:
    return frame.width >= _LEAST_WIDTH_FOR_SIDE and frame.height >= _LEAST_HEIGHT_FOR_SIDE


def _lines_of_details(frame: Frame) -> int:
    """The candidates, the neighbours, and a gap above them."""
    return 1 + (frame.height >= _LEAST_HEIGHT_FOR_NEIGHBOURS) + (frame.height >= _LEAST_HEIGHT_FOR_GAP)
