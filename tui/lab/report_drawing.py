"""Sets a report's parts as lines, and lists its contents."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.visible import visible
from engine.lab.report.parts import Commands, Emphasised, Heading, Metrics, Paragraph, Part, Samples
from engine.lab.result import Column, Origin
from engine.plots.plot import Plot
from tui.style import (
    ACCENT,
    FAINT,
    GOOD,
    KEY,
    MUTED,
    WARN,
    bold,
    colour_of,
    fit,
    line,
    literal,
    pointer,
    wrap,
)
from tui.widgets.pager import hanging
from tui.widgets.plot import draw_plot

_LONGEST_LINE = 110  # of prose, in cells
_COLUMNS_PER_PLOT_ROW = 4
_GAP = "  "
_ORIGIN_STYLES = {Origin.COPIED: WARN, Origin.NEW: GOOD, Origin.REAL: MUTED}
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
        elif isinstance(part, Plot) and drawn:
            stops.append(Stop(part.title, False, len(lines)))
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
        case Metrics():
            return _metrics(part, width, measure)
        case Samples():
            return _samples(part, measure)
        case Commands(commands):
            sign = line(("  $ ", MUTED))
            return [row for each in commands for row in hanging(sign, line((each, GOOD)), width)]
        case Plot():
            caption = wrap(part.title, width, "bold")
            plot = draw_plot(part, width, min(height - len(caption), width // _COLUMNS_PER_PLOT_ROW))
            return [*caption, *plot] if plot else []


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
    tag_width = max(cell_len(origin.label) for origin in Origin)
    lines = []
    for example in samples.examples:
        origin, prompt = example.origin, (example.prompt or "").lstrip()
        tag = fit(origin.label, tag_width, _ORIGIN_STYLES[origin], right=True) if origin else line("·")
        generated = example.text.rstrip() if prompt else example.text.strip()
        text = line(literal(prompt, "bold", lines=True), literal(generated, lines=True))
        lines += hanging(line(tag, _GAP), text, width)
    return lines


def _metrics(metrics: Metrics, width: int, measure: int) -> list[Text]:
    """Columns that do not fit go on in another table, in which the rows are named again."""
    rows = metrics.result.shown_rows
    names, *others = [_column(column, rows, width // 2) for column in metrics.result.shown_columns]
    tables = [[names]]
    for column in others:
        if len(tables[-1]) > 1 and _width_of([*tables[-1], column]) > width:
            tables.append([names])
        tables[-1].append(column)
    lines = [row for table in tables for row in (*_table(table), Text())]
    name_width = max((cell_len(title) for title, meaning in metrics.meanings), default=0) + len(_GAP)
    for title, meaning in metrics.meanings:
        lines += hanging(fit(title, name_width), line((meaning, MUTED)), measure)
    return lines


class _Drawn(NamedTuple):
    """A table's column. All its lines are equally wide."""

    heading: list[Text]
    cells: list[Text]
    width: int


def _column(column: Column[Any], rows: Sequence[Any], widest: int) -> _Drawn:
    cells = [visible(column.show(row)) for row in rows]
    words = f"{column.group} {column.title}".split()
    width = min(max(map(cell_len, [*cells, *words])), widest - len(_GAP))
    colour = bold("" if column.look is None else colour_of(column.look))
    heading = [
        *(wrap(column.group, width, MUTED) if column.group else []),
        *wrap(column.title, width, colour),
    ]
    for each in heading:
        each.rstrip()
    right = bool(column.format)
    return _Drawn(
        [fit(each, width, right=right) for each in heading],
        [fit(cell, width, right=right) for cell in cells],
        width,
    )


def _width_of(columns: Sequence[_Drawn]) -> int:
    return sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def _table(columns: Sequence[_Drawn]) -> list[Text]:
    depth = max(len(column.heading) for column in columns)
    headings = [[fit("", each.width)] * (depth - len(each.heading)) + each.heading for each in columns]
    body = [column.cells for column in columns]
    heading, rows = ([Text(_GAP).join(row) for row in zip(*each, strict=True)] for each in (headings, body))
    rule = line(("─" * _width_of(columns), FAINT))
    return [*heading, rule, *rows, rule]
