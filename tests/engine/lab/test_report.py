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
from tests.support.plugins import NETWORK
from tests.support.reports import report
from tests.support.texts import HOSTILE

QUICK = Conditions(LabSettings(samples=6))


def section(text, heading):
    """Up to the next heading of any level."""
    return re.search(rf"(?sm)^#+ {re.escape(heading)}[^\n]*\n(.*?)(?=^#+ |\Z)", text)[1]


def test_it_follows_the_three_exercises_with_its_plots_beside_it(zoo):
    path = zoo.report("bigram", "kn", "lstm", out="out/my (1) report.md", samples=6)
    text = path.read_text()
    assert re.findall(r"(?m)^## (.*)", text) == [
        "Corpus",
        "1. Ten sentences from a bigram",
        "2. The LSTM against the n-gram",
        "3. Beam search against greedy and nucleus sampling",
        "Failures",
        "Reproduce",
        "Recommendation",
    ]
    assert "These are from bigram" in section(text, "1. Ten")
    assert len(re.findall(r"(?m)^\[(new|copied)\]", section(text, "1. Ten"))) == 10
    assert "Adding one to every count" in section(text, "1. Ten")
    assert re.match(
        r"\s*The best recurrent network is lstm, .* lstm has perplexity [\d.]+, against 43.4 for kn",
        section(text, "2. The"),
    )
    assert all(use in text for use in ("quick prototype", "creative text", "predictable text"))

    best = re.search(r"Every strategy uses (\w+)", text)[1]
    rows = {str(row.strategy): row for row in decoding(zoo.load(best), QUICK).rows}
    nucleus = re.search(r"### Nucleus sampling, (top-p [\d.]+)\n", text)[1]
    for heading, strategy in (("Greedy", "greedy"), ("Beam search, width", "beam 8"), ("Nucleus", nucleus)):
        assert all(sample.text.strip() in section(text, heading) for sample in rows[strategy].samples)
    assert f"{rows['greedy'].repetition:.0%} of greedy samples end in a loop" in section(text, "Repeating")

    pictures = dict(re.findall(r"(?m)^!\[(.*)\]\((.*)\)$", text))
    assert {"How lstm learned", "How the gradient fades"} < set(pictures)
    assert any(title.startswith(f"Diversity against quality, for {best}") for title in pictures)
    assert all(
        (path.parent / unquote(link)).read_bytes().startswith(b"\x89PNG") for link in pictures.values()
    )


def test_one_trigram_is_enough_and_nothing_is_overwritten_unasked(zoo):
    path = zoo.report("kn", samples=2)
    assert path == Path("outputs/prompt-generation-designer.md")
    assert "counted for this report" in path.read_text()
    assert "No LSTM was named" in path.read_text()
    assert len(list(path.parent.glob("*.png"))) >= 4
    path.unlink()
    with pytest.raises(UserError, match=r"plot-1.png already exists"):
        zoo.report("kn", samples=2)
    assert not path.exists()


def test_it_keeps_users_text_as_text(workspace, write):
    rng = np.random.default_rng(0)
    words = [*HOSTILE, "```", "<img src=x>", "# big", "![a](b)", "| x |", "**loud**", "````"]
    path = write("\n".join(" ".join(rng.choice(words, 3)) for _ in range(600)), "*a* <b> `c` $(d).txt")
    models = [
        workspace.train(path, tokens="space", name=name, order=n) for name, n in (("_one_", 1), ("two", 2))
    ]
    text = report(models, QUICK)
    parsed = MarkdownIt("commonmark").enable("table").parse(text)
    inline = [child for token in parsed for child in token.children or ()]
    ours = {"text", "strong_open", "strong_close", "softbreak", "image", "code_inline"}
    assert {child.type for child in inline} <= ours
    assert [child.content for child in inline if child.type == "code_inline"] == ["--model lstm"]
    assert all(child.attrs["src"].startswith("report-plot-") for child in inline if child.type == "image")
    assert "html_block" not in {token.type for token in parsed}
    assert sum(token.type == "heading_open" and token.tag == "h1" for token in parsed) == 1
    assert "\x1b" not in text
    commands = next(token.content for token in parsed if token.info == "sh")
    assert shlex.split(commands.splitlines()[0])[:3] == ["nextword", "train", str(path)]


def test_a_users_own_network_stands_in_for_the_lstm(workspace, adopt, write):
    adopt("kn")
    [kind] = workspace.plug_in(write(NETWORK, "own.py"))
    workspace.train("starter", name="own", model=kind, steps=5)
    written = workspace.report("own", "kn", samples=2).read_text()
    assert "The best network of your own is own, and the best n-gram is kn." in written
    assert "No LSTM was named" not in written
