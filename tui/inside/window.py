"""A feed-forward network: the embeddings in its window, and the hidden layer that it makes of them."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _, ngettext
from engine.playground.inside_views import WindowView
from tui.heat import Heat
from tui.inside.cells import Run, joined, painter
from tui.inside.columns import Columns
from tui.inside.frame import HEADLINE_HEIGHT, Frame, details, headline, legend
from tui.style import FAINT, KEY, MUTED, fit, line, padded

_MARGIN, _WINDOWS_IN_VIEW = 14, 2
_OTHER_LINES = 2  # the tokens, and the funnel
_NEURON_WIDTH, _ROWS_FOR_A_HIDDEN_ROW = 3, 4


def draw_window(inside: WindowView, frame: Frame) -> list[Text]:
    below = details(inside, frame)
    height, room = frame.height - HEADLINE_HEIGHT - len(below), max(frame.width - _MARGIN, 2)
    columns = Columns.of(inside, frame.paging.tokens, room, room // (_WINDOWS_IN_VIEW * inside.window))
    headings = [
        (text, style if position in inside.embeddings else MUTED)
        for (text, style), position in zip(columns.headings(), columns.positions, strict=True)
    ]
    lines = [joined([(" " * _MARGIN, ""), *headings])]
    if inside.embeddings:
        hidden_rows = max(height // _ROWS_FOR_A_HIDDEN_ROW, 2)
        lines += _embeddings(inside, columns, frame.heat, height - _OTHER_LINES - hidden_rows)
        lines += _hidden_layer(inside, columns, frame.heat, hidden_rows)
    title = ngettext(
        "It sees a context of {count:,} token. Whatever came before is lost to it.",
        "It sees a context of {count:,} tokens. Whatever came before is lost to it.",
        inside.window,
    )
    notes = [legend(_("each cell is a number"), frame.heat)]
    return [*headline(line((title, "bold")), notes, frame.width), *padded(lines, height), *below]


def _named(name: str, shown: int, total: int, margin: int, rows: list[list[Run]]) -> Iterator[Text]:
    names = [name, _("{shown:,} of {total:,}", shown=shown, total=total), *[""] * len(rows)]
    for name, row in zip(names, rows, strict=False):
        yield Text.assemble(fit(name, margin - 1, MUTED, right=True), " ", joined(row))


def _embeddings(inside: WindowView, columns: Columns, heat: Heat, height: int) -> Iterator[Text]:
    paint, size = painter(heat, signed=True), len(inside.embeddings[inside.position])
    vectors = [inside.embeddings.get(position) for position in columns.positions]
    rows = [
        columns.cells(paint(vector[row]) if vector else ("·", FAINT) for vector in vectors)
        for row in range(clamp(height, 0, size))
    ]
    lost = sum(columns.widths[: _first_seen(inside, columns)])
    word = line(" ", _("lost"), " ").plain
    if rows and lost > cell_len(word):
        dots = "·" * ((lost - cell_len(word)) // 2)
        middle = [(dots, FAINT), (word, "bold"), (dots.ljust(lost - len(dots) - cell_len(word), "·"), FAINT)]
        rows[len(rows) // 2][: _first_seen(inside, columns)] = middle
    return _named(_("embeddings"), len(rows), size, _MARGIN, rows)


def _first_seen(inside: WindowView, columns: Columns) -> int:
    return max(min(inside.embeddings) - columns.positions.start, 0)


def _hidden_layer(inside: WindowView, columns: Columns, heat: Heat, height: int) -> list[Text]:
    """A funnel from the window, and under it the neurons, row after row."""
    first = _first_seen(inside, columns)
    margin, width = _MARGIN + sum(columns.widths[:first]), sum(columns.widths[first : columns.chosen + 1])
    across = max(width // _NEURON_WIDTH, 1)
    looks = map(painter(heat, signed=True), inside.hidden[: across * height])
    cells = [(glyph * min(_NEURON_WIDTH, width), style) for glyph, style in looks]
    rows = [cells[start : start + across] for start in range(0, len(cells), across)]
    funnel = line(" " * margin, ("╰" + "▼".center(width - 2, "─") + "╯", KEY))
    return [funnel, *_named(_("hidden layer"), len(cells), len(inside.hidden), margin, rows)]
