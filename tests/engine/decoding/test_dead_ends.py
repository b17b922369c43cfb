"""An unsmoothed model may allow only what a request forbids. The request is kept all the same."""

import math
from collections import Counter

import pytest

from engine import UserError
from engine.base.progress import silent
from engine.decoding.settings import Sampler
from engine.playground.samples import SampleList
from engine.playground.session import Session
from tests.support.texts import TALES, piped

# After "up" there is only "the". The other two ways out of "we" have odds of 2 to 1.
WALKS = "we up the hill\n" * 5 + "we ran home\n" * 2 + "we sat down here now\n"


@pytest.fixture
def model(workspace):
    return workspace.train(piped(WALKS), name="walks", tokens="space", order=2, smoothing="mle")


@pytest.fixture
def session(workspace, model):
    session = Session(workspace)
    session.use("walks")
    session.sampler = Sampler(ban=("the",))
    return session


def test_a_text_at_a_dead_end_is_dropped_and_the_rest_keep_their_odds(model):
    found = model.generate(ban="the", samples=600, seed=0)
    counts = Counter(each.text for each in found)
    assert counts.keys() == {"we ran home", "we sat down here now"}
    assert counts["we ran home"] == pytest.approx(400, abs=40)
    assert counts.total() == 600
    assert sum(each.dead_ends for each in found) == pytest.approx(1000, abs=150)
    assert model.generate(ban="the", samples=3, seed=0) == found[:3]


@pytest.mark.parametrize("how", [{}, {"beam": 3}, {"pattern": "we *"}, {"no_stop": True, "max_tokens": 9}])
def test_no_way_of_generating_breaks_a_ban(model, how):
    found = model.generate(ban="the", samples=2, seed=0, **how)
    assert len(found) == 2
    assert not any("the" in each.tokens for each in found)


@pytest.mark.parametrize("how", [{}, {"beam": 3}, {"pattern": "*"}])
def test_min_tokens_is_met_by_a_text_that_the_model_allows(model, how):
    [sample] = model.generate(min_tokens=5, seed=0, **how)
    assert sample.text == "we sat down here now"
    assert sample.log_prob == pytest.approx(math.log(1 / 8))


def test_no_repeat_is_never_broken(workspace):
    text = piped("a b a b c\n" * 3 + "a d\n")
    model = workspace.train(text, tokens="space", order=2, smoothing="mle")
    found = model.generate("a b", no_repeat=1, samples=40, seed=0)
    assert {each.text for each in found} == {"c"}
    with pytest.raises(UserError, match="cut by no-repeat"):
        model.generate("c a d a b", no_repeat=1)


def test_a_text_that_could_go_on_only_with_unk_is_dropped(workspace):
    model = workspace.train(piped("a <unk> c\nb c\n"), tokens="space", order=2, smoothing="mle")
    assert {each.text for each in model.generate(samples=30, seed=0)} == {"b c"}
    with pytest.raises(UserError, match="only <unk>"):
        model.generate("a")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"temperature": 0}, "only possible text.*follow “we up”.*cut by ban"),
        ({"prompt": "up"}, "only possible text.*cut by ban"),
        ({"beam": 1}, "Beam search.*follow “we up”.*cut by ban"),
        ({"min_tokens": 6}, "1,000 texts in a row"),
        ({"prompt": "ran", "min_tokens": 2}, "follow “ran home”.*cut by min-tokens"),
        ({"prompt": "up", "pattern": "*"}, "pattern cannot be met"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(model, options, words):
    with pytest.raises(UserError, match=words):
        model.generate(ban="the", seed=0, **options)


def test_next_gives_a_banned_token_no_probability_though_it_is_the_only_one(model):
    listed = model.next("up", top=0, ban="the", top_p=0.9)
    assert (listed[0].token, listed[0].cut) == ("the", "ban")
    assert not any(each.p_sampled for each in listed)
    assert not any(each.cut_by for each in listed[1:])


def test_the_command_says_how_many_it_dropped_or_fails(model, cli):
    ran = cli("generate", "walks", "--ban", "the", "--samples", 20, "--seed", 0, "--json")
    assert len(ran.rows) == 20
    assert "at a dead end" in ran.err
    refused = cli("generate", "walks", "--ban", "the", "--temperature", 0)
    assert (refused.status != 0, refused.out) == (True, "")


def test_the_labs_measure_continuations_that_stop_at_a_dead_end(workspace, cli):
    workspace.train(piped(TALES.replace(" old ", " <unk> ")), name="tales", tokens="space", smoothing="mle")
    rows = {row["strategy"]: row for row in cli("lab", "decoding", "tales", "--samples", 8, "--json").rows}
    assert rows["ban “the”"]["copied"] > 0
    assert rows["ban “the”"]["perplexity"] < 100  # no token of probability 0 was forced
    assert all(0 <= row["copied"] <= 1 for row in cli("lab", "sparsity", "tales", "--json").rows)


def test_the_stream_stops_and_says_why(session):
    session.set_prompt("we up")
    with pytest.raises(UserError, match="cut by ban"):
        session.step()
    assert session.text() == "we up"
    assert session.view().candidate_list.kept == 0


def test_the_list_of_samples_is_filled(session):
    entries = list(session.draw(SampleList(), silent))
    assert len(entries) == 10
    assert not any("the" in entry.text for entry in entries)


def test_the_beam_view_shows_where_greedy_got_stuck(session):
    trace = session.beam(3, silent)
    assert trace.greedy.text == "we up [dead end]"
    assert trace.by_total.text == "we ran home </s>"
    session.set_prompt("up")
    with pytest.raises(UserError, match="cut by ban"):
        session.beam(3, silent)
