"""The book's beam search, against exhaustive search and its fast twin."""

import itertools
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.book.beam import beam_search
from engine.decoding import beam as twin
from engine.decoding.generation import Prompt
from engine.decoding.settings import PURE_SAMPLING
from tests.support.models import Scripted

seeds = st.integers(0, 10**6)


def random_model(seed):
    """It never predicts <unk> or an empty sequence, so the product's rules change nothing. Tokens tie."""

    def distribution(context):
        weights = np.random.default_rng([seed, len(context), *context]).integers(1, 5, size=5)
        weights[1:] **= 3  # so that a long sequence can beat an early end
        weights[1] = 0
        weights[0] *= any(context[-1:])
        return weights / weights.sum()

    return Scripted(distribution)


def as_function(model):
    return lambda ids: model.log_probs([ids])[0].tolist()


@given(seeds, st.integers(1, 4))
def test_a_beam_wide_enough_for_everything_finds_the_most_probable_sequence(seed, max_tokens):
    model = random_model(seed)
    texts = [[*body, 0] for n in range(max_tokens) for body in itertools.product([2, 3, 4], repeat=n)]
    texts += map(list, itertools.product([2, 3, 4], repeat=max_tokens))

    def total(ids):
        return model.score([3, *ids])[1:].sum()

    found = beam_search(as_function(model), [3], 0, 200, max_tokens)
    assert found in texts
    assert math.isclose(total(found), max(map(total, texts)))


@given(seeds, st.integers(1, 5), st.integers(1, 7), st.sampled_from([[], [2], [3, 4]]))
def test_the_fast_twin_finds_the_same_sequence(seed, width, max_tokens, prompt):
    model = random_model(seed)
    [found] = twin.beam_search(model, prompt, width, max_tokens)
    assert list(found.tokens) == beam_search(as_function(model), prompt, 0, width, max_tokens)


@given(seeds, st.integers(1, 5), st.integers(1, 6))
def test_the_fast_twin_finds_the_same_sequences_for_many_prompts(seed, width, length):
    model, prompts = random_model(seed), [[], [2], [3, 0], [4, 4]]
    read = [Prompt.read(model, prompt) for prompt in prompts]
    found = [list(winner.tokens) for winner in twin.batched_search(model, read, width, length, PURE_SAMPLING)]
    no_end = -1
    assert found == [beam_search(as_function(model), prompt, no_end, width, length) for prompt in prompts]


@given(seeds, st.integers(1, 5), st.integers(1, 7), st.sampled_from([0.5, 2]))
def test_the_fast_twin_has_the_same_length_penalty(seed, width, max_tokens, penalty):
    model = random_model(seed)
    [found] = twin.beam_search(model, [2], width, max_tokens, length_penalty=penalty)
    assert list(found.tokens) == beam_search(as_function(model), [2], 0, width, max_tokens, penalty)


def test_nothing_is_found_where_every_token_is_impossible():
    assert beam_search(lambda ids: [-math.inf] * 3, [1], 0, 2, 5) == []
