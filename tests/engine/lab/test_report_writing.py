"""Writing a report again loses nothing that the student has written in it."""

import re
from pathlib import Path

import pytest

from engine.lab.conditions import Conditions
from engine.lab.report import document
from engine.lab.settings import LabSettings, ReportSettings
from tests.support.catalogue import pseudo_catalogue, speaking
from tests.support.homework import BEAM_SEARCH
from tests.support.plugins import unplug

REPORT, COPY = Path("report.md"), Path("report-earlier-1.md")
ANSWERS = {
    1: "二元组只看前一个词。\n\n- *one*\n- `two`",
    2: "## A heading of mine\n\n```\nnextword eval kn\n```\n\n### And another\n\n$2^H$ \\1 {name}",
    3: "    indented code\n\n![mine](sketch.png)",
}


@pytest.fixture(scope="module")
def parts(zoo):
    conditions = Conditions(LabSettings(samples=2))
    return document._parts([zoo.load("kn")], conditions, ReportSettings(), lambda share, stage: None)


@pytest.fixture
def write_report(parts, zoo, monkeypatch, no_pictures):
    """The experiments are run only once."""
    monkeypatch.setattr(document, "_parts", lambda *arguments: list(parts))
    return lambda **options: zoo.report("kn", out=REPORT, force=True, warn=str, **options).read_text()


def answered(text):
    return re.sub(r"(?m)^### A(\d)\. .*", lambda found: f"{found[0]}\n\n{ANSWERS[int(found[1])]}", text)


def answer_in(text, exercise):
    return re.search(rf"(?sm)^### A{exercise}\. [^\n]*\n\n(.*?)\n\n## (\d|Reproduce)", text)[1]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_the_name_and_the_answers_are_kept_however_the_file_was_saved(write_report, encoding, newline):
    edited = answered(write_report()).replace("\\_" * 8, "王小明")
    REPORT.write_text(edited, encoding, newline=newline)
    again = write_report()
    assert {exercise: answer_in(again, exercise) for exercise in ANSWERS} == ANSWERS
    assert "**Student:** 王小明\n" in again
    assert write_report() == again
    assert not COPY.exists()


def test_an_editor_may_put_in_spaces_that_do_not_break(write_report):
    REPORT.write_text(answered(write_report()).replace(" ", "\xa0"))
    again = write_report().replace("\xa0", " ")
    assert {exercise: answer_in(again, exercise) for exercise in ANSWERS} == ANSWERS
    assert not COPY.exists()


@pytest.mark.parametrize(
    ("typed", "answer"),
    [("Your answer: 33: lower\nis better", "33: lower\nis better"), ("The LSTM wins", "The LSTM wins")],
)
def test_what_is_typed_on_the_headings_own_line_is_kept(write_report, typed, answer):
    REPORT.write_text(write_report().replace("A2. Your answer:", f"A2. {typed}"))
    assert answer_in(write_report(), 2) == answer


def test_a_report_of_the_students_code_is_not_lost_to_one_without_it(zoo, write, no_pictures):
    zoo.plug_in(write(BEAM_SEARCH, "homework.py"))
    earlier = zoo.report("kn", out=REPORT, samples=2).read_text()
    assert zoo.report("kn", out=REPORT, samples=2, force=True).read_text() == earlier
    unplug()
    with pytest.warns(UserWarning, match="It is kept as report-earlier-1.md"):
        assert "written without --plugin" in zoo.report("kn", out=REPORT, samples=2, force=True).read_text()
    assert COPY.read_text() == earlier


def test_a_name_that_is_given_replaces_the_earlier_one_and_stays_as_typed(write_report):
    write_report(student="Ana")
    named = write_report(student="_Li_ *Hua* <b>_")
    assert "Ana" not in named
    assert write_report() == named


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## Corpus", "## Corpus\n\nMy remark."),
        ("### A2. Your answer:", "My remark."),
        ("\n[//]", "\nMy remark.\n[//]"),
    ],
    ids=["in a section", "over an answer's heading", "at the end"],
)
def test_a_report_with_other_edits_is_kept_whole_beside_the_new_one(write_report, old, new):
    edited = answered(write_report()).replace(old, new)
    for copy in (COPY, Path("report-earlier-2.md")):
        REPORT.write_text(edited)
        again = write_report()
        assert copy.read_text() == edited
        assert f"edits outside its answers. It is kept as {copy}." in again
        assert answer_in(again, 1) == ANSWERS[1]


def test_a_report_in_an_unclear_encoding_is_kept_whole_and_the_cause_is_named(write_report):
    REPORT.write_bytes(saved := answered(write_report()).encode("gbk"))
    assert f"was not saved as UTF-8. It is kept as {COPY}." in write_report()
    assert COPY.read_bytes() == saved


def test_answers_are_kept_when_the_language_changes(zoo, no_pictures):
    zoo.report("kn", out=REPORT, samples=2, student="Ana")
    REPORT.write_text(answered(REPORT.read_text()))
    with speaking(pseudo_catalogue()):
        again = zoo.report("kn", out=REPORT, samples=2, force=True).read_text()
    assert all(f"\n\n{answer}\n\n## " in again for answer in ANSWERS.values())
    assert "** Ana\n" in again
    assert not COPY.exists()
