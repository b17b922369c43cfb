"""What the pictures that compare models and tokens share: upright bars, and colours that differ."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from engine.plots.plot import distinct_looks
from tui.style import colour_of

_RISING = " ▁▂▃▄▅▆▇█"
_HANGING = " ▔▔▀▀▀▀██"  # the font has fewer blocks that hang from the top of a cell


class Upright(NamedTuple):
    #: In cells from the chart's left edge, and across.
    left: int
    width: int
    #: In rows. A negative one hangs below the axis.
    length: float
    style: str


def draw_uprights(bars: Sequence[Upright], rows: int, *, below: bool = False) -> list[Text]:
    """The rows on one side of the axis, from the top down. The bars come from left to right."""
    glyphs, sign = (_HANGING, -1) if below else (_RISING, 1)
    eighths = [_eighths(sign * bar.length, rows) for bar in bars]
    lines = []
    for row in range(rows):  # from the axis outwards
        text = Text()
        for bar, length in zip(bars, eighths, strict=True):
            if length > 8 * row:
                text.append(" " * (bar.left - len(text)))
                text.append(glyphs[min(length - 8 * row, 8)] * bar.width, bar.style)
        lines.append(text)
    return lines if below else lines[::-1]


def largest_finite(values: Sequence[float | None]) -> float:
    """For a scale. An impossible token's surprisal is infinite, and a diverged network gives NaN."""
    return max((value for value in values if value and math.isfinite(value) and value > 0), default=0.0)


def distinct_colours(looks: Sequence[int | None]) -> list[str]:
    return list(map(colour_of, distinct_looks(looks)))


def _eighths(length: float, rows: int) -> int:
    """Any length above 0 shows."""
    return max(round(8 * min(length, rows)), 1) if length > 0 else 0
