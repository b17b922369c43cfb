"""A heat map's cells. A map has a thousand or so, and each key draws it, so they are plain tuples."""

from collections.abc import Callable, Iterable
from functools import cache

from rich.cells import cell_len, set_cell_size
from rich.text import Span, Text

from tui.heat import Heat

#: Some characters, already safe to draw, and their style.
Run = tuple[str, str]

_LEVELS = 100  # on each side of 0


@cache
def painter(heat: Heat, signed: bool) -> Callable[[float], Run]:
    """From a value to one cell, by a table. A value beyond the ramp has its end's, and NaN has 0's."""
    table = {level: heat.cell(level / _LEVELS, 1, signed) for level in range(-_LEVELS, _LEVELS + 1)}

    def paint(value: float) -> Run:
        if -1 <= value <= 1:
            return table[round(value * _LEVELS)]
        return table[_LEVELS * ((value > 0) - (value < 0))]

    return paint


@cache
def halves(upper: str, lower: str) -> Run:
    """Two square cells in one, each with a style's background. With no style, a half is left empty."""
    above, below = upper.rpartition(" ")[2], lower.rpartition(" ")[2]
    if above == below:
        return " ", upper
    if above and below:
        return "▀", f"{above} on {below}"  # not a message
    return ("▀", above) if above else ("▄", below)


def cut(text: str, width: int) -> str:
    """Exactly `width` cells."""
    if cell_len(text) > width > 0:
        text = set_cell_size(text, width - 1).rstrip() + "…"
    return set_cell_size(text, max(width, 0))


def joined(runs: Iterable[Run]) -> Text:
    pieces: list[str] = []
    spans: list[Span] = []
    end = 0
    for text, style in runs:
        start, end = end, end + len(text)
        pieces.append(text)
        if spans and spans[-1].end == start and spans[-1].style == style:
            spans[-1] = Span(spans[-1].start, end, style)
        elif style and text:
            spans.append(Span(start, end, style))
    return Text("".join(pieces), spans=spans)


def side_by_side(left: list[Text], width: int, right: list[Text]) -> list[Text]:
    """The right lines begin `width` cells in. There are as many lines as on the left."""
    both = [
        Text.assemble(one, " " * (width - one.cell_len), other) if other else one
        for one, other in zip(left, right, strict=False)
    ]
    return both + left[len(both) :]
