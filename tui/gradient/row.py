"""One network's row: the sentence, with a bar over each token for its gradient.

                     ▁▂▂▃▃ ▄▄▄▄ ▅▅▅ ▇▇▇ ████
    ······················ wish for you said → Jane

A row never wraps. The furthest tokens give up their spelling, and take one cell each.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _, pgettext
from engine.base.visible import label
from engine.playground.gradients import Fading
from tui.heat import Heat
from tui.style import FAINT, KEY, MUTED, fit, line

#: The scale of bars and colours ends at this share of the nearest token's gradient.
FAINTEST = 0.001
EDGE, UNSPELLED, HEIGHTS = "┃", "·", " ▁▂▃▄▅▆▇█"

_WIDEST_TOKEN = 16
_MOST_UNSPELLED = 0.15  # of the row's width
_TICK_EVERY = 5  # tokens
_AXIS_TICKS = "▁─▔"  # in the lowest third of a line, the middle one and the top


class Column(NamedTuple):
    #: 1 is the token just before the predicted one.
    back: int
    #: With the space after it, if it has one.
    text: str


def columns_of(tokens: Sequence[str], width: int) -> list[Column]:
    """As many of the last tokens as fit, with as many of those spelled as fit. The furthest is first."""
    columns, room = [], width - 1  # a space parts the unspelled from the spelled
    for back, token in enumerate(reversed(tokens), 1):
        word = _spelled(token) + " "
        further = min(len(tokens) - back, int(_MOST_UNSPELLED * width))
        if cell_len(word) + further > room:
            break
        columns.append(Column(back, word))
        room -= cell_len(word)
    unspelled = range(len(columns) + 1, len(tokens) + 1)[:room]
    columns += [Column(back, UNSPELLED + " " * (back == unspelled[0])) for back in unspelled]
    return columns[::-1]


def predicted(token: str) -> Text:
    return line((f" → {_spelled(token)}", KEY))


def level(share: float) -> float:
    """From 0 at the faintest share to 1 at the nearest token's, by equal steps for equal ratios."""
    return min(1 - math.log(max(share, FAINTEST)) / math.log(FAINTEST), 1.0)


def draw_bars(columns: Sequence[Column], fading: Fading, colour: str, height: int) -> list[Text]:
    eighths = [round(8 * height * level(fading.share_at(back))) for back, _text in columns]
    lines = []
    for floor in reversed(range(0, 8 * height, 8)):
        glyphs = [HEIGHTS[clamp(each - floor, 0, 8)] for each in eighths]
        bars = [_bar(glyph, column, fading) for glyph, column in zip(glyphs, columns, strict=True)]
        before, edge, after = "".join(bars).partition(EDGE)
        lines.append(line((before, colour), edge, (after, colour)))
    if not fading.problem:
        lines[-1] = _with_gap_named(lines[-1], fading, columns[0].back)
    return lines


def draw_axis(height: int) -> list[Text]:
    """For the right of bars of this height: each power of ten, with a tick where such a bar ends."""
    lines = [Text()] * height
    for share in (0.01, 0.1, 1):
        thirds = round(len(_AXIS_TICKS) * height * level(share))  # of a line, in such a bar
        row, third = divmod(thirds - 1, len(_AXIS_TICKS))  # row 0 is the lowest
        lines[-1 - row] = line((f"{_AXIS_TICKS[third]}{share:.0%}", MUTED))
    return lines


def draw_words(columns: Sequence[Column], fading: Fading, heat: Heat) -> Text:
    return Text.assemble(*(_word(column, fading, heat) for column in columns))


def draw_ruler(columns: Sequence[Column]) -> Text:
    numbers, start = "", 0
    for back, text in columns:
        if back == 1 or back % _TICK_EVERY == 0:
            numbers = numbers.ljust(start) + str(back)
        start += cell_len(text)
    return line((numbers, MUTED), " ", (pgettext("distance", "back"), MUTED))


def _spelled(token: str) -> str:
    return fit(label(token), _WIDEST_TOKEN).plain.rstrip()


def _with_gap_named(bars: Text, fading: Fading, back: int) -> Text:
    """Says why the furthest tokens have no bars, if there is room."""
    is_outside = fading.window and back > fading.window.context_length
    words = _("past the window") if is_outside else _("vanished")
    reason = line((words if fading.sees(back) else _("cut off"), "bold"))
    gap = len(bars) - len(bars.plain.lstrip())
    return reason + bars[reason.cell_len :] if reason.cell_len < gap else bars


def _bar(glyph: str, column: Column, fading: Fading) -> str:
    """The edge of a window takes the last cell of the first token outside it."""
    cells = glyph if column.text == UNSPELLED else glyph * (cell_len(column.text) - 1) + " "
    is_edge = fading.window and column.back == fading.window.context_length + 1
    return cells[:-1] + EDGE if is_edge else cells


def _word(column: Column, fading: Fading, heat: Heat) -> tuple[str, str]:
    """A token that has faded is faint, and one that the network cannot see at all is left out."""
    share = fading.share_at(column.back)
    if not fading.sees(column.back):
        return " " * cell_len(column.text), ""
    if heat.is_shading:  # the bars do its work
        return column.text, heat.style(float(share >= FAINTEST), instead=("dim", ""))
    return column.text, heat.style(level(share)) if share >= FAINTEST else FAINT
