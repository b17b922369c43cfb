"""Draws the candidates for the next token: one model's, or two models' side by side."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.messages import N_, _
from engine.base.visible import label
from engine.decoding.settings import setting_name
from tui.style import ACCENT, KEY, MUTED, WARN, bar, fit, led, line, padded, pointer, rule

if TYPE_CHECKING:
    from engine.playground.views import CandidateList

_TOKEN_WIDTH = 14
_NUMBERS_WIDTH = 20  # the pointer, the two percentages and their gaps
_LEAST_EVIDENCE_WIDTH = 22  # so that the bars keep their length from token to token
_FATE_WIDTH = 16  # for the name of the setting that cut a candidate
_PROBABILITY_WIDTH = len("▸  100.0% ")
_SHORTEST_BAR, _LONGEST_BAR, _LONGEST_PLAIN_BAR = 6, 30, 40
#: Beside the candidates there are a heading, a line where the cut falls, and one for the rest;
#: or only that last.
OTHER_LINES, OTHER_PLAIN_LINES = 3, 1
# Translators: the setting is one of the sampler's, such as top-k. It cuts a list of candidates at this line.
_CUT_HERE = N_("{setting} cuts here: {kept:,} of {total:,} kept")
_CUT_ABOVE = N_("{setting} cuts above: {kept:,} of {total:,} kept")
_CUT_BELOW = N_("{setting} cuts below: {kept:,} of {total:,} kept")


def draw_candidates(listed: "CandidateList", top: int, width: int, height: int) -> list[Text]:
    """`height` lines, with the candidates from rank `top` on."""
    has_evidence = any(listed.evidence)
    if has_evidence:
        evidence_width = max(_LEAST_EVIDENCE_WIDTH, *map(cell_len, listed.evidence))
    else:
        evidence_width = _FATE_WIDTH
    bar_width = clamp(width - _TOKEN_WIDTH - _NUMBERS_WIDTH - evidence_width, _SHORTEST_BAR, _LONGEST_BAR)
    sampled = fit(_("sampled"), bar_width + 9, MUTED, right=True)
    lines = [line(_heading(top), sampled, "  ", (_("seen") if has_evidence else "", MUTED))]

    start = top - listed.first
    stop = min(start + height - OTHER_LINES, len(listed.candidates))
    cut_is_drawn = False
    for index in range(start, stop):
        if listed.cut_by and listed.first + index >= listed.cut_from and not cut_is_drawn:
            lines.append(_cut_line(listed, _CUT_HERE if index > start else _CUT_ABOVE, width))
            cut_is_drawn = True
        lines.append(_candidate_line(listed, index, bar_width))
    lines += _the_rest(listed, stop)
    if listed.cut_by and not cut_is_drawn:
        lines.append(_cut_line(listed, _CUT_BELOW, width))
    return padded(lines, height)


def draw_plainly(listed: "CandidateList", top: int, width: int, height: int) -> list[Text]:
    """Likewise, with the model's probabilities alone."""
    bar_width = min(width - _TOKEN_WIDTH - _PROBABILITY_WIDTH, _LONGEST_PLAIN_BAR)
    start = top - listed.first
    stop = min(start + height - OTHER_PLAIN_LINES, len(listed.candidates))
    lines = [_probability(listed, index, bar_width) for index in range(start, stop)]
    return padded([*lines, *_the_rest(listed, stop)], height)


def _heading(top: int) -> Text:
    """The heading of a list from this rank on."""
    tokens = fit(likelier_above(top) or _("next"), _TOKEN_WIDTH, MUTED)
    return line("  ", tokens, fit(_("model"), 7, MUTED, right=True))


def likelier_above(top: int) -> str:
    return _("↑ {count:,} above", count=top) if top else ""


def _the_rest(listed: "CandidateList", stop: int) -> list[Text]:
    more = listed.vocabulary_size - listed.first - stop
    if not more:
        return []
    return [line("  ", _named(_("{count:,} more", count=more), MUTED, listed.remaining[stop - 1], MUTED))]


def _named(token: str, token_style: str, p: float | None, style: str) -> Text:
    """Dots lead from a token to its probability."""
    probability = percent(p)
    room = _TOKEN_WIDTH + len("100.0%") - len(probability)
    name = led(line((token, token_style)), room)
    return line(name, " ", (probability, style), " ")


def _candidate_line(listed: "CandidateList", index: int, bar_width: int) -> Text:
    candidate = listed.candidates[index]
    the_line_tells = listed.first + index >= listed.cut_from and candidate.is_too_unlikely
    note: tuple[str, str] = (candidate.sampler_effect, WARN)
    if the_line_tells or not candidate.sampler_effect:
        note = (listed.evidence[index], MUTED)
    return line(
        _probability(listed, index, bar_width),
        (f"{percent(candidate.p_sampled or None):>8}  ", "" if candidate.p_sampled else MUTED),
        note,
    )


def _probability(listed: "CandidateList", index: int, bar_width: int) -> Text:
    """A candidate, with what the model gives it. One that the sampler cuts is muted."""
    candidate = listed.candidates[index]
    is_chosen = listed.first + index == listed.selected
    style = "" if candidate.p_sampled else MUTED
    return line(
        pointer(is_chosen),
        _named(label(candidate.token), KEY if is_chosen else style, candidate.p, style),
        bar(candidate.p / (listed.best_p or 1), bar_width, style or ACCENT),
    )


def draw_briefly(listed: "CandidateList", width: int, height: int) -> list[Text]:
    """For where room is short: the model's probabilities alone, around the chosen candidate."""
    room = height - 1
    chosen = listed.selected - listed.first
    top = max(chosen - room + 1, 0)
    bar_width = width - _TOKEN_WIDTH - _PROBABILITY_WIDTH
    lines = [_heading(listed.first + top)]
    for index in range(top, min(top + room, len(listed.candidates))):
        lines.append(_probability(listed, index, bar_width))
    return lines


def _cut_line(listed: "CandidateList", template: str, width: int) -> Text:
    words = _(
        template, setting=setting_name(listed.cut_by or ""), kept=listed.kept, total=listed.vocabulary_size
    )
    return line("  ", rule(line((words, WARN)), width - 2))
