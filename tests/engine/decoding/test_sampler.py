import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.decoding.sampler import apply
from engine.decoding.settings import Sampler
from engine.decoding.steps import candidates, generate
from tests.support.models import Scripted


def sampled(probs, dtype=np.float64, **settings):
    odds = apply(Sampler(**settings), np.log(probs).astype(dtype).astype(float))
    return odds.of(np.arange(len(probs))).tolist()


def plainly(probs, temperature, top_k, top_p, min_p):
    """The sampler, from its definition."""

    def renormalised(pairs):
        return [(token, p / sum(q for _, q in pairs)) for token, p in pairs]

    kept = renormalised(
        sorted(((t, p ** (1 / temperature)) for t, p in enumerate(probs)), key=lambda x: -x[1])
    )
    kept = renormalised(kept[: top_k or None])
    if top_p < 1:
        kept = next(kept[:n] for n in range(1, len(kept) + 1) if sum(p for _, p in kept[:n]) >= top_p - 1e-6)
    kept = renormalised([(token, p) for token, p in kept if p >= min_p * kept[0][1] * (1 - 1e-6)])
    return [dict(kept).get(token, 0) for token in range(len(probs))]


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=9),
    st.floats(0.1, 4),
    st.integers(0, 9),
    st.floats(0, 1),
    st.floats(0, 1),
)
def test_the_sampler_agrees_with_its_definition(counts, temperature, top_k, top_p, min_p):
    probs = [count / sum(counts) for count in counts]
    settings = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    assert sampled(probs, **settings) == pytest.approx(plainly(probs, **settings))


@pytest.mark.parametrize("temperature", [0, 1e-6])
def test_a_cold_sampler_is_greedy_and_ties_go_to_the_lower_id(temperature):
    assert sampled([0.2, 0.4, 0.4], temperature=temperature) == [0, 1, 0]


@pytest.mark.parametrize(
    "bad", [{"temperature": -1}, {"temperature": float("nan")}, {"top_p": 1.5}, {"top_k": 0.5}]
)
def test_a_bad_setting_is_refused_with_its_range(bad):
    with pytest.raises(UserError, match=r"cannot be .* from 0 to"):
        Sampler(**bad)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_top_p_allows_for_rounding(dtype):
    probs = [0.5, 0.25, 0.125, 0.125]
    assert sampled(probs, dtype, top_p=0.75) == pytest.approx([2 / 3, 1 / 3, 0, 0])
    assert sampled(probs, dtype, top_p=1) == pytest.approx(probs)


def test_top_k_changes_only_the_sampled_column():
    model = Scripted(lambda _: [0, 0, 0.6, 0.3, 0.1])
    [log_probs] = model.log_probs([()])
    listed = candidates(log_probs, apply(Sampler(top_k=2), log_probs), model.codec, 3)
    assert [c.p for c in listed] == pytest.approx([0.6, 0.3, 0.1])
    assert [c.p_sampled for c in listed] == pytest.approx([2 / 3, 1 / 3, 0])
    assert [c.cut for c in listed] == [None, None, "top-k"]


def test_each_step_records_which_filter_cut_what():
    model, sampler = Scripted(lambda _: [0.05, 0.3, 0.35, 0.2, 0.1]), Sampler(top_k=3, top_p=0.8)
    [step] = next(generate(model, [[2]], sampler, [np.random.default_rng(0)], 1, top=5)).values()
    cuts = {candidate.token: candidate.cut for candidate in step.candidates}
    assert cuts == {"a": None, "<unk>": "never generated", "b": None, "c": "top-p", "</s>": "top-k"}


def test_one_token_survives_when_only_unk_is_possible():
    assert apply(Sampler(), np.array([-np.inf, 0, -np.inf]), (1,)).tokens.tolist() == [0]


def test_draws_follow_the_odds():
    odds, rng = apply(Sampler(top_k=2), np.log([0.1, 0.6, 0.3])), np.random.default_rng(0)
    assert np.bincount([odds.draw(rng) for _ in range(6000)]) / 6000 == pytest.approx(
        [0, 2 / 3, 1 / 3], abs=0.02
    )
