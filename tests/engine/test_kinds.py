"""A new kind of model is its own file and one entry in the table."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import UserError
from engine.base.progress import silent
from engine.kinds import KINDS, FeedForwardSettings, Kind, PlainSettings, with_torch
from engine.lab.conditions import Conditions
from engine.lab.experiments import EXPERIMENTS
from engine.lab.settings import LabSettings
from engine.training.plain import PlainLearner
from tests.support import toy_counting
from tests.support.pilot import playing
from tests.support.processes import nextword
from tests.support.runs import resume_here, stop_after, weights

ENTRY = """
from engine import unigram
KINDS["unigram"] = Kind("unigram", unigram.load, unigram.train, unigram.UnigramSettings)
"""


@pytest.fixture
def toys(monkeypatch):
    counting = Kind("unigram", toy_counting.load, toy_counting.train, toy_counting.UnigramSettings)
    load, train = with_torch("tests.support.toy_network:load"), with_torch("tests.support.toy_network:train")
    monkeypatch.setitem(KINDS, "unigram", counting)
    monkeypatch.setitem(KINDS, "tiny", Kind("tiny", load, train, PlainSettings, is_network=True))
    load = with_torch("tests.support.toy_network:FadingModel.restore")
    train = with_torch("tests.support.toy_network:train_fading")
    monkeypatch.setitem(KINDS, "fading", Kind("fading", load, train, FeedForwardSettings, is_network=True))


def test_with_one_file_and_one_entry_the_commands_train_list_generate_and_compare(cli, adopt, tmp_path):
    """In a copy of the engine, so that the real command and its worker both find the new kind."""
    copy = Path(shutil.copytree(Path(engine.__file__).parent, tmp_path / "changed/engine"))
    shutil.copy(toy_counting.__file__, copy / "unigram.py")
    with (copy / "kinds.py").open("a") as table:
        table.write(ENTRY)

    def changed(*words):
        done = nextword(*words, "--json", env=os.environ | {"PYTHONPATH": str(copy.parent)})
        return [json.loads(line) for line in done.stdout.splitlines()]

    [toy] = changed("train", "starter", "--model", "unigram", "--padding", 0.5)
    same_sums = cli("train", "starter", "--order", 1, "--smoothing", "add", "--alpha", 0.5, "--json").json
    assert toy["name"] == "starter-unigram"
    assert toy["valid_perplexity"] == pytest.approx(same_sums["valid_perplexity"])
    assert [(row["kind"], row["status"]) for row in changed("models")] == [
        ("unigram", "done"),
        ("ngram", "done"),
    ]
    [sample] = changed("generate", "starter-unigram", "--min-tokens", 3, "--seed", 0)
    assert sample["length"] > 3
    adopt("kn")
    ranking = changed("compare", "starter-unigram", "kn", "--samples", 2)
    assert [(row["name"], row["rank"]) for row in ranking] == [("kn", 1), ("starter-unigram", 2)]
    assert "newer version of nextword" in cli("generate", "starter-unigram").err


def test_any_module_learns_in_the_one_loop_and_joins_the_lab_and_a_mixture(workspace, zoo, adopt, toys):
    model = workspace.train("starter", name="tiny", model="tiny", steps=400)
    untrained, *_, last = model.run.curve
    assert last.valid_loss < untrained.valid_loss - 1.5
    assert workspace.listing("tiny").kind == "tiny"
    assert model.generate("The cat", min_tokens=3, seed=0)[0].text
    for name in ("compare", "memory"):
        [result] = EXPERIMENTS[name].run([zoo.load("kn"), model], Conditions(LabSettings(samples=2)), silent)
        assert {row.model for row in result.rows} == {"kn", "tiny"}
    adopt("kn")
    mixed = workspace.mix("kn", "tiny", cache=True)
    assert list(mixed.run.sizes) == ["kn", "tiny", "cache"]
    assert workspace.load(mixed.name).next("The cat")


def test_a_plainly_trained_network_resumes_to_the_same_weights(workspace, monkeypatch, toys):
    workspace.train("starter", name="whole", model="tiny", steps=20)
    stop_after(monkeypatch, PlainLearner, steps=10, stop=lambda: workspace.stop("broken"))
    workspace.train("starter", name="broken", model="tiny", steps=20)
    assert workspace.listing("broken").status == "paused"
    resume_here(workspace, "broken")
    assert weights(workspace, "broken") == weights(workspace, "whole")


def test_a_chapter_a_planner_and_an_entry_make_a_built_in_network(workspace, tiny, toys):
    model = workspace.train("starter", name="new", model="fading", steps=60)
    untrained, *_, last = model.run.curve
    assert last.valid_loss < untrained.valid_loss - 0.2
    [sample] = model.generate(max_tokens=20, no_stop=True, seed=0)
    assert sample.log_prob == pytest.approx(model.language_model.score(np.array(sample.ids)).sum(), abs=1e-3)
    assert resume_here(workspace, "new", steps=2).run.curve[-1].step == 62
    assert workspace.train(tiny, from_="new", steps=2).run.sizes["kept"] == 0.25


def test_a_setting_belongs_to_its_kind_and_a_budget_to_networks(workspace, tiny, toys):
    with pytest.raises(UserError, match=r"padding is not a setting of the ngram model.*--model unigram"):
        workspace.train(tiny, padding=2)
    model = workspace.train(tiny, name="m", model="unigram", padding=2)
    assert model.manifest.commands[0][-4:] == ["--model", "unigram", "--padding", "2"]
    with pytest.raises(UserError, match="not a network"):
        workspace.resume("m", steps=5)


async def test_the_form_offers_a_new_kind_with_its_own_fields(toys):
    async with playing() as user:
        await user.press("t", "right", "right", then="padding")
        assert "[unigram]" in user.text
        assert "dropout" not in user.text
        assert "epochs" not in user.text
        await user.press("right", then="epochs")
        assert "[tiny]" in user.text
        assert "padding" not in user.text
