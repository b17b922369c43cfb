"""What format 2 stored must open, whole, in every later version. Never remake these fixtures."""

import json
import shutil

import pytest

from tests.support.models import FORMAT_2
from tests.support.runs import carry_on

EXPECTED = json.loads((FORMAT_2 / "expected.json").read_text())


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(FORMAT_2, home)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_model_opens_and_scores_as_it_did(workspace, name):
    model, listing = workspace.load(name), workspace.listing(name)
    found = {
        "valid_text": listing.valid_text,
        "valid_perplexity": listing.run.valid_perplexity,
        "set_aside_tokens": len(model.corpus.parts["set_aside"]),
        "perplexity": model.evaluate(text="red owl sleeps\nblue yak runs").perplexity,
    }
    assert found == pytest.approx(EXPECTED[name], rel=1e-4)


def test_a_network_trains_for_longer(workspace):
    listing = carry_on(workspace, "lstm", steps=3)
    assert (listing.status, listing.run.curve[-1].step) == ("done", 9)
