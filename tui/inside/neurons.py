"""A recurrent network's hidden state: a row for each neuron, and under them the chosen neuron's gates."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, _
from engine.models.inside import Clamp
from engine.playground.inside_views import NeuronView
from tui.inside.cells import Run, cut, joined
from tui.inside.columns import Columns, room_for_map, with_details
from tui.inside.frame import Frame, headline, value_scale
from tui.style import FAINT, KEY, MUTED, WARN, bold, dotted, line, rule

CLAMP_STOPS = (-8.0, -4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0)

# Translators: these name the gates of an LSTM or a GRU, and its candidate state.
_GATE_NAMES = {
    "input": N_("input"),
    "forget": N_("forget"),
    "output": N_("output"),
    "reset": N_("reset"),
    "update": N_("update"),
    "candidate": N_("candidate"),
}
_INDENT = "  "
_NAME_WIDTH, _LONGEST_NAME, _VALUE_WIDTH = 9, 12, len(" +0.00")
_FEWEST_NEURONS, _PLENTY_OF_NEURONS = 3, 10  # rows; the gates need so many left, and their result so many


def draw_neurons(inside: NeuronView, frame: Frame, about: str, names: Mapping[int, str]) -> list[Text]:
    """`about` says what the chosen neuron does, and `names` has a word for each that tracks a feature."""
    width, height = room_for_map(frame)
    digits = len(str(len(inside.order) - 1))
    name_width = clamp(max(map(cell_len, names.values()), default=0), _NAME_WIDTH, _LONGEST_NAME)
    margin = len(_INDENT) + digits + name_width + 2
    room = max(width - margin - _VALUE_WIDTH, 2)
    columns = Columns.of(inside, frame, room)
    values = inside.values[columns.shown]

    def row(start: str, name: str, style: str, cells: list[Run], number: str = "") -> Text:
        """The number is the row's at the cursor."""
        ending = number and number.rjust(room - sum(columns.widths) + _VALUE_WIDTH)
        return joined([(cut(start + name, margin), style), *cells, (ending, style)])

    def at_cursor(numbers: Sequence[float], form: str) -> str:
        return format(numbers[columns.chosen], form) if columns.chosen >= 0 else ""

    def neuron_row(neuron: int, name: str = "") -> Text:
        numbers, is_chosen = [each[neuron] for each in values], neuron == inside.neuron
        cells = columns.cells(numbers, with_tokens=is_chosen)
        style = KEY if is_chosen else "bold" if neuron in names else MUTED
        if inside.clamp and inside.clamp.neuron == neuron:
            since, style = max(inside.clamp.since - columns.start, 0), bold(WARN)
            cells[since:] = [("═" * cell_len(text), paint) for text, paint in cells[since:]]
        start = _INDENT if name else f"{'▸' if is_chosen else ' '} {neuron:>{digits}} "
        number = at_cursor(numbers, "+.2f") if is_chosen else ""
        return row(start, name or names.get(neuron, ""), style, cells, number)

    gates = [rule(line((_("the gates of neuron {neuron}", neuron=inside.neuron), MUTED)), width)]
    for gate, along in inside.gates.items():
        name, numbers = _(_GATE_NAMES.get(gate, gate)), along[columns.shown]
        cells = columns.cells(numbers, is_gate=gate != "candidate")
        gates.append(row(_INDENT, name, "", cells, at_cursor(numbers, ".2f")))
    spare = height - 1 - len(gates)
    if not inside.gates or spare < _FEWEST_NEURONS:
        gates = []
    elif spare > _PLENTY_OF_NEURONS:
        gates.append(neuron_row(inside.neuron, _("value")))

    count = max(height - 1 - len(gates), 1)
    page = frame.paging.neurons.around(inside.order.index(inside.neuron), [1] * len(inside.order), count)
    heading = row(_INDENT, _("neuron"), MUTED, columns.headings())
    lines = [heading, *(neuron_row(inside.order[index]) for index in page), *gates]
    return [*_headline(inside, frame, about, len(page)), *with_details(lines, inside, frame)]


def _headline(inside: NeuronView, frame: Frame, about: str, shown: int) -> list[Text]:
    neurons = len(inside.order)
    about = about or _("one of {neurons:,} in the hidden state", neurons=neurons)
    title = dotted([(_("neuron {neuron}", neuron=inside.neuron), KEY), (about, "bold")])
    scale = value_scale(frame.heat)
    if inside.clamp:
        clamped = _(
            "neuron {neuron} is clamped at {value:+.1f}", neuron=inside.clamp.neuron, value=inside.clamp.value
        )
        return headline(title, [line((clamped, bold(WARN))), _slider(inside.clamp), scale], frame.width)
    order = _("{shown:,} of {neurons:,} neurons, similar ones together", shown=shown, neurons=neurons)
    return headline(title, [scale, line((order, MUTED))], frame.width)


def _slider(clamped: Clamp) -> Text:
    """Its track is thick over a neuron's own range."""
    stops = [
        ("●", bold(WARN)) if stop == clamped.value else ("━", MUTED) if abs(stop) <= 1 else ("─", FAINT)
        for stop in CLAMP_STOPS
    ]
    return line((f"−{-CLAMP_STOPS[0]:g} ", MUTED), *stops, (f" +{CLAMP_STOPS[-1]:g}", MUTED))
