"""The feed-forward network, against its equations taken one token at a time."""

import torch

from engine.book.feedforward import FeedForwardConfig, FeedForwardNetwork
from engine.models.neural.tensors import seeded


def test_the_feed_forward_network_is_bengios_equation():
    config = FeedForwardConfig(vocabulary_size=9, embedding_size=4, width=6, context_length=3)
    with seeded(0):
        network, ids = FeedForwardNetwork(config), torch.randint(9, (7,))
    logits, _ = network(ids[None])
    vectors = [torch.zeros(4), torch.zeros(4), *network.norm_in(network.embedding[ids])]
    for position in range(7):
        x = torch.cat(vectors[position : position + 3])
        y = network.U.weight @ torch.tanh(network.H.weight @ x + network.H.bias)
        torch.testing.assert_close(
            logits[0, position], network.embedding @ network.norm_out(y) + network.bias
        )
