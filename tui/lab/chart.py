"""Draws a result as thick labelled bars, each with a sample of the text that it measures."""

import math
from collections.abc import Sequence
from itertools import accumulate

from rich.cells import cell_len, chop_cells
from rich.text import Text

from engine.base.formatting import clamp, show
from engine.base.messages import _, pgettext
from engine.lab.result import Chart, Example, Measure
from tui.lab.drawing import MARKED, example_text
from tui.style import MUTED, blocks, bold, colour_of, fit, line, padded, pointer, tail, wrap
from tui.widgets.plot import Cell, flowed, joined

TICK = "┊"

_GAP, _POINTER_WIDTH = 3, 2
_SHORTEST_BAR, _THICKEST_BAR = 8, 3
_NARROWEST_TEXT = 80  # cells; with fewer beside the names, a sample starts under its name
_ROWS_FOR_MORE = 4  # with fewer, a bar has only one sample
_CRAMPED = 3  # lines for each row; with no more, the chosen row gets all that are left over
_TEXT_UNDER_LIST = 3  # rows that the chosen row's sample keeps, where the others have none


def bar_cells(
    share: float, width: int, style: str, tick: float | None = None, interval: Sequence[float] = ()
) -> Text:
    """A bar of exactly `width` cells. The tick and the interval's ends are shares of that width too."""
    cells: list[Cell] = [(glyph, style) for glyph in blocks(share, width).ljust(width)]

    def column_of(place: float) -> int:
        return clamp(math.ceil(place * width) - 1, 0, width - 1)

    over = {} if tick is None or tick == share else {column_of(tick): TICK}
    if interval:
        low, high = map(column_of, interval)
        over |= dict.fromkeys(range(low, high), "━") | {low: "┣", high: "┫" if high > low else "┃"}
    for column, glyph in over.items():
        is_inside = share > tick if glyph == TICK and tick is not None else cells[column][0] != " "
        cells[column] = glyph, f"reverse {style}" if is_inside else "bold"  # not a message
    return joined(cells)


def draw_bars(chart: Chart, width: int) -> list[Text]:
    """A line for each row, with no samples."""
    layout = _Layout(chart, width)
    rows = [layout.bars(index, is_chosen=False)[0] for index in range(len(chart.names))]
    return [*layout.heading(), *rows, *layout.legend()]


def draw_chart(chart: Chart, width: int, height: int, chosen: int) -> list[Text]:
    """The taller it is, the thicker its bars and the longer its samples."""
    layout = _Layout(chart, width)
    heading, legend = layout.heading(), layout.legend()
    if chart.title and height > len(heading) + len(chart.names) + len(legend):
        heading = [*wrap(chart.title, width), *heading]
    room, count = height - len(heading) - len(legend), len(chart.names)
    text_rows = 0 if layout.answer_width or not any(chart.examples) else 1  # the fewest under a bar
    if room < count * (1 + text_rows):
        return [*heading, *_as_list(layout, room, chosen), *legend][:height]

    gap = int(room + 1 >= count * (2 + text_rows))  # between two rows, and not after the last
    each, over = divmod(room + gap, count)
    thickness = clamp((each - gap) // (1 + text_rows), 1, _THICKEST_BAR)
    lines = []
    for index in range(count):
        block, rows = layout.bars(index, index == chosen, thickness), thickness + gap
        if text_rows:
            rows = each + (over * (index == chosen) if each <= _CRAMPED else index < over)
            block += layout.samples(index, rows - thickness - gap)
        lines += padded(block, rows)
    return [*heading, *lines[:room], *legend]


def _as_list(layout: "_Layout", room: int, chosen: int) -> list[Text]:
    """A line for each row, a page at a time, and then the chosen row's samples."""
    count = len(layout.chart.names)
    listed = count if count <= room else max(room - _TEXT_UNDER_LIST - 1, min(room, 1))
    if listed < 1:
        return []
    first = min(chosen // listed * listed, count - listed)
    lines = [layout.bars(index, index == chosen)[0] for index in range(first, first + listed)]
    if listed < count:
        lines.append(line("  ", (more_rows(first, count - first - listed), MUTED)))
    elif room - count > _TEXT_UNDER_LIST:
        lines.append(Text())
    return padded([*lines, *layout.samples(chosen, room - len(lines))], room)


def more_rows(above: int, below: int) -> str:
    up, down = _("↑ {count:,} more", count=above), _("↓ {count:,} more", count=below)
    return "  ".join(words for words, count in ((up, above), (down, below)) if count)


class _Layout:
    """A chart's columns at one width: the names, any answers, and as many measures as fit uncut."""

    def __init__(self, chart: Chart, width: int) -> None:
        self.chart, self._width = chart, width
        names = [*chart.names, *(name for name, _text in chart.question)]
        self._indent = min(_POINTER_WIDTH + max(map(cell_len, names)) + _GAP, width // 2)
        room = width - self._indent

        #: 0 unless each row has an answer that is short enough to stand before its bar.
        self.answer_width = 0
        if chart.question:
            wanted = max(cell_len(chart.question[-1][1]), cell_len(pgettext("column", "answer"))) + _GAP
            self.answer_width = wanted if room - wanted >= _least_width(chart.measures[0]) else 0
        room += _GAP - self.answer_width

        self._measures = list(chart.measures)
        while len(self._measures) > 1 and sum(map(_least_width, self._measures)) > room:
            self._measures.pop()
        self._widths = [_least_width(measure) - _GAP for measure in self._measures]
        for _cell in range(room - sum(map(_least_width, self._measures))):
            self._widths[self._widths.index(min(self._widths))] += 1

    def heading(self) -> list[Text]:
        lines = [
            line(fit("  " + name, self._indent, MUTED), fit(text, self._width - self._indent, "bold"))
            for name, text in self.chart.question
        ]
        titles = [
            fit(each.title, room, MUTED) for each, room in zip(self._measures, self._widths, strict=True)
        ]
        before = line(" " * self._indent, fit(pgettext("column", "answer"), self.answer_width, MUTED))
        return [*lines, line(before, Text(" " * _GAP).join(titles))]

    def legend(self) -> list[Text]:
        chart, parts = self.chart, []
        if chart.reference_label:
            parts.append(line((TICK, "bold"), " ", (chart.reference_label, MUTED)))
        if any(any(measure.intervals) for measure in self._measures):
            paired = _("95% interval. A lead can be significant where two overlap.")
            words = paired if len(chart.names) > 1 else _("95% interval")
            parts.append(line(("┣━┫", "bold"), " ", (words, MUTED)))
        if chart.marked_label:
            parts.append(line((_("underlined:"), MUTED), " ", (chart.marked_label, MARKED)))
        if any(example.prompt for example in chart.examples[0]):
            parts.append(line((_("the prompt"), "bold")))
        return [line("  ", each) for each in flowed(parts, self._width - _POINTER_WIDTH, gap="    ")]

    def bars(self, index: int, is_chosen: bool, thickness: int = 1) -> list[Text]:
        """The name, the numbers and any interval are on the middle line."""
        look = self.chart.looks[index]
        colour = "" if look is None else colour_of(look)
        name_style = bold(f"reverse {colour}" if is_chosen else colour)  # not a message
        name = tail(line((self.chart.names[index], name_style)), self._indent - _POINTER_WIDTH - _GAP)
        start = fit(line(pointer(is_chosen), name), self._indent)
        if self.answer_width:
            start = line(start, fit(example_text(self.chart.examples[index][0]), self.answer_width))

        def across(before: Text, is_labelled: bool) -> Text:
            columns = zip(self._measures, self._widths, strict=True)
            bars = (_bar(measure, index, room, colour, is_labelled) for measure, room in columns)
            return line(before, Text(" " * _GAP).join(bars))

        lines = [across(Text(" " * start.cell_len), False)] * thickness if thickness > 1 else [start]
        lines[(thickness - 1) // 2] = across(start, True)
        return lines

    def samples(self, index: int, rows: int) -> list[Text]:
        is_beside = self._width - self._indent >= _NARROWEST_TEXT or self.chart.question
        indent = self._indent if is_beside else 2 * _POINTER_WIDTH
        lines = _filled(self.chart.examples[index], self._width - indent, rows)
        return [line(" " * indent, each) for each in lines]


def _filled(examples: Sequence[Example], width: int, rows: int) -> list[Text]:
    """As much of them as fits. The last line shows if it has been cut."""
    if rows == 1 and examples and examples[0].prompt:  # continuations begin alike, and a loop comes late
        return [tail(example_text(examples[0], len(examples[0].text), lines=False), width)]
    lines: list[Text] = []
    for example in examples if rows >= _ROWS_FOR_MORE else examples[:1]:
        if (left := rows - len(lines)) > 0:
            lines += _folded(example_text(example, (left + 1) * width, lines=False), width)
    if len(lines) > rows > 0:
        lines[rows - 1] = fit(line(lines[rows - 1], "…"), width)
    return lines[: max(rows, 0)]


def _folded(text: Text, width: int) -> list[Text]:
    """Broken between words, unless that leaves a line half empty, as in a language without spaces."""
    lines = wrap(text, width)
    if all(2 * each.cell_len >= width for each in lines[:-1]):
        return lines
    return list(text.divide(accumulate(map(len, chop_cells(text.plain, width)[:-1]))))


def _number_width(measure: Measure) -> int:
    return max(len(show(value, measure.format)) for value in measure.values)


def _least_width(measure: Measure) -> int:
    return max(cell_len(measure.title), _number_width(measure) + 1 + _SHORTEST_BAR) + _GAP


def _bar(measure: Measure, index: int, width: int, colour: str, is_labelled: bool) -> Text:
    """Its number and then the bar, in exactly `width` cells."""
    value, number_width = measure.values[index], _number_width(measure)
    number = fit(show(value, measure.format) if is_labelled else "", number_width, "bold", right=True)
    length = max(width - number_width - 1, 1)
    if value == math.inf:
        return line(number, " ", ("░" * (length - 1) + "▶", colour))
    tick = None if measure.reference is None else _share(measure, measure.reference)
    interval = measure.intervals[index] if measure.intervals and is_labelled else None
    share, ends = _share(measure, value or 0), [_share(measure, end) for end in interval or ()]
    if any(measure.intervals):  # an interval's line would hide a part of a cell
        share = round(share * length) / length
    return line(number, " ", bar_cells(share, length, colour, tick, ends))


def _share(measure: Measure, value: float) -> float:
    """Of a full bar. What is not a number gets none."""
    values = [*measure.values, *(interval[1] for interval in measure.intervals if interval)]
    full = measure.full or max((each for each in values if each and math.isfinite(each)), default=0)
    if measure.is_log:
        value, full = (math.log(each) if each > 1 else 0 for each in (value, full))
    return min(value / full, 1) if value > 0 and full > 0 else 0
