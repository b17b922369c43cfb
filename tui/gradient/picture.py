"""Shares the screen between the headline, the sentence, the steps back and the curves."""

from collections.abc import Sequence
from functools import lru_cache

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _
from engine.playground.gradients import ELMAN, FAINTEST, Gradients
from engine.plots.plot import Plot, Series
from tui.gradient import steps
from tui.gradient.words import Row, draw_words, lay_out, legend
from tui.heat import Heat
from tui.style import MUTED, colour_of, cut_short, fit, line, padded, rule, wrap, wrap_each
from tui.widgets.plot import draw_plot

_HEADLINE_LINES = 2
_FLAT_HEIGHT, _TALL_HEIGHT = 5, 12  # the least for what stands under the sentence
_ROOMY = 28  # from this height on, the sentence leaves room for tall charts
_THICKEST, _WORDS_SHARE = 3, 0.42
_WIDTH_FOR_CURVES, _STEPS_SHARE, _GUTTER = 104, 0.58, "   "
_LOWEST_CURVE = FAINTEST**2  # a curve ends here, or it would squeeze the others


def draw_picture(
    gradients: Gradients, looks: tuple[int, ...], chosen: int, heat: Heat, width: int, height: int
) -> list[Text]:
    """`looks` has one for each network, and `chosen` is the index of the one that is explained."""
    rows = [
        Row(fading, colour_of(look), index == chosen)
        for index, (fading, look) in enumerate(zip(gradients.fadings, looks, strict=True))
    ]
    is_roomy = height >= _ROOMY
    gap = [Text()] if is_roomy else []
    room = height - _HEADLINE_LINES - 1 - len(gap) - (_TALL_HEIGHT if is_roomy else _FLAT_HEIGHT)
    most_rows = max(room - 1, 2)
    shown = rows[max(chosen + 1 - most_rows, 0) :][:most_rows]
    score = lay_out(gradients, width, most_bands=max(room // (len(shown) + 1), 1))
    band_height = min(int(_WORDS_SHARE * height), room) // len(score.bands)
    thickness = clamp((band_height - 1) // len(shown), 1, _THICKEST)

    headline = wrap(gradients.headline(rows[chosen].fading, score.bands[0].start), width, "bold")
    lines = [
        *padded(cut_short(headline, width, _HEADLINE_LINES), _HEADLINE_LINES),
        *draw_words(score, gradients.target, shown, thickness, heat),
        line(" " * (score.indent if is_roomy else 0), legend(heat, width - score.indent)),
        *gap,
    ]
    if lines[-1 - len(gap)].cell_len > width:
        lines[-1 - len(gap)] = legend(heat, width)
    return [*lines, *_why(gradients, rows, looks, width, height - len(lines))][:height]


def _why(
    gradients: Gradients, rows: Sequence[Row], looks: tuple[int, ...], width: int, height: int
) -> list[Text]:
    """The chosen network's steps beside its rival's and, if there is room, the curves of all."""
    chosen = next(row for row in rows if row.is_chosen)
    rival = gradients.rival_of(chosen.fading)
    pair = [row for row in rows if row.is_chosen or row.fading is rival]
    if not chosen.fading.factors:
        account = wrap(steps.equation(chosen), width) if chosen.fading.window else []
        title = [rule(line((_("why: there is no chain of steps"), MUTED)), width)] if account else []
        return [*title, *account, *_curves(gradients, looks, width, height - len(account) - len(title))]
    if width < _WIDTH_FOR_CURVES or height < _TALL_HEIGHT:
        return _steps(pair, width, height)
    left = int(_STEPS_SHARE * width)
    right = width - left - len(_GUTTER)
    title = [rule(line((_("what is left of the gradient"), MUTED)), right)]
    columns = _steps(pair, left, height), [*title, *_curves(gradients, looks, right, height - 1)]
    return [
        line(fit(step, left), _GUTTER, curve)
        for step, curve in zip(*(padded(column, height) for column in columns), strict=True)
    ]


def _steps(pair: Sequence[Row], width: int, height: int) -> list[Text]:
    charts = steps.charts_of(pair)
    title = rule(line((_("why: what each step back multiplies the gradient by"), MUTED)), width)
    is_tall = height >= _TALL_HEIGHT
    explained = [row for row in pair if row.is_chosen or (is_tall and row.fading.network.kind == ELMAN)]
    equations = wrap_each(map(steps.equation, pair if is_tall else explained), width)
    room = height - 1 - len(equations)
    if room > steps.OTHER_LINES + 1:
        return [title, *steps.draw_tall(charts, width, room), *equations]
    return [title, *steps.draw_flat(charts, width), *equations]


@lru_cache(4)  # they stay as they are while the choice of network changes
def _curves(gradients: Gradients, looks: tuple[int, ...], width: int, height: int) -> list[Text]:
    series = []
    for fading, look in zip(gradients.fadings, looks, strict=True):
        points = [(back, share) for back, share in enumerate(fading.shares, 1) if share >= _LOWEST_CURVE]
        if points:
            series.append(Series(fading.label, points, look=look))
    return draw_plot(Plot("", _("tokens back"), _("gradient"), series, log_y=True), width, height)
