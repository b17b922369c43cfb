"""The features of a text, and the search for the neurons that track them."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import UserError
from engine.evaluation.tracking import auc, correlation
from engine.lab import neurons as neurons_lab
from engine.lab.conditions import Conditions
from engine.lab.features import Feature, features_of
from engine.lab.neurons import activations, best_neuron, neurons, occurs_enough
from tests.support.texts import in_words, piped


def by_character(text, name, words=()):
    features = features_of(list(text), np.array([each == "¶" for each in text]), words)
    [feature] = [feature for feature in features if feature.name == name]
    return "".join(str(int(value)) for value in feature.values)


@pytest.mark.parametrize(
    ("text", "inside"),
    [
        ("a “b c” d", "001111000"),
        ('a "b," c "d"', "001110000110"),
        ('a," b "c" d', "00000011000"),  # the text begins inside a quotation
        ("‘it’s’ a’s", "1111100000"),
        ("'it's' a's", "1111100000"),
        ("„a“ b „c“", "110000110"),
        ("»a«, b »c«", "1100000110"),
        ("« a », b « c »", "11110000011110"),
        ("曰：「天」。", "001100"),
        ("“a ‘b’ c” “d”", "1111111100110"),
    ],
)
def test_quotations_are_found_in_each_style(text, inside):
    assert by_character(text, "quotes") == inside


def test_brackets_places_and_named_words():
    assert by_character("a (b) [c]", "brackets") == "001100110"
    text = "ab，cd\nef。¶gh"
    assert by_character(text, "position") == "120120120012"
    assert by_character(text, "position_in_line") == "123450123012"
    assert by_character(text, "position_in_unit") == "123456789012"
    assert by_character("Cat scat cat’s", "word:cat", ["cat"]) == "00100000000100"
    assert by_character("“a” .*", "word:”", ["”"]) == "001000"
    assert by_character("“a” .*", "word:.*", [".*"]) == "000001"


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans())))
def test_auc_is_the_share_of_pairs_in_the_right_order(cases):
    values, is_yes = map(np.array, zip((1, True), (2, False), *cases, strict=True))
    pairs = [(yes > no) + (yes == no) / 2 for yes, no in product(values[is_yes], values[~is_yes])]
    assert auc(values[:, None], is_yes) == pytest.approx([np.mean(pairs)])


def test_correlation_is_pearsons_and_a_dead_neuron_has_none():
    values, numbers = np.random.default_rng(0).normal(size=(2, 50))
    both = np.column_stack([values, np.ones(50)])
    assert correlation(both, numbers) == pytest.approx([np.corrcoef(values, numbers)[0, 1], 0])


def test_a_neuron_is_chosen_on_one_half_and_scored_on_the_other():
    """Neuron 0 is perfect on the second half alone. Neuron 1 is on the first, and is then wrong way up."""
    truth = np.arange(40) % 2 == 0
    in_first_half = np.arange(40) < 20
    values = np.column_stack([truth & ~in_first_half, truth != in_first_half]).astype(float)
    assert best_neuron(values, Feature("", "", truth)) == (1, -1, 0.0)


def test_chunks_give_the_activations_that_reading_from_the_start_does(zoo):
    model = zoo.load("gru")
    network, ids = model.language_model, model.corpus.test.ids[:50]
    expected = [network.neuron_values(network.read(ids[: n + 1].tolist())) for n in range(50)]
    np.testing.assert_allclose(activations(network, ids, chunk=15), expected, atol=1e-5)


def test_it_finds_the_neuron_of_a_network_that_had_to_learn_quotes(workspace):
    """The same words stand inside and outside, so only a memory of the opening mark can tell."""
    rng = np.random.default_rng(0)

    def some_words():
        return " ".join(rng.choice(list("ab"), rng.integers(3, 14)))

    text = " ".join(f"{some_words()} “{some_words()}”" for _ in range(2000))
    sizes = {"width": 16, "rate": 0.02, "dropout": 0, "steps": 1000}
    model = workspace.train(piped(text), tokens="word", unit="none", model="lstm", **sizes)
    result = neurons(model, Conditions(words=("zebra",)))
    [row] = [row for row in result.rows if row.feature == "quotes"]
    assert (row.feature, row.found) == ("quotes", True)
    assert row.score > 0.98
    assert row.untrained < 0.9
    assert f"Neuron {row.unit} tracks being in quotes" in str(result.conclusion)
    assert re.match("Too rare to test: being in brackets, .*reading “zebra”", str(result.warnings[0]))


def test_it_says_so_when_no_neuron_has_learned_a_feature(zoo):
    result = neurons(zoo.load("rnn"), Conditions())
    assert not any(row.found for row in result.rows)
    assert str(result.conclusion).startswith("No single neuron has learned to track")
    with pytest.raises(UserError, match="transformer is not a recurrent network"):
        neurons(zoo.load("transformer"), Conditions())


@pytest.mark.parametrize(
    ("places", "is_judged"),
    [
        (range(50, 4000, 100), True),
        (range(50, 4000, 400), False),
        (range(50, 2000, 25), False),  # in the choosing half alone
        (range(2050, 4000, 25), False),
        ([*range(100, 300, 4), *range(3000, 3200, 4)], False),  # a hundred, but in two passages
    ],
)
def test_a_feature_needs_separate_occurrences_in_both_halves(places, is_judged):
    values = np.isin(np.arange(4000), list(places))
    assert occurs_enough(Feature("", "", values)) == is_judged


def test_a_few_brackets_are_not_judged(workspace):
    """Verse of a fixed length, with an editor's note in about one poem of a hundred."""
    rng = np.random.default_rng(0)
    verses = ["".join(rng.choice(list("山水花月风云"), 5)) for _ in range(24_000)]
    poems = [f"{a}，{b}。" for a, b in zip(verses[::2], verses[1::2], strict=True)]
    text = "\n".join(poem + ("（原注）" if rng.random() < 0.012 else "") for poem in poems)
    model = workspace.train(piped(text), model="lstm", width=16, rate=0.02, dropout=0, steps=300)
    result = neurons(model, Conditions(words=("注", "月")))
    assert {row.feature for row in result.rows} == {"position", "position_in_unit", "word:月"}
    assert {(row.about, row.to_json()["about"]) for row in result.rows} >= {
        ("the place in the sequence", "the place in the unit")
    }
    assert "being in brackets, reading “注”" in in_words(result.warnings)


def test_the_largest_gain_comes_first_and_not_the_largest_score(zoo):
    result = neurons(zoo.load("lstm"), Conditions(words=("the",)))
    assert result.rows[0].score < max(row.score for row in result.rows)
    gains = [row.score - row.untrained for row in result.rows]
    assert [row.gain for row in result.rows] == gains == sorted(gains, reverse=True)
    assert all(
        f"{row.unit} and {row.about}" in plot.title
        for row, plot in zip(result.rows, result.plots, strict=True)
    )


def test_an_untrained_network_is_not_said_to_have_learned(zoo):
    model, words = zoo.load("lstm"), ("the", "a", "and", "said", ",", ".", "to", "was")
    rows = []
    for seed in range(100, 112):
        twin = replace(model, language_model=model.language_model.untrained(seed))
        rows += neurons(twin, Conditions(words=words)).rows
    assert len(rows) > 80
    assert [row.feature for row in rows if row.found] == []


def test_a_random_feature_is_not_said_to_be_tracked(zoo, monkeypatch):
    def at_random(pieces, *_):
        draws = np.random.default_rng(0).random((40, len(pieces)))
        return [Feature(str(number), "", each < 0.025) for number, each in enumerate(draws)]

    monkeypatch.setattr(neurons_lab, "features_of", at_random)
    rows = neurons(zoo.load("lstm"), Conditions()).rows
    assert len(rows) > 10
    assert not any(row.found or row.is_innate for row in rows)
