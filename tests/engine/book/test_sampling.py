"""The book's sampling functions, against hand-worked values, transformers, and their fast twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.arrays import log
from engine.book.sampling import draw, greedy, min_p, softmax, temperature, top_k, top_p
from engine.decoding.sampler import fast_top_k, fast_top_p

LOGITS = np.log([0.125, 0.5, 0.125, 0.25])
#: Small counts, so that many tokens tie and some are impossible.
tied_logits = (
    st.lists(st.integers(0, 5), min_size=1, max_size=30)
    .filter(any)
    .map(lambda counts: log(np.array(counts, float)))
)


@pytest.mark.parametrize(
    ("reshaped", "weights"),
    [
        (LOGITS + 1000, [1, 4, 1, 2]),
        (temperature(LOGITS, 0.5), [1, 16, 1, 4]),
        (greedy(LOGITS), [0, 1, 0, 0]),
        (top_k(LOGITS, 3), [1, 4, 0, 2]),
        (top_p(LOGITS, 0.75), [0, 4, 0, 2]),
        (top_p(LOGITS, 0.76), [1, 4, 0, 2]),
        (min_p(LOGITS, 0.5), [0, 4, 0, 2]),
    ],
)
def test_hand_worked_distributions(reshaped, weights):
    assert softmax(reshaped) == pytest.approx(np.array(weights) / sum(weights))


def test_draws_follow_the_probabilities():
    rng = np.random.default_rng(0)
    draws = [draw(np.array([0.2, 0, 0.7, 0.1]), rng) for _ in range(5000)]
    assert 1 not in draws
    assert np.bincount(draws) / 5000 == pytest.approx([0.2, 0, 0.7, 0.1], abs=0.02)


@pytest.mark.parametrize(
    ("function", "theirs", "setting"),
    [(temperature, "Temperature", 0.7), (top_k, "TopK", 5), (top_p, "TopP", 0.8), (min_p, "MinP", 0.1)],
)
def test_each_agrees_with_transformers(function, theirs, setting):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    logits = 2 * np.random.default_rng(0).normal(size=50)
    [expected] = getattr(transformers, f"{theirs}LogitsWarper")(setting)(None, torch.tensor(logits)[None])
    assert function(logits, setting) == pytest.approx(expected.numpy())


@given(tied_logits, st.integers(1, 35), st.floats(0, 1))
def test_the_fast_twins_keep_the_same_tokens(logits, k, p):
    assert fast_top_k(logits, k).tolist() == top_k(logits, k).tolist()
    assert fast_top_p(logits, p).tolist() == top_p(logits, p).tolist()
