from dataclasses import replace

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
