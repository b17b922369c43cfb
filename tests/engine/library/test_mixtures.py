"""Mixtures of different texts, and weights that are set by hand."""

import numpy as np
import pytest

from engine import UserError
from engine.playground.session import Session
from tests.support.texts import TALES, in_words

SEA = "The whale dives.\nThe gull cries “land”.\nThe whale sings.\n"


@pytest.fixture
def both(workspace, adopt, write):
    adopt("kn", "lstm")
    workspace.train(write(SEA, "sea.txt"), name="sea", order=2)
    workspace.mix("kn", "sea", name="both")
    return workspace.load("both")


def probs(model, prompt):
    return {each.token: each.p for each in model.next(prompt, top=0)}


def test_models_of_different_texts_are_averaged_word_by_word(workspace, both):
    tales, sea, mixed = (probs(workspace.load(name), "The") for name in ("kn", "sea", "both"))
    assert mixed.keys() == tales.keys() | sea.keys()
    assert sum(mixed.values()) == pytest.approx(1)
    assert mixed["The"] == pytest.approx((tales["The"] + sea["The"]) / 2)
    share_of_unknown = tales["<unk>"] / (len(sea.keys() - tales.keys()) + 1)
    assert mixed["whale"] == pytest.approx((sea["whale"] + share_of_unknown) / 2)
    assert "different texts" in in_words(both.run.notes)


@pytest.mark.parametrize("text", ["The whale sat on the wall.", 'The gull cries "land" to the fox.'])
def test_scoring_agrees_with_stepping_and_a_mixture_of_it_stays_flat(workspace, both, text):
    listing = workspace.mix("both", "lstm", cache=True, weights=[1, 2, 3, 4])
    assert listing.run.sizes == {"kn": 0.1, "sea": 0.2, "lstm": 0.3, "cache": 0.4}
    model = workspace.load(listing.name).language_model
    ids = model.codec.encode([text]).ids
    stepped = [model.log_probs([model.read(ids[:at].tolist())])[0, token] for at, token in enumerate(ids)]
    assert model.score(ids) == pytest.approx(np.array(stepped), abs=1e-4)


def test_it_has_seen_both_texts_and_travels_in_a_zip(workspace, both):
    workspace.export_model("both", "both.zip", with_text=True)
    moved = workspace.load(workspace.import_model("both.zip").name)
    assert probs(moved, "The whale") == probs(both, "The whale")
    assert moved.generate("The whale", pattern="dives.", mark=True)[0].copied
    assert moved.evaluate(text=SEA).trained_on
    assert "sea: Kneser-Ney, worked out" in repr(moved.why("The", "whale"))


def test_it_holds_out_nothing_that_another_part_has_seen(workspace, adopt, write):
    adopt("kn")
    other = workspace.train(write(TALES[: len(TALES) // 2]), name="half", order=2)
    mixed = workspace.load(workspace.mix("kn", "half").name)
    held_out = mixed.codec.decode(mixed.corpus.valid.ids.tolist(), mixed.corpus.valid.spellings)
    assert 0 < len(mixed.corpus.valid.ids) < 0.7 * len(workspace.load("kn").corpus.valid.ids)
    assert other.evaluate(text=held_out).seen_share < 0.03


def test_valid_fits_the_weights_of_different_texts(workspace, both, write):
    listing = workspace.mix("kn", "sea", valid=write("The gull dives.\nThe gull sings.\n"))
    assert listing.run.sizes["sea"] > 0.8


@pytest.mark.parametrize("weights", ["1", "1,2,3", "1,-1", "0,0", "a,b", "nan,1", "1,nan", "inf,1"])
def test_bad_weights_are_refused(workspace, both, weights):
    with pytest.raises(UserError, match="Give 2 numbers"):
        workspace.mix("kn", "sea", weights=weights)


def test_subword_tokens_of_different_texts_do_not_mix(workspace, write):
    for name, text in {"a": SEA, "b": TALES[:3000]}.items():
        workspace.train(write(text), name=name, tokens="subword")
    with pytest.raises(UserError, match="different subword tokens"):
        workspace.mix("a", "b")


def test_weights_turn_by_hand_come_back_at_the_next_start_and_leave_the_model_alone(workspace, both):
    session = Session(workspace)
    session.use("both")
    session.set_prompt("The")
    for _ in range(12):
        session.adjust_weight("sea", 1)
    assert session.view().weights == {"kn": 0, "sea": 1}
    assert np.exp(session.explorer.log_probs().max()) == pytest.approx(
        probs(workspace.load("sea"), "The")["whale"]
    )
    session.adjust_weight("sea", -1)
    session.save()
    assert Session(workspace).view().weights == pytest.approx({"kn": 0.05, "sea": 0.95})
    assert workspace.load("both").language_model.named_weights() == {"kn": 0.5, "sea": 0.5}


@pytest.mark.parametrize("reading", [{"lowercase": True}, {"raw": True, "language": "de"}])
def test_one_text_that_is_read_in_two_ways_gets_fitted_weights(workspace, write, reading):
    path = write(TALES.replace("the wall", "the wall &amp; Dr. Gate"))
    workspace.train(path, name="usual")
    other = workspace.train(path, name="other", order=1, **reading)
    assert other.corpus.summary.fingerprint != workspace.listing("usual").corpus.fingerprint
    run = workspace.mix("usual", "other").run
    assert run.sizes["usual"] > 0.8
    assert "weights are equal" not in in_words(run.notes)


def test_equal_weights_come_with_their_true_reason(workspace, write):
    path = write(TALES)
    workspace.train(path, name="held-out")
    workspace.train(path, name="whole", valid=write(SEA, "sea.txt"), lowercase=True)
    assert "no validation text in common" in in_words(workspace.mix("held-out", "whole").run.notes)
    tiny = [workspace.train(write(SEA), lowercase=lowercase) for lowercase in (False, True)]
    assert "There is no validation text" in in_words(workspace.mix(tiny).run.notes)


def test_a_mixture_that_is_no_better_than_a_uniform_guess_is_said_to_be(cli, workspace):
    for name in ("a", "b"):
        workspace.train("starter", name=name, order=4, smoothing="add", alpha=1000)
    assert "than a uniform guess" in cli("mix", "a", "b", "--name", "both").out
    assert "both: It does hardly better than a uniform guess" in cli("models").err
