"""The view that explains where the chosen candidate's probability comes from."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import bits, clamp, percent
from engine.base.messages import _, ngettext
from engine.base.visible import label, visible
from engine.excerpts import Topic
from engine.models.explanation import Derivation, Explanation
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.style import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    SELECTED,
    WARN,
    bar,
    dotted,
    fit,
    line,
    rule,
    tail,
    wrap,
    wrap_each,
)
from tui.widgets.page import Shown
from tui.widgets.pager import Reader

if TYPE_CHECKING:
    from engine.playground.why import Occurrences, Why

_NARROWEST_LABEL = 8
_WEIGHT_WIDTH, _AMOUNT_WIDTH = 11, 12
_LONGEST_BAR = 24
_INDENT = "  "
_NARROWEST_MARGIN = 24  # of training text on each side of a match


class WhyView(Reader):
    BINDINGS = bindings(actions.WHY)
    TOPIC = Topic.MODEL

    def __init__(self, driver: Driver) -> None:
        hint = _("Where the probability of the chosen candidate comes from.")
        super().__init__(_("Why this token?"), lambda width: [line((_("working it out…"), MUTED))], hint)
        self._driver = driver

    def on_mount(self) -> None:
        self.action_choose(0)

    def action_choose(self, change: int) -> None:
        self._driver.do(lambda session: session.choose(change))
        self._driver.ask(lambda session: session.why(), self._show)

    def _show(self, why: "Why") -> None:
        self.pager.show(lambda width: _draw_why(why, width))
        self.post_message(Shown(why))


def _draw_why(why: "Why", width: int) -> list[Text]:
    token = label(why.candidate.token)
    scores = _("rank {rank:,} · surprisal {bits}", rank=why.rank, bits=bits(why.surprisal))
    lines = [
        tail(line(why.context, " ", (token, SELECTED)), width),
        dotted([(percent(why.candidate.p), "bold"), (scores, MUTED)]),
    ]
    for explanation in why.explanations:
        if isinstance(explanation, Derivation):
            lines += [Text(), *_derivation(explanation, width)]
        else:
            lines += [Text(), *_explanation(explanation, width)]
    if not why.explanations:
        lines += [Text(), *wrap(_("This model gives no account of its prediction here."), width, MUTED)]
    if why.occurrences:
        title = _("In the training text: “{text}”", text=tail(why.occurrences.text, 30).plain)
        lines += [Text(), *_occurrences(title, why.occurrences, width)]
    if why.copied:
        lines += [Text(), *_occurrences(_("The last copied span, and its source"), why.copied, width)]
    return lines


def _explanation(explanation: Explanation, width: int) -> list[Text]:
    rows = explanation.rows
    label_heading, detail_heading, weight_heading, amount_heading = explanation.headings
    detail_width = max(cell_len(detail_heading), *(cell_len(row.detail) for row in rows)) + 1
    widest_label = max(cell_len(row.label) for row in rows) + 1
    numbers_width = detail_width + _WEIGHT_WIDTH + _AMOUNT_WIDTH + 1
    label_width = clamp(widest_label, _NARROWEST_LABEL, width - numbers_width)
    largest = max(abs(row.amount) for row in rows) or 1

    def table_line(name: Text, detail: str, weight: str, amount: str, style: str = "") -> Text:
        cells = zip((detail, weight, amount), (detail_width, _WEIGHT_WIDTH, _AMOUNT_WIDTH), strict=True)
        numbers = (fit(text, room, style, right=True) for text, room in cells)
        return line(fit(tail(name, label_width), label_width), *numbers, " ")

    lines = [rule(line((explanation.title, "bold")), width), *wrap(explanation.about, width, MUTED)]
    lines.append(
        table_line(line((label_heading, MUTED)), detail_heading, weight_heading, amount_heading, MUTED)
    )
    for row in rows:
        if explanation.total is None:
            weight = percent(row.weight)
            amount: str = _("{amount:+.2f} bits", amount=row.amount)
            style = GOOD if row.amount > 0 else BAD
        else:
            weight = "" if row.weight is None else f"× {row.weight:.3f}"
            amount = f"{row.amount:.3%}"
            style = ACCENT
        numbers = table_line(line(row.label), row.detail, weight, amount)
        bar_width = min(width - numbers.cell_len, _LONGEST_BAR)
        lines.append(line(numbers, bar(abs(row.amount) / largest, bar_width, style)))
    if explanation.total is not None:
        lines.append(table_line(line((_("together"), "bold")), "", "", f"{explanation.total:.3%}", "bold"))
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
    places = ngettext("{count:,} place", "{count:,} places", occurrences.count)
    lines = [rule(dotted([(title, "bold"), (places, MUTED)]), width)]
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
