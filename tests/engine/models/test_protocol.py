"""What holds for every kind of model."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine import UserError
from engine.corpus.tokenisers.base import END
from engine.models.cache import Cache
from engine.models.neural.modules import StatefulModel, WindowedModel
from engine.training.mixture import fit_weights

SAVED = ["kn", "bigram", "lstm", "gru", "rnn", "mix", "cached", "list-kn", "list-lstm", "list-mix"]
SAVED += ["feedforward", "transformer", "list-feedforward", "list-transformer"]
some_ids = st.lists(st.integers(0, 12), min_size=1, max_size=25)


@pytest.fixture(scope="module", params=[*SAVED, "windowed", "list-windowed", "stateful", "list-stateful"])
def model(request, zoo):
    if request.param in SAVED:
        return zoo.load(request.param).language_model
    way = WindowedModel if "windowed" in request.param else StatefulModel
    trained = zoo.load("list-lstm" if "list" in request.param else "lstm").language_model
    return way("any module", trained.codec, trained.network, window=5)


def stepped(model, ids, reset=False):
    state = model.start()
    scores = []
    for token in ids:
        [log_probs] = model.log_probs([state])
        assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-5)
        scores.append(log_probs[token])
        if reset and token == END:
            state = model.start()
        else:
            [state] = model.advance([state], [token])
    return scores, state


@settings(max_examples=12)
@given(some_ids, st.booleans())
@example(ids=[0, 0, 3, 4, 5, 6, 7, 8, 0, 3], reset=True)
def test_distributions_sum_to_one_and_stepping_agrees_with_scoring(model, ids, reset):
    assert model.score(np.array(ids), reset=reset) == pytest.approx(stepped(model, ids, reset)[0], abs=1e-4)


@settings(max_examples=8)
@given(some_ids, some_ids)
def test_reading_and_batching_agree_with_stepping(model, first, second):
    states = [model.read(first), model.read(second)]
    before = model.log_probs(states)
    together = model.log_probs(model.advance(states, [3, 0]))
    alone = [model.log_probs([stepped(model, ids)[1]])[0] for ids in ([*first, 3], [*second, 0])]
    np.testing.assert_allclose(together, alone, atol=1e-4)
    np.testing.assert_array_equal(model.log_probs(states), before)  # a state is never changed


@pytest.mark.parametrize("kind", ["lstm", "feedforward", "transformer"])
def test_running_text_carries_its_state_and_a_list_does_not(zoo, kind):
    for name, carries in ((kind, True), (f"list-{kind}", False)):
        model = zoo.load(name).language_model
        after_sequence, fresh = model.log_probs([model.read([5, 6, 0]), model.start()])
        assert np.allclose(after_sequence, fresh, atol=1e-5) != carries


def test_leaving_a_token_out_is_what_it_says(zoo):
    model = zoo.load("lstm").language_model
    [explanation] = model.explain([5, 6, 7], 8)
    whole, without = model.log_probs([model.read([5, 6, 7]), model.read([5, 7])])[:, 8]
    assert explanation.rows[1].amount == pytest.approx((whole - without) / math.log(2), abs=1e-4)


@pytest.mark.parametrize("name", ["kn", "lstm"])
def test_a_cache_forgets_past_its_window(zoo, name):
    model = zoo.load(name)
    cache = Cache(model.codec, model.language_model if name == "lstm" else None, window=70, sharpness=9.0)
    ids = model.corpus.test.ids[:400]
    scores, state = stepped(cache, ids.tolist())
    np.testing.assert_allclose(cache.score(ids), scores, atol=1e-3)
    for ending in (state, cache.read(ids.tolist())):
        assert set(np.flatnonzero(np.isfinite(cache.log_probs([ending])[0]))) == set(ids[-70:])


def test_mixture_weights_are_the_maximum_likelihood_ones():
    assert fit_weights(np.log([[1, 1, 1, 1e-12], [1e-12, 1e-12, 1e-12, 1]])) == pytest.approx([0.75, 0.25])


def test_a_mixture_beats_its_parts_and_explains_their_shares(zoo):
    perplexities = {listing.name: listing.run.valid_perplexity for listing in zoo.models()}
    assert perplexities["mix"] < min(perplexities["kn"], perplexities["lstm"])
    mixture = zoo.load("mix").language_model
    shares, *inner = mixture.explain([5, 6], 7)
    assert [row.label for row in shares.rows] == ["kn", "lstm", "cache"]
    assert shares.total == pytest.approx(math.exp(mixture.log_probs([mixture.read([5, 6])])[0, 7]))
    assert len(inner) == 3


def test_a_mixture_outlives_its_parts(workspace, adopt):
    adopt("kn", "bigram")
    workspace.mix("kn", "bigram", name="both")
    before = workspace.load("both").next("The cat")
    workspace.delete("kn")
    workspace.delete("bigram")
    assert workspace.load("both").next("The cat") == before


def test_only_models_of_one_kind_of_token_mix(workspace, adopt):
    adopt("kn", "list-kn")
    with pytest.raises(UserError, match="one kind of token"):
        workspace.mix("kn", "list-kn")
    with pytest.raises(UserError, match="two parts"):
        workspace.mix("kn")


def test_parts_with_one_name_are_both_kept(workspace, adopt):
    adopt("kn", "bigram")
    first = workspace.mix("kn", "bigram", name="first")
    workspace.delete("kn")
    workspace.train("starter", name="kn", order=1)
    second = workspace.mix("first", "kn")
    assert list(second.run.sizes) == ["kn", "bigram", "kn#3"]
    assert second.run.valid_perplexity <= first.run.valid_perplexity * 1.0001
