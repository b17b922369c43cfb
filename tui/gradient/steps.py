"""Why a gradient fades: the factor by which each step back multiplies it, beside the cell's gate.

Bars hang from ×1, so that a bar's length is what its step loses.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import geometric_mean
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, significant
from engine.base.messages import N_, Message, _, ngettext, sentences
from engine.playground.gradients import ELMAN, Fading
from tui.gradient.words import Row
from tui.style import MUTED, bold, fit, line, spread, tail

#: The lines of tall charts that are not bars: two over them, the ×1 line, and two under.
OTHER_LINES = 5

_RISING = " ▁▂▃▄▅▆▇█"
_GROWS, _GAP = "▲", "  "
_AXIS_WIDTH = 6
_LEAST_DEPTH = 0.5  # the scale reaches this far below ×1, and further only if a bar does
_ROWS_PER_TICK = 2


class _Cell(NamedTuple):
    #: The first and the last are templates.
    gate: str
    equation: str
    account: str


_CELLS = {
    ELMAN: _Cell(
        N_("its slope of tanh"),
        "h′ = tanh(W x + U h)",  # not a message
        N_("Each step back goes through tanh's slope, and U."),
    ),
    "gru": _Cell(
        N_("its update gate z"),
        "h′ = z ⊙ h + (1 − z) ⊙ n",  # not a message
        N_("One way back is only multiplied by z."),
    ),
    "lstm": _Cell(
        N_("its forget gate f"),
        "c′ = f ⊙ c + i ⊙ g",  # not a message
        N_("The way back along c is only multiplied by f."),
    ),
}
_WITHOUT_STEPS = {
    "transformer": "x ← x + attention(norm(x))",  # not a message
    "feedforward": "h = tanh(H [e₁; …; eₙ] + d)",  # not a message
}


class Chart(NamedTuple):
    title: str
    #: One for each step back.
    values: tuple[float, ...]
    colour: str
    is_gate: bool = False


def charts_of(rows: Sequence[Row]) -> list[Chart]:
    """Each recurrent network's factors, and after the chosen one's its gate. All have as many steps."""
    rows = [row for row in rows if row.fading.factors]
    steps = min((len(row.fading.factors) for row in rows), default=0)
    charts = []
    for fading, colour, is_chosen in rows:
        charts.append(Chart(fading.label, fading.factors[:steps], colour))
        if is_chosen:
            charts.append(
                Chart(_(_CELLS[fading.network.kind].gate), fading.gates[:steps], MUTED, is_gate=True)
            )
    return charts


def equation(row: Row) -> Text:
    """With what it means for the gradient."""
    kind = row.fading.network.kind
    if kind in _CELLS:
        written, account = _CELLS[kind].equation, _(_CELLS[kind].account)
    else:
        written, account = _WITHOUT_STEPS[kind], _without_steps(row.fading)
    return line((written, bold(row.colour)), "   ", account)


def draw_tall(charts: Sequence[Chart], width: int, height: int) -> list[Text]:
    """Side by side, on one scale, with as many of the nearest steps as fit."""
    room = (width - _AXIS_WIDTH + len(_GAP)) // len(charts) - len(_GAP)
    charts = [chart._replace(values=chart.values[:room]) for chart in charts]
    rows, depth = height - OTHER_LINES, _depth(charts)
    columns = [_tall(chart, room, rows, depth) for chart in charts]
    axis = ["", "", "×1 ", *_ticks(rows, depth), "", ""]
    return [
        line(fit(tick, _AXIS_WIDTH, MUTED, right=True), Text(_GAP).join(fit(part, room) for part in parts))
        for tick, *parts in zip(axis, *columns, strict=True)
    ]


def draw_flat(charts: Sequence[Chart], width: int) -> list[Text]:
    """A line for each, where there is no room for more."""
    name_width = min(max(cell_len(chart.title) for chart in charts), width // 3)
    numbers_width = max(cell_len(_each_step(chart) + _GAP + _in_all(chart)) for chart in charts)
    room = max(width - name_width - numbers_width - 2 * len(_GAP) - 2, 1)
    charts = [chart._replace(values=chart.values[:room]) for chart in charts]
    depth = _depth(charts)
    return [
        line(
            fit(_title(chart, name_width), name_width),
            _GAP,
            *_hanging(chart, room, rows=1, depth=depth),
            _GAP,
            (_each_step(chart), "bold"),
            _GAP,
            _in_all(chart),
        )
        for chart in charts
    ]


def _without_steps(fading: Fading) -> Message:
    if fading.window is None:
        return Message()
    length, reach = fading.window
    direct = ngettext(
        "It has no steps to go back through: the last {count} token is reached directly.",
        "It has no steps to go back through: each of the last {count} tokens is reached directly.",
        length,
    )
    stacked = _("Through its other layers it reaches {reach} in all.", reach=reach)
    return sentences(direct, stacked if reach > length else None)


def _title(chart: Chart, width: int) -> Text:
    return tail(line((chart.title, bold("" if chart.is_gate else chart.colour))), width)


def _each_step(chart: Chart) -> Message:
    mean = geometric_mean(chart.values) if min(chart.values) > 0 else 0
    return _("×{factor:.2f} a step", factor=mean)


def _in_all(chart: Chart) -> Message:
    if chart.is_gate:
        return Message()
    product = significant(math.prod(chart.values))
    return ngettext("×{product} in {count}", "×{product} in {count}", len(chart.values), product=product)


def _depth(charts: Sequence[Chart]) -> float:
    """How far under 1 the scale goes, in whole tenths."""
    lowest = min(min(chart.values) for chart in charts)
    return max(math.ceil(10 * (1 - lowest)) / 10, _LEAST_DEPTH)


def _ticks(rows: int, depth: float) -> list[str]:
    """Each number is on the row in which a bar of that factor ends."""
    tenths = round(10 * depth)
    every = math.ceil(_ROWS_PER_TICK * tenths / rows)
    ticks = ["│"] * rows
    for tenth in range(tenths, 0, -every):
        ticks[math.ceil(rows * tenth / tenths) - 1] = f"×{1 - tenth / 10:.1f} ┤"
    return ticks


def _tall(chart: Chart, width: int, rows: int, depth: float) -> list[Text]:
    steps = len(chart.values)
    each = width // steps
    rises = (round(8 * rows * (value - 1) / depth) for value in chart.values)
    over = [(_GROWS, chart.colour) if rise > 0 else ("▁", MUTED) for rise in rises]
    under = line(("1 ", MUTED), (_("steps back"), MUTED))
    return [
        _title(chart, width),
        line((_each_step(chart), "bold")),
        _in_runs(over, each),
        *_hanging(chart, width, rows, depth),
        spread(under, line((str(steps), MUTED)), max(each * steps, under.cell_len + 4)),
        line(_in_all(chart)),
    ]


def _hanging(chart: Chart, width: int, rows: int, depth: float) -> list[Text]:
    """The top of a cell is filled by drawing its bottom in reverse video."""
    eighths = [round(8 * rows * (1 - value) / depth) for value in chart.values]
    cells = [
        (" ", ""),
        *((glyph, f"reverse {chart.colour}") for glyph in _RISING[7:0:-1]),  # not a message
        ("█", chart.colour),
    ]
    each = width // len(eighths)
    return [_in_runs([cells[clamp(long - 8 * row, 0, 8)] for long in eighths], each) for row in range(rows)]


def _in_runs(cells: Sequence[tuple[str, str]], each: int) -> Text:
    """Every glyph `each` times over."""
    runs = groupby(cells, key=lambda cell: cell[1])
    return Text.assemble(*(("".join(glyph * each for glyph, _style in run), style) for style, run in runs))
