"""The view in which a finished report is read."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from rich.text import Text
from textual.app import App, ComposeResult

from engine.base.formatting import clamp, listed
from engine.base.messages import N_, Message, _
from engine.base.settings import Spec, specs
from engine.excerpts import Topic
from engine.lab.report.parts import Emphasised, Figure, Paragraph, Report
from engine.lab.result import Chart, Measure
from engine.lab.settings import DEFAULT_REPORT, ReportSettings
from engine.library.listing import Listing
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.lab.chart import draw_chart
from tui.lab.report_drawing import Setting, contents, draw_part, set_report
from tui.style import FAINT, KEY, WARN, dotted, fit, line, padded, with_keys_marked, wrap_each
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.form import Form
from tui.widgets.page import View

_ABOUT = N_("Press [{write_report_key}] to write a Markdown report with plots, and to read it here.")
_OUTLINE = (
    N_("Recommendation"),
    N_("1. Ten sentences from a bigram"),
    N_("2. The LSTM against the n-gram"),
    N_("3. Beam search against greedy and nucleus sampling"),
)
_READ_AGAIN = N_("Press [{read_report_key}] to read it, or [{write_report_key}] to write another.")
_ROOM_FOR_CONTENTS = 144  # columns; with fewer, the tables need the whole width
_TALL = 28  # rows; with more, the tab gives the reason for each recommendation
_DIVIDER = " │ "

#: The lab is made anew each time that it opens, so the last report is kept under the app.
LAST_REPORT: WeakKeyDictionary[App[Any], Report] = WeakKeyDictionary()


def draw_outline(models: Chart | None, unplugged: Sequence[str], width: int, height: int) -> list[Text]:
    """The lab's tab before there is a report: what it will hold, and the models that it will judge."""
    lines = [with_keys_marked(keyed(_ABOUT)), Text(), *(line("  ", (_(title), KEY)) for title in _OUTLINE)]
    if unplugged:
        left_out = _(
            "To have {models} in it, start with nextword --plugin FILE.py.", models=listed(unplugged)
        )
        lines += [Text(), line((left_out, WARN))]
    return _over_bars(wrap_each(lines, width), models, width, height)


def draw_verdict(report: Report, width: int, height: int) -> list[Text]:
    """The tab afterwards: the report's recommendation, over its ranking."""
    lines = wrap_each([_whereabouts(report), with_keys_marked(keyed(_READ_AGAIN)), Text()], width)
    for part in report.parts:
        if isinstance(part, Emphasised) and part.rest:  # a choice, with its reason
            lines += draw_part(part if height > _TALL else replace(part, rest=None), width, height)
    ranking = next((part.bars for part in report.parts if isinstance(part, Figure) and part.bars), None)
    return _over_bars(lines, ranking, width, height)


def validation_chart(listings: Sequence[Listing], looks: Mapping[str, int]) -> Chart | None:
    """None unless they were all validated on the same tokens."""
    listings = sorted(listings, key=lambda listing: listing.run.valid_perplexity or math.inf)
    perplexities = [listing.run.valid_perplexity for listing in listings]
    if len({each.perplexity_key for each in listings}) != 1 or not any(perplexities):
        return None
    names = [listing.name for listing in listings]
    measure = Measure(_("validation perplexity: shorter is better"), perplexities, ",.1f")
    return Chart(names, [looks.get(name) for name in names], [measure], examples=[])


def _over_bars(lines: list[Text], chart: Chart | None, width: int, height: int) -> list[Text]:
    room = height - len(lines) - 1
    if chart is None or room <= len(chart.names) + 1:
        return lines
    bare = replace(chart, examples=[()] * len(chart.names))
    return [*lines, Text(), *draw_chart(bare, width, room, chosen=-1)]


def _whereabouts(report: Report) -> Message:
    return _("The report is in {path}, with its plots beside it.", path=report.path)


class ReportForm(Form[tuple[Path, ReportSettings]]):
    AUTO_FOCUS = "#student"

    def __init__(self, last: Report | None) -> None:
        file = Spec("file", str, str(last.path) if last else DEFAULT_REPORT, N_("A Markdown file."))
        super().__init__(
            _("Write the report"), {"file": file, **specs(ReportSettings)}, {}, {"student": _("your name")}
        )

    def build(self, values: dict[str, Any]) -> tuple[Path, ReportSettings]:
        return Path(values.pop("file")).expanduser(), ReportSettings(**values)


class ReportView(View[None]):
    TOPIC = Topic.REPORT

    def __init__(self, report: Report) -> None:
        super().__init__(_("The report"))
        self.pages = Pages(report)

    def compose_box(self) -> ComposeResult:
        yield self.pages


class Pages(Canvas, can_focus=True):
    """The report's lines and, where there is room, its contents beside them."""

    BINDINGS = bindings(actions.REPORT, actions.PAGER)

    def __init__(self, report: Report) -> None:
        super().__init__()
        title, *body = report.parts
        self._parts = [title, Paragraph(_whereabouts(report)), *body]
        self._setting, self._set_for = Setting([], [], []), (0, 0)
        self._top = 0
        self._title = Text()

    def action_scroll_by(self, change: int) -> None:
        self._top += change
        self.redraw()

    def action_turn_page(self, pages: int) -> None:
        """A part that the edge of the page would cut is shown from its beginning."""
        lines, _stops, blocks = self._setting
        top = self._top + pages * self.size.height
        if top < len(lines):
            starts = [block.start for block in blocks if top in block and block.start > self._top]
            self.action_scroll_by(min([top, *starts]) - self._top)

    def action_turn(self, change: int) -> None:
        starts = [stop.first_line for stop in self._setting.stops]
        ahead = [start for start in starts[::change] if (start - self._top) * change > 0]
        if ahead:
            self.action_scroll_by(ahead[0] - self._top)

    def draw(self, width: int, height: int) -> Drawn:
        margin = width // 4 if width >= _ROOM_FOR_CONTENTS else 0
        self._set(width - margin - len(_DIVIDER) * bool(margin), height)
        lines, stops, _blocks = self._setting
        self._top = clamp(self._top, 0, max(len(lines) - height, stops[-1].first_line))
        page = lines[self._top : self._top + height]
        current = bisect_right([stop.first_line for stop in stops], self._top) - 1
        self._name_place(current, share=(self._top + len(page)) / len(lines))
        if not margin:
            return page
        listed = padded(contents(stops, current, margin, height), height)
        rows = zip(listed, padded(page, height), strict=True)
        return [line(fit(entry, margin), (_DIVIDER, FAINT), text) for entry, text in rows]

    def _set(self, width: int, height: int) -> None:
        """After a resize, the same part stays at the top."""
        if self._set_for != (width, height):
            part = bisect_right([block.start for block in self._setting.blocks], self._top) - 1
            self._setting, self._set_for = set_report(self._parts, width, height), (width, height)
            self._top = self._setting.blocks[max(part, 0)].start

    def _name_place(self, current: int, share: float) -> None:
        section = [stop for stop in self._setting.stops[: current + 1] if stop.is_section][-1]
        title = dotted([_("The report"), section.title, f"{share:.0%}"])
        if title != self._title and isinstance(self.screen, View):
            self._title = self.screen.box.border_title = title
