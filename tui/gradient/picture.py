"""Shares the screen between the headline, a row for each network, and the reason for the fading."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _, ngettext
from engine.playground.gradients import Fading, Gradients
from tui.gradient import why
from tui.gradient.row import (
    FAINTEST,
    HEIGHTS,
    UNSPELLED,
    Column,
    columns_of,
    draw_axis,
    draw_bars,
    draw_ruler,
    draw_words,
    predicted,
)
from tui.heat import Heat
from tui.style import MUTED, WARN, as_many_as_fit, bold, cut_short, fit, line, padded, pointer, rule, wrap

_HEADLINE_LINES, _WHY_LINES = 2, 8
_ROOMY = 30  # from this height on, rows stand apart and the multiplication is written out
_LEAST_WIDTH = 20  # which always holds two tokens, and so a step
_LEAST_ROW = 3  # a heading, a line of bars and the words


class Row(NamedTuple):
    fading: Fading
    colour: str


def draw_picture(
    gradients: Gradients, colours: Sequence[str], chosen: int, heat: Heat, width: int, height: int
) -> list[Text]:
    """`colours` has one for each network, and `chosen` is the index of the one that is explained."""
    rows = list(map(Row, gradients.fadings, colours))
    tokens, is_roomy = gradients.sentence.tokens, height >= _ROOMY
    target = predicted(tokens[gradients.target])
    margin = max(target.cell_len, len(" 100%"))
    columns = columns_of(tokens[: gradients.target], max(width - margin, _LEAST_WIDTH))
    back = columns[0].back

    headline = wrap(gradients.headline(rows[chosen].fading, back), width, "bold")
    top = padded(cut_short(headline, width, _HEADLINE_LINES), _HEADLINE_LINES)
    if is_roomy:
        rival = gradients.rival_of(rows[chosen].fading)
        pair = [row for row in rows if row is rows[chosen] or row.fading is rival]
        foot = padded(_why_in_full(pair, back, width), _WHY_LINES)
    else:
        foot = [why.account(*rows[chosen])]
    foot.insert(0, draw_ruler(columns))

    room = height - len(top) - 1 - len(foot)
    count = clamp(room // _LEAST_ROW, 1, len(rows))
    shown = rows[max(chosen - count + 1, 0) :][:count]
    gap = [Text()] * (is_roomy and room // count > _LEAST_ROW)
    label_width = min(max(line(row.fading.label).cell_len for row in shown), why.WIDEST_LABEL)
    lines = [*top, _legend(columns, len(rows) - count, heat)]
    for row in shown:
        name = fit(row.fading.label, label_width, bold(row.colour))
        heading = [line(pointer(row is rows[chosen]), name), *why.summary(row.fading, back)]
        bars = draw_bars(columns, *row, max(room // count - len(gap) - 2, 1))
        lines += [
            *gap,
            as_many_as_fit(heading, max(width, _LEAST_WIDTH)),
            *(bars if row.fading.problem else map(line, bars, draw_axis(len(bars)))),
            line(draw_words(columns, row.fading, heat), target),
        ]
    return [*lines, *foot][:height]


def _legend(columns: Sequence[Column], hidden: int, heat: Heat) -> Text:
    lowest, highest = f"{FAINTEST:.1%}", f"{1:.0%}"
    scale = line((f"{lowest}{HEIGHTS} {highest}", MUTED)) if heat.is_shading else heat.scale(lowest, highest)
    parts = [line((_("gradient, log scale:"), MUTED), " ", scale)]
    if hidden:
        parts.append(line((ngettext("↑↓ {count} more row", "↑↓ {count} more rows", hidden), WARN)))
    elif columns[0].text.startswith(UNSPELLED):
        parts.append(line((_("each {dot} is a token", dot=UNSPELLED), MUTED)))
    return Text(why.GAP).join(parts)


def _why_in_full(rows: Sequence[Row], back: int, width: int) -> list[Text]:
    title = ngettext(
        "why: the {count} recurrent step multiplies the gradient by a factor",
        "why: each of the {count} recurrent steps multiplies the gradient by a factor",
        back - 1,
    )
    lines = [Text(), rule(line((title, MUTED)), width)]
    for row in rows:
        lines += [*why.multiplication(*row, back), why.account(*row)]
    return lines
