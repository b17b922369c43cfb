"""The file that a student starts from, and that file as their editors save it."""

import inspect

import pytest

from engine import UserError
from engine.plugins.functions import SIGNATURES, functions_in
from engine.plugins.source import student_in
from tests.support.homework import BEAM_SEARCH, HEAD


def test_each_part_of_the_starter_fails_as_not_written_yet(workspace):
    findings = workspace.check(workspace.homework("mine"))
    assert [each.model for each in findings] == ["BigramLM", "RNNLM", *SIGNATURES]
    for finding in findings:
        assert (finding.check, finding.holds) == ("runs", False)
        assert finding.detail.endswith("This is not written yet. Put your code in the place of that line.")


def test_the_starter_has_the_signatures_that_are_checked(workspace):
    functions = functions_in(workspace.homework("mine"))
    arguments = {name: tuple(inspect.signature(each.own).parameters) for name, each in functions.items()}
    assert arguments == SIGNATURES


def test_the_starter_overwrites_nothing(workspace, write):
    path = write("# an evening's work", "mine/homework.py")
    with pytest.raises(UserError, match="already exists"):
        workspace.homework("mine")
    assert [each.read_text() for each in path.parent.iterdir()] == ["# an evening's work"]


CODE = "# 作业\n" + HEAD + BEAM_SEARCH
READABLE = {
    "byte-order mark": CODE.encode("utf-8-sig"),
    "CRLF": CODE.replace("\n", "\r\n").encode(),
    "tabs": CODE.replace("    ", "\t").encode(),
    "GBK that is declared": f"# coding: gbk\n{CODE}".encode("gbk"),
}
UNREADABLE = {
    "GBK": (CODE.encode("gbk"), "not UTF-8 text"),
    "UTF-16": (CODE.encode("utf-16"), "not UTF-8 text"),
    "UTF-16 with no mark": (BEAM_SEARCH.encode("utf-16-le"), "not UTF-8 text"),
    "full-width comma": (CODE.replace("end, width", "end，width").encode(), "invalid character '，'"),
}


@pytest.mark.parametrize("form", READABLE)
def test_a_file_that_python_can_read_is_checked_as_the_plain_one(workspace, write, tiny, form):
    path = write(READABLE[form], "homework.py")
    assert [each.holds for each in workspace.check(path, tiny)] == [True] * 8
    assert student_in(path) == "王小明"


@pytest.mark.parametrize("form", UNREADABLE)
def test_any_other_is_refused_with_the_cause(workspace, write, tiny, form):
    content, cause = UNREADABLE[form]
    [finding] = workspace.check(write(content, "homework.py"), tiny)
    assert not finding.holds
    assert cause in finding.detail
