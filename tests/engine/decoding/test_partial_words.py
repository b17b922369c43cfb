"""A prompt that ends in the middle of a word."""

import math
from collections import Counter
from dataclasses import replace

import pytest

from engine import UserError
from engine.base.progress import silent
from engine.decoding.settings import Sampler
from engine.playground.samples import SampleList
from engine.playground.session import Session
from tests.support.texts import piped

TEXT = "a big dog ran\n" * 4 + "a big tiger slept\n" * 3 + "a big tick bit\n" + "Tim couldn’t go to town\n"


@pytest.fixture(params=["word", "space"])
def model(request, workspace):
    return workspace.train(piped(TEXT), name="m", tokens=request.param, unit="line", order=2, smoothing="mle")


@pytest.fixture
def session(workspace, model):
    session = Session(workspace)
    session.use("m")
    session.sampler = Sampler(temperature=0)
    session.set_prompt("a big ti")
    return session


def test_the_word_is_finished_by_the_models_probabilities(model):
    found = model.generate("a big ti", samples=400, seed=0)
    counts = Counter((each.lead, each.text) for each in found)
    assert counts.keys() == {("a big ti", "ger slept"), ("a big ti", "ck bit")}
    assert counts["a big ti", "ger slept"] == pytest.approx(300, abs=30)


def test_next_lists_the_words_that_finish_it_and_the_sampler_acts_among_them(model):
    listed = model.next("a big ti", top=0)
    assert [each.token for each in listed] == ["tiger", "tick"]
    assert [each.p for each in listed] == pytest.approx([3 / 8, 1 / 8])
    assert [each.p_sampled for each in listed] == pytest.approx([3 / 4, 1 / 4])
    assert [each.p_sampled for each in model.next("a big ti", temperature=0.5)] == pytest.approx([0.9, 0.1])
    assert [each.p_sampled for each in model.next("a big ti", top_k=1)] == [1, 0]
    assert model.why("a big ti", "tiger") == model.why("a big", "tiger")


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"temperature": 0}, "ger slept"),
        ({"beam": 2}, "ger slept"),
        ({"beam": 2, "ban": "tiger"}, "ck bit"),
        ({"pattern": "bit"}, "ck bit"),
        ({"pattern": "_", "top_k": 1}, "ger slept"),
    ],
)
def test_every_way_of_generating_finishes_it(model, options, text):
    [sample] = model.generate("a big ti", **options)
    assert (sample.lead, sample.text) == ("a big ti", text)
    assert sample.log_prob == pytest.approx(math.log(3 / 8 if text == "ger slept" else 1 / 8))


@pytest.mark.parametrize(
    ("prompt", "whole"),
    [
        ("Ti", "Tim couldn’t go to town"),
        ("A  BIG TIG", "A  BIG TIGer slept"),
        ("Tim couldn'", "Tim couldn't go to town"),
        ("zorp big tic", "zorp big tick bit"),
    ],
)
def test_letter_case_and_quotes_are_read_as_in_any_prompt(model, prompt, whole):
    [sample] = model.generate(prompt, temperature=0)
    assert (sample.lead, prompt + sample.text) == (prompt, whole)


def test_a_lowercase_model_reads_it_in_lower_case(workspace):
    model = workspace.train(piped(TEXT), tokens="word", lowercase=True)
    assert {each.token for each in model.next("a big Ti")} == {"tiger", "tick", "tim"}


@pytest.mark.parametrize("prompt", ["a big ti ", "a big ti\n", "a big zo", "go to", "a ti big", "a big <"])
def test_any_other_last_word_is_read_as_it_stands(model, prompt):
    assert len(model.next(prompt, top=0)) == len(model.codec.tokens)


def test_a_text_to_score_and_a_ban_are_not_prompts(model):
    assert len(model.score("a big ti").steps) == 4
    assert not any(each.cut_by for each in model.next("a big", ban="ti"))


def test_a_word_that_the_model_rules_out_there_is_refused(model):
    with pytest.raises(UserError, match="probability 0 to every word beginning “ti”"):
        model.generate("a ti")


def test_the_commands_do_not_call_it_unknown(model, cli):
    ran = cli("generate", "m", "--prompt", "a big tic", "--json")
    assert (ran.json["text"], ran.json["tokens"][0], ran.json["unknown"]) == ("k bit", "tick", [])
    assert "finishes “tic”" in ran.err
    assert cli("next", "m", "--prompt", "a big tic", "--json").json["unknown"] == []


def test_the_playground_shows_it_and_offers_the_words_that_finish_it(session):
    view = session.view()
    assert [view.changed_tokens[place].piece for place in range(view.length)] == ["a", " big", " ti"]
    assert view.cursor == 3
    assert [each.token for each in view.candidate_list.candidates] == ["tiger", "tick"]
    session.step()
    session.step()
    assert session.text() == "a big tiger slept"
    session.rewind()
    assert session.text() == "a big ti"
    session.choose(9)
    session.take()
    assert session.text() == "a big tick"
    session.take_back()
    session.take_back()
    assert session.text() == "a big"
    assert session.view().candidate_list.candidates[0].token == "dog"


def test_the_cursor_passes_it_in_one_move(session):
    cursors = []
    for change in (-1, -1, 1, 1, 1):
        session.move(change)
        cursors.append(session.view().cursor)
    assert cursors == [2, 1, 2, 3, 3]


def test_it_comes_back_at_the_next_start_and_goes_with_its_prompt(workspace, session):
    session.save()
    again = Session(workspace)
    again.step()
    assert again.text() == "a big tiger"
    again.set_prompt("a big")
    again.step()
    assert again.text() == "a big dog"


@pytest.mark.parametrize(("words", "text"), [("ck bit", "a big tick bit"), ("dog", "a big ti dog")])
def test_the_users_own_words_finish_it_or_follow_it(session, words, text):
    session.type(words)
    assert session.text() == text


def test_the_beam_view_and_the_list_of_samples_finish_it(session):
    assert session.beam(2, silent).by_total.text == "tiger slept </s>"
    entry, *_ = session.draw(SampleList(setup=session.setup()), silent)
    assert entry.whole_text == "a big tiger slept"
    session.open_sample(entry)
    assert session.text() == "a big tiger slept\n"
    session.open_sample(replace(entry, ids=entry.ids[1:]))  # as it was drawn when “ti” was read as <unk>
    assert session.text() == "a big ti slept\n"
