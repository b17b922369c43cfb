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
from tui.gradient.words import CONTEXT_EDGE, Row
from tui.style import MUTED, bold, fit, line, spread, tail

#: The lines of tall charts that are not bars: two over them, the ×1 line, and two under.
OTHER_LINES = 5

_FALLING = "▇▆▅▄▃▂▁"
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
        N_("Every way back goes through tanh's slope, and U."),
    ),
    "gru": _Cell(
        N_("its update gate z"),
        "h′ = z ⊙ h + (1 − z) ⊙ n",  # not a message
        N_("One way back, along h, is only multiplied by z."),
    ),
    "lstm": _Cell(
        N_("its forget gate f"),
        "c′ = f ⊙ c + i ⊙ g",  # not a message
        N_("One way back, along c, is only multiplied by f."),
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


def caption(charts: Sequence[Chart]) -> Message:
    """Of the tall charts."""
    if any(value > 1 for chart in charts for value in chart.values):
        return _("why: a bar hangs from ×1 by what a step back loses, and {mark} is a gain", mark=_GROWS)
    return _("why: a bar hangs from ×1 by what a step back loses")


def draw_tall(charts: Sequence[Chart], width: int, height: int) -> list[Text]:
    """Side by side, on one scale, with as many steps as fit. As in the sentence, the nearest is last."""
    room = (width - _AXIS_WIDTH + len(_GAP)) // len(charts) - len(_GAP)
    charts = [chart._replace(values=chart.values[:room]) for chart in charts]
    rows, depth = height - OTHER_LINES, _depth(charts)
    columns = [_tall(chart, room, rows, depth) for chart in charts]
    axis = ["", "", "×1 ", *_ticks(rows, depth), _("step"), ""]
    return [
        line(
            fit(tick, _AXIS_WIDTH, MUTED, right=tick != axis[-2]),
            Text(_GAP).join(fit(part, room) for part in parts),
        )
        for tick, *parts in zip(axis, *columns, strict=True)
    ]


def draw_flat(charts: Sequence[Chart], width: int) -> list[Text]:
    """Where there is no room for bars, a line for each: the nearest factors, and the product of all."""
    steps = len(charts[0].values)
    name_width = min(max(cell_len(chart.title) for chart in charts), width // 3)
    products = ["" if chart.is_gate else f" = {_product(chart)}" for chart in charts]
    product_width = max(map(cell_len, products))
    room = width - name_width - product_width - 2 * len(_GAP) - cell_len(_each_step(charts[0])) - 1
    written = clamp(room // len("0.00 × "), 1, steps)
    lines = []
    for chart, product in zip(charts, products, strict=True):
        terms = [f"{value:.2f}" for value in chart.values[:written]] + ["…"] * (written < steps)
        factors = ("   " if chart.is_gate else " × ").join(terms)
        name, result = (
            fit(_title(chart, name_width), name_width),
            fit(product, product_width, bold(chart.colour)),
        )
        lines.append(line(name, _GAP, factors, result, _GAP, (_each_step(chart), "bold")))
    return lines


def _without_steps(fading: Fading) -> Message:
    if fading.window is None:
        return Message()
    length, reach = fading.window
    direct = ngettext(
        "The last {count} token is reached directly.",
        "Each of the last {count} tokens is reached directly.",
        length,
    )
    stacked = _(
        "Past {mark}, one layer passes tokens on to the next, up to {reach} back.",
        mark=CONTEXT_EDGE,
        reach=reach,
    )
    learned = _("The weights decide what each counts for.")
    return sentences(direct, learned, stacked if reach > length else None)


def _title(chart: Chart, width: int) -> Text:
    return tail(line((chart.title, bold("" if chart.is_gate else chart.colour))), width)


def _each_step(chart: Chart) -> Message:
    mean = geometric_mean(chart.values) if min(chart.values) > 0 else 0
    return _("×{factor:.2f} a step", factor=mean)


def _product(chart: Chart) -> str:
    return significant(math.prod(chart.values))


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
    eighths = [round(8 * rows * (1 - value) / depth) for value in reversed(chart.values)]
    # The top of a cell is filled by drawing its bottom in reverse video.
    tops = [(glyph, f"reverse {chart.colour}") for glyph in _FALLING]  # not a message
    cells = [(" ", ""), *tops, ("█", chart.colour)]
    over = [(_GROWS, chart.colour) if value > 1 else ("▁", MUTED) for value in reversed(chart.values)]
    product = _("product {product}", product=_product(chart))
    return [
        _title(chart, width),
        line((_each_step(chart), "bold")),
        _in_runs(over, each),
        *(
            _in_runs([cells[clamp(length - 8 * row, 0, 8)] for length in eighths], each)
            for row in range(rows)
        ),
        spread(line((str(steps) if steps > 1 else "", MUTED)), line(("1", MUTED)), each * steps),
        Text() if chart.is_gate else line((product, bold(chart.colour))),
    ]


def _in_runs(cells: Sequence[tuple[str, str]], each: int) -> Text:
    """Every glyph `each` times over."""
    runs = groupby(cells, key=lambda cell: cell[1])
    return Text.assemble(*(("".join(glyph * each for glyph, _style in run), style) for style, run in runs))
