"""What holds for every kind of model."""

import math

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine import UserError
from engine.base.progress import silent
from engine.corpus.reading import Scheme
from engine.corpus.tokenisers.base import END
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.perplexity import perplexity
from engine.models.cache import Cache
from engine.models.neural import fused, long_texts, network_model
from engine.models.neural.recurrent import RecurrentNetwork
from engine.models.neural.recurrent_model import RecurrentModel
from engine.models.neural.stateful import CarryingModel
from engine.models.neural.windowed import WindowedModel
from engine.training.mixture import fit_weights

SAVED = ["kn", "bigram", "lstm", "gru", "rnn", "mix", "cached", "list-kn", "list-lstm", "list-mix"]
SAVED += ["feedforward", "transformer", "list-feedforward", "list-transformer"]
some_ids = st.lists(st.integers(0, 12), min_size=1, max_size=25)


@pytest.fixture(scope="module", params=[*SAVED, "windowed", "list-windowed", "carrying", "list-carrying"])
def model(request, zoo):
    if request.param in SAVED:
        return zoo.load(request.param).language_model
    way = WindowedModel if "windowed" in request.param else CarryingModel
    trained = zoo.load("list-lstm" if "list" in request.param else "lstm").language_model
    return way("any module", trained.codec, trained.network, window=5)


def read_in_lanes(monkeypatch, lanes):
    monkeypatch.setattr(network_model, "_SHORT_TEXT", 0)
    monkeypatch.setattr(network_model, "_TOKENS_PER_LANE", 1)
    monkeypatch.setattr(network_model, "_MOST_LANES", lanes)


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


@pytest.mark.parametrize("lanes", [1, 2, 5])
def test_a_uniform_model_has_perplexity_v(monkeypatch, lanes):
    codec = Vocabulary(["</s>", "<unk>", "a", "b"], Scheme("space", "line", "tokenised"))
    network = RecurrentNetwork("lstm", vocabulary_size=4, embedding_size=8, width=8, layers=1)
    torch.nn.init.zeros_(network.embedding)
    read_in_lanes(monkeypatch, lanes)
    log_probs = RecurrentModel(codec, network).score_for_validation(np.array([2, 3, 0, 2, 0]), silent)
    assert perplexity(log_probs) == pytest.approx(4)


@pytest.mark.parametrize("name", ["lstm", "list-lstm", "feedforward", "transformer", "list-transformer"])
def test_scoring_in_blocks_or_lanes_changes_next_to_nothing(zoo, monkeypatch, name):
    model = zoo.load(name)
    ids, network = model.corpus.test.ids, model.language_model
    whole = network.score(ids)
    monkeypatch.setattr(long_texts, "_BLOCK", 150)
    monkeypatch.setattr(network.network, "tokens_at_once", 50)
    np.testing.assert_allclose(network.score(ids), whole, atol=1e-4)
    read_in_lanes(monkeypatch, 3)
    assert network.score_for_validation(ids, silent).mean() == pytest.approx(whole.mean(), abs=2e-3)


@pytest.mark.parametrize("kind", ["lstm", "feedforward", "transformer"])
def test_running_text_carries_its_state_and_a_list_does_not(zoo, kind):
    for name, carries in ((kind, True), (f"list-{kind}", False)):
        model = zoo.load(name).language_model
        after_unit, fresh = model.log_probs([model.read([5, 6, 0]), model.start()])
        assert np.allclose(after_unit, fresh, atol=1e-5) != carries


def test_leaving_a_token_out_is_what_it_says(zoo):
    model = zoo.load("lstm").language_model
    [explanation] = model.explain([5, 6, 7], 8)
    whole, without = model.log_probs([model.read([5, 6, 7]), model.read([5, 7])])[:, 8]
    assert explanation.rows[1].amount == pytest.approx((whole - without) / math.log(2), abs=1e-4)


def test_the_gradient_agrees_with_a_finite_difference(zoo):
    model = zoo.load("rnn").language_model
    network, [_, norm] = model.network, model.gradient_norms(np.array([[5, 6, 7]]))
    network.double()

    def loss(nudge):
        vectors = network.embed(torch.tensor([[5], [6]]))
        vectors[0, 0] += nudge
        outputs, _ = fused.run(network, vectors, network.zero_hidden(1))
        log_probs = network.logits(outputs[-1, 0]).log_softmax(0)
        return -log_probs[7].item()

    slopes = [(loss(1e-6 * axis) - loss(-1e-6 * axis)) / 2e-6 for axis in torch.eye(16).double()]
    assert norm == pytest.approx(np.linalg.norm(slopes), rel=1e-3)


@pytest.mark.parametrize("name", ["kn", "lstm"])
def test_a_cache_forgets_past_its_window(zoo, name):
    model = zoo.load(name)
    cache = Cache(model.codec, model.language_model if name == "lstm" else None, window=70, sharpness=9.0)
    ids = model.corpus.test.ids[:400]
    scores, state = stepped(cache, ids.tolist())
    np.testing.assert_allclose(cache.score(ids), scores, atol=1e-3)
    for ending in (state, cache.read(ids.tolist())):
        assert set(np.flatnonzero(np.isfinite(cache.log_probs([ending])[0]))) == set(ids[-70:])


def test_mixture_weights_are_the_likeliest():
    assert fit_weights(np.log([[1, 1, 1, 1e-12], [1e-12, 1e-12, 1e-12, 1]])) == pytest.approx([0.75, 0.25])


def test_a_mixture_beats_its_parts_and_explains_their_shares(zoo):
    figures = {listing.name: listing.run.valid_perplexity for listing in zoo.models()}
    assert figures["mix"] < min(figures["kn"], figures["lstm"])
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


def test_scoring_in_slices_of_the_vocabulary_changes_nothing(zoo, monkeypatch):
    model, ids = zoo.load("lstm").language_model, zoo.load("lstm").corpus.train[:40]
    monkeypatch.setattr(network_model, "_WORDS_AT_ONCE", 100)
    monkeypatch.setattr(network_model, "_LOGITS_AT_ONCE", 700)
    assert model.score(ids) == pytest.approx(stepped(model, ids.tolist())[0], abs=1e-4)
