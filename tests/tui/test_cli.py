"""The commands, their JSON, and their messages."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.catalogue import ROOT, pseudo_catalogue, speaking
from tests.support.texts import TINY


def test_corpus(cli, tiny):
    row = cli("corpus", tiny, "--json").json
    assert row["encoding"] == "ascii"
    assert row["units"] == 3
    assert row["tokens"] == 12
    assert row["vocabulary"] == 8
    assert row["settings"]["tokens"] == "word"
    assert row["unit"] == "line"
    assert row["fingerprint"] == cli("corpus", tiny, "--tokens", "space", "--json").json["fingerprint"]
    assert row["fingerprint"] != cli("corpus", tiny, "--tokens", "char", "--json").json["fingerprint"]
    assert "red│fox│runs│</s>" in cli("corpus", tiny).out


def test_train_list_use_and_delete(cli, tiny, write):
    trained = cli("train", tiny, "--name", "m", "--order", 2, "--smoothing", "mle", "--json")
    assert trained.json.items() >= {"name": "m", "kind": "ngram", "valid_perplexity": None}.items()
    assert "no validation perplexity" in trained.err
    assert cli("models", "--json").json["status"] == "done"
    assert "tiny.txt" in cli("models").out

    candidates = cli("next", "m", "--prompt", "RED", "--top", 0, "--top-k", 1, "--json")
    assert "Read “RED” as “red”" in candidates.err
    listed = candidates.json["candidates"]
    assert {c["token"] for c in listed} == {*TINY.split(), "</s>", "<unk>"}
    assert [(c["token"], round(c["p"], 6), c["p_sampled"]) for c in listed[:2]] == [
        ("owl", 0.5, 1),
        ("fox", 0.5, 0),
    ]

    sample = cli("generate", "m", "--prompt", "red fox", "--json").json
    assert sample["text"] == "runs"
    assert sample["tokens"] == ["runs", "</s>"]
    assert sample["log_prob"] == 0
    assert cli("generate", "m", "--prompt", "red fox", "--samples", 2).out == "red fox runs\n" * 2

    scored = cli("eval", "m", write("red newt runs"), "--json")
    assert scored.json.items() >= {"tokens": 4, "unknown": 1, "perplexity": None}.items()
    assert "“newt”" in scored.err
    assert cli("delete", "m").status == 0
    assert cli("models", "--json").rows == []


def test_tables(cli, adopt, tiny):
    adopt("kn")
    assert "cut by top-k" in cli("next", "kn", "--prompt", "The cat sat on the", "--top-k", 2).out
    assert "perplexity" in cli("eval", "kn", tiny).out
    assert "Threw away" in cli("generate", "kn", "--novel", "--samples", 3).err


def test_mix_and_exchange(cli, adopt):
    adopt("kn", "bigram")
    mixed = cli("mix", "kn", "bigram", "--name", "both", "--cache", "--json").json
    assert mixed["kind"] == "mixture"
    assert sum(mixed["sizes"].values()) == pytest.approx(1, abs=0.01)
    assert "without its training text" in cli("export", "both", "both.zip").err
    assert "already exists" in cli("export", "kn", "both.zip").err
    assert cli("export", "kn", "kn.arpa").status == 0
    assert cli("import", "kn.arpa", "--name", "back", "--tokens", "word", "--unit", "sentence").status == 0
    rows = cli("compare", "kn", "back", "--samples", 2, "--json").rows
    assert rows[0]["perplexity"] == pytest.approx(rows[1]["perplexity"], rel=1e-5)


def test_lab_json_and_pictures(cli, adopt):
    adopt("kn", "bigram")
    rows = cli("lab", "decoding", "kn", "--samples", 3, "--json").rows
    assert {"greedy", "beam 8", "top-p 0.95", "held-out"} <= {row["strategy"] for row in rows}
    assert all(
        {"perplexity", "self_bleu", "distinct_2", "zipf", "repetition", "copied"} <= row.keys()
        for row in rows
    )
    assert "┣" in cli("compare", "kn", "bigram", "--samples", 2).out
    for words in (["lab", "sparsity", "kn"], ["lab", "memory", "kn", "bigram"]):
        assert "└" in cli(*words, "--samples", 2).out


def test_a_report_is_never_overwritten_unasked(cli, adopt):
    adopt("kn")
    path = Path("outputs/prompt-generation-designer.md")
    assert cli("report", "kn", "--samples", 2).status == 0
    assert "## Recommendation" in path.read_text()
    path.write_text("mine")
    assert "--force" in cli("report", "kn").err
    assert path.read_text() == "mine"
    assert cli("report", "kn", "--samples", 2, "--force").status == 0
    assert path.read_text() != "mine"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train missing.txt", "no file or folder called missing.txt"),
        ("train starter --order 33", "from 1 to 32"),
        ("train starter --order x", "--help"),
        ("train starter --model lstm --width 5000", "from 4 to 2,048"),
        ("train starter --width 64", "feedforward, rnn, gru, lstm, transformer"),
        ("train starter --model gru --seconds 5 --steps 5", "Give only one"),
        ("train starter --smoothing best", "kneser-ney"),
        ("generate nobody", "no model called nobody"),
        ("generate kn --temperature -1", "temperature cannot be -1"),
        ("generate kn --beam 5000", "from 1 to 1,000"),
        ("resume kn --seconds 5", "not a network"),
        ("export kn kn.pdf", ".zip"),
        ("export kn nowhere/kn.zip", "No such file or directory: nowhere/kn.zip"),
        ("import missing.arpa --name x", "no file called missing.arpa"),
        ("trian starter", "nextword train"),
        ("starter", "needs a terminal"),
    ],
)
def test_a_mistake_gets_one_message(cli, adopt, home, words, message):
    adopt("kn")
    ran = cli(*words.split())
    assert ran.status != 0
    assert ran.out == ""
    assert ran.err.count("\n") == 1
    assert message in ran.err
    assert [path.name for path in (home / "models").iterdir()] == ["kn"]


def test_help_has_examples_and_version_has_a_number(cli):
    assert "nextword train book.txt" in cli("--help").out
    assert "--smoothing" in cli("train", "--help").out
    assert cli("--version").out.startswith("nextword 0.")


@pytest.mark.parametrize(("line", "expected"), [("nextword gen", "generate"), ("nextword generate k", "kn")])
def test_shell_completion(cli, adopt, monkeypatch, capsys, line, expected):
    adopt("kn")
    for name, value in {
        "_NEXTWORD_COMPLETE": "bash_complete",
        "COMP_WORDS": line,
        "COMP_CWORD": line.count(" "),
    }.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(SystemExit):
        cli()
    assert f"plain,{expected}" in capsys.readouterr().out


def test_json_escapes_what_a_terminal_would_obey(cli, workspace, write):
    workspace.train(write("a\x9bb\x1b\n"), name="odd", tokens="char", unit="line", smoothing="mle")
    ran = cli("generate", "odd", "--json")
    assert ran.out.isascii()
    assert json.loads(ran.out)["text"] == "a\x9bb\x1b"


def test_corpus_says_what_it_took_and_prints_the_sequences(cli, write):
    path = write('id,text\n1,"we left\nat dawn"\n2,it was **so** cold\n', "posts.csv")
    record = cli("corpus", path, "--json").json
    assert record["format"] == "csv"
    assert record["left"] == ["the column id"]
    shown = cli("corpus", path).out
    assert "Taken: 2 records of the column text." in shown
    assert "‿ is no space" in shown
    assert cli("corpus", path, "--units", "--json").rows == [
        {"text": "we left\nat dawn"},
        {"text": "it was **so** cold"},
    ]
    assert cli("corpus", path, "--units").out == "we left\nat dawn\n\nit was **so** cold\n"


def test_a_pattern_a_ban_and_the_mark_of_a_copy(cli, workspace, tiny):
    workspace.train(tiny, name="m", order=2, smoothing="mle")
    words = (
        "generate",
        "m",
        "--pattern",
        "* runs",
        "--mark",
        "--ban",
        "fox",
        "--ban",
        "newt",
        "--samples",
        30,
    )
    ran = cli(*words, "--seed", 0)
    assert set(ran.out.splitlines()) == {"copied  red owl runs", "new     blue owl runs"}
    assert "The ban on “newt”" in ran.err
    assert {row["copied"] for row in cli(*words, "--seed", 0, "--json").rows} == {True, False}


def test_the_list_says_which_tokens_each_perplexity_is_of(cli, workspace):
    workspace.train("starter", name="words")
    workspace.train("starter", name="letters", tokens="char", lowercase=True, order=2)
    workspace.train("starter", name="flattered", valid="starter")
    words, letters, _ = (listing.measured_on for listing in workspace.models())
    assert words == "the validation part of starter (937 known tokens, as words in sentences)"
    assert letters.endswith(" characters in sentences, lower case)")
    listed = cli("models")
    assert re.search(r"words .* 42.9 +note 1 .*\nletters .* note 2 ", listed.out)
    assert f"note 1: {words}" in listed.out
    assert listed.err.startswith("flattered: The model is trained on its validation text")
    assert "flatter it" in cli("models", "--json").rows[2]["notes"][-1]


@pytest.mark.parametrize(
    "words",
    [
        "models",
        "watch kn",
        "corpus starter",
        "corpus posts.csv",
        "corpus posts.csv --dropped",
        "next kn --top-k 1 --top 0",
        "generate kn --seed 0 --mark",
        "eval kn posts.csv",
        "lab decoding kn --samples 2",
    ],
)
def test_json_is_the_same_in_every_language(cli, adopt, write, words):
    adopt("kn")
    write('id,text\n1,"<b>we</b> left at dawn [1]"\n2,it was so cold\n', "posts.csv")
    english = cli(*words.split(), "--json").rows
    with speaking(pseudo_catalogue()):
        assert cli(*words.split(), "--json").rows == english != []


def test_all_help_is_in_the_catalogue():
    """The commands translate their help on import, so it is read in a process of its own."""
    script = """
from engine.base.messages import use_catalogue
from tests.support.catalogue import pseudo_catalogue
use_catalogue(pseudo_catalogue())
from tui.cli.root import nextword

def show(command):
    print(repr(command.help))
    for option in command.params:
        if option.param_type_name == "option":
            print(repr(option.help))
    for name in command.list_commands(None) if hasattr(command, "commands") else ():
        show(command.get_command(None, name))

show(nextword)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True)
    helps = [ast.literal_eval(line) for line in done.stdout.decode().splitlines()]
    assert len(helps) > 200
    assert {each for each in helps if not each or each.isascii() or re.search("[a-z]+ [a-z]+", each)} == set()
