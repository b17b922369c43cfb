"""Lays out the generated text. A new token wraps and draws only the last row, however long it is."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.cells import cell_len, chop_cells
from rich.text import Text

from engine.visible import visible
from tui.drawing.ink import ACCENT, MUTED
from tui.drawing.tint import style_of

if TYPE_CHECKING:
    from engine.decoding.explorer import Mark

#: A token's position, and the part of its text that is on this row.
Span = tuple[int, str]

_NO_BREAK_BEFORE = "，。、；：！？」』）》”’"


class Story:
    def __init__(self) -> None:
        self._marks: list[Mark] = []
        self._rows: list[list[Span]] = [[]]
        self._firsts = [0]  # the position of the first token on each row
        self._drawn: dict[int, tuple[int, Text]] = {}  # by row: the cursor's part in it, and the line
        self._width = self._top = self._stale = 0
        self._look = ("", True)
        #: The positions of the words that the model does not know.
        self.unknown: set[int] = set()

    def update(self, length: int, marks: "dict[int, Mark]") -> None:
        self.unknown = {position for position in self.unknown if position < length and position not in marks}
        self.unknown |= {position for position, mark in marks.items() if mark.unknown}
        if length < len(self._marks):
            del self._marks[length:]
            self._stale = min(self._stale, length)
        for position, mark in marks.items():
            if position == len(self._marks):
                self._marks.append(mark)
                self._stale = min(self._stale, position)
                continue
            if mark.piece != self._marks[position].piece:
                self._stale = min(self._stale, position)
            self._marks[position] = mark
            for row in range(
                max(bisect_right(self._firsts, position - 1) - 1, 0), self._row_of(position) + 1
            ):
                self._drawn.pop(row, None)

    def draw(self, width: int, height: int, cursor: int, tint: str, colour: bool) -> list[Text]:
        if width != self._width:
            self._width, self._stale, self._rows, self._firsts = width, 0, [[]], [0]
        if self._look != (tint, colour):
            self._look, self._drawn = (tint, colour), {}
        if self._stale <= len(self._marks):
            self._rewrap()
        at = self._row_of(cursor) if cursor < len(self._marks) else len(self._rows) - 1
        if not self._top <= at < self._top + height:
            self._top, self._drawn = (at - height // 2, {})  # half a page at a time is few bytes to send
        self._top = max(min(self._top, len(self._rows) - height // 2 - 1), 0)
        lines = []
        for row in range(self._top, min(self._top + height, len(self._rows))):
            part = cursor if row == at else -1 if row > at else -2
            if self._drawn.get(row, (None,))[0] != part:
                self._drawn[row] = part, self._line(row, cursor, row == at)
            lines.append(self._drawn[row][1])
        return lines + [Text()] * (height - len(lines))

    def _row_of(self, position: int) -> int:
        return max(bisect_right(self._firsts, position) - 1, 0)

    def _line(self, row: int, cursor: int, has_cursor: bool) -> Text:
        text = Text()
        for position, piece in self._rows[row]:
            if has_cursor and position >= cursor:
                text.append("▌", ACCENT)
                has_cursor = False
            piece = piece.rstrip("\n")
            mark, word = self._marks[position], piece.lstrip(" ")
            style = MUTED if position >= cursor else style_of(mark, *self._look)
            joined = mark.copied and bool(text) and self._marks[position - 1].copied
            text.append(piece[: len(piece) - len(word)], style if joined else "")
            text.append(word, style)
        return text.append("▌", ACCENT) if has_cursor else text

    def _rewrap(self) -> None:
        """Lay out again from two rows before the first change, as words may move between them."""
        row = max(self._row_of(self._stale - 1) - 2, 0)
        while row and self._rows[row - 1][-1][0] == self._firsts[row]:
            row -= 1  # that row begins in the middle of a token
        start = self._firsts[row]
        del self._rows[row:], self._firsts[row:]
        self._drawn = {kept: drawn for kept, drawn in self._drawn.items() if kept < row}
        room, used, spans = max(self._width - 1, 2), 0, list[Span]()  # one cell is the cursor's

        def end_row(keep: int) -> list[Span]:
            self._rows.append(spans[:keep])
            self._firsts.append(spans[0][0] if spans else len(self._marks))
            return spans[keep:]

        for position, piece in self._pieces(start, room):
            spans.append((position, piece))
            if piece == "\n":
                spans, used = end_row(len(spans)), 0
            elif piece == " " and used >= room:
                spans[-1] = position, ""  # a space may hang over the edge
            elif len(spans) > 1 and used + cell_len(piece) <= room:
                used += cell_len(piece)
            else:
                while True:
                    if self._rows and self._rows[-1][-1][1] != "\n":  # a wrapped row has no indent
                        spans[0] = spans[0][0], spans[0][1].lstrip(" ")
                    if (used := sum(cell_len(part) for _, part in spans)) <= room:
                        break
                    spans = end_row(_break_point(spans))
        end_row(len(spans))
        self._stale = len(self._marks) + 1

    def _pieces(self, start: int, room: int) -> Iterator[Span]:
        """The tokens' text, cut at line breaks and into pieces that fit a row."""
        for position in range(start, len(self._marks)):
            for index, part in enumerate(visible(self._marks[position].piece, lines=True).split("\n")):
                if index:
                    yield position, "\n"
                if part:
                    yield from (
                        (position, cut)
                        for cut in ([part] if len(part) * 2 <= room else chop_cells(part, room))
                    )


def _break_point(spans: list[Span]) -> int:
    """How many of the spans stay on the row, given that the last does not fit."""
    for index in range(len(spans) - 1, 0, -1):
        before, after = spans[index - 1][1], spans[index][1]
        wide = after and cell_len(after[0]) == 2 and after[0] not in _NO_BREAK_BEFORE
        if after.strip() and (after[0] == " " or before.endswith((" ", "—", "--")) or not before or wide):
            return index
    return len(spans) - 1
