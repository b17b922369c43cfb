"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from tests.support.models import TINY_GPT
from tui.actions import PLACES

ROOT = Path(__file__).parents[1]


def is_shown_in(shown, printed):
    """Whether these are the lines that were printed, where "…" is any lines. Times may differ."""
    lines = [r"(?:.*\n)*?" if line == "…" else re.escape(line) + r"\n" for line in shown.splitlines()]
    pattern = re.sub(r"0\\\.0\d(?=\\[ n])", r"[\\d.]+", "".join(lines))
    return re.fullmatch(re.sub(r"(\\ )+", " +", pattern), printed)


@pytest.mark.parametrize(("page", "language"), [("guide.md", "en"), ("guide.zh.md", "zh")])
def test_the_guide_runs_and_its_ngrams_print_what_it_shows(chinese, cli, write, monkeypatch, page, language):
    monkeypatch.setenv("NEXTWORD_LANGUAGE", language)
    pytest.importorskip("transformers")
    monkeypatch.setenv("COLUMNS", "100")
    guide = (ROOT / "docs" / page).read_text()
    from_python, plugin = re.findall(r"(?s)```python\n(.*?)```", guide)
    write(plugin, "mine.py")
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$|```).*\n)*)", guide)
    assert len(steps) > 20
    for command, shown in steps:
        program, *words = shlex.split(re.sub(r"--steps \d+", "--steps 5 --width 16", command))
        if program != "nextword":
            subprocess.run(command, shell=True, check=True)
            continue
        words = [f"hf:{TINY_GPT}" if word.startswith("hf:") else word for word in words]
        has_network = bool({"lstm", "little"} & {*words})  # whose numbers differ from machine to machine
        if has_network and words[0] in ("compare", "lab", "report"):
            words += ["--samples", 2]
        ran = cli(*words)
        assert ran.status == 0, (command, ran.err)
        assert has_network or is_shown_in(shown, ran.out), (command, ran.out)
    exec(from_python, {})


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
    "page", [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_front_page_opens_with_a_small_animation():
    [first_image, *_] = re.findall(r"!\[.*\]\((.*)\)", (ROOT / "README.md").read_text())
    assert (ROOT / first_image).stat().st_size < 1_000_000
    with Image.open(ROOT / first_image) as animation:
        assert animation.n_frames > 20


def test_the_manual_names_every_key():
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("playground", "views", "lab"))
    names = {action.listed_key for place in PLACES for action in place.listed}
    assert {name for name in names if len(name) == 1 and f"`{name}`" not in manual} == set()
