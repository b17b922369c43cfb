"""A finished report can be read in the app."""

import re
from pathlib import Path

import pytest

from engine.base.messages import Message
from engine.base.tables import Table
from engine.lab.conditions import Conditions
from engine.lab.report import document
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
    Report,
    Samples,
    Student,
)
from engine.lab.result import Example, Origin
from engine.lab.settings import LabSettings, ReportSettings
from engine.plots.plot import Plot, Series
from tests.support.pilot import playing
from tests.support.plugins import COUNTING, unplug
from tests.support.texts import HOSTILE
from tui.lab.report import ReportView
from tui.lab.report_drawing import contents, draw_part, set_report

CURVE = Figure(Plot("A curve", "step", "loss", [Series("lstm", [(0, 5), (10, 2), (20, 1)])]))
FILLER = [Paragraph(Message(f"Paragraph {number}.")) for number in range(6)]
PARTS = [
    Heading(1, Message("Title")),
    Heading(2, Message("First")),
    *FILLER,
    CURVE,
    Heading(2, Message("Second")),
    *FILLER * 6,
    Heading(2, Message("Last")),
    Paragraph(Message("The end.")),
]
pytestmark = pytest.mark.usefixtures("no_pictures")  # the reader draws its own plots


def plain(lines):
    return "\n".join(each.plain for each in lines)


def test_all_of_a_real_report_fits_and_its_plots_are_drawn(zoo):
    models = [zoo.load(name) for name in ("kn", "lstm")]
    report = document.write_report(
        Path("report.md"), ReportSettings(appendix=True), models, Conditions(LabSettings(samples=2))
    )
    figures = [part for part in report.parts if isinstance(part, Figure)]
    assert len(figures) == report.path.read_text().count("![")
    assert figures[0].bars.names == [row.model for row in metrics_of(report)[0].rows]
    for width, height in [(76, 14), (76, 20), (116, 36), (144, 51)]:
        lines, stops, _blocks = set_report(report.parts, width, height)
        assert max(each.cell_len for each in lines) <= width
        assert all(4 < len(draw_part(figure, width, height)) <= height for figure in figures)
        assert all(len(contents(stops, index, 36, 20)) <= 20 for index in range(len(stops)))
        text = plain(lines)
        assert ".png" not in text
        assert "**" not in text
        for result in metrics_of(report):
            assert all(each.show(row) in text for each in result.shown_columns for row in result.shown_rows)


def metrics_of(report):
    return [part.result for part in report.parts if isinstance(part, Metrics)]


def test_users_text_stays_text():
    for words in [*HOSTILE, "**loud** `x` {name} <b>"]:
        parts = [
            Heading(3, Message(words)),
            Paragraph(Message(words)),
            Emphasised("**Use** {model}.", {"model": words}),
            Samples([Example(words, Origin.NEW), Example(words, None)]),
            Continuations(words, {"greedy": Example(words, None)}),
            Checks(Table(["class"], [[words]])),
            Student(words),
            Answer(1, words),
            Commands([words]),
        ]
        text = plain(set_report(parts, 200, 20).lines)
        assert "\x1b" not in text
        assert text.count(words) == 11 or not words.isprintable()


def test_only_the_templates_own_words_are_emphasised():
    spans = Emphasised("**Use** {model}.", {"model": "**a**"}).spans()
    assert [words for words, is_apart in spans if is_apart] == ["Use"]


def test_a_long_chinese_sample_wraps_beside_its_origin_and_loses_nothing():
    first, *others = draw_part(Samples([Example("悟空" * 300, Origin.COPIED)]), 41, 20)
    assert first.plain.startswith("  copied  悟空")
    assert all(each.plain.startswith(" " * 10) and each.cell_len <= 41 for each in others)
    assert plain([first, *others]).count("悟") == 300


async def test_keys_go_from_section_to_section_and_a_page_shows_a_plot_whole():
    async with playing(size=(80, 24)) as user:
        user.app.push_screen(ReportView(Report(Path("report.md"), PARTS)))
        await user.until("The report is in report.md")
        await user.press("pagedown", then=lambda: "A curve" in user.text.splitlines()[1])
        assert "→ step" in user.text
        await user.press("right", then="The report · Second")
        await user.pilot.resize_terminal(200, 55)
        await user.until("▸ Second")
        await user.press("end", then="▸ Last")
        await user.press("right", "pagedown", "left", "left", then="▸ A curve")


async def test_it_opens_once_written_and_again_without_writing():
    async with playing() as user:
        await user.press("R", then="to write a Markdown report")
        assert "space read" not in user.text
        assert re.search(r"starter-kn +42\.9 █", user.text)
        await user.press("enter", "up")
        await user.enter("mine.md", then="The report · Recommendation")
        Path("mine.md").unlink()
        await user.press("escape", then="to write another")
        assert "For predictable text" in user.text
        await user.press("escape", then="3 Generate")
        await user.press("R", "space", then="The report · Recommendation")
    assert not Path("mine.md").exists()


async def test_the_form_takes_a_name_and_the_reader_shows_the_answers_that_were_kept(zoo):
    written = zoo.report("kn", samples=2)
    written.write_text(written.read_text().replace("A3. Your answer:", "A3. Your answer:\n\nBeams are dull."))
    async with playing(size=(80, 24)) as user:
        await user.press("R", "enter", *"Ana", "enter", "y", then="Student: Ana")
        await user.press("end", "left", then="Beams are dull.")


async def test_the_tab_names_the_models_that_lack_their_plug_in(workspace, write):
    [kind] = workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="my-bigram", model=kind)
    unplug()
    async with playing(size=(80, 24)) as user:
        await user.press("R", then="To have my-bigram in it, start with nextword --plugin")
