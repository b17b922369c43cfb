"""One head's attention over a page of tokens: a row for each token, and a column for each that it can see."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _
from engine.playground.inside_views import AttentionView
from tui.heat import Heat
from tui.inside.cells import Run, cut, joined, painter
from tui.inside.frame import bare
from tui.inside.paging import Page
from tui.style import MUTED, SELECTED

MARGIN, OVERHANG = 11, 7  # cells for the rows' tokens, and for the last column's
FEWEST_TOKENS, _MOST_ZOOM = 4, 3
_LEAST_WRITTEN = 0.05


class Row(NamedTuple):
    """A token's weight on the start marker, on all the tokens before the page, and on each as far as itself.

    Beyond its context, the first two are 0 and the others None.
    """

    start: float
    earlier: float
    on_page: list[float | None]


def heat_of_weight(weight: float) -> float:
    """Attention is spread over many tokens, and on a linear scale most would look like none."""
    return math.sqrt(weight)


def zoom_for(inside: AttentionView, most: int) -> int:
    """A short text has larger cells, to fill the room of `most` tokens."""
    return clamp(most // max(len(inside.tokens), FEWEST_TOKENS), 1, _MOST_ZOOM)


def page_of(inside: AttentionView, page: Page, tokens: int) -> range:
    return page.around(inside.position, [1] * len(inside.tokens), tokens, inside.first)


def matrix_of(inside: AttentionView, head: int, page: range) -> list[Row]:
    rows = []
    for count, position in enumerate(page, 1):
        start, *nearest_first = inside.weights[position - inside.first][head]
        near, far = nearest_first[:count], nearest_first[count:]
        rows.append(Row(start, sum(far), [*[None] * (count - len(near)), *reversed(near)]))
    return rows


def draw_matrix(
    inside: AttentionView, page: range, heat: Heat, cell: int, zoom: int, width: int
) -> Iterator[Text]:
    """A column's token stands on top of it, in the triangle that the future leaves empty."""
    matrix = matrix_of(inside, inside.head, page)
    tokens = [bare(inside.tokens[position - inside.first]) for position in page]
    starts, earlier = [row.start for row in matrix], [row.earlier for row in matrix]
    before = {_("(start)"): starts, _("(all earlier)"): earlier}
    before = {name: weights for name, weights in before.items() if any(weights)}
    arrow = "↓".rjust(cell // 2 + 1)

    def heading(index: int) -> list[Run]:
        room = width - MARGIN - cell * (len(before) + index) - len(arrow)
        return [(arrow, MUTED), (cut(tokens[index], room).rstrip(), "")] if index < len(tokens) else []

    # The first of the columns before the page is named from the left, and the second from above.
    first, second, *_none = *before, "", ""
    yield joined([(" " * (MARGIN + cell + len(arrow) - 1), ""), (second and f"╭ {second}", MUTED)])
    arrows = "".join(arrow.ljust(cell) for _name in before)
    named = " " * (MARGIN + len(arrow) - 1 - cell_len(first)) + first + arrows.lstrip()
    yield joined([(named if before else " " * MARGIN, MUTED), *heading(0)])

    for index, row in enumerate(matrix):
        weights = [*(column[index] or None for column in before.values()), *row.on_page]
        is_chosen = page[index] == inside.position
        name = ("▸" if is_chosen else "") + cut(tokens[index], MARGIN - 2).rstrip() + " "
        style = SELECTED if is_chosen else MUTED if page[index] > inside.position else "bold"
        cells = [_cell(weight, heat, cell) for weight in weights]
        lines = [[(" " * MARGIN, ""), *cells] for _part in range(zoom)]
        if is_chosen or (zoom > 1 and not heat.is_shading):
            least = 0 if zoom > 1 else _LEAST_WRITTEN
            cells = [_with_number(*each, least) for each in zip(weights, cells, strict=True)]
        lines[(zoom - 1) // 2] = [(" " * (MARGIN - cell_len(name)), ""), (name, style), *cells]
        lines[-1] += heading(index + 1)
        yield from map(joined, lines)


def _cell(weight: float | None, heat: Heat, width: int) -> Run:
    if weight is None:
        return " " * width, ""
    glyph, style = painter(heat, signed=False)(heat_of_weight(weight))
    if heat.is_shading and glyph.isspace():  # the least weight must differ from none
        return "·".center(width), ""
    return glyph * width, style


def _with_number(weight: float | None, cell: Run, least: float) -> Run:
    """The percentage stands in place of any shading."""
    text, style = cell
    if weight is None or weight < least:
        return ("·".center(len(text)), "") if text.strip() else cell
    number = format(weight, ".0%")
    return (number if len(text) > len(" 99") else number.removesuffix("%").rjust(2)).center(len(text)), style
