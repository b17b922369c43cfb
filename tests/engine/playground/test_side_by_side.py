"""Several models, each writing its own text; and two models reading one."""

import math

import numpy as np
import pytest

from engine import UserError
from engine.decoding.settings import Sampler
from engine.playground.session import Session
from engine.playground.side_by_side import Entrant, Lineup, Writer, open_draft, weakest_first

PURE = Sampler(temperature=1, top_p=1)


@pytest.fixture
def session(workspace):
    return Session(workspace)


def writer_of(session, name, prompt="The cat", seed=3):
    lineup = Lineup(session)
    writer = lineup.writer(lineup.entrants[name])
    writer.begin(prompt, seed)
    return writer


def test_the_suggestion_has_the_model_in_use_and_an_ngram_and_then_the_others_of_its_text(session, adopt):
    adopt("bigram", "lstm", "gru", "rnn", "transformer", "list-kn")
    session.use("transformer")
    scores = {each.name: each.run.valid_perplexity for each in session.workspace.models()}
    del scores["list-kn"]
    by_weakness = sorted(scores, key=scores.get, reverse=True)

    def suggested(most):
        return [each.name for each in Lineup(session).suggested(most)]

    assert suggested(9) == by_weakness
    assert set(suggested(3)) == {"transformer", "starter-kn", "lstm"}
    assert set(suggested(2)) == {"transformer", "starter-kn"}
    assert suggested(1) == ["transformer"]


def test_only_perplexities_that_compare_are_put_in_order():
    entrants = [("gpt", None, None), ("a", 50, 1), ("char", 4, 2), ("b", 90, 1), ("char2", 200, 2)]
    ordered = weakest_first([Entrant(name, "", score, measured_on=on) for name, score, on in entrants])
    assert [each.name for each in ordered] == ["b", "a", "char2", "char", "gpt"]


def test_a_lone_model_is_joined_by_ngrams_that_equal_trained_ones_and_are_not_saved(session, workspace):
    lineup = Lineup(session)
    drafts = [lineup.writer(each).draft(PURE) for each in lineup.suggested(4)]
    assert [draft.order for draft in drafts] == [1, 2, 3, 6]
    assert workspace.home.names() == ["starter-kn"]
    bigram = workspace.train("starter", name="two", order=2)
    assert drafts[1].entrant.perplexity == pytest.approx(bigram.run.valid_perplexity, rel=1e-4)


def test_a_writer_draws_each_token_by_the_models_probabilities_and_the_seed(session):
    writer, model = writer_of(session, "starter-kn"), session.model
    writer.keep_pace(12, PURE)
    ids, rng = model.codec.encode_prompt("The cat").ids.tolist(), np.random.default_rng(3)
    for _ in range(13):
        probs = np.exp(model.language_model.log_probs([model.language_model.read(ids)])[0])
        probs[model.codec.tokens.index("<unk>")] = 0
        probs /= probs.sum()
        ids.append(int((probs.cumsum() > rng.random()).argmax()))
    draft = writer.draft(PURE)
    assert list(draft.ids) == ids[2:-1]
    assert draft.candidates[0].p_sampled == pytest.approx(probs.max(), rel=1e-4)


def test_a_character_model_keeps_pace_and_catches_up(session, adopt):
    adopt("list-kn")
    writer = writer_of(session, "list-kn", prompt="")
    writer.keep_pace(4, PURE, seconds=-1)
    assert len(writer.draft(PURE).ids) == 1
    writer.keep_pace(4, PURE, most=1)
    assert len(writer.draft(PURE).ids) == 6
    writer.keep_pace(4, PURE)
    assert len(writer.draft(PURE).ids) == 20


def test_the_copied_share_is_of_the_written_tokens(session):
    prompt, sampler = "The cat sat on the wall and watched", Sampler(temperature=0.3)
    writer = writer_of(session, "starter-kn", prompt)
    for words in range(60):
        writer.keep_pace(words, sampler)
        draft = writer.draft(sampler)
    lead = session.model.codec.encode_prompt(prompt).ids.tolist()
    marks = session.model.copies.mark([*lead, *draft.ids])
    assert 0 < draft.copied == pytest.approx(marks[len(lead) :].mean())


@pytest.mark.parametrize(("kind", "has_blank_line"), [("pretrained", False), ("ngram", True)])
def test_only_an_imported_model_is_kept_from_blank_lines(workspace, write, kind, has_blank_line):
    text = write("".join(f"line {number}\nand\n\n" for number in range(200)))
    model = workspace.train(text, name="gaps", order=3, tokens="char", unit="none").language_model
    writer = Writer(Entrant("gaps", kind), model, None)
    writer.keep_pace(40, PURE)
    written = model.codec.decode(writer.draft(PURE).ids)
    assert "\n" in written
    assert ("\n\n" in written) == has_blank_line


def test_a_dead_end_is_told_without_advice_to_take_a_token_back(session, workspace):
    workspace.train("starter", name="plain", order=3, smoothing="mle")
    writer = writer_of(session, "plain")
    with pytest.raises(UserError, match="dead end") as raised:
        writer.keep_pace(2000, Sampler(no_repeat=1))
    assert "back" not in str(raised.value)


def test_a_draft_becomes_the_sessions_text_even_from_half_a_word(session, adopt):
    adopt("lstm")
    writer = writer_of(session, "lstm", prompt="The mil")
    writer.keep_pace(5, PURE)
    draft = writer.draft(PURE)
    open_draft(session, draft)
    assert session.model.name == "lstm"
    assert session.text() == "".join(token.piece for token in draft.changed_tokens.values())
    assert session.text().startswith("The mil")


def test_a_model_in_use_that_was_deleted_still_writes(session, workspace):
    workspace.delete("starter-kn")
    lineup = Lineup(session)
    orders = [lineup.writer(each).draft(PURE).order for each in lineup.suggested(2)]
    assert orders == [1, 3]


def test_a_pairing_has_each_recent_tokens_surprisal_under_both_models(session, adopt, zoo):
    adopt("lstm", "list-kn")
    session.set_prompt("The fox ran home. " * 12 + "The zyzzyva sat ")
    session.set_rival("lstm")
    recent, ids = session.view().pairing.recent, np.array(session.explorer.context())
    assert [each.token for each in recent[-3:]] == ["The", "zyzzyva", "sat"]
    assert recent[-2].ours is recent[-2].theirs is None
    ours, theirs = (
        -each.language_model.score(ids) / math.log(2) for each in (session.model, zoo.load("lstm"))
    )
    for each in recent[:-2]:
        assert (each.ours, each.theirs) == pytest.approx(
            (ours[each.position], theirs[each.position]), abs=1e-3
        )
    session.set_rival("list-kn")
    assert session.view().pairing.recent == ()
