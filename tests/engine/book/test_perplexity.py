import math

import numpy as np
import pytest
from nltk import lm

from engine.book.ngram import Counts, count_ngrams
from engine.book.perplexity import (
    bits_per_character,
    cross_entropy,
    entropy,
    ngram_model,
    perplexity,
    score,
    surprisal,
)
from engine.book.smoothing import add_alpha, mle
from engine.book.tokens import build_vocabulary, encode, tokenise
from engine.evaluation import perplexity as evaluation
from tests.support.texts import TINY

VOCABULARY = build_vocabulary(tokenise(TINY))
NGRAMS = count_ngrams(tokenise(TINY), order=2)
TEST_TEXT = "red fox sleeps\nowl runs"


def scores_by(smoother):
    counts = Counts(NGRAMS, len(VOCABULARY))
    model = ngram_model(lambda w, h: smoother(counts, w, h), VOCABULARY, order=2)
    return score(model, encode(tokenise(TEST_TEXT), VOCABULARY))


def test_the_measures_by_hand():
    log_probs = np.log([1 / 2, 1 / 8])
    assert [surprisal(each) for each in log_probs] == pytest.approx([1, 3])
    assert cross_entropy(log_probs) == pytest.approx(2 * math.log(2))
    assert perplexity(log_probs) == pytest.approx(4)
    assert bits_per_character(log_probs, characters=5) == pytest.approx(4 / 5)


def test_an_impossible_token_adds_nothing_to_the_entropy():
    assert entropy([math.log(1 / 2), math.log(1 / 4), math.log(1 / 4), -math.inf]) == pytest.approx(1.5)


def test_one_unseen_bigram_makes_the_unsmoothed_perplexity_infinite():
    assert perplexity(scores_by(mle)) == math.inf


def test_nltk_gives_the_same_perplexity():
    theirs = lm.Laplace(2)
    theirs.fit([NGRAMS.elements()], [token for token in VOCABULARY if token != "<unk>"])
    bigrams = [ngram for ngram in count_ngrams(tokenise(TEST_TEXT), order=2).elements() if len(ngram) == 2]
    assert perplexity(scores_by(add_alpha)) == pytest.approx(theirs.perplexity(bigrams))


def test_the_product_gives_the_same_perplexity(workspace, tiny):
    model = workspace.train(tiny, order=2, smoothing="add")
    assert model.evaluate(text=TEST_TEXT).perplexity == pytest.approx(perplexity(scores_by(add_alpha)))


@pytest.mark.parametrize("name", ["kn", "lstm", "mix"])
def test_a_models_own_scoring_is_the_books(zoo, name):
    model, ids = zoo.load(name).language_model, [5, 6, 7, 0, 5, 9]
    expected = score(lambda so_far: model.log_probs([model.read(so_far)])[0], ids)
    assert model.score(np.array(ids)) == pytest.approx(expected, abs=1e-4)


def test_the_product_takes_an_empty_text_and_one_too_improbable_for_a_float():
    assert evaluation.perplexity(np.array([])) is None
    assert evaluation.perplexity(np.array([-800.0])) == math.inf
