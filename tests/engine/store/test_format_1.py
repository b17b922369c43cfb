"""What format 1 stored must open, whole, in every later version. Never remake these fixtures."""

import json
import shutil

import pytest

from engine.session import Session
from engine.training.worker import work
from tests.support.models import FORMAT_1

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
    figure = model.evaluate(text="red owl sleeps\nblue newt runs").perplexity
    assert figure == pytest.approx(EXPECTED[name]["perplexity"], rel=1e-4)


def test_a_paused_run_resumes(workspace):
    work(workspace.home.folder("paused"))
    listing = workspace.listing("paused")
    assert (listing.status, listing.run.curve[-1].step) == ("done", 12)


def test_the_session_comes_back(workspace):
    session = Session(workspace)
    assert (session.model.name, session.text()) == ("kn", "red newt")
    assert [branch.text for branch in session.tree.branches()] == ["red", " fox", " newt"]
