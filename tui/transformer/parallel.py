"""Draws the order in which an LSTM and a Transformer can do their work on one sentence."""

from collections.abc import Sequence
from itertools import accumulate

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import N_, Message, _, ngettext
from engine.base.visible import label
from engine.kinds import KIND_LABELS, TRANSFORMER
from engine.playground.parallel import Schedules
from engine.plots.plot import KIND_LOOKS
from tui.actions import keyed
from tui.style import (
    FAINT,
    MUTED,
    bar,
    bold,
    centred,
    colon,
    colour_of,
    cut_short,
    fit,
    line,
    padded,
    spread,
    wrap,
)

_MARGIN, _BORDERS = 9, 4  # cells: for a layer's name, and around the view
_NARROWEST, _WIDEST, _MOST_TOKENS = 4, 12, 12
_ARROWS_FROM, _ROOMY = 16, 32  # rows
_KINDS = {"lstm": True, TRANSFORMER: False}  # and whether each is recurrent
_ABOUT = {
    "lstm": N_("each box needs the hidden state to its left"),
    TRANSFORMER: N_("no box needs the one to its left"),
}


def tokens_that_fit(tokens: Sequence[str], screen_width: int) -> tuple[str, ...]:
    ends = accumulate(_slot(token) + 1 for token in tokens[:_MOST_TOKENS])
    return tuple(tokens[: sum(end <= screen_width - _BORDERS - _MARGIN for end in ends)])


def draw_parallel(schedules: Schedules, now: int, width: int, height: int) -> list[Text]:
    """The boxes of the rounds up to `now` are lit."""
    lines = padded(cut_short(wrap(_headline(schedules), width, "bold"), width, 2), 2)
    slots = [_slot(token) for token in schedules.tokens]
    spare = (width - _MARGIN - sum(slots)) // len(slots) - 1
    slots = [min(slot + spare, _WIDEST) for slot in slots]
    thickness, gap = (3, [Text()]) if height >= _ROOMY else (1, [])
    words = line(" " * _MARGIN, Text(" ").join(map(centred, map(label, schedules.tokens), slots)))
    for kind, is_recurrent in _KINDS.items():
        colour = colour_of(KIND_LOOKS[kind])
        name = line((_(KIND_LABELS[kind]), bold(colour)), colon(), _(_ABOUT[kind]))
        total = ngettext("{count} round", "{count} rounds", schedules.total(is_recurrent))
        lines += [*gap, spread(name, line((total, bold(colour))), width)]
        for layer, rounds in reversed(list(enumerate(schedules.rounds(is_recurrent), 1))):
            lines += _boxes(layer, rounds, slots, now, "→" if is_recurrent else " ", colour, thickness)
            if height >= _ARROWS_FROM and (layer > 1 or gap):
                lines.append(_arrows(slots, is_recurrent, colour))
        lines.append(words)
    return [*lines, *gap, *_text_read(schedules, width)]


def _headline(schedules: Schedules) -> Message:
    if not schedules.on_gpu:
        template = N_(
            "On one CPU core, both do a box at a time, so neither is faster. "
            "Press {switch_machine_key} for a GPU, which has thousands of cores."
        )
        return keyed(template)
    return _(
        "On a GPU, the Transformer does all the tokens at once, in {few} rounds. "
        "The LSTM cannot: it needs {many}, and more for each further token.",
        few=schedules.total(is_recurrent=False),
        many=schedules.total(is_recurrent=True),
    )


def _slot(token: str) -> int:
    return max(min(cell_len(label(token)), _WIDEST), _NARROWEST)


def _boxes(
    layer: int, rounds: Sequence[int], slots: Sequence[int], now: int, link: str, colour: str, thickness: int
) -> list[Text]:
    def row(name: str, is_middle: bool) -> Text:
        boxes = []
        for number, slot in zip(rounds, slots, strict=True):
            words = str(number) if is_middle else ""
            lit = words.center(slot), f"reverse {bold(colour)}"  # not a message
            boxes.append(line(lit if number <= now else (words.center(slot, "░"), FAINT)))
        return line(fit(name, _MARGIN, MUTED), line((link if is_middle else " ", "bold")).join(boxes))

    edge = [row("", False)] * (thickness // 2)
    return [*edge, row(_("layer {layer}", layer=layer), True), *edge]


def _arrows(slots: Sequence[int], is_recurrent: bool, colour: str) -> Text:
    """Attention reads the layer below at the earlier tokens too."""
    arrows = ["↑" if is_recurrent or index == 0 else "↗↗↑" for index in range(len(slots))]
    return line(" " * _MARGIN, (" ".join(map(str.center, arrows, slots)), colour))


def _text_read(schedules: Schedules, width: int) -> list[Text]:
    slowest = schedules.total(is_recurrent=True)
    speeds = {kind: slowest / schedules.total(is_recurrent) for kind, is_recurrent in _KINDS.items()}
    on_gpu = Schedules(schedules.tokens, on_gpu=True)  # one scale serves both machines
    full = on_gpu.total(is_recurrent=True) / on_gpu.total(is_recurrent=False)
    indent = max(cell_len(_(KIND_LABELS[kind])) for kind in _KINDS) + 2
    lines = [line((_("Text that it can learn from in the same time"), "bold"))]
    for kind, speed in speeds.items():
        colour = colour_of(KIND_LOOKS[kind])
        words = line(fit(_(KIND_LABELS[kind]), indent, bold(colour)), (f"× {speed:.1f} ", "bold"))
        lines.append(line(words, bar(speed / full, width - words.cell_len, colour)))
    return lines
