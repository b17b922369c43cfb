"""Draws the candidates for the next token: one model's, or two models' side by side."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.visible import label
from tui.style import ACCENT, KEY, MUTED, WARN, bar, colour_of, fit, led, line, padded, pointer, rule
from tui.training.status import bits

if TYPE_CHECKING:
    from engine.playground.versus import Pairing
    from engine.playground.views import CandidateList

_TOKEN_WIDTH = 14
_FIGURES_WIDTH = 20  # the pointer, the two percentages and their gaps
_LEAST_EVIDENCE_WIDTH = 22  # so that the bars keep their length from token to token
_PROBABILITY_WIDTH = len("▸  100.0% ")
_SHORTEST_BAR, _LONGEST_BAR, _LONGEST_PLAIN_BAR = 6, 30, 40
#: Beside the candidates there are a heading, a line where the cut falls, and one for the rest;
#: or only that last.
OTHER_LINES, OTHER_PLAIN_LINES = 3, 1


def draw_candidates(listed: "CandidateList", top: int, width: int, height: int) -> list[Text]:
    """`height` lines, with the candidates from rank `top` on."""
    has_evidence = any(listed.evidence)
    if has_evidence:
        evidence_width = max(_LEAST_EVIDENCE_WIDTH, *map(len, listed.evidence))
    else:
        evidence_width = len("cut by no-repeat")
    bar_width = clamp(width - _TOKEN_WIDTH - _FIGURES_WIDTH - evidence_width, _SHORTEST_BAR, _LONGEST_BAR)
    last_heading = "seen" if has_evidence else ""
    heading = f"  {_next(top):<{_TOKEN_WIDTH}}{'model':>7} {'':<{bar_width}}{'sampled':>8}  {last_heading}"
    lines = [line((heading, MUTED))]

    start = top - listed.first
    stop = min(start + height - OTHER_LINES, len(listed.candidates))
    cut_is_drawn = False
    for index in range(start, stop):
        if listed.cut_by and listed.first + index >= listed.cut_from and not cut_is_drawn:
            lines.append(_cut_line(listed, "here" if index > start else "above", width))
            cut_is_drawn = True
        lines.append(_candidate_line(listed, index, bar_width))
    lines += _the_rest(listed, stop)
    if listed.cut_by and not cut_is_drawn:
        lines.append(_cut_line(listed, "below", width))
    return padded(lines, height)


def draw_plainly(listed: "CandidateList", top: int, width: int, height: int) -> list[Text]:
    """Likewise, with the model's probabilities alone."""
    bar_width = min(width - _TOKEN_WIDTH - _PROBABILITY_WIDTH, _LONGEST_PLAIN_BAR)
    start = top - listed.first
    stop = min(start + height - OTHER_PLAIN_LINES, len(listed.candidates))
    lines = [_probability(listed, index, bar_width) for index in range(start, stop)]
    return padded([*lines, *_the_rest(listed, stop)], height)


def _next(top: int) -> str:
    """The heading of a list from this rank on."""
    return likelier_above(top) or "next"


def likelier_above(top: int) -> str:
    return f"↑ {top:,} above" if top else ""


def _the_rest(listed: "CandidateList", stop: int) -> list[Text]:
    more = listed.vocabulary_size - listed.first - stop
    if not more:
        return []
    return [line("  ", _named(f"{more:,} more", MUTED, listed.remaining[stop - 1], MUTED))]


def _named(token: str, token_style: str, p: float | None, style: str) -> Text:
    """Dots lead from a token to its figure."""
    figure = percent(p)
    room = _TOKEN_WIDTH + len("100.0%") - len(figure)
    name = led(line((token, token_style)), room)
    return line(name, " ", (figure, style), " ")


def _candidate_line(listed: "CandidateList", index: int, bar_width: int) -> Text:
    candidate = listed.candidates[index]
    the_line_tells = listed.first + index >= listed.cut_from and candidate.is_too_unlikely
    note = (candidate.fate, WARN)
    if the_line_tells or not candidate.fate:
        note = (listed.evidence[index], MUTED)
    return line(
        _probability(listed, index, bar_width, leads_on=True),
        (f"{percent(candidate.p_sampled or None):>8}  ", "" if candidate.p_sampled else MUTED),
        note,
    )


def _probability(listed: "CandidateList", index: int, bar_width: int, leads_on: bool = False) -> Text:
    """A candidate, with what the model gives it. One that the sampler cuts is muted."""
    candidate = listed.candidates[index]
    is_chosen = listed.first + index == listed.selected
    style = "" if candidate.p_sampled else MUTED
    return line(
        pointer(is_chosen),
        _named(label(candidate.token), KEY if is_chosen else style, candidate.p, style),
        bar(candidate.p / (listed.best_p or 1), bar_width, style or ACCENT, leads_on),
    )


def draw_briefly(listed: "CandidateList", width: int, height: int) -> list[Text]:
    """For where room is short: the model's probabilities alone, around the chosen candidate."""
    room = height - 1
    chosen = listed.selected - listed.first
    top = max(chosen - room + 1, 0)
    bar_width = width - _TOKEN_WIDTH - _PROBABILITY_WIDTH
    lines = [line((f"  {_next(listed.first + top):<{_TOKEN_WIDTH}}{'model':>7}", MUTED))]
    for index in range(top, min(top + room, len(listed.candidates))):
        lines.append(_probability(listed, index, bar_width))
    return lines


def _cut_line(listed: "CandidateList", where: str, width: int) -> Text:
    words = f"{listed.cut_by} cuts {where}: {listed.kept:,} of {listed.vocabulary_size:,} kept"
    return line("  ", rule(line((words, WARN)), width - 2))


def draw_pairing(
    pairing: "Pairing", chosen: str, looks: Mapping[str, int], width: int, height: int
) -> list[Text]:
    label_width = _TOKEN_WIDTH + 2
    half = (width - label_width) // 2
    best_p = max(row.larger for row in pairing.rows) or 1

    def figure(p: float | None, style: str, leads_on: bool) -> Text:
        return line(f"{percent(p):>7} ", bar((p or 0) / best_p, half - 9, style, leads_on), " ")

    ours, theirs = pairing.sides
    our_colour, their_colour = colour_of(looks.get(ours.name, 0)), colour_of(looks.get(theirs.name, 1))
    names = fit(ours.name, half, f"bold {our_colour}"), fit(theirs.name, half, f"bold {their_colour}")
    lines = [line(fit("  next", label_width, MUTED), *names)]
    for row in pairing.rows[: height - OTHER_LINES]:
        is_chosen = row.token.strip() == chosen.strip()
        token = led(line((label(row.token), KEY if is_chosen else "")), _TOKEN_WIDTH)
        figures = (
            figure(row.ours, our_colour, leads_on=True),
            figure(row.theirs, their_colour, leads_on=False),
        )
        lines.append(line(pointer(is_chosen), token, *figures))

    if not pairing.same_tokens and ours.per_character and theirs.per_character:
        means = [f"{bits(side.per_character)} a character" for side in pairing.sides]
    else:
        means = [f"{bits(side.per_token)} a token" for side in pairing.sides]
    return [
        *padded(lines, height - 2),
        line(
            fit("  last token", label_width, MUTED), *(fit(bits(side.last), half) for side in pairing.sides)
        ),
        line(fit("  surprise", label_width, MUTED), *(fit(mean, half) for mean in means)),
    ]
