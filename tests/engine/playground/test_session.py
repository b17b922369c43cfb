"""The explorer, as the app drives it."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from engine import UserError
from engine.decoding.ranking import rank_of
from engine.decoding.settings import Sampler
from engine.playground.session import Session
from tests.support.texts import piped


@pytest.fixture
def session(workspace):
    return Session(workspace)


def play(session, tokens):
    for _ in range(tokens):
        session.step()


def test_it_opens_on_the_starter(session):
    view = session.view()
    assert view.model == "starter-kn"
    assert session.text() == "The cat sat on the"
    assert view.candidate_list.chosen.token == "wall"


def test_choosing_differently_makes_a_branch_and_loses_nothing(session):
    session.take()
    play(session, 5)
    first = session.text()
    session.move(-6)
    session.choose(1)
    session.take()
    second = session.text()
    assert len(second.split()) == 6
    assert session.view().branch == (2, 2)
    session.switch_branch(1)
    assert session.text() == first
    assert session.tree.cursor == 5
    assert [branch.tokens for branch in session.tree.branches()] == [5, 6, 1]
    session.rewind()
    session.set_prompt("A dog")
    assert len(list(session.tree.branches())) == 4


def test_the_cursor_shows_the_candidates_as_they_were(session):
    before = session.view().candidate_list
    session.choose(3)
    session.take()
    play(session, 400)
    session.move(-401)
    after = session.view().candidate_list
    assert after.candidates[:10] == before.candidates[:10]
    assert after.selected == 3


def test_candidates_scroll_to_the_last(session):
    session.choose(10**6)
    candidate_list = session.view().candidate_list
    assert candidate_list.selected == candidate_list.vocabulary_size - 1
    assert candidate_list.remaining[-1] == pytest.approx(0, abs=1e-9)


def test_own_words_are_kept_and_marked(session):
    session.type("purple zorp")
    tokens = session.view().changed_tokens
    assert session.text() == "The cat sat on the purple zorp"
    assert tokens[6].unknown is True
    assert tokens[6].typed is True
    assert "zorp" in str(session.notes[-1])


@pytest.mark.parametrize("name", ["kn", "mix"])
def test_the_tokens_kept_from_changes_equal_scoring_afresh(session, adopt, name):
    adopt(name)
    session.use(name)
    session.sampler = Sampler(temperature=0.3)
    tokens = {}
    rng = np.random.default_rng(0)
    moves = [session.step] * 12 + [
        session.take_back,
        lambda: session.move(-9),
        lambda: session.switch_branch(1),
    ]
    for _ in range(300):
        moves[rng.integers(len(moves))]()
        tokens |= session.view().changed_tokens
    while session.explorer.measure_some(1):
        tokens |= session.view().changed_tokens
    ids = np.array([node.token for node in session.tree.path])
    kept = [tokens[position] for position in range(len(ids))]
    assert "".join(token.piece for token in kept) == session.text()
    assert [token.copied for token in kept] == session.model.copies.mark(ids).tolist()
    bits = -session.model.language_model.score(ids) / math.log(2)
    assert [token.stats.surprisal for token in kept] == pytest.approx(bits, abs=1e-3)


def test_everything_comes_back_at_the_next_start(workspace, session, adopt):
    adopt("bigram")
    session.use("bigram")
    session.set_prompt("The zorp")
    play(session, 9)
    session.move(-4)
    session.type("owl")
    play(session, 3)
    session.move(-2)
    session.sampler = Sampler(top_k=7)
    session.save()
    with next(workspace.home.sessions.glob("*.jsonl")).open("a") as file:
        file.write('["token", "torn')
    again = Session(workspace)
    assert again.model.name == "bigram"
    assert again.sampler == Sampler(top_k=7)
    assert again.tree.prompt == "The zorp"
    assert again.text() == session.text()
    assert again.tree.cursor == session.tree.cursor
    assert list(again.tree.branches()) == list(session.tree.branches())


def test_two_sessions_on_one_home_build_one_tree(workspace, session):
    other = Session(workspace)
    for each, word in ((session, "owl"), (other, "fox"), (session, "ran"), (other, "hid")):
        each.type(word)
        each.save()
    assert [branch.text for branch in Session(workspace).tree.branches()][1:] == [" owl ran", " fox hid"]


def test_each_vocabulary_keeps_its_own_text(session, adopt):
    adopt("list-kn", "bigram")
    play(session, 8)
    text = session.text()
    session.use("list-kn")
    assert session.text() == ""
    session.use("bigram")
    assert session.text() == text


def test_each_corpus_keeps_its_own_prompt_across_restarts(workspace, session, adopt):
    adopt("list-kn")
    session.set_prompt("The owl could not")
    session.use("list-kn")
    assert session.text() == ""
    session.set_prompt("ka")
    session.save()
    again = Session(workspace)
    assert again.text() == "ka"
    again.use("starter-kn")
    assert again.text() == "The owl could not"


def test_models_of_one_text_share_the_prompt_whatever_their_tokens(workspace, session, tiny):
    workspace.train(tiny, name="words", tokens="word")
    workspace.train(tiny, name="letters", tokens="char")
    for name, prompt in (("words", "red fox"), ("letters", "blue owl")):
        session.use(name)
        assert session.text() == ("red fox" if name == "letters" else "")
        session.set_prompt(prompt)
    session.use("starter-kn")
    assert session.text() == "The cat sat on the"
    session.save()
    again = Session(workspace)
    again.use("words")
    assert again.text() == "blue owl"


def test_a_copy_of_a_file_is_the_same_corpus(workspace, session, tiny, write):
    workspace.train(tiny, name="first")
    workspace.train(write(tiny.read_text(), "moved/tiny.txt"), name="second")
    session.use("first")
    session.set_prompt("red")
    session.step()
    text = session.text()
    session.use("second")
    assert session.text() == text


def test_two_corpora_with_one_vocabulary_have_a_prompt_each(workspace, session):
    one = workspace.train(piped("aab\naab\nabc\n"), name="one", tokens="char")
    two = workspace.train(piped("aaab\nabc\nab\na\n"), name="two", tokens="char")
    assert one.codec.fingerprint == two.codec.fingerprint
    session.use("one")
    session.set_prompt("ab")
    session.use("two")
    assert session.text() == ""
    session.set_prompt("c")
    session.use("one")
    assert session.text() == "ab"


def test_a_session_that_kept_prompts_only_in_its_trees_opens_whole(workspace, session, adopt):
    adopt("list-kn")
    texts = {}
    for name, prompt in (("list-kn", "ka"), ("starter-kn", "The owl")):
        session.use(name)
        session.set_prompt(prompt)
        play(session, 3)
        texts[name] = session.text()
    session.save()
    (workspace.home.sessions / "session.json").write_text('{"model": "starter-kn"}')
    again = Session(workspace)
    for name, text in texts.items():
        again.use(name)
        assert again.text() == text


def test_two_models_side_by_side(session, adopt, zoo):
    adopt("lstm")
    session.set_rival("lstm")
    session.view()
    play(session, 3)
    session.view()
    session.take_back()
    pairing = session.view().pairing
    rival = zoo.load("lstm").language_model
    ids = session.explorer.context()
    assert pairing.sides[1].per_token == pytest.approx(
        -rival.score(np.array(ids)).mean() / math.log(2), abs=1e-4
    )
    probs = dict(zip(rival.codec.tokens, np.exp(rival.log_probs([rival.read(ids)])[0]), strict=True))
    assert [theirs for _, _, theirs in pairing.rows] == pytest.approx(
        [probs[token] for token, _, _ in pairing.rows], rel=1e-3
    )


def test_why_gives_the_backoff_terms_the_passages_and_the_copied_source(session):
    session.set_prompt("Then the cat sat on the wall and watched the road")
    why = session.why()
    assert sum(row.amount for row in why.explanations[0].rows) == pytest.approx(why.candidate.p)
    assert why.occurrences.passages[0].match.endswith(why.candidate.token)
    assert why.copied.text == "cat sat on the wall and watched the road"


def test_the_text_is_saved_as_text_or_json_and_overwrites_nothing(session):
    play(session, 4)
    session.write(Path("out.txt"))
    session.write(Path("out.json"))
    assert Path("out.txt").read_text() == session.text() + "\n"
    assert (
        "".join(token["text"] for token in json.loads(Path("out.json").read_text())["tokens"])
        == session.text()
    )
    with pytest.raises(UserError, match="already exists"):
        session.write(Path("out.txt"))


def test_a_damaged_last_model_gives_way_to_another(workspace, session, adopt):
    adopt("bigram")
    session.use("bigram")
    session.save()
    (workspace.home.models / "bigram/weights.safetensors").write_bytes(b"")
    again = Session(workspace)
    assert again.model.name == "starter-kn"
    assert "bigram is damaged" in str(again.notes[0])


def test_a_fork_at_the_first_token_is_found_from_further_on(session):
    session.set_prompt("A dog ran")
    session.switch_branch(1)
    assert session.text() == "The cat sat on the"
    assert session.view().branch == (1, 2)


def test_copy_marks_follow_the_model(workspace, session):
    workspace.export_model("starter-kn", "kn.arpa")
    workspace.import_model("kn.arpa", "back")
    session.set_prompt("The cat sat on the wall and watched the road")
    tokens = {}
    for name, copied in (("back", False), ("starter-kn", True), ("back", False)):
        session.use(name)
        tokens |= session.view().changed_tokens
        assert {token.copied for token in tokens.values()} == {copied}


def test_an_end_token_is_not_taken_where_a_sequence_begins(session):
    session.set_prompt("")
    session.explorer.select(rank_of(session.explorer.log_probs(), 0) - 1)
    session.take()
    assert session.view().length == 0
    assert "</s> is never generated here" in str(session.notes[-1])
