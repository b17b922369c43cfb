"""The inside view follows the cursor, the stream and the model."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from engine import UserError
from engine.playground.inside_views import ATTENTION_SPAN, NEURON_SPAN
from engine.playground.neuron_order import Habits, habits_of, similar_together
from engine.playground.session import Session


@pytest.fixture
def inside(workspace, adopt):
    def inside(name):
        adopt(name)
        session = Session(workspace)
        session.use(name)
        session.set_prompt("The cat sat on the wall and watched the road. It was market day, and the dog")
        session.look_inside()
        return session

    return inside


def settled(session):
    while session.measure_some(1):
        pass
    return session.view().inside


def likeliest(session):
    return [candidate.p for candidate in session.view().candidate_list.candidates]


def test_the_colouring_is_the_chosen_neurons_activation_after_each_token_before_the_cursor(inside):
    session = inside("lstm")
    session.inspector.choose(7)
    session.step()
    session.move(-2)
    view, network, context = settled(session), session.model.language_model, session.explorer.context()
    expected = [network.neuron_values(network.read(context[: n + 1]))[7] for n in range(len(context))]
    assert view.colouring == pytest.approx(dict(enumerate(expected)), abs=1e-5)
    assert (view.token, view.position) == ("the", len(context) - 1)
    assert view.gates["forget"][view.position] == pytest.approx(
        network.gates(network.read(context[:-1]), context[-1])["forget"][7], abs=1e-5
    )
    assert list(view.neighbours) == session.model.neighbours("the", top=8)
    with pytest.raises(UserError, match="0 to 31"):
        session.inspector.choose(32)


def test_a_clamp_changes_the_candidates_at_once_and_ends_with_the_view(inside):
    session = inside("lstm")
    session.inspector.choose(0)
    free, activations = likeliest(session), settled(session).colouring
    session.inspector.clamp_at(1.0)
    assert likeliest(session) != pytest.approx(free, abs=1e-5)
    last = len(activations) - 1
    assert settled(session).colouring == pytest.approx(activations | {last: 1}, abs=1e-3)
    session.write(Path("clamped.json"))
    assert json.loads(Path("clamped.json").read_text())["hold"] == {"unit": 0, "value": 1, "since": last}
    session.stop_looking_inside()
    assert likeliest(session) == pytest.approx(free, abs=1e-5)


@pytest.mark.parametrize("change", ["take_back", "regenerate", "short prompt", "long prompt", "checkpoint"])
def test_a_clamp_goes_on_acting_on_whatever_is_generated_next(inside, change):
    session = inside("lstm")
    session.inspector.choose(4)
    session.inspector.clamp_at(-0.5)
    if change == "take_back":
        session.take_back()
    elif change == "regenerate":
        session.move(-9)
        session.step()
    elif change == "checkpoint":
        session.refresh(["lstm"])
    else:
        session.set_prompt("The owl " * (1 if change == "short prompt" else 30))
    view = settled(session)
    assert view.values[view.position - view.first][4] == pytest.approx(-0.5)
    assert view.colouring[0] != pytest.approx(-0.5)


def test_the_colouring_is_the_chosen_heads_attention_and_the_heads_go_round(inside):
    session = inside("transformer")
    session.move(-3)
    session.inspector.shift(3 - session.view().inside.head)
    session.inspector.layer = -1
    view, network, context = session.view().inside, session.model.language_model, session.explorer.context()
    assert (view.layer, view.head) == (1, 1)
    weights = network.attention(network.read(context)).weights[1, 1]
    in_view = range(len(context) - 4, len(context))
    assert view.colouring == pytest.approx(dict(zip(in_view, weights, strict=True)), abs=1e-5)
    assert view.attended.token == network.codec.tokens[context[-4:][weights.argmax()]]
    assert view.attended.position == in_view[weights.argmax()]
    assert view.predictions[-1].share == pytest.approx(likeliest(session)[0])


def test_a_feed_forward_network_shows_its_window_within_an_item_of_a_list(inside):
    session = inside("list-feedforward")
    session.set_prompt("stone")
    assert list(session.view().inside.colouring) == [2, 3, 4]
    session.set_prompt("stone\nw")
    assert list(session.view().inside.colouring) == [5, 6]


@pytest.mark.parametrize("name", ["lstm", "rnn", "transformer", "feedforward"])
def test_it_opens_on_an_empty_text_and_closes_for_a_model_with_no_inside(inside, adopt, name):
    session = inside(name)
    session.set_prompt("")
    assert settled(session).colouring == {}
    adopt("kn")
    session.use("kn")
    assert session.view().inside is None
    session.look_inside()
    assert "kn has no neurons" in session.notes[-1].text


def test_the_map_has_every_neuron_on_both_sides_of_the_cursor_in_a_long_text(inside):
    session = inside("gru")
    session.set_prompt("The owl sat on the wall and watched the dog. " * 40)
    settled(session)
    session.move(-150)
    view, network = session.view().inside, session.model.language_model
    assert 0 < view.first <= view.position + 1 - NEURON_SPAN
    assert view.first + len(view.tokens) > view.position + NEURON_SPAN
    text = [node.token for node in session.tree.path]
    expected = [
        network.neuron_values(network.read(text[: view.first + n + 1])) for n in range(len(view.tokens))
    ]
    np.testing.assert_allclose(view.values, expected, atol=1e-4)


def test_a_clamp_changes_the_map_after_the_cursor_too(inside):
    session = inside("lstm")
    session.move(-3)
    before = settled(session)
    session.inspector.clamp_at(2.0)
    after = settled(session)
    assert after.values[:-4] == before.values[:-4]
    assert [values[after.neuron] for values in after.values[-4:]] == [2] * 4


def test_similar_neurons_stand_together_under_their_leader_and_flat_ones_last():
    group = np.arange(12) % 3
    similarity = (group[:, None] == group).astype(float)
    habits = Habits(similarity, is_flat=group == 0)
    order = similar_together(habits)
    assert sorted(order) == list(range(12))
    assert np.count_nonzero(np.diff(group[list(order)])) == 2
    assert not group[list(order[-4:])].any()
    led = similar_together(habits, [5, 3, 5])
    assert (led[0], led[4], len(led)) == (5, 3, 12)
    assert group[list(led)].tolist() == [2] * 4 + [0] * 4 + [1] * 4


def test_similarity_is_the_concordance_of_two_neurons_values(zoo, monkeypatch):
    network, seen = zoo.load("rnn").language_model, []
    values_of = network.neuron_values
    monkeypatch.setattr(network, "neuron_values", lambda state: seen.append(values_of(state)) or seen[-1])
    similarity = habits_of(network).similarity
    a, b = np.array(seen)[:, [2, 9]].T
    # It is also 1 − their mean squared difference, over what that would be if they were independent.
    assert similarity[2, 9] == pytest.approx(
        1 - np.mean((a - b) ** 2) / np.mean((a[:, None] - b) ** 2), abs=1e-4
    )


def test_the_order_stays_as_the_text_and_the_checkpoint_change_and_the_choice_goes_down_it(inside):
    session = inside("lstm")
    session.inspector.order.lead_with([99, 20])
    session.inspector.choose(20)
    order = session.view().inside.order
    session.step()
    session.refresh(["lstm"])
    session.inspector.shift(2)
    view = session.view().inside
    assert (view.order, view.neuron) == (order, order[2])
    assert order[0] == 20


def test_every_row_of_every_heads_matrix_is_that_of_one_pass_over_the_text(inside):
    session = inside("transformer")
    session.view()
    session.move(-5)
    session.inspector.layer = 1
    view, network = session.view().inside, session.model.language_model.network
    text = torch.tensor([[0, *(node.token for node in session.tree.path)]])
    with torch.no_grad():
        A = network.through_layers(network.embed(text))[1].attention[0]
    assert len(view.weights) == text.shape[1] - 1
    for row, by_head in enumerate(view.weights, 1):
        on_start, on_tokens = A[:, row, :1], A[:, row, max(row - 3, 1) : row + 1].flip(1)
        np.testing.assert_allclose(by_head, torch.cat([on_start, on_tokens], 1), atol=1e-5)


def test_attention_beyond_the_span_is_kept_as_one_sum(workspace):
    workspace.train("starter", name="wide", model="transformer", width=16, window=64, steps=1)
    session = Session(workspace)
    session.use("wide")
    session.set_prompt("The owl sat on the wall, " * 12)
    session.look_inside()
    last = session.view().inside.weights[-1][0]
    assert (len(last), sum(last)) == (1 + ATTENTION_SPAN + 1, pytest.approx(1, abs=1e-4))


@pytest.mark.parametrize("name", ["lstm", "transformer", "feedforward"])
def test_a_new_token_costs_the_network_the_same_few_tokens_however_long_the_text(inside, monkeypatch, name):
    session = inside(name)
    session.set_prompt("The owl sat on the wall. " * 30)
    settled(session)
    network, lengths = session.model.language_model.network, []
    embed = network.embed
    monkeypatch.setattr(network, "embed", lambda ids: lengths.append(ids.numel()) or embed(ids))
    for _step in range(20):
        session.step()
        settled(session)
    assert 20 <= sum(lengths) <= 20 * 5


def test_a_feed_forward_network_has_its_windows_embeddings_and_their_hidden_layer(inside):
    session = inside("feedforward")
    view, network, context = settled(session), session.model.language_model, session.explorer.context()
    np.testing.assert_allclose(view.hidden, network.hidden_layer(context), atol=1e-6)
    assert list(view.embeddings) == list(range(len(context) - network.window, len(context)))
    embedding = network.embedding[context[-2]]
    np.testing.assert_allclose(view.embeddings[len(context) - 2], embedding / abs(embedding).max(), atol=1e-6)


@pytest.mark.parametrize("pointed", [(0, 1), (1, 0)])
def test_it_opens_on_the_head_that_picks_out_an_earlier_token(inside, monkeypatch, pointed):
    session = inside("transformer")
    weights = np.tile([0.1, 0.1, 0.1, 0.7], (2, 2, 1))  # mostly on the token itself
    weights[pointed] = 0.2, 0.4, 0.2, 0.2
    monkeypatch.setattr(
        session.model.language_model, "attention_along", lambda states: [weights] * len(states)
    )
    view = session.view().inside
    assert (view.layer, view.head) == pointed


def test_deleting_all_branches_keeps_the_order_and_the_chosen_neuron(inside):
    session = inside("lstm")
    session.inspector.order.lead_with([20])
    session.inspector.choose(7)
    session.clear()
    view = settled(session)
    assert (view.order[0], view.neuron) == (20, 7)


@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_choosing_another_neuron_head_or_layer_runs_no_network(inside, monkeypatch, name):
    session = inside(name)
    before = settled(session)
    monkeypatch.setattr(session.model.language_model, "network", None)
    session.inspector.shift(1)
    if name == "transformer":
        session.inspector.layer += 1
    assert session.view().inside.colouring != before.colouring
