"""Draws two models reading one text: their candidates back to back, and how surprised each has been."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import bits, clamp, percent
from engine.base.messages import _
from engine.base.visible import label
from tui.generate.column_chart import Upright, distinct_colours, draw_uprights, largest_finite
from tui.style import KEY, MUTED, bar, bold, centred, dotted, fit, line, padded, rule, spread, tail

if TYPE_CHECKING:
    from engine.playground.comparison import Pairing, ScoredToken

_TOKEN_WIDTH, _NUMBER_WIDTH, _LONGEST_NAME = 14, 8, 20
_LEAST_CANDIDATES, _LEAST_CHART, _CHART_SHARE = 7, 4, 0.4
_MEANS_HEIGHT = 3
_BITS_STEP = 2  # the scales of surprisal are a multiple of this, so that they seldom change
_PAGE = 4  # tokens by which the chart moves on
_PAIR_WIDTH = 4


def draw_pairing(
    pairing: "Pairing", chosen: str, looks: Mapping[str, int], width: int, height: int
) -> list[Text]:
    colours = distinct_colours([looks.get(side.name) for side in pairing.sides])
    chart_height = min(int(_CHART_SHARE * height), height - _MEANS_HEIGHT - _LEAST_CANDIDATES)
    has_chart = bool(pairing.recent) and chart_height >= _LEAST_CHART
    below = _means(pairing, colours, width, has_chart)
    if has_chart:
        below += _each_token(pairing.recent, colours, width, chart_height)
    room = max(height - len(below), 2)
    return [*padded(_back_to_back(pairing, chosen, colours, width, room), room), *below][: max(height, 0)]


def _back_to_back(pairing: "Pairing", chosen: str, colours: list[str], width: int, height: int) -> list[Text]:
    half = (width - _TOKEN_WIDTH) // 2
    length = half - _NUMBER_WIDTH
    best_p = largest_finite([row.larger for row in pairing.rows]) or 1
    left, right = (
        tail(line((side.name, bold(colour))), half)
        for side, colour in zip(pairing.sides, colours, strict=True)
    )
    lines = [line(fit(left, half, right=True), centred(_("next"), _TOKEN_WIDTH, MUTED), right)]
    for row in pairing.rows[: height - 1]:
        is_chosen = row.token.strip() == chosen.strip()
        token = f"▸ {label(row.token)} ◂" if is_chosen else label(row.token)
        ours = line(
            percent(row.ours) + " ", (_halves((row.ours or 0) / best_p, length, "▕▐")[::-1], colours[0])
        )
        theirs = line(
            (_halves((row.theirs or 0) / best_p, length, "▏▌"), colours[1]), " " + percent(row.theirs)
        )
        lines.append(line(fit(ours, half, right=True), centred(token, _TOKEN_WIDTH, KEY * is_chosen), theirs))
    return lines


def _halves(share: float, width: int, ends: str) -> str:
    """A bar to half a cell, as fine as one that points left can be. `ends` has a sliver and a half."""
    if not share > 0:
        return ""
    whole, half = divmod(round(2 * min(share, 1) * width), 2)
    return "█" * whole + ends[1] * half or ends[0]


def _means(pairing: "Pairing", colours: list[str], width: int, has_chart: bool) -> list[Text]:
    """Models with different tokens compare only by the character. Where they cannot, there are no bars."""
    sides = pairing.sides
    by_character = not pairing.same_tokens and all(side.per_character for side in sides)
    means = [side.per_character if by_character else side.per_token for side in sides]
    worded = [
        _("{bits} a character", bits=bits(mean)) if by_character else _("{bits} a token", bits=bits(mean))
        for mean in means
    ]
    lasts = ["" if has_chart else _("last token {bits}", bits=bits(side.last)) for side in sides]
    name_width = min(max(cell_len(side.name) for side in sides), _LONGEST_NAME)
    mean_width = max(map(cell_len, worded)) + 2
    last_width = 0 if has_chart else cell_len(_("last token {bits}", bits=bits(10.0))) + 1
    length = width - name_width - mean_width - last_width - 2
    title, scale = _("how surprised each is"), float(_bits_scale(means))
    if not (by_character or pairing.same_tokens):
        title, scale = _("how surprised each is, by different tokens"), math.inf
    heading = line((title, "bold"))
    with_key = dotted([heading, (_("left bars: {model}", model=sides[0].name), MUTED)])
    lines = [rule(with_key if has_chart and with_key.cell_len + len("──  ") <= width else heading, width)]
    for side, colour, mean, words, last in zip(sides, colours, means, worded, lasts, strict=True):
        name = fit(tail(line((side.name, bold(colour))), name_width), name_width)
        drawn = line(name, fit(words, mean_width, right=True), " ", bar((mean or 0) / scale, length, colour))
        lines.append(spread(drawn, line((last, MUTED)), width))
    return lines


def _each_token(recent: "Sequence[ScoredToken]", colours: list[str], width: int, height: int) -> list[Text]:
    """A pair of bars over each of the last tokens, the first model's on the left."""
    axis_width = cell_len(_("{value} bits", value=10)) + 1
    shown = list(recent)
    while shown and sum(_slot(each) for each in shown) > width - axis_width:
        shown = shown[_PAGE - shown[0].position % _PAGE :]
    scale, rows = _bits_scale([value for each in shown for value in (each.ours, each.theirs)]), height - 1
    bars, tokens, left = [], [], 0
    for each in shown:
        start = left + (_slot(each) - 1 - _PAIR_WIDTH) // 2
        for index, (value, colour) in enumerate(zip((each.ours, each.theirs), colours, strict=True)):
            bars.append(
                Upright(
                    start + index * _PAIR_WIDTH // 2, _PAIR_WIDTH // 2, (value or 0) / scale * rows, colour
                )
            )
        tokens += [centred(label(each.token), _slot(each) - 1, MUTED if each.ours is None else ""), Text(" ")]
        left += _slot(each)
    ticks = [_("{value} bits", value=scale), *[""] * (rows - 2), "0"]
    lines = [
        line(fit(tick, axis_width - 1, MUTED, right=True), ("│", MUTED), drawn)
        for tick, drawn in zip(ticks, draw_uprights(bars, rows), strict=True)
    ]
    return [*lines, line(" " * axis_width, *tokens)]


def _slot(scored: "ScoredToken") -> int:
    return clamp(cell_len(label(scored.token)), _PAIR_WIDTH, _TOKEN_WIDTH) + 1


def _bits_scale(values: Sequence[float | None]) -> int:
    return _BITS_STEP * max(math.ceil(largest_finite(values) / _BITS_STEP), 1)
