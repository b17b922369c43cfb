import math
import os
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import lm

from engine.book import smoothing as book
from engine.book.ngram import Counts, count_ngrams, markov_context, sentence_probability
from engine.book.perplexity import ngram_model
from engine.book.tokens import build_vocabulary, decode, tokenise
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.smoothing import SMOOTHERS
from tests.support.texts import piped

PETS = tokenise("the cat sat\nthe dog sat\nthe cat ran")
ALPHA = 0.3
lines = st.lists(
    st.lists(st.sampled_from(["a", "b", "c", "d", "<unk>"]), min_size=1, max_size=7), min_size=1, max_size=25
)


def by_the_book(smoothing, sentences, vocabulary, order):
    """The function P(w, h)."""
    ngrams = count_ngrams(sentences, order)
    if smoothing == "kneser-ney":
        ngrams = book.adjusted_counts(ngrams, order)
    options = {"alpha": ALPHA} if smoothing == "add" else {}
    return partial(SMOOTHERS[smoothing].equation, Counts(ngrams, len(vocabulary)), **options)


def sentences_of(ids, vocabulary):
    sentences = np.split(ids, np.flatnonzero(ids == 0) + 1)[:-1]
    return [decode(sentence.tolist(), vocabulary) for sentence in sentences]


@pytest.mark.parametrize(
    ("smoothing", "w", "expected"),
    [
        ("mle", "sat", 1),
        ("mle", "ran", 0),
        ("add", "ran", 0.3 / (1 + 0.3 * 7)),
        ("witten-bell", "ran", (0 + 1 * (1 + 6 / 7) / (12 + 6)) / (1 + 1)),
        # D is 5/9 for the bigrams, and 1/3 for the unigrams.
        ("backoff", "sat", 1 - 5 / 9),
        ("backoff", "ran", 5 / 9 / (1 - (2 - 1 / 3) / 12) * (1 - 1 / 3) / 12),
        # D₁ is 5/9 for the bigrams. The continuation counts sum to 8, and take the fallback discounts.
        ("kneser-ney", "sat", 1 - 5 / 9 + 5 / 9 * ((2 - 1) / 8 + 4 / 8 / 7)),
        ("kneser-ney", "ran", 5 / 9 * ((1 - 0.5) / 8 + 4 / 8 / 7)),
    ],
)
def test_after_dog_by_hand(smoothing, w, expected):
    probability = by_the_book(smoothing, PETS, build_vocabulary(PETS), order=2)
    assert probability(w, ("dog",)) == pytest.approx(expected)


def test_a_continuation_count_is_of_the_different_tokens_before():
    ngrams = count_ngrams(tokenise("San Francisco\n" * 5 + "my glasses\nhis glasses"), order=3)
    adjusted = book.adjusted_counts(ngrams, order=3)
    assert (adjusted["Francisco",], adjusted["glasses",]) == (1, 2)
    assert (adjusted["<s>", "San"], adjusted["San", "Francisco", "</s>"]) == (5, 5)


@pytest.mark.parametrize("smoothing", SMOOTHERS)
@given(lines, st.lists(st.sampled_from("abcdz"), max_size=4), st.integers(1, 4))
def test_each_fast_twin_agrees_with_its_equation(workspace, smoothing, text, context, order):
    corpus = workspace.read(piped("\n".join(map(" ".join, text))), tokens="space", encoding="utf-8")
    vocabulary = corpus.vocabulary.tokens
    counter = count(corpus.train, len(vocabulary))
    twin, _ = estimate([next(counter) for _ in range(order)], corpus.vocabulary, smoothing, ALPHA)
    probability = by_the_book(smoothing, sentences_of(corpus.train, vocabulary), vocabulary, order)
    ids = corpus.vocabulary.encode_prompt(" ".join(context)).ids.tolist()

    expected = np.exp(ngram_model(probability, vocabulary, order)(ids))
    assert expected.sum() == pytest.approx(1)
    assert np.exp(twin.log_probs([twin.read(ids)])[0]) == pytest.approx(expected, rel=1e-5)
    chain, _ = twin.explain(ids, len(vocabulary) - 1)
    assert sum(row.amount for row in chain.rows) == pytest.approx(expected[-1], rel=1e-5)


@given(lines, st.integers(2, 4))
def test_nltk_agrees_on_maximum_likelihood_add_alpha_and_witten_bell(text, order):
    sentences = [[*(word.strip("<>") for word in line), "</s>"] for line in text]
    vocabulary = build_vocabulary(sentences)
    theirs = {"mle": lm.MLE(order), "add": lm.Lidstone(ALPHA, order)}
    theirs["witten-bell"] = lm.WittenBellInterpolated(order)
    ours = {name: by_the_book(name, sentences, vocabulary, order) for name in theirs}
    for model in theirs.values():
        model.vocab.update(token for token in vocabulary if token != "<unk>")  # it adds its own
        model.counts.update([count_ngrams(sentences, order).elements()])

    for position in range(len(sentences[0])):
        h = markov_context(sentences[0][:position], order)
        for w in vocabulary:
            assert ours["mle"](w, h) == pytest.approx(theirs["mle"].unmasked_score(w, h))
            assert ours["add"](w, h) == pytest.approx(theirs["add"].unmasked_score(w, h))
            # NLTK does not smooth its unigrams, so one step of the recursion is compared at a time.
            own, weight = theirs["witten-bell"].estimator.alpha_gamma(w, h)
            assert ours["witten-bell"](w, h) == pytest.approx(own + weight * ours["witten-bell"](w, h[1:]))


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "backoff", "add"])
def test_kenlm_gives_the_books_probabilities_from_an_exported_model(workspace, smoothing):
    kenlm = __import__("kenlm") if os.environ.get("CI") else pytest.importorskip("kenlm")
    options = {"alpha": ALPHA} if smoothing == "add" else {}
    model = workspace.train("starter", tokens="space", order=3, smoothing=smoothing, **options)
    workspace.export_model(model.name, "model.arpa")
    scorer, vocabulary = kenlm.Model("model.arpa"), model.codec.tokens
    probability = by_the_book(smoothing, sentences_of(model.corpus.train, vocabulary), vocabulary, order=3)
    sentences = sentences_of(model.corpus.test.ids, vocabulary)[:8]
    ours = [math.log10(sentence_probability(probability, sentence, order=3)) for sentence in sentences]
    assert len(ours) == 8
    assert ours == pytest.approx([scorer.score(" ".join(each[:-1])) for each in sentences], abs=1e-3)
