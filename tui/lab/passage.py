"""Draws the neurons lab: each feature's best neuron as a bar, and the chosen one as heat on the text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import N_, _
from engine.base.visible import visible
from engine.lab.neurons import NeuronRow
from engine.plots.plot import Passage
from tui.actions import keyed
from tui.heat import Heat
from tui.lab.chart import TICK, bar_cells
from tui.style import ACCENT, GOOD, MUTED, SELECTED, fit, line, pointer, with_keys_marked
from tui.widgets.plot import flowed, joined

_LEVELS, _YES = " ▁▂▃▄▅▆", "▁"
_TOP_SHARE = 0.9  # of the tokens lie under the top level, so that one long sentence does not flatten the rest
_SHORTEST_BAR = 8
_LEAST_FOR_TEXT = 7  # rows; the list of features gives way to leave so many


class _Token(NamedTuple):
    text: str
    cells: int
    #: The neuron's activation, from −1 to 1, and a glyph for the feature's true value.
    value: float
    level: str


def without_network() -> list[Text]:
    """What the tab says until there is a recurrent network to look into."""
    inside = line(_("She turned, and said,"), " ", (_("“I never saw such a cat.”"), SELECTED))
    ask = N_("Press [{train_key}] and train an lstm, a gru or an rnn. Then press [{units_key}] again.")
    return [
        line((_("This needs a recurrent network, and this text has no trained one yet."), "bold")),
        Text(),
        with_keys_marked(keyed(ask)),
        Text(),
        line((_("The lab looks for a neuron that switches on inside quotes, like this:"), MUTED)),
        Text(),
        line("    ", inside),
    ]


def draw_neuron(
    rows: Sequence[NeuronRow], chosen: int, passage: Passage, heat: Heat, width: int, height: int
) -> list[Text]:
    row, features = rows[chosen], _features(rows, chosen, width)
    if height - len(features) < _LEAST_FOR_TEXT:
        features = [features[chosen]]
    elif height - len(features) > 2 * _LEAST_FOR_TEXT:
        features.append(Text())

    full = max(map(abs, filter(math.isfinite, passage.activations)), default=0) or 1
    scale = heat.scale(f"{-full:+.1f}", f"{full:+.1f}", signed=True)
    truth = _YES * 3 if row.measure == "AUC" else _LEVELS[1::2]
    legend = [
        line((TICK, "bold"), " ", (_("untrained"), MUTED)),
        line((_("neuron {neuron}", neuron=row.unit), "bold"), " ", scale),
        line((truth, MUTED), " ", row.about),
    ]
    lines = [*features, *flowed(legend, width, gap="    ")]
    is_position = row.measure != "AUC"  # whose stairs would touch the line above
    for tokens in _folded(_tokens(passage, full), width, is_position):
        strip = [*[Text()] * is_position, *_strip(tokens, heat)]
        if len(lines) + len(strip) > height:
            break
        lines += strip
    return lines[:height]


def _verdict(row: NeuronRow) -> Text:
    if row.found:
        return line((_("tracks it"), GOOD))
    if row.is_innate:
        return line((_("untrained too"), MUTED))
    return line((_("under {least}", least=row.least_good_score), MUTED))


def _features(rows: Sequence[NeuronRow], chosen: int, width: int) -> list[Text]:
    verdicts = list(map(_verdict, rows))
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


def _tokens(passage: Passage, full: float) -> Iterator[_Token]:
    most = sorted(passage.truth)[int(_TOP_SHARE * len(passage.truth))] or 1
    for piece, activation, truth in zip(passage.pieces, passage.activations, passage.truth, strict=True):
        level = _YES if truth is True else _LEVELS[math.ceil(min(truth / most, 1) * (len(_LEVELS) - 1))]
        text = visible(piece)
        yield _Token(text, cell_len(text), activation / full, level)


def _folded(tokens: Iterable[_Token], width: int, at_zero: bool) -> Iterator[list[_Token]]:
    """A line at a time. A token that is longer than a line is left out.

    With `at_zero`, a line ends where the feature is 0 if it can, so that lines of verse stand in columns.
    """
    on_line, used = list[_Token](), 0
    for token in (token for token in tokens if token.cells <= width):
        on_line.append(token)
        used += token.cells
        while used > width:
            later_half = range(max(len(on_line) // 2, 1), len(on_line))
            zeros = (index for index in later_half if at_zero and on_line[index - 1].level == _LEVELS[0])
            end = max(zeros, default=len(on_line) - 1)
            yield on_line[:end]
            on_line = on_line[end:]
            used = sum(each.cells for each in on_line)
    yield on_line


def _strip(tokens: Sequence[_Token], heat: Heat) -> list[Text]:
    """The feature's true value, over the text in the neuron's colours. Shading has a line of its own."""
    truth = line(("".join(token.level * token.cells for token in tokens), MUTED))
    if heat.is_shading:
        shades = [heat.cell(token.value, token.cells, signed=True) for token in tokens]
        return [truth, joined(shades), line("".join(token.text for token in tokens))]
    return [truth, joined([(token.text, heat.style(token.value, signed=True)) for token in tokens])]
