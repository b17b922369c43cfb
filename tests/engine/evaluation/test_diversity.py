from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from engine.evaluation.diversity import closes_punctuation, distinct, ends_in_loop, self_bleu, zipf


@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=14), min_size=2, max_size=6))
def test_self_bleu_agrees_with_nltk(samples):
    smooth = SmoothingFunction().method1
    expected = fmean(
        sentence_bleu(samples[:i] + samples[i + 1 :], sample, smoothing_function=smooth)
        for i, sample in enumerate(samples)
    )
    assert self_bleu(samples) == pytest.approx(expected)


def test_distinct_bigrams():
    assert distinct([[1, 2, 1, 2], [1, 2]]) == 2 / 4


def test_zipf_is_one_when_frequency_falls_as_rank():
    assert zipf([[rank] * (60 // rank) for rank in range(1, 7)]) == pytest.approx(1)


def test_a_loop_is_three_copies_at_the_end():
    assert ends_in_loop([9, 1, 2, 1, 2, 1, 2])
    assert not ends_in_loop([9, 9, 1, 2, 1, 2])
    assert not ends_in_loop([1, 1, 1, 2])
    assert ends_in_loop([1, 2] * 4 + [3])


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("It’s plain.", None),
        ("‘It’s (so),’ he said", True),
        ("“Go", False),
        (") so (", False),
        ('"a" "b', False),
        ("»Ja«", True),
        ("„Ja“", True),
    ],
)
def test_quotes_and_brackets(text, closed):
    assert closes_punctuation(text) is closed
