"""What format 2 stored must open, whole, in every later version. Never remake these fixtures."""

import json
import shutil

import pytest

from tests.support.models import FORMAT_2
from tests.support.plugins import COUNTING
from tests.support.runs import resume_here

EXPECTED = json.loads((FORMAT_2 / "expected.json").read_text())
PLUGIN = f"""{COUNTING}
from torch import nn

class Small(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.table = nn.Embedding(size, size)

    def forward(self, ids, hidden=None):
        return self.table(ids), None
"""


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(FORMAT_2, home)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_model_opens_and_scores_as_it_did(workspace, name):
    model = workspace.load(name)
    listing = workspace.listing(name)
    expected = EXPECTED[name]
    assert listing.valid_text == expected["valid_text"]
    assert listing.run.valid_perplexity == expected["valid_perplexity"]
    assert len(model.corpus.parts["set_aside"]) == expected["set_aside_tokens"]
    perplexity = model.evaluate(text="red owl sleeps\nblue yak runs").perplexity
    assert perplexity == pytest.approx(expected["perplexity"], rel=1e-4)


def test_a_network_trains_for_longer(workspace):
    listing = resume_here(workspace, "lstm", steps=3)
    assert listing.status == "done"
    assert listing.run.curve[-1].step == 9


@pytest.mark.parametrize("kind", ["feedforward", "transformer"])
def test_the_windowed_networks_score_as_they_did_and_train_for_longer(workspace, home, kind):
    stored = FORMAT_2.with_name("format-2-networks")
    shutil.copytree(stored, home, dirs_exist_ok=True)
    expected = json.loads((stored / "expected.json").read_text())[kind]
    perplexity = workspace.load(kind).evaluate(text="red owl sleeps\nblue yak runs").perplexity
    assert perplexity == pytest.approx(expected, rel=1e-4)
    assert resume_here(workspace, kind, steps=3).run.curve[-1].step == 33


@pytest.mark.parametrize("name", ["on", "across", "counting", "network"])
def test_models_made_from_others_or_by_a_plug_in_score_as_they_did(workspace, home, write, name):
    stored = FORMAT_2.with_name("format-2-made")
    shutil.copytree(stored, home, dirs_exist_ok=True)
    workspace.plug_in(write(PLUGIN, "mine.py"))
    expected = json.loads((stored / "expected.json").read_text())[name]
    perplexity = workspace.load(name).evaluate(text="red owl sleeps\nblue yak runs").perplexity
    assert perplexity == pytest.approx(expected, rel=1e-4)
    if name in ("on", "network"):
        assert resume_here(workspace, name, steps=3).status == "done"


def test_a_run_has_the_history_that_its_log_has(workspace, cli):
    rows = cli("history", "lstm", "--json").rows
    curve = workspace.listing("lstm").run.curve
    assert [(row["step"], row["sample"]) for row in rows] == [(point.step, point.sample) for point in curve]
    assert len(rows) > 1
    assert {(row["epoch"], row["seconds"], row["gradient_norm"]) for row in rows} == {(None, None, None)}
    [best] = [row["step"] for row in rows if row["kept"]]
    assert cli("next", "lstm", "--at", best, "--json").json == cli("next", "lstm", "--json").json
    assert (
        f"no checkpoint at step 0. The steps that it has kept are: {best}."
        in cli("next", "lstm", "--at", 0).err
    )
    assert "logged only its steps" in cli("history", "lstm", "--plot", "a.png", "--by", "epoch").err
