"""What format 1 stored must open, whole, in every later version. Never remake these fixtures."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from engine.corpus.split import sets
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from engine.playground.session import Session
from engine.runs.worker import work
from tests.support.models import FORMAT_1, TINY_GPT
from tests.support.runs import resume_here
from tests.support.texts import TALES, given_text, piped

EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(FORMAT_1, home)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_model_opens_and_scores_as_it_did(workspace, name):
    if name == "gpt":
        pytest.importorskip("transformers")
    model = workspace.load(name)
    assert workspace.listing(name).status == EXPECTED[name]["status"]
    perplexity = model.evaluate(text="red owl sleeps\nblue newt runs").perplexity
    assert perplexity == pytest.approx(EXPECTED[name]["perplexity"], rel=1e-4)


def test_a_paused_run_resumes(workspace):
    work(workspace.home.folder("paused"))
    listing = workspace.listing("paused")
    assert listing.status == "done"
    assert listing.run.curve[-1].step == 12


@pytest.mark.parametrize("name", ["rnn", "gru", "lstm"])
def test_a_finished_network_trains_for_longer(workspace, name):
    before = workspace.listing(name).run.curve
    listing = resume_here(workspace, name, steps=3)
    assert listing.status == "done"
    assert listing.run.curve[: len(before)] == before
    assert listing.run.curve[-1].step == before[-1].step + 3


def test_the_session_comes_back(workspace):
    session = Session(workspace)
    assert session.model.name == "kn"
    assert session.text() == "red newt"
    assert [branch.text for branch in session.tree.branches()] == ["red", " fox", " newt"]


def test_a_split_that_held_out_repeats_is_not_ranked_and_says_so_on_resuming(workspace, monkeypatch):
    """Such a folder is made here as format 1 made it, with no regard to repeats."""
    monkeypatch.setattr(sets, "find_origins", lambda ids, *_: np.arange(len(ids)))
    corpus = workspace.read(piped(TALES), piped(TALES[:60_000]), piped(TALES[20_000:]))
    corpus = replace(corpus, summary=replace(corpus.summary, repeated_tokens=None))
    models = [workspace.train(corpus, order=order) for order in (2, 3)]
    assert "Its held-out text repeats its training text" in str(models[0].run.notes[0])
    assert "train it again" in str(compare(models, Conditions(LabSettings(samples=2))).warnings[0])


READING = FORMAT_1.with_name("format-1-reading")
AS_IT_READ = json.loads((READING / "expected.json").read_text())


@pytest.mark.parametrize("name", AS_IT_READ["models"])
def test_a_model_reads_and_writes_text_as_it_did(workspace, home, write, name):
    """A new model would take these files for a table and a page, and cut and space them otherwise."""
    shutil.copytree(READING / "models" / name, home / "models" / name)
    model = workspace.load(name)
    expected = AS_IT_READ["models"][name]
    for file, text in AS_IT_READ["files"].items():
        result = model.evaluate(write(text, file))
        assert [result.tokens, result.unknown, result.perplexity] == pytest.approx(expected[file])
    assert model.codec.decode(model.corpus.train) == expected["written"]


def test_an_old_transformer_reads_a_table_as_plain_text_and_a_new_one_does_not(workspace, write):
    pytest.importorskip("transformers")
    text = AS_IT_READ["files"]["posts.csv"]
    workspace.import_model(f"hf:{TINY_GPT}", "new")
    old, new = workspace.load("gpt"), workspace.load("new")
    assert old.evaluate(write(text, "posts.csv")).tokens == old.evaluate(text=text).tokens
    assert new.evaluate("posts.csv").tokens < new.evaluate(text=text).tokens


def test_an_old_word_model_is_ranked_beside_a_new_one(workspace, home):
    shutil.copytree(READING / "models/words", home / "models/words")
    old = workspace.load("words")
    new = workspace.train(piped(AS_IT_READ["models"]["words"]["written"]), unit="sentence")
    text = given_text('"The ferry," she said, "was far." We left about so cold.')
    assert {row.rank for row in compare([old, new], Conditions(LabSettings(samples=2), text)).rows} == {1, 2}


def test_a_run_has_the_history_that_its_log_has_and_keeps_checkpoints_from_then_on(workspace):
    before = workspace.history("lstm")
    assert [row.kept for row in before] == [row.best for row in before]
    assert len(before) > 1
    resume_here(workspace, "lstm", steps=4)
    after = workspace.history("lstm")
    assert [row.sample for row in after[: len(before)]] == [row.sample for row in before]
    assert [row.kept for row in after[len(before) :]] == [True] * 4
