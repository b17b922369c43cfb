"""Draws why a token was likely."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, counted, percent
from engine.base.visible import label, visible
from engine.models.explanation import Derivation, Explanation
from tui.style import ACCENT, BAD, GOOD, KEY, MUTED, WARN, bar, fit, line, rule, tail, wrap, wrap_each
from tui.training.status import bits

if TYPE_CHECKING:
    from engine.playground.why import Occurrences, Why

_NARROWEST_LABEL = 8
_FIGURES_WIDTH = 24  # the weight and the amount
_LONGEST_BAR = 24
_INDENT = "  "
_NARROWEST_MARGIN = 24  # of training text on each side of a match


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
        if isinstance(explanation, Derivation):
            lines += [Text(), *_derivation(explanation, width)]
        else:
            lines += [Text(), *_explanation(explanation, width)]
    if not why.explanations:
        lines += [Text(), *wrap("This model gives no account of its prediction here.", width, MUTED)]
    if why.occurrences:
        title = f"In the training text: “{tail(why.occurrences.text, 30).plain}”"
        lines += [Text(), *_occurrences(title, why.occurrences, width)]
    if why.copied:
        lines += [Text(), *_occurrences("The last copied span, and its source", why.copied, width)]
    return lines


def _explanation(explanation: Explanation, width: int) -> list[Text]:
    rows = explanation.rows
    label_heading, detail_heading, weight_heading, amount_heading = explanation.headings
    detail_width = max(len(detail_heading), *(cell_len(row.detail) for row in rows)) + 1
    widest_label = max(cell_len(row.label) for row in rows) + 1
    label_width = clamp(widest_label, _NARROWEST_LABEL, width - detail_width - _FIGURES_WIDTH)
    largest = max(abs(row.amount) for row in rows) or 1

    def table_line(name: Text, detail: str, weight: str, amount: str, style: str = "") -> Text:
        figures = line(fit(detail, detail_width, style, right=True), (f"{weight:>11}{amount:>12} ", style))
        return line(fit(tail(name, label_width), label_width), figures)

    lines = [rule(line((explanation.title, "bold")), width), *wrap(explanation.about, width, MUTED)]
    lines.append(
        table_line(line((label_heading, MUTED)), detail_heading, weight_heading, amount_heading, MUTED)
    )
    for row in rows:
        if explanation.total is None:
            weight = percent(row.weight)
            amount = f"{row.amount:+.2f} bits"
            style = GOOD if row.amount > 0 else BAD
        else:
            weight = "" if row.weight is None else f"× {row.weight:.3f}"
            amount = f"{row.amount:.3%}"
            style = ACCENT
        figures = table_line(line(row.label), row.detail, weight, amount)
        bar_width = min(width - figures.cell_len, _LONGEST_BAR)
        lines.append(line(figures, bar(abs(row.amount) / largest, bar_width, style)))
    if explanation.total is not None:
        lines.append(table_line(line(("together", "bold")), "", "", f"{explanation.total:.3%}", "bold"))
    return lines


def _derivation(derivation: Derivation, width: int) -> list[Text]:
    lines = [rule(line((derivation.title, "bold")), width), *wrap_each(derivation.formula, width, MUTED)]
    for step in derivation.steps:
        lines += wrap(line((step.heading, ACCENT), "  ", (step.facts, MUTED)), width)
        for each in step.sums:
            written = line(str(each))
            if each is derivation.steps[-1].sums[-1]:
                written = line(written, (f" = {each.value:.3%}", "bold"))
            lines += [line(_INDENT, part) for part in wrap(written, width - len(_INDENT))]
    return lines


def _occurrences(title: str, occurrences: "Occurrences", width: int) -> list[Text]:
    lines = [rule(line((title, "bold"), (f" · {counted(occurrences.count, 'place')}", MUTED)), width)]
    for passage in occurrences.passages:
        place = line((f"{passage.place:4.0%} ", MUTED))
        room = width - place.cell_len
        match = line((passage.match, WARN))
        margin = max((room - match.cell_len) // 2, _NARROWEST_MARGIN)
        whole = line(tail(visible(passage.before), margin), match, fit(passage.after, margin))
        first, *others = wrap(whole, room) if whole.cell_len > room else [whole]
        lines.append(line(place, first))
        lines += [line(" " * place.cell_len, other) for other in others]
    return lines
