"""Sends the terminal only what has changed, since the app is often run over SSH.

Textual sends a widget's whole row if one cell of it has changed, and names both colours for each run of
text. `Wire` remembers what the terminal shows, and leaves out the cells and the colours that it has already.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter

from rich.cells import cell_len, split_graphemes
from textual.driver import Driver

#: Its text, which is empty in a wide character's second cell, and its style as an SGR code's parameters.
Cell = tuple[str, str]

#: A frame is made of moves of the cursor, and runs of text with or without a style.
_PIECE = re.compile(r"\n?\x1b\[(\d+);(\d+)H|\x1b\[([\d;]+)m([^\x1b\n]*)\x1b\[0m|([^\x1b\n]+)|(.)", re.DOTALL)
#: A style's attributes, such as bold; the text's colour; and the background's.
_STYLE = re.compile(r"((?:\d;)*)(38;5;\d+|38;2;\d+;\d+;\d+|[39]\d);(48;[\d;]+|4\d|10\d)")
_SHOWS_ON_A_SPACE = set("479")  # underline, reverse and strike
_CORNER = "\x1b[1;1H"
_UNKNOWN: Cell = ("", "?")
_SHORTEST_JUMP = 4  # cells; to send fewer again is cheaper than to move over them


class Wire:
    def __init__(self) -> None:
        self._rows: defaultdict[int, list[Cell]] = defaultdict(list)

    def shortened(self, output: str) -> str:
        """It leaves the terminal as `output` would. Anything but a frame is passed on as it is."""
        first = _PIECE.match(output)
        if not (first and first[1]):
            return output
        pieces = _PIECE.findall(output)
        if any(other for *_known, other in pieces):
            self._rows.clear()
            return output
        # A repaint of the whole screen, as after a resize, begins there. It must not rely on what was shown.
        is_repaint = output.startswith(_CORNER)
        sent: list[str] = []
        pen, cursor = "", (0, 0)
        y = x = 0
        for row, column, style, styled, plain, _other in pieces:
            if row:
                y, x = int(row), int(column)
                continue
            cells = _cells(styled or plain, style)
            for start, stop in self._changes(y, x, cells, is_repaint):
                sent += _move(cursor, (y, x + start)), _change_of_style(pen, style)
                sent += map(itemgetter(0), cells[start:stop])
                pen, cursor = style, (y, x + stop)
            x += len(cells)
        return "".join([*sent, _change_of_style(pen, ""), _move(cursor, (y, x))])

    def _changes(self, y: int, x: int, cells: list[Cell], is_repaint: bool) -> Iterator[tuple[int, int]]:
        """Remember these cells, and give the stretches of them that the terminal lacks."""
        row = self._rows[y]
        row += [_UNKNOWN] * (x + len(cells) - len(row))
        before, row[x : x + len(cells)] = row[x : x + len(cells)], cells
        if is_repaint and cells:
            yield 0, len(cells)
        if is_repaint or before == cells:
            return
        changed = [index for index, (old, new) in enumerate(zip(before, cells, strict=True)) if old != new]
        start = None
        for index, following in zip(changed, [*changed[1:], None], strict=False):
            start = index if start is None else start
            if following is None or following - index > _SHORTEST_JUMP:
                # A wide character is sent whole.
                is_split = index + 1 < len(cells) and not cells[index + 1][0]
                yield start - (not cells[start][0]), index + 1 + is_split
                start = None


@lru_cache(4096)
def _cells(text: str, style: str) -> list[Cell]:
    parts = _STYLE.fullmatch(style)
    space = (" ", parts[3] if parts and _SHOWS_ON_A_SPACE.isdisjoint(parts[1]) else style)
    if all(cell_len(character) == 1 for character in set(text)):
        return [space if character == " " else (character, style) for character in text]
    cells: list[Cell] = []
    for start, stop, width in split_graphemes(text)[0]:
        grapheme = text[start:stop]
        cells += [space if grapheme == " " else (grapheme, style), ("", style)][:width]
    return cells


def _move(origin: tuple[int, int], to: tuple[int, int]) -> str:
    y, x = to
    return "" if origin == to else f"\x1b[{x}G" if origin[0] == y else f"\x1b[{y};{x}H"


@lru_cache(4096)
def _change_of_style(before: str, after: str) -> str:
    if before == after:
        return ""
    old, new = _STYLE.fullmatch(before), _STYLE.fullmatch(after)
    if old and new and old[1] == new[1]:
        return f"\x1b[{';'.join(new[part] for part in (2, 3) if new[part] != old[part])}m"
    return f"\x1b[0;{after}m" if after else "\x1b[0m"


def wired(driver: type[Driver]) -> type[Driver]:
    """The same driver, with its output shortened."""
    wire = Wire()

    def write(self: Driver, data: str) -> None:
        driver.write(self, wire.shortened(data))

    return type(driver.__name__, (driver,), {"write": write})
