import math

import pytest

from engine.training.schedule import Ramp
from engine.training.tuned.rates import for_recurrent
from engine.training.tuned.sizing import Allowance, recurrent_batch


def allowing(tokens, most_tokens=math.inf):
    return Allowance(flops=1e12, most_tokens=most_tokens, usual_tokens=tokens, threads=1)


def test_a_window_that_is_given_never_makes_a_batch_have_more_texts():
    long_run = allowing(1e7)
    assert recurrent_batch(long_run, text_tokens=5000, given_window=None) == (8, 32)
    assert recurrent_batch(long_run, text_tokens=5000, given_window=100) == (8, 100)
    assert recurrent_batch(long_run, text_tokens=10**6, given_window=1000) == (16, 1000)


@pytest.mark.parametrize("most_tokens", [math.inf, 10**7])
def test_a_short_run_on_a_long_text_has_no_tiny_batches(most_tokens):
    assert recurrent_batch(allowing(1e5, most_tokens), text_tokens=10**6, given_window=None) == (32, 16)


def test_the_rate_rises_holds_and_falls_to_its_last():
    ramp = Ramp(warm_up=0.1, falls_from=0.5, last_rate=0.2)
    scales = [ramp.lr_scale(share) for share in (0.05, 0.1, 0.5, 0.75, 1)]
    assert scales == pytest.approx([0.5, 1, 1, 0.6, 0.2])


def test_heavy_dropout_lets_an_embedding_remember_longer_but_no_longer_than_the_layers():
    rates = for_recurrent(1.0, types=1300, width=224, run_tokens=450_000, text_tokens=18_000)
    assert rates.embedding_memory_under(0.3) == rates.embedding_memory
    assert rates.embedding_memory_under(0.55) == pytest.approx(2.09 * rates.embedding_memory, rel=0.01)
    assert rates.embedding_memory_under(0.9) == rates.memory
