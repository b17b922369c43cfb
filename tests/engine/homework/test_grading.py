"""Marking a class. A submission's process takes seconds to start, so few of these tests start one."""

import csv
from dataclasses import replace

import psutil
import pytest

from engine import UserError
from engine.homework import grading
from engine.homework.marker import Entry
from engine.homework.marks import Mark, Marks, PartMark, tabulate_marks
from engine.plugins.findings import Finding
from engine.plugins.guard import LIMIT_VARIABLE
from tests.support.homework import BEAM_SEARCH, HEAD, PERPLEXITY, SOLUTION
from tests.support.plugins import changed
from tests.support.processes import PATIENCE, wait_for

#: It starts a process that would outlive it, and writes down both their ids.
SPAWNS = """
import os, subprocess
child = subprocess.Popen(["sleep", "3600"])
with open(__file__ + ".pids", "w") as file:
    file.write(f"{os.getpid()} {child.pid}")
"""
BEGINNING = "    model.eval()"
UNWRITTEN = "def sample_with_temperature(logits, temperature, top_p): raise NotImplementedError\n"
CLASS = {
    "王小明/homework.py": SOLUTION + "print('noise'); open('litter.txt', 'w').close()",
    "=1+1.py": HEAD
    + "def sample_with_temperature(logits, temperature, top_p): return int(input())\n"
    + "def perplexity(model, data, tokenizer): import sys; sys.exit(0)\n"
    + changed(BEAM_SEARCH, "[:width]", "[:1]"),
    "crash.py": SPAWNS
    + HEAD
    + changed(PERPLEXITY, BEGINNING, f"{BEGINNING}; len(data) < 2 or os._exit(0)")
    + BEAM_SEARCH,
    "stray.py": HEAD + UNWRITTEN + BEAM_SEARCH + "input()\n" + PERPLEXITY,
    # No other thread can run during this sum, so only a kill ends it.
    "hang.py": "import itertools\nsum(itertools.count())",
    "hog.py": SPAWNS + "import threading\nheld = b'x' * 600_000_000\nthreading.Event().wait()",
}
#: Only the submission that is to break a limit is held to one that could be reached.
TIGHT_LIMITS = {"hang.py": {"seconds": 1}, "hog.py": {"memory": 800}}


class WithOwnLimits(grading._Marking):
    def __init__(self, path, limits, cleanup):
        super().__init__(path, replace(limits, **TIGHT_LIMITS.get(path.name, {})), cleanup)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_each_fault_costs_only_its_own_submission(workspace, write, monkeypatch, tmp_path):
    """It is one test, so that the class is marked once however the tests are shared among processes."""
    folder, stages = tmp_path / "class", []
    for name, code in CLASS.items():
        write(code, f"class/{name}")
    monkeypatch.chdir(folder)
    monkeypatch.setenv(LIMIT_VARIABLE, str(PATIENCE))
    monkeypatch.setattr(grading, "_Marking", WithOwnLimits)
    marked = workspace.grade(folder, seconds=4 * PATIENCE, progress=lambda share, stage: stages.append(stage))
    marks = {mark.file: mark for mark in marked}
    assert list(marks) == sorted(CLASS)
    assert {mark.total for mark in marks.values()} == {40}
    assert {"0 of 6 marked"} < set(stages)

    right = marks["王小明/homework.py"]
    assert (right.student, right.passed, right.failed, right.problem) == ("王小明", 40, [], None)

    wrong = marks["=1+1.py"]
    assert (wrong.passed, wrong.parts["beam_search"].passed, wrong.problem) == (3, 3, None)
    no_bigram, no_network, reads, exits, is_greedy = wrong.feedback
    assert (no_bigram, no_network) == (
        "BigramLM is missing, or not written yet.",
        "RNNLM is missing, or not written yet.",
    )
    assert "cannot read from the keyboard" in reads
    assert "SystemExit" in exits
    assert "greedy decoding's answer" in is_greedy

    crash, stray = marks["crash.py"], marks["stray.py"]
    assert crash.problem == "perplexity: It ended the process that was checking it, with exit status 0."
    assert crash.parts["perplexity"].passed == 3  # the checks that it had passed by then
    assert crash.parts["beam_search"].passed == 8
    assert (stray.student, stray.passed) == ("王小明", 8)
    assert "cannot read from the keyboard" in stray.problem
    assert [name for name, part in stray.parts.items() if not part.is_missing] == ["beam_search"]
    assert (marks["hang.py"].passed, marks["hang.py"].problem) == (0, "It had not finished after 1 s.")
    assert (marks["hog.py"].passed, marks["hog.py"].problem) == (0, "It took more than 800 MB of memory.")

    left = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert left == {*CLASS, "crash.py.pids", "hog.py.pids"}
    pids = [int(pid) for path in folder.glob("*.pids") for pid in path.read_text().split()]
    wait_for(lambda: not any(map(is_running, pids)))
    assert [each for each in psutil.Process().children() if str(folder) in " ".join(each.cmdline())] == []


def test_an_endless_loop_is_a_problem_that_names_its_line(workspace, write, monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "1")
    write("while True: pass", "class/loop.py")
    [mark] = workspace.grade("class", seconds=PATIENCE)
    assert (mark.passed, mark.total) == (0, 40)
    assert mark.problem.startswith("loop.py, line 1: The code had not returned after 1 s.")


def test_ctrl_c_leaves_no_process(workspace, write):
    write("", "class/a.py")
    earlier, started = set(psutil.Process().children()), set()

    def interrupt(share, stage):
        started.update(set(psutil.Process().children()) - earlier)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workspace.grade("class", progress=interrupt)
    assert [each.is_running() for each in started] == [False]


@pytest.fixture
def unrun(monkeypatch):
    """No process is started. A submission's text names its parts, and each of those passes."""

    def mark_all(paths, limits, progress):
        checks = Entry(checks={"BigramLM": ["runs", "learns"], "RNNLM": ["runs"], "beam_search": ["runs"]})
        for path in paths:
            parts = [word for word in path.read_text().split() if word in checks.checks]
            findings = [Finding(part, check, True, "") for part in parts for check in checks.checks[part]]
            yield path, [checks, Entry(parts=parts), *(Entry(finding=each) for each in findings)]

    monkeypatch.setattr(grading, "_mark_all", mark_all)


def test_a_part_counts_for_all_if_anyone_has_it(workspace, write, unrun):
    write("BigramLM", "class/a.py")
    write("BigramLM beam_search", "class/b.py")
    table = tabulate_marks(workspace.grade("class"))
    assert list(table.headings) == ["file", "student", "passed", "BigramLM", "beam"]
    assert [list(row) for row in table.rows] == [["a.py", "", "2/3", "✓", "–"], ["b.py", "", "3/3", "✓", "✓"]]


def test_a_folder_is_read_as_students_hand_work_in(workspace, write, unrun):
    submissions = ["A.PY", "li/homework.py", "wang/week3/mine.py"]
    beside = ["li/layers.py", "li/lib/more.py", "li/notes.docx", "report.md", "marks.csv"]
    litter = ["__MACOSX/li/homework.py", "._A.py", ".venv/site.py"]
    for name in [*submissions, *beside, *litter, "zhao.ipynb", "chen/homework.zip"]:
        write("RNNLM", f"class/{name}")
    marks = workspace.grade("class")
    assert [mark.file for mark in marks] == submissions
    assert marks.notes[0] == "2 files are not Python, and were not marked: chen/homework.zip, zhao.ipynb."


def test_a_helper_is_no_submission_and_a_second_version_is_one(workspace, write, unrun):
    files = {
        "chen/作业.py": "import helpers",
        "chen/helpers.py": PERPLEXITY,
        "li/homework.py": "from search import beam_search",
        "li/search.py": BEAM_SEARCH,
        "li/homework_final.py": BEAM_SEARCH,
        "li/trial.py": "print(1)",
        "group/ana.py": 'STUDENT = "Ana"  # and a syntax error\ndef',
        "group/bo.py": "from ana import *",
    }
    for name, code in files.items():
        write(code, f"class/{name}")
    assert {mark.file: mark.student for mark in workspace.grade("class")} == {
        "chen/作业.py": None,
        "group/ana.py": "Ana",
        "group/bo.py": None,
        "li/homework.py": None,
        "li/homework_final.py": None,
    }


def test_a_folder_with_nothing_to_mark_is_refused(workspace, write):
    write("", "class/all.zip")
    with pytest.raises(UserError, match=r"has no \.py file"):
        workspace.grade("class")
    with pytest.raises(UserError, match="no folder called"):
        workspace.grade("class/all.zip")


def test_an_existing_csv_is_refused_before_any_marking_unless_forced(workspace, write, unrun):
    path = write("last year's", "marks.csv")
    with pytest.raises(UserError, match="already exists"):
        workspace.grade("no such folder", csv=path)
    assert path.read_text() == "last year's"
    write("RNNLM", "class/a.py")
    workspace.grade("class", csv=path, force=True)
    assert '"a.py"' in path.read_text()


def test_the_csv_opens_rightly_in_a_spreadsheet(tmp_path):
    mistake = Finding("beam_search", "beats greedy", False, 'It said "a, b".')
    parts = {"beam_search": PartMark(8, ["beats greedy"], [mistake], is_missing=False)}
    names = [
        ("王小明.py", "王小明"),
        ("=1+1.py", "@SUM(A1)"),
        ("-2.py", " ＝1"),
        ("a\rb.py", "020240101123456789"),
    ]
    Marks([Mark(file, student, parts, None) for file, student in names], []).save_csv("marks.csv")
    content = (tmp_path / "marks.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    headings, *rows = csv.reader(content.decode("utf-8-sig").splitlines(), quoting=csv.QUOTE_NONNUMERIC)
    assert headings == ["file", "student", "passed", "total", "beam_search (of 8)", "problem", "feedback"]
    assert rows[0] == ["王小明.py", "王小明", 7, 8, 7, "", 'beam_search, beats greedy: It said "a, b".']
    assert [row[:2] for row in rows[1:]] == [
        ["'=1+1.py", "'@SUM(A1)"],
        ["'-2.py", "' ＝1"],
        ["a␍b.py", "'020240101123456789"],
    ]
