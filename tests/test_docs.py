"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

from tests.support.models import TINY_GPT
from tui.places import PLACES, key_name

ROOT = Path(__file__).parents[1]


def test_the_tour_runs_on_a_small_budget(cli):
    pytest.importorskip("transformers")
    tour = (ROOT / "docs/tour.md").read_text()
    steps = re.findall(r"(?m)^\$ nextword (.*)\n((?:(?!\$|```).*\n)*)", tour)
    assert len(steps) > 5
    for command, shown in steps:
        words = shlex.split(re.sub(r" --epochs \d+", "", command))
        words = [f"hf:{TINY_GPT}" if word.startswith("hf:") else word for word in words]
        if "--model" in words:
            words += ["--steps", 5, "--width", 16]
        if words[0] in ("compare", "lab", "report"):
            words += ["--samples", 2]
        ran = cli(*words)
        assert ran.status == 0, (command, ran.err)
        if words[0] in ("generate", "next") and words[1] in ("bigram", "kn"):  # the same on any machine
            assert ran.out == shown


def test_the_python_example_runs(capsys):
    [example] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())
    exec(example, {"__name__": "__main__"})
    printed = capsys.readouterr().out
    perplexity, text, *_ = printed.splitlines()
    assert float(perplexity) > 1
    assert text
    assert "trigram predicts best" in printed
    assert " NO " not in printed


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_front_page_opens_with_a_small_animation():
    [first_image, *_] = re.findall(r"!\[.*\]\((.*)\)", (ROOT / "README.md").read_text())
    assert (ROOT / first_image).stat().st_size < 1_000_000
    with Image.open(ROOT / first_image) as animation:
        assert animation.n_frames > 20


def test_the_manual_names_every_key():
    manual = (ROOT / "docs/playground.md").read_text() + (ROOT / "docs/lab.md").read_text()
    names = {key_name(binding) for place in PLACES for binding in place.listed}
    assert {name for name in names if len(name) == 1 and f"`{name}`" not in manual} == set()
