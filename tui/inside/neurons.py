"""A recurrent network along the text: one neuron as a tall chart, its gates, and a map of many neurons."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from engine.base.messages import N_, _
from engine.models.inside import Clamp
from engine.playground.inside_views import NeuronView, Vector
from tui.inside.cells import Run, cut, joined, painter
from tui.inside.columns import Columns
from tui.inside.frame import HEADLINE_HEIGHT, Frame, details, headline, legend
from tui.style import ACCENT, FAINT, GOOD, KEY, MUTED, WARN, as_many_as_fit, bold, dotted, line, padded, rule

CLAMP_STOPS = (-8.0, -4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0)

# Translators: these name the gates of an LSTM or a GRU, and its candidate state.
GATE_NAMES = {
    "input": N_("input gate"),
    "forget": N_("forget gate"),
    "output": N_("output gate"),
    "reset": N_("reset gate"),
    "update": N_("update gate"),
    "candidate": N_("candidate"),
}
_GATES_THAT_KEEP = ("forget", "update")  # which a short screen has room for
_MARGIN, _NUMBER_WIDTH = 13, len(" +0.00")
_LEAST_HEIGHT_FOR_ALL_GATES, _LEAST_HEIGHT_FOR_TALL_GATES = 18, 25
_GATE_COLOURS = {"input": GOOD, "reset": GOOD, "output": "magenta"}
_GATE_GAP = 1 / 4  # of a row
_SHARE_OF_A_BAR = 0.13  # of the height, for a value of 1
_RISING, _HANGING = " ▁▂▃▄▅▆▇█", " ▔▔▀▀▀▀██"  # by eighths of a row


def draw_neurons(inside: NeuronView, frame: Frame, story: str) -> list[Text]:
    """`story` says what the chosen neuron does."""
    below = details(inside, frame)
    height = frame.height - HEADLINE_HEIGHT - len(below)
    room = max(frame.width - _MARGIN - _NUMBER_WIDTH, 2)
    columns = Columns.of(inside, frame.paging.tokens, room)
    lines = [
        *_chart(inside, columns, frame, max(round(height * _SHARE_OF_A_BAR), 1)),
        *_gates(inside, columns, frame, height),
    ]
    if height > len(lines) + 1:
        lines += _map(inside, columns, frame, height - len(lines) - 1)
    return [*_headline(inside, frame, story), *padded(lines, height), *below]


def _headline(inside: NeuronView, frame: Frame, story: str) -> list[Text]:
    title = dotted([(_("neuron {neuron}", neuron=inside.neuron), KEY), (story, "bold")])
    name = _("its cell state, as tanh(c)") if "forget" in inside.gates else _("its hidden state h")
    notes = [line((name, MUTED)) if frame.heat.is_shading else legend(name, frame.heat)]
    if held := inside.clamp:
        clamped = _("neuron {neuron} is clamped at {value:+.1f}", neuron=held.neuron, value=held.value)
        notes = [line((clamped, bold(WARN))), _slider(held), *notes]
    return headline(title, notes, frame.width)


def _slider(clamped: Clamp) -> Text:
    """Its track is thick over a neuron's own range."""
    stops = [
        ("●", bold(WARN)) if stop == clamped.value else ("━", MUTED) if abs(stop) <= 1 else ("─", FAINT)
        for stop in CLAMP_STOPS
    ]
    return line((f"−{-CLAMP_STOPS[0]:g} ", MUTED), *stops, (f" +{CLAMP_STOPS[-1]:g}", MUTED))


def _row(name: str, style: str, cells: Iterable[Run]) -> Text:
    return joined([(cut(name, _MARGIN), style), *cells])


def _numbered(row: Text, values: Vector, columns: Columns, frame: Frame, style: str, form: str) -> Text:
    """With its value at the cursor, at the right edge."""
    number = format(values[columns.chosen], form) if columns.chosen >= 0 else ""
    return Text.assemble(row, (number.rjust(frame.width - row.cell_len), style))


def _chart(inside: NeuronView, columns: Columns, frame: Frame, rows: int) -> Iterator[Text]:
    """The tokens are the axis. A bar of so many rows stands on a token for +1, and hangs from it for −1."""
    values, heat = tuple(each[inside.neuron] for each in inside.values[columns.shown]), frame.heat

    def bars(row: int, sign: int, glyphs: str, ramp: tuple[int, ...]) -> Text:
        style = f"color({ramp[-2]})" if ramp else ""  # not a message
        looks = [(_filled(sign * value * rows - row, glyphs), style) for value in values]
        end = ("+1 " if sign > 0 else "−1 ") if row == rows - 1 else ""
        return _row(end.rjust(_MARGIN), MUTED, columns.cells(looks))

    yield from (bars(row, 1, _RISING, heat.positive) for row in reversed(range(rows)))
    axis = _row(_("neuron {neuron}", neuron=inside.neuron), KEY, columns.headings())
    yield _numbered(axis, values, columns, frame, KEY, "+.2f")
    yield from (bars(row, -1, _HANGING, heat.negative) for row in range(rows))


def _filled(share: float, glyphs: str) -> str:
    return glyphs[round(min(share, 1) * (len(glyphs) - 1))] if share > 0 else glyphs[0]


def _gates(inside: NeuronView, columns: Columns, frame: Frame, height: int) -> Iterator[Text]:
    """A gate is a height. The candidate, which is from −1 to 1, is heat as in the map."""
    are_all, rows = height >= _LEAST_HEIGHT_FOR_ALL_GATES, 1 + (height >= _LEAST_HEIGHT_FOR_TALL_GATES)
    if are_all and inside.gates:
        yield rule(line((_("its gates: a full bar lets all through, and a gap nothing"), MUTED)), frame.width)
    for gate, along in inside.gates.items():
        if not are_all and gate not in _GATES_THAT_KEEP:
            continue
        values, colour = along[columns.shown], _GATE_COLOURS.get(gate, ACCENT)
        if gate == "candidate":
            looks, colour = list(map(painter(frame.heat, signed=True), values)), ""
        else:
            *upper, looks = (_gate_row(values, row, rows, colour) for row in reversed(range(rows)))
            yield from (_row("", "", columns.cells(each)) for each in upper)
        named = _row(_(GATE_NAMES.get(gate, gate)), colour, columns.cells(looks))
        yield _numbered(named, values, columns, frame, colour, ".2f")


def _gate_row(values: Vector, row: int, rows: int, colour: str) -> list[Run]:
    """Row 0 is the lowest. A full bar stops short of the top, so that gates do not touch."""
    return [(_filled(value * (rows - _GATE_GAP) - row, _RISING), colour) for value in values]


def _map(inside: NeuronView, columns: Columns, frame: Frame, rows: int) -> Iterator[Text]:
    heat, order = frame.heat, inside.order
    page = frame.paging.neurons.around(order.index(inside.neuron), [1] * len(order), rows)
    title = _("{shown:,} of {neurons:,} neurons, similar ones together", shown=len(page), neurons=len(order))
    parts = [line((title, MUTED)), *[heat.scale("−1", "+1", signed=True)] * heat.is_shading]
    yield rule(as_many_as_fit(parts, frame.width - len("──  ")), frame.width)
    paint, values = painter(heat, signed=True), inside.values[columns.shown]
    for neuron in order[page.start : page.stop]:
        cells = columns.cells(paint(each[neuron]) for each in values)
        style = KEY if neuron == inside.neuron else MUTED
        if inside.clamp and inside.clamp.neuron == neuron:
            since, style = max(inside.clamp.since - columns.positions.start, 0), bold(WARN)
            cells[since:] = [("═" * len(text), look) for text, look in cells[since:]]
        name = f"{neuron} {'→' if neuron == inside.neuron else ' '} "
        yield _row(name.rjust(_MARGIN), style, cells)
