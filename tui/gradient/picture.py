"""Shares the screen between the headline, the sentence, the steps back and the curves."""

from collections.abc import Sequence
from functools import lru_cache

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _, ngettext
from engine.playground.gradients import FAINTEST, Gradients
from engine.plots.plot import Plot, Series
from tui.gradient import steps
from tui.gradient.words import Row, Score, draw_band, lay_out, legend
from tui.heat import Heat
from tui.style import MUTED, colour_of, cut_short, fit, line, padded, rule, wrap, wrap_each
from tui.widgets.plot import draw_plot

_HEADLINE_LINES = 2
_FLAT_HEIGHT, _TALL_HEIGHT = 5, 11  # the least for what stands under the sentence
_ROOMY = 28  # from this height on, the sentence leaves room for tall charts
_MOST_BANDS = 2
_ENOUGH_TOKENS = 20  # nearer than this, the networks hardly differ
_THICKEST, _WORDS_SHARE = 3, 0.46
_WIDTH_FOR_CURVES, _STEPS_SHARE, _GUTTER = 150, 0.58, "   "
_CURVES_HEIGHT = 9  # at the least
_LOWEST_CURVE = FAINTEST**2  # a curve ends here, or it would squeeze the others


def draw_picture(
    gradients: Gradients, looks: tuple[int, ...], chosen: int, heat: Heat, width: int, height: int
) -> list[Text]:
    """`looks` has one for each network, and `chosen` is the index of the one that is explained."""
    rows = [
        Row(fading, colour_of(look), index == chosen)
        for index, (fading, look) in enumerate(zip(gradients.fadings, looks, strict=True))
    ]
    room = height - _HEADLINE_LINES - 1 - (_TALL_HEIGHT if height >= _ROOMY else _FLAT_HEIGHT)
    shown, score = _fitted(gradients, rows, width, room)
    # Each band has a ruler over it and, if there is room, a blank line under it.
    has_gaps = room // len(score.bands) >= len(shown) + 2
    band_height = min(int(_WORDS_SHARE * height), room) // len(score.bands)
    thickness = clamp((band_height - 2) // len(shown), 1, _THICKEST)
    bands = [draw_band(score, band, gradients.target, shown, thickness, heat) for band in score.bands]

    headline = wrap(gradients.headline(rows[chosen].fading, score.bands[0].start), width, "bold")
    lines = [
        *padded(cut_short(headline, width, _HEADLINE_LINES), _HEADLINE_LINES),
        legend(score, shown, len(rows) - len(shown), gradients.target, heat, width),
        *(each for band in bands for each in (*band, *[Text()] * has_gaps)),
    ]
    return [*lines, *_why(gradients, rows, looks, width, height - len(lines))][:height]


def _fitted(gradients: Gradients, rows: Sequence[Row], width: int, height: int) -> tuple[list[Row], Score]:
    """Rows give way until enough of the sentence shows. The chosen one and its rival always stay."""
    pair = _pair(gradients, rows)
    by_need = sorted(rows, key=lambda row: row not in pair)
    for count in range(len(rows), len(pair) - 1, -1):
        score = lay_out(gradients, width, most_bands=clamp(height // (count + 1), 1, _MOST_BANDS))
        if count < height and score.bands[0].start <= max(gradients.target - _ENOUGH_TOKENS, 0):
            break
    # A row that costs no band may stay too.
    count = max(count, height // len(score.bands) - 1)
    return [row for row in rows if row in by_need[:count]], score


def _pair(gradients: Gradients, rows: Sequence[Row]) -> list[Row]:
    rival = gradients.rival_of(next(row.fading for row in rows if row.is_chosen))
    return [row for row in rows if row.is_chosen or row.fading is rival]


def _why(
    gradients: Gradients, rows: Sequence[Row], looks: tuple[int, ...], width: int, height: int
) -> list[Text]:
    """The chosen network's steps beside its rival's and, if there is room, the curves of all."""
    chosen = next(row for row in rows if row.is_chosen)
    if not chosen.fading.factors:
        account = []
        if chosen.fading.window:
            title = _titled(_("why: there is no chain of steps to go back through"), width)
            account = [title, *wrap(steps.equation(chosen), width)]
        return [*account, *_curves(gradients, looks, width, height - len(account))]

    pair = _pair(gradients, rows)
    charts = steps.charts_of(pair)
    why = ngettext(
        "why: the {count} step back multiplies the gradient by a factor",
        "why: each of the {count} steps back multiplies the gradient by a factor",
        len(charts[0].values),
    )
    if height < _TALL_HEIGHT:
        explained = pair if height > _FLAT_HEIGHT else [chosen]
        return [_titled(why, width), *steps.draw_flat(charts, width), *map(steps.equation, explained)]

    equations = [
        *[Text()] * (height > _TALL_HEIGHT + len(pair)),
        *wrap_each(map(steps.equation, pair), width),
    ]
    height -= len(equations)
    left = int(_STEPS_SHARE * width) if width >= _WIDTH_FOR_CURVES else width
    lines = [_titled(steps.caption(charts), left)]
    lines += steps.draw_tall(charts, left, height - 1)
    if left < width:
        right = width - left - len(_GUTTER)
        curves = [
            _titled(_("what is left of the gradient"), right),
            *_curves(gradients, looks, right, height - 1),
        ]
        both = zip(lines, padded(curves, height), strict=True)
        lines = [line(fit(step, left), _GUTTER, curve) for step, curve in both]
    return [*lines, *equations]


def _titled(title: str, width: int) -> Text:
    return rule(line((title, MUTED)), width)


@lru_cache(4)  # they stay as they are while the choice of network changes
def _curves(gradients: Gradients, looks: tuple[int, ...], width: int, height: int) -> list[Text]:
    if height < _CURVES_HEIGHT:
        return []
    series = []
    for fading, look in zip(gradients.fadings, looks, strict=True):
        points = [(back, share) for back, share in enumerate(fading.shares, 1) if share >= _LOWEST_CURVE]
        if points:
            series.append(Series(fading.label, points, look=look))
    return draw_plot(Plot("", _("tokens back"), _("gradient"), series, log_y=True), width, height)
