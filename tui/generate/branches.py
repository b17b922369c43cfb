"""A tree drawn from left to right, for beam search and for the explorer's branches.

    ┬─ help ─┬─ laughing ─── at
    │        ╰─ saying
    ╰─ be ───── so

Each depth is a column. A first child stays on its parent's row, so a path of first choices reads as a line.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from rich.text import Text

from engine.base.formatting import clamp
from tui.style import line

#: The cells between two columns, as in " ─┬─ ". A label may take the first two for a mark.
GUTTER = 5
#: The cells before the first column.
MARGIN = 3
_WIDEST_SPACING = 4

LIGHT, HEAVY = 1, 2
#: By the weight of the line that goes up, then down, then left and right together. No line weighs 0.
_JUNCTIONS = (
    (" ╶╺╴─╼╸╾━", "╷┌┍┐┬┮┑┭┯", "╻┎┏┒┰┲┓┱┳"),
    ("╵╰┕┘┴┶┙┵┷", "│├┝┤┼┾┥┽┿", "╽┟┢┧╁╆┪╅╈"),
    ("╹┖┗┚┸┺┛┹┻", "╿┞┡┦╀╄┩╃╇", "┃┠┣┨╂╊┫╉╋"),
)


class Stroke(NamedTuple):
    """How the line to a node is drawn. Where paths share a line, the one of highest priority shows."""

    priority: int
    weight: int
    dash: str
    style: str


_NO_STROKE = Stroke(-1, 0, " ", "")


@dataclass(frozen=True)
class Twig:
    """A node as it is drawn, with the line that leads to it."""

    column: int
    y: int
    #: Where that line begins, which is never below `y`.
    parent_y: int
    stroke: Stroke
    label: Text


def rows_of(depths: Sequence[int], reaches: Sequence[int] = ()) -> list[int]:
    """A row for each node of an outline, given their depths from 0.

    A chain of first children lies on one row: the highest that is free in all its columns. So a short
    branch leaves the rest of its row to others, unless `reaches` gives it a later column to keep it up to.
    """
    reaches = reaches or depths
    first_free = [0] * (max(reaches, default=0) + 1)
    rows: list[int] = []
    for index, depth in enumerate(depths):
        if index + 1 == len(depths) or depths[index + 1] <= depth:  # the chain ends here
            chain = range(len(rows), index + 1)
            columns = slice(depths[chain.start], max(reaches[each] for each in chain) + 1)
            row = max(first_free[columns])
            first_free[columns] = [row + 1] * (columns.stop - columns.start)
            rows += [row] * len(chain)
    return rows


def line_spacing(last_row: int, height: int) -> int:
    """The lines from one row to the next: a whole number, so that the gaps are even."""
    return clamp((height - 1) // max(last_row, 1), 1, _WIDEST_SPACING)


def column_starts(widths: Sequence[int]) -> list[int]:
    """Where the labels of each column begin, and then where one more column would."""
    return list(accumulate((width + GUTTER for width in widths), initial=MARGIN))


def draw_tree(twigs: Sequence[Twig], widths: Sequence[int], ys: range) -> list[Text]:
    """The lines at `ys`. The twigs of a column come from the top down."""
    starts = column_starts(widths)
    families: dict[tuple[int, int], list[Twig]] = defaultdict(list)
    for twig in twigs:
        families[twig.column, twig.parent_y].append(twig)

    #: For each line: where a piece begins, the piece, and the stroke that leads up to it.
    pieces: dict[int, list[tuple[int, Text, Stroke]]] = defaultdict(list)
    for (column, _parent_y), children in families.items():
        for y, fork, lead in _fork(children, ys):
            pieces[y].append((starts[column] - MARGIN, fork, lead))
    for twig in twigs:
        pieces[twig.y].append((starts[twig.column], twig.label, _NO_STROKE))
    return [_joined(pieces[y]) for y in ys]


def _fork(children: Sequence[Twig], ys: range) -> Iterator[tuple[int, Text, Stroke]]:
    """The lines from a parent to its children, at each of `ys` that they cross."""
    top, own = children[0].parent_y, {child.y: child.stroke for child in children}
    first, last = max(top, ys.start), min(children[-1].y, ys.stop - 1)
    down = max((stroke for y, stroke in own.items() if y > last), default=_NO_STROKE)
    for y in range(last, first - 1, -1):
        right = own.get(y, _NO_STROKE)
        into = max(right, down)
        up, left = (_NO_STROKE, into) if y == top else (into, _NO_STROKE)
        junction = _JUNCTIONS[up.weight][down.weight][3 * left.weight + right.weight]
        if not up.weight and not down.weight:
            junction = right.dash
        yield y, Text.assemble((junction, into.style), (right.dash, right.style)), left
        down = into


def _joined(pieces: list[tuple[int, Text, Stroke]]) -> Text:
    parts: list[Text | tuple[str, str]] = []
    x = 0
    for start, text, lead in sorted(pieces, key=lambda piece: piece[0]):
        if start > x:
            parts.append((" " + lead.dash * (start - x - 1), lead.style))
        parts.append(text)
        x = max(start, x) + text.cell_len
    return line(*parts)
