"""Draws a network's inside: its colours on the text, and the heat map for its kind."""

from rich.text import Text

from engine.base.messages import N_
from engine.playground.inside_views import AttentionView, InsideView, NeuronView, WindowView
from tui.actions import keyed
from tui.heat import Heat
from tui.inside.attention import draw_attention
from tui.inside.cells import painter
from tui.inside.frame import Frame
from tui.inside.matrix import heat_of_weight
from tui.inside.neurons import draw_neurons
from tui.inside.window import draw_window
from tui.style import MUTED, padded, wrap

_LEAST_COLOURED = 0.01  # of a head's attention
_EMPHASES = ("", "underline", "bold underline", "reverse", "reverse")  # not a message


def inside_styles(inside: InsideView, heat: Heat) -> dict[int, str]:
    """The style of each token that has one, by position."""
    values, signed = inside.colouring, isinstance(inside, NeuronView)
    if isinstance(inside, AttentionView):
        values = {at: heat_of_weight(weight) for at, weight in values.items() if weight >= _LEAST_COLOURED}
    if heat.is_shading and not signed:
        return {position: heat.style(value, instead=_EMPHASES) for position, value in values.items()}
    paint = painter(heat, signed=signed)
    return {at: paint(value)[1] or heat.style(value, signed) for at, value in values.items()}


def draw_inside(inside: InsideView, frame: Frame, story: str = "") -> list[Text]:
    """What stands under the text: exactly as many lines as the frame has. `story` is a neuron's."""
    if not inside.tokens:
        empty = keyed(N_("The map has a place for each token, and there is none yet. {play_key} generates."))
        lines = [*wrap(empty, frame.width, MUTED), Text()]
        lines += frame.candidates(frame.width, frame.height - len(lines))
    elif isinstance(inside, NeuronView):
        lines = draw_neurons(inside, frame, story)
    elif isinstance(inside, AttentionView):
        lines = draw_attention(inside, frame)
    else:
        assert isinstance(inside, WindowView)
        lines = draw_window(inside, frame)
    return padded(lines, frame.height)
