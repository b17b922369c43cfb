"""Attention against torch's kernel, and the Transformer's cache against reading afresh."""

import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from engine.book.attention import SelfAttention, rotate
from engine.book.transformer import Transformer, TransformerConfig
from engine.models.neural.tensors import seeded


@pytest.fixture(autouse=True)
def seed():
    with seeded(0):
        yield


def test_attention_agrees_with_torchs_kernel():
    attention = SelfAttention(width=12, heads=3, context_length=4)
    x = torch.randn(2, 9, 12)
    projections = (attention.W_Q, attention.W_K, attention.W_V)
    Q, K, V = (projection(x).view(2, 9, 3, 4).transpose(1, 2) for projection in projections)
    positions = torch.arange(9)
    in_sight = torch.ones(9, 9, dtype=torch.bool).tril().triu(-3)
    averages = functional.scaled_dot_product_attention(
        rotate(Q, positions), rotate(K, positions), V, in_sight
    )

    output, weights, _ = attention(x, None)
    torch.testing.assert_close(output, attention.W_O(averages.transpose(1, 2).flatten(2)))
    assert torch.equal(weights[0, 0] > 0, in_sight)


def test_a_rotated_product_depends_on_the_distance_and_not_the_place():
    query, key = torch.randn(2, 1, 8)

    def product(query_at, key_at):
        return (rotate(query, torch.tensor([query_at])) @ rotate(key, torch.tensor([key_at])).T).item()

    assert product(5, 2) == pytest.approx(product(105, 102), abs=1e-4)
    assert product(5, 2) != pytest.approx(product(5, 3), abs=1e-2)
    turned = rotate(torch.tensor([[1.0, 0.0]]), torch.tensor([1]))
    assert turned[0].tolist() == pytest.approx([math.cos(1), math.sin(1)])


def test_the_cache_gives_what_reading_afresh_does_and_never_outgrows_the_context():
    network = Transformer(TransformerConfig(vocabulary_size=9, width=8, layers=3, heads=2, context_length=4))
    ids = torch.randint(9, (2, 30))
    whole, _ = network(ids)
    cache = None
    for position in range(30):
        logits, cache = network(ids[:, [position]], cache)
        torch.testing.assert_close(logits[:, 0], whole[:, position])
        assert [layer.keys.shape[2] for layer in cache] == [min(position + 1, 3)] * 3


def test_the_transformer_generates_far_past_its_context_length(zoo):
    model = zoo.load("transformer")
    [sample] = model.generate(max_tokens=300, no_stop=True, seed=0)
    assert len(sample.ids) == 300
    assert sample.log_prob == pytest.approx(model.language_model.score(np.array(sample.ids)).sum(), abs=1e-2)
