"""A Transformer's attention: the chosen head's matrix, and a small one for every head of the layer.

Row i is what token i attends to. The first column has all that it gives to tokens before the first row.
"""

import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _
from engine.playground.inside_views import ATTENTION_SPAN, AttentionView
from tui.heat import Heat
from tui.inside.cells import Run, cut, halves, joined, painter, side_by_side
from tui.inside.frame import (
    GAP,
    HEADLINE_HEIGHT,
    Bar,
    Chart,
    Frame,
    details_in_lines,
    headline,
    legend,
    neighbours,
)
from tui.inside.paging import Page
from tui.style import KEY, MUTED, SELECTED, column_width, dotted, line, padded, wrap

_MARGIN, _OVERHANG = 11, 6  # cells for the rows' tokens, and for the last column's
_FEWEST_TOKENS, _MOST_ZOOM = 4, 3
_SHARE_WITH_FEW_HEADS, _SHARE_WITH_MANY_HEADS, _FEW_HEADS = 0.7, 0.56, 6  # of the width, for the large matrix
_CELL_FOR_NUMBERS, _WIDEST_CELL = 3, 4
_LEAST_WRITTEN = 0.05
_LEAST_MARKED = 0.2  # half blocks cannot be shaded, so without colours a small matrix marks such weights
_LEAST_HEIGHT_FOR_CHARTS, _LEAST_WIDTH_FOR_CHARTS, _CHART_SHARE, _TALLEST_CHART = 22, 90, 4, 9
_HEIGHT_FOR_A_LINE = 5

#: A row for each token. A weight is None where the token cannot look.
Matrix = list[list[float | None]]


def heat_of_weight(weight: float) -> float:
    """Attention is spread over many tokens, and on a linear scale most would look like none."""
    return math.sqrt(weight)


def matrix_of(inside: AttentionView, head: int, page: range) -> Matrix:
    """Row i has i + 2 columns: one for the tokens before the page, and one for each as far as itself."""
    rows: Matrix = []
    for count, position in enumerate(page, 1):
        nearest_first = inside.weights[position - inside.first][head]
        near, far = nearest_first[:count], nearest_first[count:]
        rows.append([sum(far) if far else None, *[None] * (count - len(near)), *reversed(near)])
    return rows


def draw_attention(inside: AttentionView, frame: Frame) -> list[Text]:
    details = _details(inside, frame)
    height = frame.height - HEADLINE_HEIGHT - len(details)
    if inside.heads:
        lines = _matrices(inside, frame, height)
    else:
        lines = wrap(_("This network's attention cannot be shown."), frame.width, MUTED)
    return [*_headline(inside, frame), *padded(lines, height), *details]


def _headline(inside: AttentionView, frame: Frame) -> list[Text]:
    parts = [_("layer {layer} of {layers}", layer=inside.layer + 1, layers=len(inside.predictions))]
    if inside.heads:
        parts.append(_("head {head} of {heads}", head=inside.head + 1, heads=inside.heads))
    title = [line((part, KEY)) for part in parts]
    if inside.token is not None and inside.attended:
        target, share = inside.attended
        token, target = (cut(each, _MARGIN + _OVERHANG).rstrip() for each in (inside.token, target))
        said = _("“{token}” attends most to “{target}”: {share:.0%}", token=token, target=target, share=share)
        if inside.weights[inside.position - inside.first][inside.head][0] == share:
            said = _("“{token}” attends most to itself: {share:.0%}", token=token, share=share)
        title.append(line((said, "bold")))
    scale = legend(_("attention"), frame.heat, "0%", "100%")
    notes = [_("a row attends to its columns"), _("a square-root scale")]
    if frame.heat.is_shading:
        notes.insert(1, _("small maps mark {least:.0%} or more", least=_LEAST_MARKED))
    below = [scale, *(line((note, MUTED)) for note in notes)]
    return headline(dotted(title), below if inside.heads else [], frame.width)


def _details(inside: AttentionView, frame: Frame) -> list[Text]:
    digits = len(str(len(inside.predictions)))
    bars = [
        Bar(*guess, f"{guess.share:.0%}", f"{layer:>{digits}} ")
        if guess
        else Bar(_("cannot be shown"), 0, "", f"{layer:>{digits}} ")
        for layer, guess in enumerate(inside.predictions, 1)
    ]
    charts = [Chart(_("best guess by layer:"), bars, inside.layer), neighbours(inside)]
    if frame.height < _LEAST_HEIGHT_FOR_CHARTS or frame.width < _LEAST_WIDTH_FOR_CHARTS:
        return details_in_lines(frame, charts, max(frame.height // _HEIGHT_FOR_A_LINE, 1))
    width, height = column_width(frame.width, 3), min(frame.height // _CHART_SHARE, _TALLEST_CHART)
    lines = padded(frame.candidates(width, height), height)
    for number, chart in enumerate(charts, 1):
        lines = side_by_side(lines, number * (width + len(GAP)), chart.as_column(width, height))
    return [Text(), *lines]


def _matrices(inside: AttentionView, frame: Frame, height: int) -> list[Text]:
    share = _SHARE_WITH_FEW_HEADS if inside.heads <= _FEW_HEADS else _SHARE_WITH_MANY_HEADS
    room = int(frame.width * share) - _MARGIN - _OVERHANG
    most = clamp(min(height - 1, room // 2 - 1), 1, ATTENTION_SPAN)
    zoom = _zoom(inside, most)
    tokens = most // zoom
    cell = clamp(room // (tokens + 1), 2, _WIDEST_CELL * zoom)
    width = _MARGIN + cell * (tokens + 1) + _OVERHANG
    page = _page(inside, frame.paging.tokens, tokens)
    large = padded(list(_large(inside, page, frame.heat, cell, zoom, width)), height)
    return side_by_side(large, width + 1, _small_ones(inside, frame, frame.width - width - 1, height))


def _zoom(inside: AttentionView, most: int) -> int:
    """A short text has larger cells, to fill the room of `most` tokens."""
    return clamp(most // max(len(inside.tokens), _FEWEST_TOKENS), 1, _MOST_ZOOM)


def _page(inside: AttentionView, page: Page, tokens: int) -> range:
    return page.around(inside.position, [1] * len(inside.tokens), tokens, inside.first)


def _large(
    inside: AttentionView, page: range, heat: Heat, cell: int, zoom: int, width: int
) -> Iterator[Text]:
    """A column's token stands on top of it, in the triangle that the future leaves empty."""
    tokens = inside.tokens[page.start - inside.first : page.stop - inside.first]

    def heading(index: int) -> Run:
        text = tokens[index] if index < len(tokens) else ""
        return cut(text, width - _MARGIN - cell * (index + 1)).rstrip(), ""

    before = _("(earlier)") if page.start else _("(start)")
    yield joined(
        [(" " * (_MARGIN + cell - 1 - cell_len(before)), ""), (before, MUTED), (" ", ""), heading(0)]
    )

    for index, row in enumerate(matrix_of(inside, inside.head, page)):
        is_chosen = page[index] == inside.position
        plain = written = [_cell(weight, heat, cell) for weight in row]
        if is_chosen or zoom > 1:
            written = _with_numbers(row, plain, least=0 if zoom > 1 else _LEAST_WRITTEN, is_chosen=is_chosen)
        token = cut(tokens[index], _MARGIN - 2).rstrip()
        name = ("▸" if is_chosen else "") + token + " "
        style = SELECTED if is_chosen else MUTED if page[index] > inside.position else "bold"
        for part in range(zoom):
            runs = [(" " * _MARGIN, ""), *plain]
            if part == (zoom - 1) // 2:
                runs = [(" " * (_MARGIN - cell_len(name)), ""), (name, style), *written]
            yield joined([*runs, heading(index + 1)] if part == zoom - 1 else runs)


def _cell(weight: float | None, heat: Heat, width: int) -> Run:
    if weight is None:
        return " " * width, ""
    glyph, style = painter(heat, signed=False)(heat_of_weight(weight))
    if heat.is_shading and glyph.isspace():  # the least weight must differ from none
        return "·".ljust(width), MUTED
    return glyph * width, style


def _with_numbers(row: list[float | None], cells: list[Run], least: float, is_chosen: bool) -> list[Run]:
    """Percentages, and a line along the chosen row. Narrow cells would run together, so one has a number."""
    width = len(cells[0][0])
    if width < _CELL_FOR_NUMBERS:
        least = max(weight or 0 for weight in row)
    written = []
    for weight, (text, style) in zip(row, cells, strict=True):
        is_written = weight is not None and weight >= least
        number = format(weight, ".0%") if is_written else ""
        number = number if width > _CELL_FOR_NUMBERS else number.removesuffix("%")
        if 0 < len(number) <= width:
            written.append((number.center(width, text[-1]), style))
        else:
            written.append((text.replace(" ", "─") if is_chosen and weight is not None else text, style))
    return written


class _Grid(NamedTuple):
    """Of small matrices, each with a title, whose cells are a character wide and half a line high."""

    #: The rows of cells in each.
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
        if best.size >= _FEWEST_TOKENS:
            return best
    return None


def _small_ones(inside: AttentionView, frame: Frame, width: int, height: int) -> list[Text]:
    grid = _grid(inside.heads, width, height)
    if grid is None:
        return []
    zoom = _zoom(inside, grid.size)
    tokens, each = grid.size // zoom, width // grid.across
    tokens -= zoom * (tokens + 1) >= each  # the first column has grown too
    page = _page(inside, frame.paging.few_tokens, tokens)
    count = grid.across * grid.down
    heads = range(inside.heads)[inside.head // count * count :][:count]
    lines: list[Text] = []
    for first in range(0, len(heads), grid.across):
        band: list[list[Run]] = [[] for _line in range(height // grid.down)]
        for head in heads[first : first + grid.across]:
            title: str = _("head {head}", head=head + 1)
            title = title if cell_len(title) + 1 < each else str(head + 1)
            title, style = (f"▸{title}", SELECTED) if head == inside.head else (title, MUTED)
            band[0] += [(title, style), (" " * (each - cell_len(title)), "")]
            drawn = _small(matrix_of(inside, head, page), frame.heat, zoom)
            for runs in band[1:]:
                cells = next(drawn, [])
                runs += [*cells, (" " * (each - len(cells)), "")]
        lines += map(joined, band)
    return lines


def _small(matrix: Matrix, heat: Heat, zoom: int) -> Iterator[list[Run]]:
    """Lines of half blocks, with a run for each character."""
    paint = painter(heat, signed=False)

    def look(weight: float | None) -> str:
        if weight is None or heat.is_shading:
            return "█" if weight and weight >= _LEAST_MARKED else ""
        return paint(heat_of_weight(weight))[1]

    rows = [[each for each in map(look, row) for _x in range(zoom)] for row in matrix for _y in range(zoom)]
    for upper, lower in zip(rows[::2], [*rows[1::2], []], strict=False):
        pairs = zip_longest(upper, lower, fillvalue="")
        if heat.is_shading:
            yield [(" ▄▀█"[2 * bool(above) + bool(below)], "") for above, below in pairs]
        else:
            yield [halves(above, below) for above, below in pairs]
