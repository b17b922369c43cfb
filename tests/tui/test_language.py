"""Choosing the language, and what stays the same in each."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from engine.base.messages import default_language
from engine.base.wrapping import cell_width
from tests.support.homework import SOLUTION
from tests.support.plugins import changed
from tests.support.processes import nextword

CHINESE = re.compile("[一-鿿，。：（）]")
LOCALE_VARIABLES = "NEXTWORD_LANGUAGE", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"


@pytest.mark.parametrize(
    ("variables", "remembered", "language"),
    [
        ({}, "", "en"),
        ({"LANG": "zh_CN.UTF-8"}, "", "zh"),
        ({"LANG": "zh_TW"}, "auto\n", "zh"),
        ({"LANG": "de_DE.UTF-8"}, "", "en"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "", "en"),
        ({"LANGUAGE": "en_GB:zh"}, "", "en"),
        ({"LANGUAGE": "fr:zh"}, "", "zh"),
        ({"LANG": "zh_CN.UTF-8"}, "en\n", "en"),
        ({"NEXTWORD_LANGUAGE": "zh"}, "en\n", "zh"),
    ],
)
def test_the_variable_comes_before_a_choice_and_that_before_the_locale(
    monkeypatch, variables, remembered, language
):
    for name in LOCALE_VARIABLES:
        monkeypatch.setenv(name, variables.get(name, ""))
    assert default_language(remembered) == language


def test_the_flag_is_remembered_until_it_says_auto():
    assert "还没有模型" in nextword("--ui-language", "zh", "models").stderr
    assert "'--top' 的取值无效" in nextword("next", "x", "--top", "a", check=False).stderr
    assert "要写在命令之前" in nextword("models", "--ui-language", "en", check=False).stderr
    assert "'de' 不在" in nextword("--ui-language", "de", "models", check=False).stderr
    assert "no models yet" in nextword("--ui-language=auto", "models").stderr
    assert "no models yet" in nextword("models").stderr


EVERY_HELP = """
from tui.cli.main import run
run(["--help"])
from tui.cli.root import COMMANDS
for command in [*COMMANDS, "lab decoding", "lab units", "lab tasks"]:
    run([*command.split(), "--help"])
"""


def test_every_help_is_chinese_and_fits_80_columns():
    variables = os.environ | {"LANGUAGE": "", "LC_ALL": "", "LANG": "zh_CN.UTF-8", "COLUMNS": "80"}
    shown = subprocess.check_output([sys.executable, "-c", EVERY_HELP], env=variables, encoding="utf-8")
    words = [line for line in shown.splitlines() if not re.match(r" +(nextword|eval \")[^一-鿿]*$", line)]
    assert shown.count("显示本帮助并退出") > 25
    assert [line for line in words if cell_width(line) > 80] == []
    assert re.findall(r"Usage|Options|Commands|default|\b[a-z]+ the [a-z]+", "\n".join(words)) == []


COMMANDS = """
    corpus starter
    corpus text.txt
    models
    history lstm
    next kn --prompt "The zebra" --top-k 2
    generate kn --samples 2 --mark --seed 0
    eval kn starter
    eval mix text.txt
    score kn "The zebra sat."
    counts kn
    neighbours lstm cat
    compare kn lstm mix --samples 2
    lab decoding kn --samples 4
    lab sparsity kn --samples 2
    lab memory kn lstm
    lab units lstm
    check class/mine.py
    grade class
"""


def test_json_is_the_same_in_every_language(chinese, adopt, write, cli, monkeypatch):
    adopt("kn", "lstm", "mix")
    write("[1] The cat sat down. A zebra came by.\n" * 30)
    write(changed(SOLUTION, "logits / temperature", "logits * temperature"), "class/mine.py")
    write("name = input()", "class/asks.py")
    write("def f(a，b): pass", "class/comma.py")
    for command in COMMANDS.strip().splitlines():
        printed = {}
        for language in ("en", "zh"):
            monkeypatch.setenv("NEXTWORD_LANGUAGE", language)
            out = cli(*shlex.split(command), "--json").out
            printed[language] = re.sub(r'"\w*second\w*": [\d.e-]+', "", out)
        assert printed["zh"] == printed["en"] != "", command


@pytest.mark.parametrize(("trained_in", "read_in"), [("zh", "en"), ("en", "zh")])
def test_a_run_reads_as_if_it_had_been_started_in_the_readers_language(
    chinese, write, cli, monkeypatch, tmp_path, trained_in, read_in
):
    write("".join(f"{number:02}:15 Hund sitzt auf Matte Nummer {number}.\n" for number in range(300)))
    shown = []
    for number, language in enumerate((trained_in, read_in)):
        monkeypatch.setenv("NEXTWORD_HOME", str(tmp_path / f"home-{number}"))
        monkeypatch.setenv("NEXTWORD_LANGUAGE", language)
        cli("train", "text.txt", "--name", "kn", "--order", 6)
        cli("train", "text.txt", "--name", "bad", "--model", "rnn", "--steps", 9, "--width", 8, "--rate", 9)
        cli("mix", "kn", "--cache", "--name", "mix")
        monkeypatch.setenv("NEXTWORD_LANGUAGE", read_in)
        ran = [
            cli(*each.split())
            for each in ("models", "watch kn", "watch bad", "watch mix", "eval kn text.txt")
        ]
        shown.append(re.sub(r"[\d.,\s]+", " ", "".join(each.out + each.err for each in ran)))
    assert shown[0] == shown[1]
    assert bool(CHINESE.search(shown[0])) == (read_in == "zh")
    assert bool(re.search(r"\b(the|of|is)\b", shown[0])) == (read_in == "en")


def test_a_report_keeps_its_answers_when_the_language_changes(chinese, adopt, cli, no_pictures, tmp_path):
    adopt("kn")
    report = tmp_path / "report.md"
    command = "report", "kn", "--out", report, "--appendix", "--force"
    cli(*command, "--student", "李雷")
    report.write_text(re.sub(r"(?m)^### A(\d)\. 你的回答：$", r"\g<0>\n答案\1", report.read_text()))
    cli("--ui-language", "en", *command)
    assert re.findall("[一-鿿]+\\d?", report.read_text()) == ["李雷", "答案1", "答案2", "答案3"]
    assert not list(tmp_path.glob("*earlier*"))


def test_the_homeworks_starter_file_is_chinese_and_its_lines_are_short(chinese, cli, tmp_path):
    cli("homework", "hw")
    lines = (tmp_path / "hw/homework.py").read_text("utf-8").splitlines()
    assert any("train starter-zh" in line for line in lines)
    assert sum(bool(CHINESE.search(line)) for line in lines) > 20
    assert max(cell_width(line) for line in lines if CHINESE.search(line)) <= 100


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("def f(a，b): pass", "输入法打出了全角的“，”，Python 需要的是半角的 ','"),
        ("if 1:\n    a = 1\n  b = 2", "缩进没有对齐"),
        ("prob", "prob 是否拼错"),
    ],
)
def test_a_beginners_error_in_python_is_explained(chinese, cli, write, monkeypatch, code, hint):
    monkeypatch.setenv("COLUMNS", "300")
    assert hint in cli("check", write(code, "mine.py")).out


def test_a_number_on_the_command_line_may_be_full_width(adopt, cli):
    adopt("kn")
    assert (
        cli("next", "kn", "--top-p", "０。５", "--json").json
        == cli("next", "kn", "--top-p", 0.5, "--json").json
    )


def test_a_report_has_svg_plots_where_no_font_has_chinese(chinese, adopt, cli, monkeypatch, tmp_path):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    adopt("kn", "bigram")
    command = "report", "kn", "bigram", "--out", "r.md", "--samples", 2
    cli(*command)
    plots = re.findall(r"r-plot-\d\.\w+", (tmp_path / "r.md").read_text("utf-8"))
    assert {name[-4:] for name in plots} == {".svg"}
    assert all(CHINESE.search((tmp_path / name).read_text("utf-8")) for name in plots)
    (tmp_path / "r.md").unlink()
    assert "r-plot-1.svg" in cli(*command).err  # only --force overwrites
