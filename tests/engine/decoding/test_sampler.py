import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.base.arrays import log
from engine.base.messages import in_english
from engine.base.settings import specs
from engine.book.sampling import greedy
from engine.decoding.candidates import candidates
from engine.decoding.generation import Prompt, generate_batch, generate_steps
from engine.decoding.penalties import PENALTIES
from engine.decoding.rules import History, Rules
from engine.decoding.sampler import WARPERS, LogitsProcessors
from engine.decoding.settings import Sampler
from tests.support.catalogue import pseudo, pseudo_catalogue, speaking
from tests.support.models import Scripted

CODEC = Scripted(lambda _: np.zeros(10)).codec
MID_SEQUENCE = History(prompt=[2])


def distribution(probs, dtype=np.float64, **settings):
    """The sampler's, over the ordinary tokens. Those are ids 2 and up."""
    log_probs = log(np.array([0, 0, *probs])).astype(dtype).astype(float)
    return LogitsProcessors.of(Sampler(**settings), Rules(CODEC)).apply(log_probs, MID_SEQUENCE)


def sampled(probs, dtype=np.float64, **settings):
    return distribution(probs, dtype, **settings).probs_of(2 + np.arange(len(probs))).tolist()


def generated(model, penalty, prompt, length):
    warpers = {"greedy": lambda logits, history: greedy(logits)}
    processors = LogitsProcessors(Rules(model.codec), {"own": penalty}, warpers)
    rngs = [np.random.default_rng(0)]
    [continuation] = generate_batch(model, [Prompt.read(model, prompt)], processors, rngs, length)
    return continuation.tokens


def plainly(probs, temperature, top_k, top_p, min_p):
    """The sampler, from its definition."""

    def renormalised(pairs):
        total = sum(p for _, p in pairs)
        return [(token, p / total) for token, p in pairs]

    tempered = [(token, p ** (1 / temperature)) for token, p in enumerate(probs)]
    kept = renormalised(sorted(tempered, key=lambda pair: -pair[1]))
    kept = renormalised(kept[: top_k or None])
    if top_p < 1:
        size = 1
        while sum(p for _, p in kept[:size]) < top_p - 1e-6:
            size += 1
        kept = kept[:size]
    _, best_p = kept[0]
    kept = renormalised([(token, p) for token, p in kept if p >= min_p * best_p * (1 - 1e-6)])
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
    probs = [0.6, 0.3, 0.1]
    listed = candidates(log(np.array([0, 0, *probs])), distribution(probs, top_k=2), CODEC, 3)
    assert [candidate.p for candidate in listed] == pytest.approx(probs)
    assert [candidate.p_sampled for candidate in listed] == pytest.approx([2 / 3, 1 / 3, 0])
    assert [candidate.cut for candidate in listed] == [None, None, "top-k"]


def test_each_step_records_which_setting_cut_what():
    model = Scripted(lambda _: [0.05, 0.3, 0.35, 0.2, 0.1])
    processors = LogitsProcessors.of(Sampler(top_k=3, top_p=0.8), Rules(model.codec))
    [step] = generate_steps(
        model, Prompt.read(model, [2]), processors, np.random.default_rng(0), max_tokens=1
    )
    listed = candidates(step.log_probs, step.distribution, model.codec, 5)
    cuts = {candidate.token: candidate.cut for candidate in listed}
    assert cuts == {"a": None, "<unk>": "never generated", "b": None, "c": "top-p", "</s>": "top-k"}


def test_no_token_is_made_up_when_only_unk_is_possible():
    only_unk = np.array([-np.inf, 0, -np.inf])
    left = LogitsProcessors.of(Sampler(top_p=0.5), Rules(CODEC)).apply(only_unk, MID_SEQUENCE)
    assert left.tokens.tolist() == []
    assert "only <unk>" in left.dead_end.explanation


def test_draws_follow_the_distribution():
    reshaped = distribution([0.1, 0.6, 0.3], top_k=2)
    rng = np.random.default_rng(0)
    draws = [reshaped.draw(rng) for _ in range(6000)]
    assert np.bincount(draws) / 6000 == pytest.approx([0, 0, 0, 2 / 3, 1 / 3], abs=0.02)


def never_again(logits, history):
    new_logits = logits.copy()
    new_logits[[*history.prompt, *history.generated]] = -np.inf
    return new_logits


def test_a_processor_sees_the_prompt_and_all_that_has_been_generated():
    model = Scripted(lambda _: [0, 0, 0.4, 0.3, 0.2, 0.1])
    assert generated(model, never_again, prompt=[3], length=3) == [2, 4, 5]


def test_a_processor_that_leaves_nothing_stops_the_text():
    model = Scripted(lambda _: [0, 0, 0.4, 0.6])
    assert generated(model, never_again, prompt=[3], length=3) == [2]


def test_every_setting_of_the_sampler_has_a_processor():
    assert [*WARPERS, *PENALTIES] == list(specs(Sampler))


def test_labels_are_translated_and_what_scripts_read_is_not():
    sampler, probs = Sampler(temperature=0, ban=("the",)), [0.6, 0.4]
    with speaking(pseudo_catalogue()):
        _, second = candidates(log(np.array([0, 0, *probs])), distribution(probs, temperature=0), CODEC, 2)
        assert pseudo("greedy") in sampler.label
        assert pseudo("greedy") in second.sampler_effect
        assert str(sampler) == in_english(sampler.label) == "greedy, ban “the”"
        assert second.cut == "greedy"


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"temperature": 0},
        {"top_k": 7},
        {"temperature": 1.5, "top_p": 0.99},
        {"min_p": 0.1},
        {"no_repeat": 1},
    ],
)
def test_the_quick_draw_gives_the_token_that_the_whole_distribution_would(zoo, settings):
    model = zoo.load("kn").language_model
    processors = LogitsProcessors.of(Sampler(**settings), Rules(model.codec))
    for seed, token in enumerate(range(0, 400, 2)):
        history, [log_probs] = History([token]), model.log_probs([model.read([token])])
        distribution = processors.apply(log_probs, history)
        expected = distribution.draw(np.random.default_rng(seed)), len(distribution.tokens) > 1
        assert processors.draw(log_probs, history, np.random.default_rng(seed)) == expected
