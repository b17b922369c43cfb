"""Draws why a token has its probability: first as a picture, and then in numbers and passages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.messages import N_, _, ngettext
from engine.base.visible import label, visible
from engine.models.explanation import Derivation, Explanation, ExplanationRow, TokenEffects
from tui.generate.column_chart import Upright, draw_uprights, largest_finite
from tui.style import (
    ACCENT,
    FAINT,
    KEY,
    MUTED,
    SELECTED,
    WARN,
    bar,
    blocks,
    centred,
    dotted,
    fit,
    line,
    padded,
    rule,
    run_on,
    tail,
    with_chips,
    wrap,
    wrap_each,
)

if TYPE_CHECKING:
    from engine.playground.why import Occurrences, Why

_HELPS, _HINDERS = WARN, ACCENT
_ROOMY, _TALL = 18, 30  # rows; from the first the other candidates are listed, and from the second set apart
_THICKEST_PART = 9  # rows
_NARROWEST_SLOT, _WIDEST_SLOT, _LONGEST_TOKEN = 5, 24, 16
_FEWEST_SLOTS = 8
_BESIDE_THE_BARS = 3  # rows: the legend, the tokens and their numbers
_CANDIDATE_WIDTH = 20
_NARROWEST_LABEL = 8
_WEIGHT_WIDTH, _AMOUNT_WIDTH = 11, 12
_SHORTEST_BAR, _LONGEST_BAR = 16, 60
_INDENT = "  "
_NARROWEST_MARGIN = 24  # of training text on each side of a match


def draw_why(why: "Why", width: int, height: int) -> list[Text]:
    """The picture has the first page to itself."""
    main = _main_explanation(why)
    head = [*wrap(_headline(why, main), width), tail(line(why.context, " ", _token(why)), width)]
    if height >= _ROOMY:
        gap = [Text()] * (height >= _TALL)
        head += [*gap, _other_candidates(why, width), *gap]
    rest = [each for section in _sections(why, main, width) for each in (*section, Text())][:-1]
    if main is None:
        return [*head, *wrap(_("This model gives no account of its prediction here."), width, MUTED), *rest]

    head.append(_title(main.title, width))
    about = wrap(main.about, width, MUTED)
    room = height - len(head) - len(about) - 1  # the last row says that there is more
    if main.total is None:
        picture = _gains(main, _token(why), width, room)
    else:
        picture = _sum_of_parts(main, width, room)
    numbers = [_title(_("{title}, in numbers", title=main.title), width), *_table(main, width)]
    return [*head, *padded(picture, max(room, len(picture))), *about, Text(), *rest, Text(), *numbers]


def _main_explanation(why: "Why") -> Explanation | None:
    """The parts that add up to the probability, or else the earlier tokens' effects, or else the first."""
    tables = [each for each in why.explanations if isinstance(each, Explanation)]
    if tables and tables[0].total is None:
        tables.sort(key=lambda each: not isinstance(each, TokenEffects))
    return tables[0] if tables else None


def _sections(why: "Why", main: Explanation | None, width: int) -> list[list[Text]]:
    sections = []
    for each in why.explanations:
        if isinstance(each, Derivation):
            sections.append(_derivation(each, width))
        elif each is not main:
            sections.append(
                [_title(each.title, width), *wrap(each.about, width, MUTED), *_table(each, width)]
            )
    if why.occurrences:
        sections.append(_occurrences(_("In the training text"), why.occurrences, width))
    if why.copied:
        sections.append(_occurrences(_("The last copied span, and its source"), why.copied, width))
    return sections


def _headline(why: "Why", main: Explanation | None) -> Text:
    chips = {"token": (label(why.candidate.token), SELECTED)}
    given = with_chips(N_("{token} gets {p}."), "bold", chips, p=percent(why.candidate.p))
    top = max(main.rows, key=lambda row: row.amount) if main else None
    if not (main and top and top.amount > 0):
        return given
    if isinstance(main, TokenEffects):
        chips = {"token": (top.label, f"reverse {_HELPS}")}  # not a message
        template = N_("{token} helps most: without it, that would be {p}.")
        most = with_chips(template, "bold", chips, p=percent(top.weight))
    elif main.total is not None:
        most = line((_("Its largest part is {p}: {part}", p=percent(top.amount), part=top.label), "bold"))
    else:
        most = line((_("It gains most in {layer}.", layer=top.label), "bold"))
    return run_on([line(given), most])


def _token(why: "Why") -> Text:
    return line((f" {label(why.candidate.token)} ", SELECTED))


def _title(title: str, width: int) -> Text:
    return rule(line((title, "bold")), width)


def _other_candidates(why: "Why", width: int) -> Text:
    """A page of them, among which the arrows move."""
    listed = why.listed
    count = clamp((width - len("←  →")) // _CANDIDATE_WIDTH, 1, listed.vocabulary_size)
    first = max(listed.selected // count * count, listed.first)
    parts = []
    for rank, each in enumerate(listed.candidates[first - listed.first :][:count], first):
        p = percent(each.p)
        token = tail(label(each.token), _CANDIDATE_WIDTH - len(p) - len("  · ")).plain
        parts.append((f"{token} {p}", SELECTED if rank == listed.selected else MUTED))
    return line(("← ", KEY), dotted(parts), (" →", KEY))


def _sum_of_parts(explanation: Explanation, width: int, height: int) -> list[Text]:
    """A waterfall: each part's bar begins where the one before ended, and the last bar is their sum.

    If a part has more than one row, the second has its working.
    """
    rows, total = explanation.rows, explanation.total or 0.0
    thickness = clamp(height // (len(rows) + 1), 1, _THICKEST_PART)
    label_heading, detail_heading, weight_heading, amount_heading = explanation.headings
    working = [
        f"{row.detail} × {row.weight:.3f}" if row.amount and row.weight else row.detail for row in rows
    ]
    heading = line(
        (label_heading, "bold"), "  ", (f"{detail_heading} × {weight_heading}" * (thickness > 1), MUTED)
    )
    words_width = max(heading.cell_len, *(cell_len(_INDENT + each) * (thickness > 1) for each in working))
    longest_label = max(cell_len(row.label) for row in rows)
    words_width = max(words_width, min(longest_label, width - _AMOUNT_WIDTH - _SHORTEST_BAR, width // 2))
    length = width - words_width - _AMOUNT_WIDTH - 1

    def part(name: str, detail: str, amount: str, start: int, drawn: tuple[str, str]) -> list[Text]:
        named = fit(name, words_width, "bold"), fit(amount, _AMOUNT_WIDTH - 1, "bold", right=True)
        words = padded([line(*named), line(_INDENT, (detail, MUTED))], thickness)
        bars = padded(
            [line(("·" * start, FAINT), drawn), *[line(" " * start, drawn)] * (thickness - 2)], thickness
        )
        return [
            line(fit(each, words_width + _AMOUNT_WIDTH), beside)
            for each, beside in zip(words, bars, strict=True)
        ]

    lines = [line(fit(heading, words_width), fit(amount_heading, _AMOUNT_WIDTH - 1, MUTED, right=True))]
    so_far = 0.0
    for row, detail in zip(rows, working, strict=True):
        share = row.amount / total if total > 0 else 0
        start = round(min(so_far, 1) * length)
        drawn = blocks(share, length)[: max(length - start, 1)], ACCENT
        lines += part(row.label, detail, f"{row.amount:+.3%}", start, drawn)
        so_far += share if share > 0 else 0
    together = part(_("together"), "", f"{total:.3%}", 0, (blocks(total > 0, length), WARN))
    return lines + together[: max(thickness - 1, 1)]


def _gains(explanation: Explanation, target: Text, width: int, height: int) -> list[Text]:
    """A bar over each token or layer, in reading order: up where it helps, and down where it hinders."""
    is_text = isinstance(explanation, TokenEffects)
    rows = explanation.rows[::-1] if is_text else explanation.rows
    ending = line(" → ", fit(target, min(target.cell_len, _LONGEST_TOKEN))) if is_text else Text()
    room = width - ending.cell_len
    shown = _worth_showing(rows, room)
    spare = clamp((room - sum(map(_slot, shown))) // len(shown), 0, _WIDEST_SLOT - _NARROWEST_SLOT)

    up, down = (largest_finite([sign * _gain(row) for row in shown]) for sign in (1, -1))  # in bits
    rows_per_bit = max(height - _BESIDE_THE_BARS - (up > 0) - (down > 0), 1) / (up + down or 1)
    bars, names, amounts, left = [], [], [], 0
    for row in shown:
        slot = _slot(row) + spare - 1
        bars.append(Upright(left, slot, _gain(row) * rows_per_bit, _HELPS if row.amount > 0 else _HINDERS))
        names.append(centred(row.label, slot, "bold"))
        amounts.append(centred(_signed(row.amount), slot))
        left += slot + 1
    return [
        _gains_legend(len(rows) - len(shown)),
        *draw_uprights(bars, int(up * rows_per_bit) + (up > 0)),
        line(Text(" ").join(names), ending),
        Text(" ").join(amounts),
        *draw_uprights(bars, int(down * rows_per_bit) + (down > 0), below=True),
    ]


def _worth_showing(rows: Sequence[ExplanationRow], width: int) -> Sequence[ExplanationRow]:
    """The last ones that fit, less any that come before the first bar."""
    while len(rows) > 1 and sum(map(_slot, rows)) > width:
        rows = rows[1:]
    while len(rows) > _FEWEST_SLOTS and not _gain(rows[0]):
        rows = rows[1:]
    return rows


def _gains_legend(left_out: int) -> Text:
    more = ngettext("{count} earlier one is in the table", "{count} earlier ones are in the table", left_out)
    keys = line((_("▲ helps"), _HELPS), "  ", (_("▼ hinders"), _HINDERS))
    return dotted([keys, (_("in bits"), MUTED), (more if left_out else "", MUTED)])


def _slot(row: ExplanationRow) -> int:
    return clamp(cell_len(row.label), max(len(_signed(row.amount)), _NARROWEST_SLOT - 1), _LONGEST_TOKEN) + 1


def _gain(row: ExplanationRow) -> float:
    """One that is written as 0 has no bar."""
    return row.amount if round(row.amount, 1) else 0.0


def _signed(amount: float) -> str:
    return f"{amount:+.1f}".replace("-", "−") if round(amount, 1) else "0"


def _table(explanation: Explanation, width: int) -> list[Text]:
    rows = explanation.rows
    label_heading, detail_heading, weight_heading, amount_heading = explanation.headings
    detail_width = max(cell_len(detail_heading), *(cell_len(row.detail) for row in rows)) + 1
    widest_label = max(cell_len(_("together")), *(cell_len(row.label) for row in rows)) + 1
    numbers_width = detail_width + _WEIGHT_WIDTH + _AMOUNT_WIDTH + 1
    label_width = clamp(widest_label, _NARROWEST_LABEL, width - numbers_width)
    largest = largest_finite([abs(row.amount) for row in rows]) or 1

    def table_line(name: Text, detail: str, weight: str, amount: str, style: str = "") -> Text:
        cells = zip((detail, weight, amount), (detail_width, _WEIGHT_WIDTH, _AMOUNT_WIDTH), strict=True)
        numbers = (fit(text, room, style, right=True) for text, room in cells)
        return line(fit(tail(name, label_width), label_width), *numbers, " ")

    lines = [table_line(line((label_heading, MUTED)), detail_heading, weight_heading, amount_heading, MUTED)]
    for row in rows:
        if explanation.total is None:
            weight = percent(row.weight)
            amount: str = _("{amount:+.2f} bits", amount=row.amount)
            style = _HELPS if row.amount > 0 else _HINDERS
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
    lines = [_title(derivation.title, width), *wrap_each(derivation.formula, width, MUTED)]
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
    lines = [rule(dotted([(title, "bold"), (places, MUTED), (_("% is how far in"), MUTED)]), width)]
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
