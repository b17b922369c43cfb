"""What a network shows of itself is what it really computes."""

import math

import numpy as np
import pytest
import torch

from engine import UserError
from engine.models.inside import Clamp

CONTEXT = [5, 6, 7, 8, 9, 10]


def test_an_lstms_gates_take_its_neurons_from_one_value_to_the_next(zoo):
    network = zoo.load("lstm").language_model
    before, after = network.read(CONTEXT[:-1]), network.read(CONTEXT)
    gates = network.gates(before, CONTEXT[-1])
    c = gates["forget"] * np.arctanh(network.neuron_values(before)) + gates["input"] * gates["candidate"]
    np.testing.assert_allclose(np.tanh(c), network.neuron_values(after), atol=1e-3)
    np.testing.assert_allclose(gates["output"] * np.tanh(c), after.hidden[0, 0], atol=1e-3)


def test_a_grus_neurons_are_numbered_through_its_layers(zoo):
    network = zoo.load("gru").language_model
    before, after = network.read(CONTEXT[:-1]), network.read(CONTEXT)
    gates = network.gates(before, CONTEXT[-1])
    h = gates["update"] * network.neuron_values(before) + (1 - gates["update"]) * gates["candidate"]
    assert network.neurons == len(h) == 32
    np.testing.assert_allclose(h, network.neuron_values(after), atol=1e-5)


@pytest.mark.parametrize(("name", "neuron"), [("lstm", 3), ("rnn", 3), ("gru", 20)])
def test_a_clamped_neuron_keeps_its_value_from_where_the_clamp_begins(zoo, name, neuron):
    network = zoo.load(name).language_model
    clamped = network.clamped(Clamp(neuron, value=-0.75, since=3))
    states = [clamped.read(CONTEXT[:length]) for length in range(7)]
    free_states = [network.read(CONTEXT[:length]) for length in range(7)]
    assert [network.neuron_values(state.inner)[neuron] for state in states[4:]] == pytest.approx([-0.75] * 3)
    changes = np.abs(clamped.log_probs(states) - network.log_probs(free_states)).max(axis=1)
    assert (changes > 1e-4).tolist() == [False] * 4 + [True] * 3

    # Only that neuron is touched, and a batch may have sequences from both sides of the start.
    differs = np.abs(clamped.neuron_values(states[4]) - network.neuron_values(free_states[4])) > 1e-5
    assert np.flatnonzero(differs).tolist() == [neuron]
    together = clamped.advance(states[:-1], CONTEXT)
    np.testing.assert_allclose(clamped.log_probs(together), clamped.log_probs(states[1:]), atol=1e-4)


def test_leaving_a_token_out_leaves_the_clamp_on_the_same_tokens(zoo):
    network = zoo.load("lstm").language_model
    [explanation] = network.clamped(Clamp(3, 8, since=5)).explain(CONTEXT, 7)
    without_first = network.clamped(Clamp(3, 8, since=4))
    log_prob = without_first.log_probs([without_first.read(CONTEXT[1:])])[0, 7]
    assert explanation.rows[-1].weight == pytest.approx(math.exp(log_prob), rel=1e-4)


def test_a_neuron_can_be_pushed_past_its_own_range(zoo):
    network = zoo.load("lstm").language_model
    at_one, at_four = (network.clamped(Clamp(3, value, since=5)) for value in (1, 4))
    assert at_four.neuron_values(at_four.read(CONTEXT))[3] == 4
    h_at_one, h_at_four = (
        clamped.read(CONTEXT).inner.hidden[0, 0, 3].item() for clamped in (at_one, at_four)
    )
    assert h_at_four == pytest.approx(4 * h_at_one)


def test_our_transformers_attention_is_that_of_a_pass_over_the_whole_text(zoo):
    model = zoo.load("transformer").language_model
    [stepped] = model.advance([model.read(CONTEXT[:-1])], CONTEXT[-1:])
    with torch.no_grad():
        layers = model.network.through_layers(model.network.embed(torch.tensor([[0, *CONTEXT]])), None)
        after_first = model.network.logits(model.network.norm_out(layers[0].x[0, -1])).log_softmax(0)
    for state in (stepped, model.read(CONTEXT)):
        weights, guesses = model.attention(state)
        np.testing.assert_allclose(weights, [each.attention[0, :, -1, -4:] for each in layers], atol=1e-5)
        np.testing.assert_allclose(guesses, [after_first, model.log_probs([state])[0]], atol=1e-4)


def test_an_imported_transformers_attention_is_the_librarys_and_costs_one_token(gpt):
    model = gpt.language_model
    network, state = model.network, model.read(CONTEXT)
    with torch.no_grad():
        whole = network(torch.tensor([state]), output_attentions=True, output_hidden_states=True)
        lens = [network.lm_head(network.transformer.ln_f(x[0, -1])) for x in whole.hidden_states[1:-1]]
    model.log_probs([state])
    lengths, embedding = [], network.get_input_embeddings()
    hook = embedding.register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].shape[1]))
    weights, guesses = model.attention(state)
    hook.remove()
    assert lengths == [1]
    np.testing.assert_allclose(weights, [each[0, :, -1] for each in whole.attentions], atol=1e-5)
    np.testing.assert_allclose(guesses, torch.stack([*lens, whole.logits[0, -1]]).log_softmax(1), atol=1e-4)


def test_an_imported_transformers_attention_along_a_text_is_that_of_each_token_alone(gpt):
    model, text = gpt.language_model, list(range(5, 35))  # its window of 16 is halved twice
    states = [model.read(text[:length]) for length in range(3, len(text))]
    for state, weights in zip(states, model.attention_along(states), strict=True):
        with torch.no_grad():
            alone = model.network(torch.tensor([state]), output_attentions=True).attentions
        np.testing.assert_allclose(weights, [each[0, :, -1] for each in alone], atol=1e-5)


@pytest.mark.parametrize("context", [CONTEXT, CONTEXT[:1]])
def test_a_feed_forward_networks_hidden_layer_is_the_one_that_it_predicts_from(zoo, context):
    model = zoo.load("feedforward").language_model
    with torch.no_grad():
        output = model.network.norm_out(model.network.U(torch.tensor(model.hidden_layer(context))))
    np.testing.assert_allclose(output, model.read(context).output, atol=1e-5)


@pytest.mark.parametrize("name", ["transformer", "gpt"])
def test_why_gives_each_layers_gain_and_where_attention_went(zoo, request, name):
    saved = request.getfixturevalue("gpt") if name == "gpt" else zoo.load(name)
    model = saved.language_model
    layers, attention, *_ = model.explain(CONTEXT[:2], 7)
    log_prob = model.log_probs([model.read(CONTEXT[:2])])[0, 7]
    assert layers.rows[-1].weight == pytest.approx(math.exp(log_prob), rel=1e-3)
    gained = sum(row.amount for row in layers.rows) * math.log(2)
    assert gained == pytest.approx(log_prob + math.log(len(model.codec.tokens)), abs=1e-3)
    by_place = {row.detail.split(";")[0]: row for row in attention.rows}
    assert by_place["3 back"].label == "(start)"
    assert by_place["1 back"].amount == pytest.approx(
        model.attention(model.read([5, 6])).weights[..., -1].mean()
    )
    assert attention.total == pytest.approx(1)


@pytest.mark.parametrize("name", ["lstm", "feedforward", "transformer"])
def test_neighbours_are_ranked_by_the_cosine_of_centred_embeddings(zoo, name):
    model = zoo.load(name)
    tokens, vectors = model.codec.tokens, torch.tensor(model.language_model.embedding)
    centred = vectors - vectors.mean(0)
    cosines = dict(
        zip(tokens, torch.cosine_similarity(centred, centred[tokens.index("cat")]).tolist(), strict=True)
    )
    del cosines["cat"], cosines["<unk>"]
    nearest = model.neighbours("cat", top=5)
    assert [token for token, _ in nearest] == sorted(cosines, key=cosines.get, reverse=True)[:5]
    assert dict(model.neighbours("cat", top=0)) == pytest.approx(cosines, abs=1e-4)


def test_neighbours_finds_the_token_that_is_meant_or_says_why_not(zoo, gpt):
    lstm = zoo.load("lstm")
    assert lstm.neighbours("CAT") == lstm.neighbours("cat")
    assert gpt.neighbours("␣") == gpt.neighbours(" ")
    for model, token, cause in [
        (lstm, "zebra", "does not know “zebra”"),
        (lstm, "the cat", "not one token.*the cat"),
        (lstm, "", "does not know"),
        (zoo.load("kn"), "cat", "kn is not a network"),
    ]:
        with pytest.raises(UserError, match=cause):
            model.neighbours(token)
