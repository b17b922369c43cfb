"""Bans, no-repeat and the repetition penalty."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.decoding.penalties import no_repeat, repetition_penalty
from engine.decoding.rules import History
from tests.support.texts import piped

some_ids = st.lists(st.integers(0, 4), max_size=12)


@given(some_ids.filter(bool), some_ids, st.integers(1, 4), st.floats(0.5, 3))
def test_the_two_limits_on_repeats_agree_with_transformers(prompt, generated, n, penalty):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    log_probs = np.log([0.3, 0.1, 0.2, 0.15, 0.2, 0.05])
    history, ids = History(prompt, generated), torch.tensor([[*prompt, *generated]])
    scores = torch.tensor(log_probs)[None]
    without_repeats = transformers.NoRepeatNGramLogitsProcessor(n)(ids, scores.clone())
    penalised = transformers.RepetitionPenaltyLogitsProcessor(penalty)(ids, scores.clone())
    assert no_repeat(log_probs, history, n).tolist() == without_repeats[0].tolist()
    assert repetition_penalty(log_probs, history, penalty) == pytest.approx(penalised[0].numpy())


def test_the_penalty_comes_before_temperature_and_top_k(zoo):
    listed = zoo.load("kn").next("The wall and the", top=0, repetition_penalty=3, temperature=0.5, top_k=4)
    weights = {each.token: each.p ** (6 if each.penalised else 2) for each in listed}
    kept = sorted(weights, key=weights.get)[-4:]
    assert {each.token for each in listed if each.penalised} == {"The", "wall", "and", "the"}
    expected = {token: weights[token] / sum(map(weights.get, kept)) for token in kept}
    assert {each.token: each.p_sampled for each in listed if each.p_sampled} == pytest.approx(expected)


def test_the_candidates_say_what_cut_them(zoo):
    listed = zoo.load("kn").next(
        "on the roof and on the", top=0, ban=["Wall", "the floor", "a road"], no_repeat=2
    )
    cuts = {each.token: each.cut for each in listed if each.cut_by}
    assert cuts == {"wall": "ban", "floor": "ban", "roof": "no-repeat"}
    assert sum(each.p_sampled for each in listed) == pytest.approx(1)


@pytest.mark.parametrize("tokens", ["word", "subword", "space"])
def test_a_word_is_banned_whole_in_any_case_and_spelling(workspace, tokens):
    model = workspace.train("starter", tokens=tokens, order=2)
    texts = " ".join(each.text for each in model.generate(ban=["the", "it was"], samples=600, seed=0))
    assert not re.search(r"(?i)\bthe\b|\bit\s+was\b", texts)
    assert all(re.search(rf"\b{word}\b", texts) for word in ("there", "other", "it", "was"))


def test_a_word_cannot_be_spelled_round_a_ban_in_smaller_subwords(workspace):
    model = workspace.train("starter", tokens="subword", order=2)

    def cut_after(prompt):
        return {each.token for each in model.next(prompt, top=0, ban="cat") if each.cut_by}

    assert {"t", "T", " cat"} <= cut_after("one ca")
    assert "t" not in cut_after("one bobca")


def test_among_characters_a_letter_is_banned_everywhere(zoo):
    texts = "".join(each.text for each in zoo.load("list-kn").generate(ban=["e", "ng"], samples=100, seed=0))
    assert "n" in texts
    assert "g" in texts
    assert "e" not in texts


@pytest.mark.parametrize("tokens", ["word", "subword"])
def test_chinese_is_banned_though_it_has_no_spaces_and_its_subwords_may_be_bytes(workspace, tokens):
    text = piped(
        "春眠不覺曉\n春風又一年\n春風吹又生\n夜來風雨聲\n" + "".join(f"春風{n}\n春眠{n}\n" for n in range(20))
    )
    model = workspace.train(text, tokens=tokens, order=3, **({"pieces": 258} if tokens == "subword" else {}))
    free, banned = (
        "\n".join(each.text for each in model.generate(samples=100, seed=0, ban=ban)) for ban in ([], "春風")
    )
    assert "春風" in free
    assert "春風" not in banned
    assert "春眠" in banned


def test_beam_search_heeds_them_and_reports_the_models_own_probability(zoo):
    model = zoo.load("lstm")
    options = {"beam": 4, "max_tokens": 30, "no_stop": True}
    [free] = model.generate("The cat", **options)
    favourite = max(filter(str.isalpha, free.tokens), key=free.tokens.count).lower()
    [constrained] = model.generate("The cat", **options, ban=favourite, no_repeat=2, repetition_penalty=1.2)
    pairs = list(zip(constrained.ids, constrained.ids[1:], strict=False))
    assert favourite not in map(str.lower, constrained.tokens)
    assert len(set(pairs)) == len(pairs)
    ids = np.array([*model.codec.encode_prompt("The cat").ids, *constrained.ids])
    assert constrained.log_prob == pytest.approx(model.language_model.score(ids)[2:].sum(), abs=1e-3)


def test_the_penalty_changes_which_text_the_beam_finds(zoo):
    options = {"beam": 3, "max_tokens": 30, "no_stop": True}
    [free], [penalised] = (zoo.load("bigram").generate(**options, repetition_penalty=r) for r in (1, 5))
    assert len(set(penalised.ids)) > 2 * len(set(free.ids))


@pytest.mark.parametrize("options", [{"ban": ""}, {"ban": "a" * 201}, {"ban": [3]}, {"beam": 2, "top_k": 3}])
def test_what_makes_no_sense_is_refused(zoo, options):
    with pytest.raises(UserError):
        zoo.load("kn").generate(**options)
