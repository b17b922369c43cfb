"""Draws a network's inside: its colours on the text, and a panel of numbers. Each works without colour."""

from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, _, ngettext
from engine.base.visible import label
from engine.playground.inside_views import AttentionView, InsideView, NeuronView, WindowView
from tui.style import ACCENT, KEY, MUTED, WARN, bar, bold, dotted, fit, line, padded, pointer, rule, wrap

#: Gives the lines of something else, to stand beside the panel, at a width and a height.
Beside = Callable[[int, int], list[Text]]


class _Scale(NamedTuple):
    """Bands of a value. There is one more of them than there are edges."""

    title: str
    edges: tuple[float, ...]
    names: tuple[str, ...]
    in_colour: tuple[str, ...]
    without_colour: tuple[str, ...]

    def styles(self, colour: bool) -> tuple[str, ...]:
        return self.in_colour if colour else self.without_colour

    def style_of(self, value: float, colour: bool) -> str:
        return self.styles(colour)[bisect(self.edges, value)]


_VALUE = _Scale(  # not a message
    N_("value"),
    (-0.6, -0.2, 0.2, 0.6),
    ("−1", "−0.4", "0", "+0.4", "+1"),
    ("bold cyan", "dim cyan", "", "yellow", "reverse yellow"),
    ("bold underline", "underline", "", "bold", "reverse"),
)
_ATTENTION = _Scale(  # not a message
    N_("attention"),
    (0.02, 0.08, 0.25),
    ("<2%", "2–8%", "8–25%", ">25%"),
    ("", "yellow", "bold underline yellow", "reverse yellow"),
    ("", "underline", "bold underline", "reverse"),
)
_SIGHT = _Scale(  # not a message
    N_("context"), (0.5,), (N_("forgotten"), N_("seen")), ("", "reverse yellow"), ("", "reverse")
)
_SCALES: dict[type[InsideView], _Scale] = {NeuronView: _VALUE, AttentionView: _ATTENTION, WindowView: _SIGHT}

# Translators: these name the gates of an LSTM or a GRU, and its candidate state.
_GATE_NAMES = {
    "input": N_("input"),
    "forget": N_("forget"),
    "output": N_("output"),
    "reset": N_("reset"),
    "update": N_("update"),
    "candidate": N_("candidate"),
}
_PANEL_HEIGHT = 6  # an LSTM's token, four gates and value
_BRIEF_WIDTH, _GUTTER = 29, "   "
_GATE_NAME_WIDTH, _STEP_WIDTH = 9, 7
_LAYER_WIDTH, _TOKEN_WIDTH, _LONGEST_BAR = 9, 12, 20


def inside_styles(inside: InsideView, colour: bool) -> dict[int, str]:
    """The style of each token that has one, by position."""
    scale = _SCALES[type(inside)]
    styles = {position: scale.style_of(value, colour) for position, value in inside.colouring.items()}
    return {position: style for position, style in styles.items() if style}


def draw_inside(
    inside: InsideView, about_neuron: str, beside: Beside | None, width: int, *, colour: bool
) -> list[Text]:
    """What stands under the text."""
    if beside:
        panel_width = width - _BRIEF_WIDTH - len(_GUTTER)
        numbers = padded(_panel(inside, panel_width, _PANEL_HEIGHT, colour), _PANEL_HEIGHT)
        listed = padded(beside(_BRIEF_WIDTH, _PANEL_HEIGHT), _PANEL_HEIGHT)
        panel = [
            line(fit(left, panel_width), _GUTTER, right) for left, right in zip(numbers, listed, strict=True)
        ]
    else:
        panel = _panel(inside, width, _PANEL_HEIGHT, colour)
    return [
        _legend(inside, colour),
        rule(_title(inside, about_neuron), width),
        *panel,
        _neighbours_line(inside),
    ]


def _legend(inside: InsideView, colour: bool) -> Text:
    scale = _SCALES[type(inside)]
    names = [_(name) for name in scale.names] if scale is _SIGHT else scale.names
    bands = [line(band) for band in zip(names, scale.styles(colour), strict=True)]
    legend = line((_(scale.title), MUTED), " ", Text(" ").join(bands))
    if isinstance(inside, NeuronView) and inside.clamp:
        clamped = _(
            "neuron {neuron} is clamped at {value:+.1f}", neuron=inside.clamp.neuron, value=inside.clamp.value
        )
        return line(legend, "   ", (clamped, bold(WARN)))
    return legend


def _title(inside: InsideView, about_neuron: str) -> Text:
    if isinstance(inside, NeuronView):
        neuron = _("neuron {neuron}", neuron=inside.neuron)
        in_all = _("{count:,} in all", count=inside.neurons)
        return dotted([(neuron, "bold"), about_neuron or (in_all, MUTED)])
    if isinstance(inside, AttentionView):
        layer = _("layer {layer} of {layers}", layer=inside.layer + 1, layers=len(inside.predictions))
        head = _("head {head} of {heads}", head=inside.head + 1, heads=inside.heads) if inside.heads else ""
        return dotted([(layer, "bold"), (head, "bold")])
    assert isinstance(inside, WindowView)
    return line(
        (ngettext("a context of {count:,} token", "a context of {count:,} tokens", inside.window), "bold")
    )


def _panel(inside: InsideView, width: int, height: int, colour: bool) -> list[Text]:
    """At most `height` lines."""
    if isinstance(inside, NeuronView):
        return _gates(inside, width, colour)[:height]
    if isinstance(inside, AttentionView):
        return [_attended(inside), *_guesses(inside, width, height - 1)]
    about = _("It predicts from the highlighted tokens alone. Whatever came before them is lost to it.")
    return wrap(about, width, MUTED)[:height]


def _neighbours_line(inside: InsideView) -> Text:
    if inside.token is None:
        return Text()
    nearest = Text("  ").join(line(label(neighbour.token)) for neighbour in inside.neighbours)
    return line((_("nearest to “{token}”:", token=label(inside.token)), MUTED), " ", nearest)


def _gates(inside: NeuronView, width: int, colour: bool) -> list[Text]:
    """A column for each of the last tokens, and a row for each gate."""
    steps = inside.steps[-((width - _GATE_NAME_WIDTH) // _STEP_WIDTH) :]
    if not steps:
        return wrap(_("Its gates show here once it has read a token."), width, MUTED)

    def row(name: str, cells: list[Text]) -> Text:
        columns = (line(" ", fit(cell, _STEP_WIDTH - 1, right=True)) for cell in cells)
        return line(fit(name, _GATE_NAME_WIDTH, MUTED), *columns)

    lines = [row(_("reads"), [line((label(step.token), "bold")) for step in steps])]
    for name in steps[0].gates:
        lines.append(row(_(_GATE_NAMES.get(name, name)), [line(f"{step.gates[name]:.2f}") for step in steps]))
    values = [line((f"{step.value:+.2f}", _VALUE.style_of(step.value, colour))) for step in steps]
    return [*lines, row(_("value"), values)]


def _attended(inside: AttentionView) -> Text:
    if not inside.heads:
        return line((_("This network's attention cannot be shown."), MUTED))
    shares = (line((token, "bold"), f" {share:.0%}") for token, share in inside.attended if share >= 0.005)
    return line((_("attends to:"), MUTED), " ", dotted(shares))


def _guesses(inside: AttentionView, width: int, height: int) -> list[Text]:
    """A heading, and as many layers as fit around the chosen one."""
    room = height - 1
    top = clamp(inside.layer - room // 2, 0, len(inside.predictions) - room)
    lines = [line("  ", fit(_("after"), _LAYER_WIDTH, MUTED), (_("best guess"), MUTED))]
    for layer, guess in list(enumerate(inside.predictions))[top : top + room]:
        is_chosen = layer == inside.layer
        name = fit(_("layer {layer}", layer=layer + 1), _LAYER_WIDTH, KEY if is_chosen else "")
        if guess is None:
            lines.append(line(pointer(is_chosen), name, (_("cannot be shown"), MUTED)))
            continue
        token, p = guess
        numbers = line(pointer(is_chosen), name, fit(token, _TOKEN_WIDTH), f"{p:5.0%} ")
        lines.append(line(numbers, bar(p, min(width - numbers.cell_len, _LONGEST_BAR), ACCENT)))
    return lines
