"""`homework`, `check` of the functions, and `grade`, on the command line."""

import json
from pathlib import Path

import pytest

from engine import Workspace
from engine.homework.marks import Mark, Marks, PartMark
from tests.support.homework import BEAM_SEARCH, BIGRAM, HEAD, PERPLEXITY
from tests.support.plugins import changed
from tests.support.processes import PATIENCE

GREEDY = changed(BEAM_SEARCH, "[:width]", "[:1]")


def test_homework_writes_the_starter_once_and_says_what_comes_next(cli):
    assert "nextword check 'my work/homework.py'" in cli("homework", "my work").out
    again = cli("homework", "my work")
    assert (again.status, again.out) == (1, "")
    assert "already exists" in again.err
    assert Path(cli("homework", "other", "--json").json["path"]).is_file()


def test_check_json_has_a_line_for_each_function_and_check(cli, write):
    write(HEAD + PERPLEXITY + GREEDY, "homework.py")
    ran = cli("check", "homework.py", "--json")
    rows = [json.loads(line) for line in ran.out.splitlines()]
    assert ran.status == 1
    assert all(row.keys() == {"file", "model", "check", "holds", "detail", "not_checked"} for row in rows)
    assert {(row["file"], row["model"]) for row in rows} == {
        ("homework.py", "perplexity"),
        ("homework.py", "beam_search"),
    }
    assert [row["check"] for row in rows if not row["holds"]] == ["beats greedy"]


def test_grade_json_has_a_line_for_each_submission_with_the_verdicts_of_check(cli, write):
    write(changed(HEAD + BIGRAM + BEAM_SEARCH, "range(max_tokens)", "range(9)"), "class/王.py")
    ran = cli("grade", "class", "--json", "--csv", "marks.csv", "--seconds", 4 * PATIENCE)
    row = ran.json
    assert "0 of 1 marked" in ran.err
    assert "王小明" in Path("marks.csv").read_text()
    checked = map(json.loads, cli("check", "class/王.py", "--json").out.splitlines())
    [failure] = [each for each in checked if not each["holds"]]
    assert row == {
        "file": "王.py",
        "student": "王小明",
        "passed": 16,
        "total": 17,
        "failed": ["stops at max_tokens"],
        "problem": None,
        "feedback": [f"beam_search, stops at max_tokens: {failure['detail']}"],
        "parts": {
            "BigramLM": {"passed": 9, "total": 9, "failed": []},
            "beam_search": {"passed": 7, "total": 8, "failed": ["stops at max_tokens"]},
        },
    }


def test_grade_draws_a_table_with_each_problem_under_it(cli, monkeypatch):
    marks = [
        Mark("[red]a.py", "王小明", {"RNNLM": PartMark(2, [], [], False)}, None),
        Mark("b\x1b.py", None, {"RNNLM": PartMark(2, ["loss falls"], [], False)}, "It hung."),
    ]
    monkeypatch.setattr(Workspace, "grade", lambda *arguments, **options: Marks(marks, []))
    ran = cli("grade", "class")
    assert [line.split() for line in ran.out.splitlines()] == [
        ["file", "student", "passed", "RNNLM"],
        ["[red]a.py", "王小明", "2/2", "✓"],
        ["b␛.py", "!", "1/2", "1/2"],
        [],
        ["b␛.py:", "It", "hung."],
    ]
    assert "1 of 2 submissions passed every check." in ran.err


@pytest.mark.parametrize("flag", ["--seconds", "--memory"])
def test_grade_refuses_a_limit_of_nothing(cli, write, flag):
    write("", "class/a.py")
    ran = cli("grade", "class", flag, 0)
    assert ran.status != 0
    assert flag[2:] in ran.err
