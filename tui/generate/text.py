"""Lays out the generated text, and colours it. A new token redraws only the last row."""

from bisect import bisect_right
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, chop_cells
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, _
from engine.base.visible import visible
from tui.heat import BANDS, COOLEST, HOTTEST, Heat
from tui.style import ACCENT, MUTED, WARN, line, padded

if TYPE_CHECKING:
    from engine.playground.views import TokenView

_NO_BREAK_BEFORE = "，。、；：！？」』）》”’"
# In the place of the cursor's position, for a row that it is not on.
_CURSOR_ABOVE, _CURSOR_BELOW = -1, -2


class Colouring(StrEnum):
    """The user's preferences store these values."""

    SURPRISAL = "surprise"
    ENTROPY = "entropy"
    COPYING = "copying"
    TOKENS = "pieces"
    OFF = "off"


MEANINGS = {
    Colouring.SURPRISAL: N_("Surprisal: how improbable the token was. Each bit halves its probability."),
    Colouring.ENTROPY: N_("Entropy: how unsure the model is. 3 bits is like 8 equal choices, 4 like 16."),
    Colouring.COPYING: N_("Copied: training had this whole sequence, or these 8 words or 40 characters."),
    Colouring.TOKENS: N_("Tokens: every other one is highlighted, to show where they break."),
    Colouring.OFF: N_("Bold is what you typed. Underlined is copied from the training text."),
}
_ALTERNATE, _UNKNOWN = f"reverse {ACCENT}", "reverse strike magenta"  # not a message


class Span(NamedTuple):
    """A token's position, and the part of its text that is on one row."""

    position: int
    text: str


class TextLayout:
    def __init__(self) -> None:
        self.tokens: list[TokenView] = []
        self._rows: list[list[Span]] = [[]]
        self._row_starts = [0]  # the position of the first token on each row
        self._drawn: dict[int, tuple[int, Text]] = {}  # by row: where the cursor was, and the line
        self._width = self._top = self._rewrap_from = 0
        self._look = (Colouring.OFF, Heat())
        #: While a network's inside view colours the text: its styles by position, in the place of all others.
        self._overlay: dict[int, str] | None = None
        #: The positions of the words that the model does not know.
        self.unknown: set[int] = set()

    def update(self, length: int, changed: "dict[int, TokenView]") -> None:
        self.unknown = {
            position for position in self.unknown if position < length and position not in changed
        }
        self.unknown |= {position for position, token in changed.items() if token.unknown}
        if length < len(self.tokens):
            del self.tokens[length:]
            self._rewrap_from = min(self._rewrap_from, length)
        for position, token in changed.items():
            if position == len(self.tokens):
                self.tokens.append(token)
                self._rewrap_from = min(self._rewrap_from, position)
                continue
            if token.piece != self.tokens[position].piece:
                self._rewrap_from = min(self._rewrap_from, position)
            self.tokens[position] = token
            self._draw_again(position)

    def overlay(self, styles: dict[int, str] | None) -> None:
        before, self._overlay = self._overlay, styles
        if before is not None and styles is not None:
            for position, _style in before.items() ^ styles.items():
                self._draw_again(position)
        elif before is not styles:
            self._drawn = {}

    def draw(self, width: int, height: int, cursor: int, colouring: Colouring, heat: Heat) -> list[Text]:
        if width != self._width:
            self._width = width
            self._rows, self._row_starts = [[]], [0]
            self._rewrap_from = 0
        if self._look != (colouring, heat):
            self._look = colouring, heat
            self._drawn = {}
        if self._rewrap_from <= len(self.tokens):
            self._rewrap()
        cursor_row = self._row_of(cursor) if cursor < len(self.tokens) else len(self._rows) - 1
        if not self._top <= cursor_row < self._top + height:
            self._top = cursor_row - height // 2  # half a page at a time is few bytes to send
            self._drawn = {}
        self._top = clamp(self._top, 0, len(self._rows) - height // 2 - 1)
        lines = []
        for row in range(self._top, min(self._top + height, len(self._rows))):
            if row == cursor_row:
                cursor_place = cursor
            elif row > cursor_row:
                cursor_place = _CURSOR_ABOVE
            else:
                cursor_place = _CURSOR_BELOW
            if row not in self._drawn or self._drawn[row][0] != cursor_place:
                self._drawn[row] = cursor_place, self._line(row, cursor, has_cursor=row == cursor_row)
            lines.append(self._drawn[row][1])
        return padded(lines, height)

    def _draw_again(self, position: int) -> None:
        """A token may begin on the row of the one before it, and run over several."""
        for row in range(self._row_of(position - 1), self._row_of(position) + 1):
            self._drawn.pop(row, None)

    def _row_of(self, position: int) -> int:
        return max(bisect_right(self._row_starts, position) - 1, 0)

    def _line(self, row: int, cursor: int, has_cursor: bool) -> Text:
        text = Text()
        for position, piece in self._rows[row]:
            if has_cursor and position >= cursor:
                text.append("▌", ACCENT)
                has_cursor = False
            if self._overlay is not None and position < cursor:
                style = self._overlay.get(position, "")
                text.append(piece.replace("\n", " " if style else ""), style)  # a line break is coloured too
                continue
            piece = piece.rstrip("\n")
            token = self.tokens[position]
            word = piece.lstrip(" ")
            style = MUTED if position >= cursor else _style_of(token, position, *self._look)
            space = piece[: len(piece) - len(word)]
            is_inside_copy = token.copied and bool(text) and self.tokens[position - 1].copied
            shows_tokens = self._look[0] == Colouring.TOKENS  # a token's space is a part of it
            text.append(space, style if is_inside_copy or shows_tokens else "")
            text.append(word, style)
        return text.append("▌", ACCENT) if has_cursor else text

    def _rewrap(self) -> None:
        """Lay out again from two rows before the first change, as words may move between them."""
        row = max(self._row_of(self._rewrap_from - 1) - 2, 0)
        while row and self._rows[row - 1][-1].position == self._row_starts[row]:
            row -= 1  # that row begins in the middle of a token
        start = self._row_starts[row]
        del self._rows[row:], self._row_starts[row:]
        self._drawn = {kept: drawn for kept, drawn in self._drawn.items() if kept < row}
        room = max(self._width - 1, 2)  # one cell is the cursor's
        spans: list[Span] = []
        used = 0

        def end_row(keep: int) -> list[Span]:
            self._rows.append(spans[:keep])
            self._row_starts.append(spans[0].position if spans else len(self.tokens))
            return spans[keep:]

        for position, piece in self._pieces(start, room):
            spans.append(Span(position, piece))
            if piece == "\n":
                spans = end_row(len(spans))
                used = 0
            elif piece == " " and used >= room:
                spans[-1] = Span(position, "")  # a space may hang over the edge
            elif len(spans) > 1 and used + cell_len(piece) <= room:
                used += cell_len(piece)
            else:
                while True:
                    is_wrapped = bool(self._rows) and self._rows[-1][-1].text != "\n"
                    if is_wrapped:  # so it has no indent
                        spans[0] = Span(spans[0].position, spans[0].text.lstrip(" "))
                    used = sum(cell_len(span.text) for span in spans)
                    if used <= room:
                        break
                    spans = end_row(_break_point(spans))
        end_row(len(spans))
        self._rewrap_from = len(self.tokens) + 1

    def _pieces(self, start: int, room: int) -> Iterator[Span]:
        """The tokens' text, cut at line breaks and into pieces that fit a row."""
        for position in range(start, len(self.tokens)):
            for index, part in enumerate(visible(self.tokens[position].piece, lines=True).split("\n")):
                if index:
                    yield Span(position, "\n")
                surely_fits = 2 * len(part) <= room  # no character is wider than two cells
                if not surely_fits:
                    yield from (Span(position, cut) for cut in chop_cells(part, room))
                elif part:
                    yield Span(position, part)


def _break_point(spans: list[Span]) -> int:
    """How many of the spans stay on the row, given that the last does not fit."""
    for index in range(len(spans) - 1, 0, -1):
        if _may_break_between(spans[index - 1].text, spans[index].text):
            return index
    return len(spans) - 1


def _may_break_between(before: str, after: str) -> bool:
    if not after.strip():
        return False
    if after[0] == " " or not before or before.endswith((" ", "—", "--")):
        return True
    return cell_len(after[0]) == 2 and after[0] not in _NO_BREAK_BEFORE  # Chinese needs no space


def legend(colouring: Colouring, heat: Heat, has_unknown: bool, in_bits: bool) -> Text:
    def ramp(title: str, lowest: str, highest: str) -> Text:
        if not heat.is_shading:
            return line((title, MUTED), " ", heat.warm.scale(lowest, highest))
        bands = zip((lowest, "··", "··", highest), BANDS, strict=True)
        return line((title, MUTED), " ", Text(" ").join(map(line, bands)))

    if colouring is Colouring.SURPRISAL and not in_bits:
        # Translators: the two ends of a colour scale for tokens.
        scale = ramp(_("colour:"), _("expected"), _("surprising"))
    elif colouring is Colouring.SURPRISAL:
        scale = ramp(_("surprisal in bits:"), str(COOLEST), str(HOTTEST))
    elif colouring is Colouring.ENTROPY:
        scale = ramp(_("entropy in bits:"), str(COOLEST), str(HOTTEST))
    elif colouring is Colouring.TOKENS:
        scale = line((_("colouring:"), MUTED), " ", (_("tokens"), _ALTERNATE))
    else:
        scale = line(
            (_("colouring:"), MUTED), " ", (_("off") if colouring is Colouring.OFF else _("copying"), MUTED)
        )
    copied_style = f"underline {WARN}" if colouring is Colouring.COPYING else "underline"  # not a message
    keys = [scale, line((_("typed"), "bold")), line((_("copied"), copied_style))]
    if has_unknown:
        keys.append(line((_("unknown"), _UNKNOWN)))
    return Text("   ").join(keys)


def _style_of(token: "TokenView", position: int, colouring: Colouring, heat: Heat) -> str:
    styles = []
    if token.typed:
        styles.append("bold")
    if token.copied:
        styles.append("underline")
    if token.unknown:
        styles.append(_UNKNOWN)
    elif colouring == Colouring.COPYING and token.copied:
        styles.append(WARN)
    elif colouring == Colouring.TOKENS and position % 2:
        styles.append(_ALTERNATE)
    elif colouring in (Colouring.SURPRISAL, Colouring.ENTROPY) and token.stats:
        bits = token.stats.entropy if colouring == Colouring.ENTROPY else token.stats.surprisal
        styles.append(heat.style_of_bits(bits))
    return " ".join(styles).strip()
