import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.util import everygrams

from engine.book.ngram import Counts, count_ngrams, markov_context, sentence_probability
from engine.book.tokens import build_vocabulary, decode, encode, tokenise
from engine.models.ngram.counting import count
from engine.models.ngram.table import spell_out

SAM = tokenise("I am Sam\nSam I am\nI do not like green eggs and ham")
texts = st.lists(st.lists(st.sampled_from("abc"), max_size=6).map(lambda words: [*words, "</s>"]), min_size=1)


def test_bigram_probabilities_and_the_chain_rule_by_hand():
    counts = Counts(count_ngrams(SAM, order=2), len(build_vocabulary(SAM)))

    def ratio(w, h):
        return counts.count(h, w) / counts.total(h)

    assert (ratio("I", ("<s>",)), ratio("am", ("I",)), ratio("</s>", ("Sam",))) == (2 / 3, 2 / 3, 1 / 2)
    assert sentence_probability(ratio, SAM[0], order=2) == pytest.approx(2 / 3 * 2 / 3 * 1 / 2 * 1 / 2)
    assert (counts.types(("I",)), counts.types_by_count(())) == (2, (7, 2, 2))
    assert counts.counts_of_counts[2] == {1: 13, 2: 2}


@pytest.mark.parametrize(
    ("order", "context"), [(1, ()), (2, ("b",)), (4, ("<s>", "a", "b")), (9, ("<s>", "a", "b"))]
)
def test_the_context_is_the_last_tokens_back_to_the_start(order, context):
    assert markov_context(["a", "b"], order) == context


@given(texts, st.integers(1, 4))
def test_nltk_finds_the_same_ngrams(sentences, order):
    theirs = Counter(ngram for each in sentences for ngram in everygrams(["<s>", *each], max_len=order))
    del theirs[("<s>",)]
    assert count_ngrams(sentences, order) == theirs


@given(texts, st.integers(1, 4))
def test_the_fast_twin_counts_the_same(sentences, order):
    vocabulary = build_vocabulary(sentences)
    levels = list(itertools.islice(count(np.array(encode(sentences, vocabulary)), len(vocabulary)), order))
    twin = Counter()
    for k, level in enumerate(levels):
        ngrams = spell_out([lower.key for lower in levels[:k]], level.key, len(vocabulary))
        for ids, times in zip(ngrams.tolist(), level.count.tolist(), strict=True):
            twin[tuple(decode(ids, [*vocabulary, "<s>"]))] = times
    assert twin == count_ngrams(sentences, order)
