"""Tokens as a row of tiles, so that it shows where each one ends."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.visible import label
from tui.heat import Heat
from tui.style import MUTED, line

_COOLEST = 0.15  # the ramp's first colours are too near the background's to show a tile's edges


class Tile(NamedTuple):
    token: str
    #: From 0 to 1.
    heat: float
    #: What stands under it.
    caption: str = ""


class Row(NamedTuple):
    tokens: Text
    captions: Text
    #: Of each tile. One cell parts it from the next.
    widths: list[int]


def tile(words: str, value: float, heat: Heat) -> Text:
    """With no ramp it is plain, and its caption has to carry the value."""
    return line((words, "" if heat.is_shading else heat.style(_COOLEST + (1 - _COOLEST) * value)))


def tile_scale(lowest: str, highest: str, heat: Heat) -> Text:
    return Text() if heat.is_shading else heat.scale(lowest, highest)


def tiled(tiles: Iterable[Tile], heat: Heat, width: int, rows: int) -> list[Row]:
    """As many as fit in so many rows."""
    between = ("│", MUTED) if heat.is_shading else (" ", "")
    laid: list[Row] = []
    used = width
    for token, value, caption in tiles:
        words = label(token)
        size = max(cell_len(words) + 2, cell_len(caption))
        if used + size + 1 > width:
            if len(laid) >= rows:
                break
            laid.append(Row(Text(), Text(style=MUTED), []))
            used = 0
        tokens, captions, widths = laid[-1]
        widths.append(size)
        tokens.append(tile(_centred(words, size), value, heat)).append(*between)
        captions.append(_centred(caption, size) + " ")
        used += size + 1
    for row in laid:
        for text in (row.tokens, row.captions):
            text.truncate(width, overflow="ellipsis")  # one token may be wider than the line
    return laid


def _centred(words: str, width: int) -> str:
    spare = width - cell_len(words)
    return " " * (spare // 2) + words + " " * (spare - spare // 2)
