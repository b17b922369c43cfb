"""Draws the whole distribution in one strip: every token's probability against its rank, on log scales."""

import math
from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.formatting import clamp
from tui.style import ACCENT, FAINT, MUTED, WARN, line

if TYPE_CHECKING:
    from engine.playground.candidate_list import CandidateList

_LEVELS = " ▁▂▃▄▅▆▇█"
_DECADES = 6  # of probability, from the strip's top, which is 1, to its foot


def draw_tail(listed: "CandidateList", width: int, height: int) -> list[Text]:
    """What the sampler cuts is faint, beyond a line. A token that has been drawn is lit."""
    probabilities = (listed.tail[column * len(listed.tail) // width] for column in range(width))
    shares = (max(1 + math.log10(p) / _DECADES, 0.01) if p > 0 else 0 for p in probabilities)
    eighths = [math.ceil(share * height * 8) for share in shares]
    cut = _column_of(listed.kept + 1, listed, width) if listed.cuts else width
    lines = []
    for rows_below in reversed(range(height)):
        cells = "".join(_LEVELS[clamp(each - 8 * rows_below, 0, 8)] for each in eighths)
        lines.append(line((cells[:cut], ACCENT), ("│" * (cut < width), WARN), (cells[cut + 1 :], FAINT)))
        if listed.drawn:
            column = _column_of(listed.drawn.rank + 1, listed, width)
            lines[-1].stylize(WARN, column, column + 1)
    return lines


def draw_ranks(listed: "CandidateList", width: int) -> Text:
    """The strip's axis, at the powers of ten."""
    axis = "1"
    for power in range(1, len(str(listed.vocabulary_size))):
        column = _column_of(10**power, listed, width)
        if len(axis) < column:
            axis = axis.ljust(column) + f"{10**power:,}"
    return line((axis, MUTED))


def _column_of(rank: int, listed: "CandidateList", width: int) -> int:
    """Where a rank, counting from 1, begins."""
    return min(math.ceil(math.log(rank) / math.log(listed.vocabulary_size + 1) * width), width - 1)
