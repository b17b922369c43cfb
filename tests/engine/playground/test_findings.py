from dataclasses import replace
from types import SimpleNamespace

import pytest

from engine.playground import findings
from engine.playground.findings import Models, Validation, compared
from engine.store.events import Run


def test_a_perplexity_names_its_text_and_is_judged_only_against_one_of_the_same_text():
    rivals = Validation("kn", 50, "half of it"), Validation("gru", 50, "all of it")
    assert str(compared(Validation("lstm", 40, "half of it"), rivals)) == (
        "lstm has perplexity 40.0 on half of it. There it is better than kn, at 50.0. "
        "gru has 50.0, but on all of it."
    )


def test_the_step_takes_its_perplexities_and_its_text_from_the_models(zoo):
    models = Models([zoo.listing("kn"), zoo.listing("bigram")])
    finding = findings.training(findings.is_add_one, findings.is_other_ngram)(None, models)
    assert "on the validation part of starter. There it is worse than kn" in str(finding)


def test_a_model_with_no_perplexity_is_not_the_best(zoo):
    kn, bigram = zoo.listing("kn"), zoo.listing("bigram")
    unmeasured = replace(kn, name="unmeasured", run=Run())
    assert unmeasured.run.valid_perplexity is None
    assert Models([unmeasured, bigram, kn]).best(lambda listing: True) is kn


@pytest.mark.parametrize(("found", "verdict"), [(True, "yet neuron 7 has learned"), (False, "No neuron has")])
def test_the_best_neuron_is_set_against_an_untrained_networks(found, verdict):
    row = SimpleNamespace(unit=7, about="in quotes", score=0.9, untrained=0.6, found=found)
    text = findings.tracking(None, row).text
    assert verdict in text
    assert "0.90 out of 1, where an untrained network's best has 0.60." in text


@pytest.mark.parametrize(
    ("enough_order", "gain"), [(3, "nothing past order 3."), (8, "still gains at order 8.")]
)
def test_sparsity_says_which_order_is_enough(enough_order, gain):
    found = SimpleNamespace(
        unseen_bigrams=0.3, unseen_at_top=0.99, top_order=8, enough_order=enough_order, copied_at_top=0.95
    )
    text = findings.sparsity(None, found).text
    assert text.startswith("30% of the bigrams in new text were never seen, and 99% of the 8-grams.")
    assert gain in text
