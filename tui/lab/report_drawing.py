"""Sets a report's parts as lines, and lists its contents."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import _
from engine.base.tables import Table
from engine.lab.report.parts import (
    Answer,
    Checks,
    Commands,
    Continuations,
    Emphasised,
    Figure,
    Heading,
    Metrics,
    Paragraph,
    Part,
    Samples,
    Student,
)
from engine.lab.result import Example
from tui.lab.chart import draw_bars
from tui.lab.drawing import example_text, result_table
from tui.style import ACCENT, GOOD, KEY, MUTED, bold, fit, line, literal, pointer, wrap
from tui.widgets.pager import hanging
from tui.widgets.plot import draw_plot

_LONGEST_LINE = 110  # of prose, in cells
_COLUMNS_PER_PLOT_ROW = 4
_GAP = "  "
_SECTION, _SUBSECTION = 2, 3  # levels of heading


class Stop(NamedTuple):
    """A heading or a plot, which the reader can go straight to."""

    title: str
    is_section: bool
    first_line: int


class Setting(NamedTuple):
    """A report at one size."""

    lines: list[Text]
    stops: list[Stop]
    #: The lines of each part, which turning a page avoids cutting.
    blocks: list[range]


def set_report(parts: Sequence[Part], width: int, height: int) -> Setting:
    lines, stops, blocks = Setting([], [], [])
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        drawn = draw_part(part, width, height)
        if isinstance(part, Heading) and part.level >= _SECTION:
            stops.append(Stop(part.title, part.level == _SECTION, len(lines) if stops else 0))
        elif isinstance(part, Figure) and drawn:
            stops.append(Stop(part.plot.title, False, len(lines)))
        blocks.append(range(len(lines), len(lines) + len(drawn)))
        lines += drawn
        is_ruled = isinstance(part, Heading) and part.level == _SECTION
        if drawn and following and not is_ruled and not (_is_note(part) and _is_note(following)):
            lines.append(Text())
    return Setting(lines, stops, blocks)


def draw_part(part: Part, width: int, height: int) -> list[Text]:
    """A plot is at most `height` lines, so that it can be seen whole."""
    measure = min(width, _LONGEST_LINE)
    match part:
        case Heading(level, title) if level < _SECTION:
            return wrap(line((f" {title} ", bold("reverse"))), width)
        case Heading(level, title) if level < _SUBSECTION:
            return [*wrap(title, width, KEY), line(("━" * width, ACCENT))]
        case Heading(level, title):
            return wrap(title, width, KEY)
        case Paragraph(words, is_note):
            if is_note:
                return hanging(line(("· ", MUTED)), line((str(words), MUTED)), measure)
            return wrap(str(words), measure)
        case Emphasised():
            opening = line(*((words, "bold" if is_apart else "") for words, is_apart in part.spans()))
            return wrap(line(opening, " ", part.rest or ""), measure)
        case Metrics(result):
            return [*result_table(result, width), Text(), *_meanings(part, measure)]
        case Samples():
            return _samples(part, measure)
        case Continuations():
            return _continuations(part, measure)
        case Checks(table):
            return _checks(table)
        case Student(name):
            return wrap(line((_("Student:"), "bold"), " ", name or "–"), measure)
        case Answer():
            blank = _("Write it under this heading in the file. It is kept when the report is written again.")
            return [
                line((part.title, KEY)),
                Text(),
                *wrap(part.text or blank, measure, "" if part.text else MUTED),
            ]
        case Commands(commands):
            sign = line(("  $ ", MUTED))
            return [row for each in commands for row in hanging(sign, line((each, GOOD)), width)]
        case Figure():
            return _figure(part, width, height)


def contents(stops: Sequence[Stop], current: int, width: int, height: int) -> list[Text]:
    """Every section, with all the stops of the current one if they fit, or else only the current stop."""
    sections = [index for index, stop in enumerate(stops) if stop.is_section]
    section = max((index for index in sections if index <= current), default=0)
    end = min((index for index in sections if index > current), default=len(stops))

    def entry(index: int) -> list[Text]:
        title, is_section, _first_line = stops[index]
        style = KEY if index == current else "bold" if index == section else "" if is_section else MUTED
        before = pointer(index == current) if is_section or index == current else line(("· ", MUTED))
        before = line("" if is_section else _GAP, before)
        return [*[Text()] * (is_section and index > 0), *hanging(before, line((title, style)), width)]

    for shown in ({*sections, *range(section, end)}, {*sections, current}):
        lines = [row for index in sorted(shown) for row in entry(index)]
        if len(lines) <= height:
            break
    return lines


def _is_note(part: Part) -> bool:
    return isinstance(part, Paragraph) and part.is_note


def _samples(samples: Samples, width: int) -> list[Text]:
    """Where each comes from is said in the margin."""
    tags = [example_text(Example("", each.origin)) or line(("· ", MUTED)) for each in samples.examples]
    margin = max((tag.cell_len for tag in tags), default=0)
    lines = []
    for tag, example in zip(tags, samples.examples, strict=True):
        lines += hanging(line(_GAP, fit(tag, margin + 1)), literal(example.text.strip(), lines=True), width)
    return lines


def _continuations(part: Continuations, width: int) -> list[Text]:
    rows = {str(_("prompt")): literal(part.prompt.strip() + "…", "bold", lines=True)}
    rows |= {
        _GAP + name: literal("…" + each.text.rstrip(), lines=True) for name, each in part.by_writer.items()
    }
    margin = max(map(cell_len, rows)) + len(_GAP)
    return [
        row
        for name, text in rows.items()
        for row in hanging(line(_GAP, fit(name, margin, MUTED)), text, width)
    ]


def _checks(table: Table) -> list[Text]:
    widths = [
        max(map(cell_len, column)) + len(_GAP) for column in zip(table.headings, *table.rows, strict=True)
    ]
    styled = [(table.headings, MUTED), *((row, "") for row in table.rows)]
    return [
        line(*(fit(cell, width, style) for cell, width in zip(row, widths, strict=True)))
        for row, style in styled
    ]


def _meanings(metrics: Metrics, width: int) -> list[Text]:
    margin = max((cell_len(title) for title, meaning in metrics.meanings), default=0) + len(_GAP)
    lines = []
    for title, meaning in metrics.meanings:
        lines += hanging(line(_GAP, fit(title, margin)), line((meaning, MUTED)), width)
    return lines


def _figure(figure: Figure, width: int, height: int) -> list[Text]:
    caption = wrap(figure.plot.title, width, "bold")
    if figure.bars:
        return [*caption, Text(), *draw_bars(figure.bars, width)]
    plot = draw_plot(figure.plot, width, min(height - len(caption), width // _COLUMNS_PER_PLOT_ROW))
    return [*caption, *plot] if plot else []
