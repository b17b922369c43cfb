"""Draws a student's sampler beside the book's. For example:

           expected, by the book          your sampler, in 2,000 draws
▸ help     ████████████▌       24.1%      ███████████▊┃       23.2%
  be       █████▊              11.5%      █████┃▎             12.0%
  think                            –      █▌                   3.1%  ✗
"""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.formatting import percent
from engine.base.messages import _, ngettext, sentences
from engine.base.visible import label
from tui.generate.candidates import likelier_above
from tui.generate.distribution import LIT
from tui.style import (
    ACCENT,
    GOOD,
    KEY,
    MUTED,
    WARN,
    bar,
    blocks,
    cut_short,
    fit,
    line,
    padded,
    pointer,
    with_tick,
    wrap,
)

if TYPE_CHECKING:
    from engine.playground.candidate_list import CandidateList
    from engine.playground.views import Draws

_TOKEN_WIDTH, _NUMBER_WIDTH, _GAP = 12, 7, "  "
_HEADROOM = 1.25  # so that a share may wander without moving the scale
_ROWS_PER_VERDICT_ROW = 4


def draw_tally(listed: "CandidateList", draws: "Draws", width: int, height: int) -> list[Text]:
    verdict = cut_short(wrap(_verdict(draws), width), width, max(height // _ROWS_PER_VERDICT_ROW, 2))
    room = max(height - len(verdict) - 2, 1)  # less the heading, and the row for the rest
    top = max(listed.selected - room + 1, listed.first)
    stop = min(top + room, listed.first + len(listed.candidates))
    shown = slice(top - listed.first, stop - listed.first)
    column = (width - _TOKEN_WIDTH - 2) // 2
    bar_width = column - _NUMBER_WIDTH - len(_GAP)
    scale = min(_HEADROOM * max(draws.expected) or 1, 1)

    def row(name: Text, expected: float, drawn: float, style: str, has_bars: bool = True) -> Text:
        is_outside = drawn > 0 and expected == 0
        ours = bar(expected / scale * has_bars, bar_width, MUTED)
        theirs = blocks(drawn / scale * has_bars, bar_width)
        ticked = with_tick(theirs, WARN if is_outside else ACCENT, expected / scale * has_bars, bar_width)
        return line(
            fit(name, _TOKEN_WIDTH + 2),
            *(ours, (percent(expected or None).rjust(_NUMBER_WIDTH), style), _GAP),
            *(fit(ticked, bar_width), (percent(drawn or None).rjust(_NUMBER_WIDTH), style)),
            (" ✗" if is_outside else "", WARN),
        )

    theirs = ngettext("your sampler, {count:,} draw", "your sampler, {count:,} draws", draws.count)
    lines = [
        line(
            fit(line("  ", (likelier_above(top), WARN)), _TOKEN_WIDTH + 2),
            fit(line("┃ ", _("expected, by the book")), column),
            fit(line(("■ ", ACCENT), theirs), column),
        )
    ]
    for rank, candidate in enumerate(listed.candidates[shown], top):
        is_drawn = listed.drawn is not None and listed.drawn.rank == rank
        is_chosen = rank == listed.selected and listed.drawn is None
        expected, drawn = draws.expected[rank - listed.first], draws.drawn[rank - listed.first]
        style = LIT if is_drawn else "" if expected or drawn else MUTED
        name = line(pointer(is_chosen or is_drawn), (label(candidate.token), KEY if is_chosen else style))
        lines.append(row(name, expected, drawn, style))
    if others := listed.vocabulary_size - (stop - top):
        expected, drawn = (round(1 - sum(shares[shown]), 9) for shares in (draws.expected, draws.drawn))
        name = line("  ", (_("{count:,} more", count=others), MUTED))
        lines.append(row(name, expected, drawn, MUTED, has_bars=False))
    return [*padded(lines, height - len(verdict)), *verdict]


def _verdict(draws: "Draws") -> Text:
    passed, total = draws.checks
    checks = _("It passes {passed} of {total} checks.", passed=passed, total=total)
    if draws.outside:
        here = ngettext(
            "{count:,} draw fell outside the nucleus.",
            "{count:,} draws fell outside the nucleus.",
            draws.outside,
        )
    elif draws.agree:
        here = _("These draws agree with the book's.")
    else:
        here = _("These draws differ from the book's by more than luck allows.")
    if draws.agree and not draws.mistake:
        return line(("✓ " + sentences(here, checks), GOOD))
    return line(("✗ " + sentences(None if draws.agree else here, checks, draws.mistake), WARN))
