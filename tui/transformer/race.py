"""Draws the copy race: each model's answer to one string, symbol by symbol, over their learning curves."""

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _
from engine.kinds import KIND_LABELS
from engine.lab.tasks.experiment import Race, TaskRow
from engine.plots.plot import KIND_LOOKS
from tui.style import GOOD, MUTED, bar, bold, colour_of, cut_short, fit, line, padded, wrap
from tui.widgets.plot import draw_plot

_RIGHT, _WRONG = f"reverse {bold(GOOD)}", MUTED  # not a message
_ROOMY, _WIDE = 26, 100  # rows, and columns


def draw_race(race: Race, width: int, height: int) -> list[Text]:
    target = race.rows[0].answer
    names = [_("copy this"), *(_(KIND_LABELS[row.model]) for row in race.rows)]
    indent = max(map(cell_len, names)) + 2
    cell = 3 if width >= _WIDE else 2
    gap = [Text()] * (height >= _ROOMY)

    lines = padded(cut_short(wrap(race.headline, width, "bold"), width, 2), 2)
    letters = "".join(f"{letter:^{cell}}" for letter in target)
    lines += [*gap, line(fit(names[0], indent, MUTED), (letters, "bold"), "  ", (_("accuracy"), MUTED))]
    for name, row in zip(names[1:], race.rows, strict=True):
        colour = colour_of(KIND_LOOKS[row.model])
        words = line(fit(name, indent, bold(colour)), _answer(row, cell), (f" {row.accuracy:5.0%} ", "bold"))
        lines += [*gap, line(words, bar(row.accuracy, width - words.cell_len, colour))]
    legend = line(
        " " * indent, (" ", _RIGHT), (_("right"), _RIGHT), (" ", _RIGHT), "  ", (_("wrong"), _WRONG)
    )
    lines += [*gap, legend, *gap]
    return [*lines, *draw_plot(race.curves, width, height - len(lines))]


def _answer(row: TaskRow, cell: int) -> Text:
    pairs = zip(row.said, row.answer, strict=True)
    return line(*((f"{said:^{cell}}", _RIGHT if said == right else _WRONG) for said, right in pairs))
