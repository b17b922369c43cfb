"""Draws the neurons lab: each feature's best neuron as a bar, and the chosen one as heat on the text."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _
from engine.base.visible import visible
from engine.lab.neurons import NeuronRow
from engine.plots.plot import Passage
from tui.heat import Heat
from tui.lab.chart import TICK, bar_cells
from tui.style import ACCENT, GOOD, MUTED, SELECTED, fit, line, pointer
from tui.widgets.plot import Cell, flowed, joined

_LEVELS, _YES = " ▁▂▃▄▅▆", "▃"
_TOP_SHARE = 0.9  # of the tokens lie under the top level, so that one long sentence does not flatten the rest
_SHORTEST_BAR = 8
_LEAST_FOR_TEXT = 7  # rows; the list of features gives way to leave so many


def draw_neuron(
    rows: Sequence[NeuronRow], chosen: int, passage: Passage, heat: Heat, width: int, height: int
) -> list[Text]:
    row, features = rows[chosen], _features(rows, chosen, width)
    if height - len(features) < _LEAST_FOR_TEXT:
        features = [features[chosen]]
    elif height - len(features) > 2 * _LEAST_FOR_TEXT:
        features.append(Text())

    # The hot end of the ramp is the one that goes with the feature, whichever way the neuron swings.
    finite = list(filter(math.isfinite, passage.activations)) or [0.0]
    cold, hot = (min(finite), max(finite))[:: row.sign]
    neuron = (_("neuron {neuron}'s activation", neuron=row.unit), "bold")
    truth = _YES if row.measure == "AUC" else _LEVELS[1::2]
    legend = [
        line((TICK, "bold"), " ", (_("untrained"), MUTED)),
        line(neuron, " ", heat.scale(f"{cold:.2f}", f"{hot:.2f}")),
        line((truth, MUTED), " ", _("the truth: {feature}", feature=row.about)),
    ]
    lines = [*features, *flowed(legend, width, gap="    ")]
    shares = [(value - cold) / (hot - cold or 1) for value in passage.activations]
    for pair in islice(_text_lines(passage, shares, heat, width), max(height - len(lines), 0) // 2):
        lines += pair
    return lines[:height]


def _features(rows: Sequence[NeuronRow], chosen: int, width: int) -> list[Text]:
    verdicts = [line((_("tracks it"), GOOD)) if row.found else Text() for row in rows]
    names = [line((row.about, SELECTED if index == chosen else "")) for index, row in enumerate(rows)]
    name_width, verdict_width = (max(each.cell_len for each in texts) for texts in (names, verdicts))
    lines = []
    for index, row in enumerate(rows):
        score = f"  {row.measure:>3} {row.score:.2f} "
        parts = [pointer(index == chosen), fit(names[index], name_width), line((score, "bold"))]
        length = width - sum(part.cell_len for part in parts) - verdict_width - 1
        if length >= _SHORTEST_BAR:
            untrained = row.untrained if math.isfinite(row.untrained) else None
            parts += [bar_cells(row.score, length, ACCENT, untrained), line(" ", verdicts[index])]
        lines.append(line(*parts))
    return lines


def _text_lines(passage: Passage, shares: Sequence[float], heat: Heat, width: int) -> Iterator[list[Text]]:
    """Each line of the text, under a line that gives the feature's true value at each token."""
    most = sorted(passage.truth)[int(_TOP_SHARE * len(passage.truth))] or 1
    over, text, used = "", list[Cell](), 0
    for piece, share, truth in zip(passage.pieces, shares, passage.truth, strict=True):
        token = visible(piece)
        cell = (
            (heat.cell(share, 1)[0] + token.lstrip(" "), "")
            if heat.is_shading
            else (token, heat.style(share))
        )
        cells = cell_len(cell[0])
        if used + cells > width and text:
            yield [line((over, MUTED)), joined(text)]
            over, text, used = "", [], 0
        if cells <= width:
            level = _YES if truth is True else _LEVELS[math.ceil(min(truth / most, 1) * (len(_LEVELS) - 1))]
            over, used = over + level * cells, used + cells
            text.append(cell)
    yield [line((over, MUTED)), joined(text)]
