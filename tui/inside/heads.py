"""A small attention matrix for every head of a layer. Its cells are a character wide and half a line high."""

import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _
from engine.playground.inside_views import AttentionView
from tui.heat import Heat
from tui.inside.cells import Run, halves, joined, painter
from tui.inside.frame import Frame
from tui.inside.matrix import FEWEST_TOKENS, Row, heat_of_weight, matrix_of, page_of, zoom_for
from tui.style import MUTED, SELECTED

#: Half blocks cannot be shaded, so without colours such weights are marked.
LEAST_MARKED = 0.2


class _Grid(NamedTuple):
    #: The rows of cells in each matrix.
    size: int
    across: int
    down: int


def _grid(heads: int, width: int, height: int) -> _Grid | None:
    """The one with the largest matrices. If the heads cannot all be seen, it has as many as can."""
    for count in range(heads, 1, -1):
        shapes = [(across, math.ceil(count / across)) for across in range(1, count + 1)]
        grids = [
            _Grid(min(width // across - 2, 2 * (height // down - 1)), across, down) for across, down in shapes
        ]
        best = max(grids, key=lambda grid: grid.size)
        if best.size >= FEWEST_TOKENS:
            return best
    return None


def draw_heads(inside: AttentionView, frame: Frame, width: int, height: int) -> list[Text]:
    grid = _grid(inside.heads, width, height)
    if grid is None:
        return []
    zoom = zoom_for(inside, grid.size)
    tokens, each = grid.size // zoom, width // grid.across
    tokens -= zoom * (tokens + 1) >= each  # the first column has grown too
    page = page_of(inside, frame.paging.few_tokens, tokens)
    count = grid.across * grid.down
    heads = range(inside.heads)[inside.head // count * count :][:count]
    lines: list[Text] = []
    for first in range(0, len(heads), grid.across):
        band: list[list[Run]] = [[] for _line in range(height // grid.down)]
        for head in heads[first : first + grid.across]:
            title: str = _("head {head}", head=head + 1)
            title = title if cell_len(title) < each else str(head + 1)
            title, style = (f"▸{title}", SELECTED) if head == inside.head else (title, MUTED)
            band[0] += [(title, style), (" " * (each - cell_len(title)), "")]
            drawn = _small(matrix_of(inside, head, page), frame.heat, zoom)
            for runs in band[1:]:
                cells = next(drawn, [])
                runs += [*cells, (" " * (each - len(cells)), "")]
        lines += map(joined, band)
    return lines


def _small(matrix: list[Row], heat: Heat, zoom: int) -> Iterator[list[Run]]:
    """Lines of half blocks, with a run for each character. All before the page is one column."""
    paint = painter(heat, signed=False)

    def look(weight: float | None) -> str:
        if weight is None or heat.is_shading:
            return "█" if weight and weight >= LEAST_MARKED else ""
        return paint(heat_of_weight(weight))[1]

    looks = [[look(row.start + row.earlier or None), *map(look, row.on_page)] for row in matrix]
    rows = [[each for each in row for _x in range(zoom)] for row in looks for _y in range(zoom)]
    for upper, lower in zip(rows[::2], [*rows[1::2], []], strict=False):
        pairs = zip_longest(upper, lower, fillvalue="")
        if heat.is_shading:
            yield [(" ▄▀█"[2 * bool(above) + bool(below)], "") for above, below in pairs]
        else:
            yield [halves(above, below) for above, below in pairs]
