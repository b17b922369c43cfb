"""The inside view follows the cursor, the stream and the model."""

import json
from pathlib import Path

import pytest

from engine import UserError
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
    assert view.steps[-1].token == view.token == "the"
    assert view.steps[-1].gates["forget"] == pytest.approx(
        network.gates(network.read(context[:-1]), context[-1])["forget"][7]
    )
    assert list(view.neighbours) == session.model.neighbours("the", top=8)
    with pytest.raises(UserError, match="0 to 31"):
        session.inspector.choose(32)


def test_a_clamp_changes_the_candidates_at_once_and_ends_with_the_view(inside):
    session = inside("lstm")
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
    assert view.steps[-1].value == pytest.approx(-0.5)
    assert view.colouring[0] != pytest.approx(-0.5)


def test_the_colouring_is_the_chosen_heads_attention_and_the_heads_go_round(inside):
    session = inside("transformer")
    session.move(-3)
    session.inspector.shift(layers=-1, heads=3)
    view, network, context = session.view().inside, session.model.language_model, session.explorer.context()
    assert (view.layer, view.head) == (1, 1)
    weights = network.attention(network.read(context)).weights[1, 1]
    in_view = range(len(context) - 4, len(context))
    assert view.colouring == pytest.approx(dict(zip(in_view, weights, strict=True)), abs=1e-5)
    assert view.attended[0].token == network.codec.tokens[context[-4:][weights.argmax()]]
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
    assert "kn is not a network" in session.notes[-1].text
