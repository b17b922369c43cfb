"""Draws why a token was likely."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.visible import label, visible
from tui.drawing.ink import ACCENT, BAD, GOOD, KEY, MUTED, WARN, bar, fit, line, rule, tail, wrap
from tui.drawing.words import bits, counted, percent

if TYPE_CHECKING:
    from engine.decoding.why import Source, Why
    from engine.models.protocol import Explanation


def draw_why(why: "Why", width: int) -> list[Text]:
    token = label(why.candidate.token)
    lines = [
        tail(line(why.context, " ", (token, f"reverse {KEY}")), width),
        line(
            (percent(why.candidate.p), "bold"),
            (f" · rank {why.rank:,} · surprise {bits(why.surprise)}", MUTED),
        ),
    ]
    for explanation in why.explanations:
        lines += [Text(), *_explanation(explanation, width)]
    if not why.explanations:
        lines += [Text(), *wrap("This model gives no account of its prediction here.", width, MUTED)]
    if why.occurrences:
        lines += [
            Text(),
            *_source(
                f"In the training text: “{tail(why.occurrences.text, 30).plain}”", why.occurrences, width
            ),
        ]
    if why.copied:
        lines += [Text(), *_source("The last copied span, and its source", why.copied, width)]
    return lines


def _explanation(explanation: "Explanation", width: int) -> list[Text]:
    reasons, adds_up = explanation.reasons, explanation.total is not None
    details = max(len(explanation.headings[1]), *(len(reason.detail) for reason in reasons)) + 1
    names = max(min(max(cell_len(reason.label) for reason in reasons) + 1, width - details - 28), 8)
    largest = max(abs(reason.amount) for reason in reasons) or 1

    def row(name: Text, detail: str, weight: str, amount: str, ink: str = "") -> Text:
        return line(fit(tail(name, names), names), (f"{detail:>{details}}{weight:>12}{amount:>11} ", ink))

    first, second, third, fourth = explanation.headings
    lines = [rule(line((explanation.title, "bold")), width), *wrap(explanation.about, width, MUTED)]
    lines.append(row(line((first, MUTED)), second, third, fourth, MUTED))
    for reason in reasons:
        weight = f"× {reason.weight:.3f}" if adds_up else percent(reason.weight)
        amount = f"{reason.amount:.3%}" if adds_up else f"{reason.amount:+.2f} bits"
        figures = row(line(reason.label), reason.detail, weight, amount)
        ink = ACCENT if adds_up else GOOD if reason.amount > 0 else BAD
        lines.append(line(figures, bar(abs(reason.amount) / largest, min(width - figures.cell_len, 24), ink)))
    if adds_up:
        lines.append(row(line(("together", "bold")), "", "", f"{explanation.total:.3%}", "bold"))
    return lines


def _source(title: str, source: "Source", width: int) -> list[Text]:
    lines = [rule(line((title, "bold"), (f" · {counted(source.count, 'place')}", MUTED)), width)]
    for passage in source.passages:
        match, place = line((passage.match, WARN)), (f"{passage.place:4.0%} ", MUTED)
        margin = max((width - 5 - match.cell_len) // 2, 24)
        whole = line(tail(visible(passage.before), margin), match, fit(passage.after, margin))
        for index, part in enumerate(wrap(whole, width - 5) if whole.cell_len > width - 5 else [whole]):
            lines.append(line("     " if index else place, part))
    return lines
