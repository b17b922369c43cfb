"""The book's generation loop, and the product's batched twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.book import generate as book
from engine.book.sampling import draw, softmax, temperature, top_p
from engine.decoding.generation import Prompt, generate_batch
from engine.decoding.rules import Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Sampler
from tests.support.models import Scripted
from tests.support.spying import spy

PROMPTS = [[], [2], [3, 0], [2, 4, 2], [3]]


def random_model(seed):
    """It never predicts <unk> or an empty sequence, so the product's rules change nothing."""

    def distribution(context):
        weights = np.random.default_rng([seed, len(context), *context]).random(5)
        weights[1] = 0
        weights[0] *= any(context[-1:])
        return weights / weights.sum()

    return Scripted(distribution)


def generators(seed):
    return np.random.default_rng(seed).spawn(len(PROMPTS))


@pytest.mark.parametrize(("end", "expected"), [(0, [3, 0]), (None, [3, 0, 1, 2, 3])])
def test_each_token_is_fed_back_until_the_end_token_or_the_limit(end, expected):
    def counting_round(ids):
        return np.eye(4)[(ids[-1] + 1) % 4]

    start = [1, 2]
    assert list(book.generate(counting_round, start, end, 5, np.argmax)) == expected
    assert start == [1, 2]


@given(st.integers(0, 10**6), st.integers(1, 8), st.booleans())
def test_the_batched_twin_draws_the_books_tokens_from_the_same_seed(seed, max_tokens, stop_at_end):
    model = random_model(seed)

    def by_the_book(prompt, rng):
        def choose(log_probs):
            return draw(softmax(top_p(temperature(log_probs, 0.8), 0.9)), rng)

        end = 0 if stop_at_end else None
        return list(book.generate(lambda ids: model.log_probs([ids])[0], prompt, end, max_tokens, choose))

    processors = LogitsProcessors.of(Sampler(temperature=0.8, top_p=0.9), Rules(model.codec))
    prompts = [Prompt.read(model, prompt) for prompt in PROMPTS]
    batch = generate_batch(model, prompts, processors, generators(seed), max_tokens, stop_at_end=stop_at_end)
    assert [each.tokens for each in batch] == list(map(by_the_book, PROMPTS, generators(seed)))


@pytest.mark.parametrize("seed", range(3))
def test_one_sequence_and_a_batch_agree_under_penalties_and_at_dead_ends(seed):
    model = random_model(seed)
    processors = LogitsProcessors.of(Sampler(no_repeat=1, repetition_penalty=2), Rules(model.codec))
    prompts = [Prompt.read(model, prompt) for prompt in PROMPTS]
    batch = generate_batch(model, prompts, processors, generators(seed), 9, stop_at_end=False)
    assert all(each.dead_end for each in batch)
    for prompt, rng, expected in zip(prompts, generators(seed), batch, strict=True):
        assert generate_batch(model, [prompt], processors, [rng], 9, stop_at_end=False) == [expected]


def test_the_product_runs_the_books_loop_for_one_sample(zoo, monkeypatch):
    model = zoo.load("kn")
    calls = spy(monkeypatch, book, "generate")
    [alone] = model.generate("The cat", seed=0)
    assert len(calls) == 1
    assert alone == model.generate("The cat", seed=0, samples=3)[0]
