import re
import shlex
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from markdown_it import MarkdownIt

from engine import UserError
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding
from engine.lab.settings import LabSettings
from tests.support.homework import SOLUTION
from tests.support.plugins import NETWORK, changed
from tests.support.reports import report
from tests.support.texts import HOSTILE

QUICK, HASTY = (Conditions(LabSettings(samples=samples)) for samples in (6, 2))
SECTIONS = [
    "Recommendation",
    "Corpus",
    "1. Ten sentences from a bigram",
    "2. The LSTM against the n-gram",
    "3. Beam search against greedy and nucleus sampling",
    "Reproduce",
]


def section(text, heading):
    """Up to the next heading of any level."""
    return re.search(rf"(?sm)^#+ {re.escape(heading)}[^\n]*\n(.*?)(?=^#+ |\Z)", text)[1]


def test_it_begins_with_the_recommendation_and_follows_the_three_exercises(zoo):
    path = zoo.report("bigram", "kn", "lstm", out="out/my (1) report.md", samples=6)
    text = path.read_text()
    assert re.findall(r"(?m)^## (.*)", text) == SECTIONS
    assert all(
        use in section(text, "Recomm") for use in ("quick prototype", "creative text", "predictable text")
    )
    assert "These are from bigram" in section(text, "1. Ten")
    assert len(re.findall(r"(?m)^\[(new|copied)\]", section(text, "1. Ten"))) == 10
    assert "Adding one to every count" in section(text, "1. Ten")
    assert re.match(
        r"\s*The best recurrent network is lstm, .* lstm has perplexity [\d.]+, against 43.4 for kn",
        section(text, "2. The"),
    )
    for exercise in "123":
        assert "?" in section(text, f"Q{exercise}")
        assert not section(text, f"A{exercise}").strip()

    best = re.search(r"Every strategy uses (\w+)", text)[1]
    rows = {str(row.strategy): row for row in decoding(zoo.load(best), QUICK).rows}
    assert f"{rows['greedy'].repetition:.0%} of greedy samples end in a loop" in section(text, "3. Beam")
    blocks = re.findall(r"(?s)```text\n(.*?)```", section(text, "How each"))
    assert len(blocks) == 3
    for block, greedy, beam in zip(blocks, rows["greedy"].samples, rows["beam 8"].samples, strict=False):
        shown = dict(re.findall(r"(?m)^ *(prompt|greedy|beam 8) +(.*)", block))
        assert shown["prompt"] == f"{greedy.prompt.strip()}…"
        assert shown["greedy"].startswith(f"…{greedy.text[:40].rstrip()}")
        assert shown["beam 8"].startswith(f"…{beam.text[:40].rstrip()}")
    assert (
        max(len(line) for block in re.findall(r"(?s)```text\n(.*?)```", text) for line in block.splitlines())
        < 120
    )

    pictures = dict(re.findall(r"(?m)^!\[(.*)\]\((.*)\)$", text))
    assert "How lstm learned" in pictures
    assert any(title.startswith(f"Diversity against quality, for {best}") for title in pictures)
    assert all(
        (path.parent / unquote(link)).read_bytes().startswith(b"\x89PNG") for link in pictures.values()
    )


def test_it_stays_short_however_many_models_it_has(zoo, no_pictures):
    names = ["bigram", "kn", "lstm", "gru", "rnn", "feedforward", "transformer", "mix", "cached"]
    assert len(report([zoo.load(name) for name in names], HASTY)) < 15_000


def test_the_appendix_has_the_full_tables_and_the_failures(zoo, no_pictures):
    models = [zoo.load("kn"), zoo.load("lstm")]
    short, full = (report(models, HASTY, appendix=appendix) for appendix in (False, True))
    for only_in_full in (
        "## Appendix",
        "### Sparsity",
        "### Forgetting",
        "How the gradient fades",
        "--appendix",
    ):
        assert only_in_full in full
        assert only_in_full not in short
    best = re.search(r"Every strategy uses (\w+)", full)[1]
    strategies = [f"| {row.strategy} |" for row in decoding(zoo.load(best), HASTY).rows]
    assert all(each in full.partition("## Appendix")[2] for each in strategies)
    assert 3 < sum(each in short for each in strategies) <= 6


def test_one_trigram_is_enough_and_nothing_is_overwritten_unasked(zoo):
    path = zoo.report("kn", samples=2)
    assert path == Path("outputs/prompt-generation-designer.md")
    assert "counted for this report" in path.read_text()
    assert "No LSTM was named" in path.read_text()
    assert len(list(path.parent.glob("*.png"))) == path.read_text().count("![") > 0
    path.unlink()
    with pytest.raises(UserError, match=r"plot-1.png already exists"):
        zoo.report("kn", samples=2)
    assert not path.exists()


def test_it_keeps_users_text_as_text(workspace, write, no_pictures):
    rng = np.random.default_rng(0)
    words = [*HOSTILE, "```", "<img src=x>", "# big", "![a](b)", "| x |", "**loud**", "````"]
    path = write("\n".join(" ".join(rng.choice(words, 3)) for _ in range(600)), "*a* <b> `c` $(d).txt")
    models = [
        workspace.train(path, tokens="space", name=name, order=n) for name, n in (("_one_", 1), ("two", 2))
    ]
    text = report(models, QUICK, student=" ".join(words))
    parsed = MarkdownIt("commonmark").enable("table").parse(text)
    inline = [child for token in parsed for child in token.children or ()]
    ours = {"text", "strong_open", "strong_close", "softbreak", "image", "code_inline"}
    assert {child.type for child in inline} <= ours
    assert [child.content for child in inline if child.type == "code_inline"] == ["--model lstm"]
    assert all(child.attrs["src"].startswith("report-plot-") for child in inline if child.type == "image")
    assert "html_block" not in {token.type for token in parsed}
    assert sum(token.type == "heading_open" and token.tag == "h1" for token in parsed) == 1
    assert "\x1b" not in text
    *_, commands = (token.content for token in parsed if token.info == "sh")
    assert shlex.split(commands.splitlines()[0])[:3] == ["nextword", "train", str(path)]


def test_a_users_own_network_stands_in_for_the_lstm(workspace, adopt, write, no_pictures):
    adopt("kn")
    [kind] = workspace.plug_in(write(NETWORK, "own.py"))
    workspace.train("starter", name="own", model=kind, steps=5)
    written = workspace.report("own", "kn", samples=2).read_text()
    assert "The best network of your own is own, and the best n-gram is kn." in written
    assert "No LSTM was named" not in written


def test_it_has_the_students_name_models_and_checks(workspace, write, no_pictures):
    workspace.plug_in(write(changed(SOLUTION, "logits / temperature", "logits * temperature"), "homework.py"))
    workspace.train("starter", name="pairs", model="BigramLM")
    workspace.train("starter", name="net", model="RNNLM", width=8, steps=2)
    text = workspace.report("pairs", "net", samples=2).read_text()
    assert "**Student:** 王小明" in text
    own = section(text, "Your own code")
    assert "| BigramLM | 9 of 9 | pairs |" in own
    assert "| beam\\_search | 8 of 8 | – |" in own
    assert re.search(
        r"sample\\_with\\_temperature \| 4 of 6 \|.*temperature, temperature: .*multipl", own, re.DOTALL
    )
    assert "Every check passes" not in own
    assert "These are from pairs" in text
    assert "Your own network is net, and your own n-gram is pairs." in text
    assert "nextword --plugin homework.py train starter" in section(text, "Reproduce")
    assert "Put homework.py in that folder first." in text
    assert len(text) < 15_000
