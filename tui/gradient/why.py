"""Why a gradient fades: the factor by which each step back multiplies it, beside the cell's gate."""

from typing import NamedTuple

from rich.text import Text

from engine.base.messages import N_, Message, _, ngettext
from engine.kinds import TRANSFORMER
from engine.playground.gradients import ELMAN, Fading, Window
from tui.gradient.row import EDGE
from tui.style import MUTED, bold, fit, line

GAP, WIDEST_LABEL = "   ", 19

_WRITTEN_STEPS = 5


class _Cell(NamedTuple):
    gate: str
    equation: str
    account: str


_CELLS = {
    ELMAN: _Cell(
        N_("slope of tanh"),
        "h′ = tanh(W x + U h)",  # not a message
        N_("Every way back goes through tanh's slope, and U."),
    ),
    "gru": _Cell(
        N_("update gate z"),
        "h′ = z ⊙ h + (1 − z) ⊙ n",  # not a message
        N_("One way back, along h, is only multiplied by z."),
    ),
    "lstm": _Cell(
        N_("forget gate f"),
        "c′ = f ⊙ c + i ⊙ g",  # not a message
        N_("One way back, along c, is only multiplied by f."),
    ),
}


def summary(fading: Fading, back: int) -> list[Text]:
    """What is left `back` tokens back, and the mean factor and gate on the way there."""
    if fading.problem:
        return [line((_("no gradient"), MUTED))]
    if fading.window:
        length, reach = fading.window
        window = ngettext("window of {count} token", "window of {count} tokens", length)
        parts = [line(window, f" ({EDGE})" * (back > length))]
        if fading.network.kind == TRANSFORMER:
            parts.append(line((_("no chain: attention sets each bar"), "bold")))
        if min(back, reach) > length:
            parts.append(line((_("layers see a little past the window"), MUTED)))
        return parts
    factor, gate = fading.mean_step(back)
    return [
        line((_("keeps {share}", share=fading.kept_at(back)), "bold")),
        line(_("×{factor:.2f} a step", factor=factor)),
        line((f"{_(_CELLS[fading.network.kind].gate)} {gate:.2f}", MUTED)),
    ]


def account(fading: Fading, colour: str) -> Text:
    """The cell's equation, and what it means for the gradient."""
    if fading.problem:
        return Text()
    if fading.window:
        return line((fading.label, bold(colour)), GAP, _window_account(fading.window))
    cell = _CELLS[fading.network.kind]
    return line((cell.equation, bold(colour)), GAP, _(cell.account))


def multiplication(fading: Fading, colour: str, back: int) -> list[Text]:
    """The nearest factors, and the product of all; and under each factor, its step's gate."""
    if not fading.factors:
        return []
    name, gate = fit(fading.label, WIDEST_LABEL, bold(colour)), _(_CELLS[fading.network.kind].gate)
    steps = min(back - 1, _WRITTEN_STEPS)
    factors = [f"{each:.2f}" for each in fading.factors[:steps]] + ["…"] * (steps < back - 1)
    gates = [f"{each:.2f}" for each in fading.gates[:steps]]
    return [
        line(name, " ", " × ".join(factors), " = ", (fading.kept_at(back), "bold")),
        line(fit(gate, WIDEST_LABEL, MUTED), " ", ("   ".join(gates), MUTED)),
    ]


def _window_account(window: Window) -> Message:
    if window.reach > window.context_length:
        return _("Past the window, layers relay tokens from up to {reach} back.", reach=window.reach)
    return _("Past the window it is exactly 0: cut off, and not faded.")
