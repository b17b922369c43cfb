"""Draws why a token has its probability: first as a picture, and then in numbers and passages."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.messages import Message, _, ngettext, sentences
from engine.base.visible import label, visible
from engine.models.explanation import Derivation, Explanation, ExplanationRow, TokenEffects
from tui.generate.column_chart import Upright, draw_uprights, largest_finite
from tui.heat import Heat
from tui.style import (
    ACCENT,
    FAINT,
    KEY,
    MUTED,
    SELECTED,
    WARN,
    bar,
    blocks,
    dotted,
    fit,
    line,
    padded,
    rule,
    tail,
    wrap,
    wrap_each,
)

if TYPE_CHECKING:
    from engine.playground.why import Occurrences, Why

_HELPS, _HINDERS = WARN, ACCENT  # as the two ends of the signed heat ramp
_ROOMY, _TALL = 18, 30  # rows; from the first the other candidates are listed, and from the second set apart
_PICTURE_SHARE, _LEAST_PICTURE = 0.5, 14
_THICKEST_PART = 6  # rows
_NARROWEST_SLOT, _WIDEST_SLOT, _LONGEST_TOKEN = 5, 34, 16
_CANDIDATE_WIDTH = 20
_NARROWEST_LABEL = 8
_WEIGHT_WIDTH, _AMOUNT_WIDTH = 11, 12
_SHORTEST_BAR, _LONGEST_BAR = 16, 60
_INDENT = "  "
_NARROWEST_MARGIN = 24  # of training text on each side of a match


def draw_why(why: "Why", width: int, height: int, heat: Heat) -> list[Text]:
    """The picture takes at least half of the first page, and all that the rest leaves."""
    main = _main_explanation(why)
    head = [*wrap(_headline(why, main), width, "bold"), tail(line(why.context, " ", _token(why)), width)]
    if height >= _ROOMY:
        head += [*[Text()] * (height >= _TALL), _other_candidates(why, width), Text()]
    rest = [each for section in _sections(why, main, width) for each in (Text(), *section)]
    if main is None:
        return [*head, *wrap(_("This model gives no account of its prediction here."), width, MUTED), *rest]

    head.append(_title(main.title, width))
    about = wrap(main.about, width, MUTED)
    first_page = height - len(head) - 1  # its last row may say that there is more
    least = min(max(int(_PICTURE_SHARE * height), _LEAST_PICTURE), first_page)
    room = max(first_page - len(about) - len(rest), least)
    numbers = [Text(), _title(_("{title}, in numbers", title=main.title), width), *_table(main, width)]
    if main.total is None:
        return [*head, *_gains(main, _token(why), width, room, heat), *about, *rest, *numbers]
    thickness = clamp(room // (len(main.rows) + 1), 1, _THICKEST_PART)
    return [
        *head,
        *_sum_of_parts(main, width, thickness),
        *about,
        *(numbers if thickness == 1 else []),
        *rest,
    ]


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
        title = _("In the training text: “{text}”", text=tail(why.occurrences.text, 30).plain)
        sections.append(_occurrences(title, why.occurrences, width))
    if why.copied:
        sections.append(_occurrences(_("The last copied span, and its source"), why.copied, width))
    return sections


def _headline(why: "Why", main: Explanation | None) -> Message:
    given = _("“{token}” gets {p}.", token=label(why.candidate.token), p=percent(why.candidate.p))
    top = max(main.rows, key=lambda row: row.amount) if main else None
    if not (main and top and top.amount > 0):
        return given
    if isinstance(main, TokenEffects):
        most = _(
            "“{token}” helps most: without it, that would be {p}.", token=top.label, p=percent(top.weight)
        )
    elif main.total is not None:
        most = _("Its largest part is {p}: {part}", p=percent(top.amount), part=top.label)
    else:
        most = _("It gains most in {layer}.", layer=top.label)
    return sentences(given, most)


def _token(why: "Why") -> Text:
    return line((label(why.candidate.token), SELECTED))


def _title(title: str, width: int) -> Text:
    return rule(line((title, "bold")), width)


def _other_candidates(why: "Why", width: int) -> Text:
    """A page of them, among which the arrows move."""
    listed, count = (
        why.listed,
        clamp((width - len("←  →")) // _CANDIDATE_WIDTH, 1, why.listed.vocabulary_size),
    )
    first = max(listed.selected // count * count, listed.first)
    parts = []
    for rank, each in enumerate(listed.candidates[first - listed.first :][:count], first):
        p = percent(each.p)
        token = tail(label(each.token), _CANDIDATE_WIDTH - len(p) - len("  · ")).plain
        parts.append((f"{token} {p}", SELECTED if rank == listed.selected else MUTED))
    return line(("← ", KEY), dotted(parts), (" →", KEY))


def _sum_of_parts(explanation: Explanation, width: int, thickness: int) -> list[Text]:
    """A waterfall: each part's bar begins where the one before ended, and the last bar is their sum.

    A part has `thickness` rows, of which the second has its working.
    """
    rows, total = explanation.rows, explanation.total or 0.0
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
    return lines + part(_("together"), "", f"{total:.3%}", 0, (blocks(total > 0, length), WARN))


def _gains(explanation: Explanation, target: Text, width: int, height: int, heat: Heat) -> list[Text]:
    """A bar over each token or layer, in reading order: up where it helps, and down where it hinders.

    They run on in several bands where one is too narrow, and all the bands have one scale.
    """
    is_text = isinstance(explanation, TokenEffects)
    rows = explanation.rows[::-1] if is_text else explanation.rows
    ending = line(" → ", fit(target, min(target.cell_len, _LONGEST_TOKEN))) if is_text else Text()
    room = width - ending.cell_len
    bands: list[list[ExplanationRow]] = [[]]
    for row in reversed(rows):
        if bands[0] and sum(map(_slot, [row, *bands[0]])) > room:
            bands.insert(0, [])
        bands[0].insert(0, row)
    while len(bands) > 1 and not any(map(_gain, bands[0])):
        del bands[0]  # the table has these
    spare = min((room - sum(map(_slot, band))) // len(band) for band in bands)
    spare = clamp(spare, 0, _WIDEST_SLOT - _NARROWEST_SLOT)

    # How far each band reaches above its tokens and below them, in bits.
    reaches = [[largest_finite([sign * _gain(row) for row in band]) for sign in (1, -1)] for band in bands]
    largest = max(map(max, reaches)) or 1
    bar_rows = height - 1 - 2 * len(bands) - sum(reach > 0 for pair in reaches for reach in pair)
    rows_per_bit = max(bar_rows, 1) / (sum(map(sum, reaches)) or 1)

    lines = [_gains_legend(largest, len(rows) - sum(map(len, bands)), heat)]
    for band, (up, down) in zip(bands, reaches, strict=True):
        bars, names, amounts, left = [], [], [], 0
        for row in band:
            slot = _slot(row) + spare - 1
            bars.append(
                Upright(left, slot, _gain(row) * rows_per_bit, _HELPS if row.amount > 0 else _HINDERS)
            )
            style = "bold" if heat.is_shading else heat.style(row.amount / largest, signed=True)
            names += [line((_centred(row.label, slot), style)), Text(" ")]
            amounts.append(_centred(_signed(row.amount), slot))
            left += slot + 1
        lines += draw_uprights(bars, int(up * rows_per_bit) + (up > 0))
        lines += [line(*names[:-1], ending if band is bands[-1] else ""), line(" ".join(amounts))]
        lines += draw_uprights(bars, int(down * rows_per_bit) + (down > 0), below=True)
    return lines


def _gains_legend(largest: float, left_out: int, heat: Heat) -> Text:
    parts = [line((_("▲ helps"), _HELPS), "  ", (_("▼ hinders"), _HINDERS), "  ", (_("in bits"), MUTED))]
    if not heat.is_shading:
        parts.append(heat.scale(_signed(-largest), _signed(largest), signed=True))
    if left_out:
        parts.append(line((ngettext("{count} earlier: 0", "{count} earlier: all 0", left_out), MUTED)))
    return Text("  ").join(parts)


def _slot(row: ExplanationRow) -> int:
    return clamp(cell_len(row.label), max(len(_signed(row.amount)), _NARROWEST_SLOT - 1), _LONGEST_TOKEN) + 1


def _gain(row: ExplanationRow) -> float:
    """One that is written as 0 has no bar."""
    return row.amount if round(row.amount, 1) else 0.0


def _signed(amount: float) -> str:
    return f"{amount:+.1f}".replace("-", "−") if round(amount, 1) else "0"


def _centred(words: str, width: int) -> str:
    return fit(" " * ((width - cell_len(words)) // 2) + words, width).plain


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
