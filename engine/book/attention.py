"""Self-attention (Vaswani and others, 2017): each token takes a weighted average of itself and those before.

    Q = x W_Q,  K = x W_K,  V = x W_V     queries (what a token looks for), keys (what it is found by), values
    A = softmax(Q Kᵀ / √d + mask)         row i says how much token i attends to each token, and sums to 1
    attention(x) = A V W_O

x has a row for each token, so as in J&M the weights now stand on the right: x W, and not W x. In this chapter
V is the values, and not the size of the vocabulary. Before the product, Q and K are rotated by their
positions, which is how word order gets in. There are several heads. Each does all this on its own d columns
of Q, K and V, and so can look for different things.

With equal scores, each token averages the values that it may see:

>>> positions, zeros, V = torch.arange(3), torch.zeros(3, 2), torch.tensor([[2.0], [4.0], [8.0]])
>>> averages, A = attend(zeros, zeros, V, causal_mask(positions, positions, context_length=2))
>>> averages.flatten().tolist()
[2.0, 3.0, 6.0]
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

ROTARY_BASE = 1000  # in `rotate`, the angles θ fall from 1 radian a token towards 1 / ROTARY_BASE


def attend(Q: Tensor, K: Tensor, V: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Scaled dot-product attention: A = softmax(Q Kᵀ / √d + mask). Returns A V, and the weights A.

    Q is (…, queries, d), and K and V are (…, keys, d). A dot product of d numbers grows as √d, so without
    the division the softmax would give nearly all its weight to one token.
    """
    d = Q.shape[-1]
    scores = (Q / math.sqrt(d)) @ K.mT  # (…, queries, keys)
    A = torch.softmax(scores + mask, dim=-1)
    return A @ V, A


def causal_mask(query_positions: Tensor, key_positions: Tensor, context_length: int) -> Tensor:
    """(queries, keys): 0 where a token may look, and −∞, which the softmax turns to 0, where it may not.

    It may not look at the future, which holds the token to be predicted, nor beyond the context length.
    """
    distances = query_positions[:, None] - key_positions
    return torch.where((distances < 0) | (distances >= context_length), -math.inf, 0.0)


def rotate(vectors: Tensor, positions: Tensor) -> Tensor:
    """Rotary position embeddings (Su and others, 2021). They tell attention how far back a token is.

    `vectors` is (…, tokens, d). Its numbers i and i + d/2 make a pair (a, b), which is a point in the plane.
    That point is rotated by the angle position × θᵢ, where θᵢ = ROTARY_BASE^(−2i/d). The dot product of a
    rotated query and key then depends on how far apart their tokens are, and not on where they are.
    """
    pairs = vectors.shape[-1] // 2
    theta = ROTARY_BASE ** -(torch.arange(pairs, device=vectors.device) / pairs)
    angles = positions[:, None] * theta  # (tokens, pairs)
    cos, sin = angles.cos(), angles.sin()
    a, b = vectors.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


class KVCache(NamedTuple):
    """The keys and values of earlier tokens, each (batch, heads, tokens, d).

    They never change once a token is read, so they are all that attention need keep of that token.
    """

    keys: Tensor
    values: Tensor


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, context_length: int) -> None:
        super().__init__()
        if width % (2 * heads):
            raise ValueError("the width must be a multiple of twice the number of heads")
        self.heads, self.context_length = heads, context_length
        self.W_Q = nn.Linear(width, width)
        self.W_K = nn.Linear(width, width)
        self.W_V = nn.Linear(width, width, bias=False)
        self.W_O = nn.Linear(width, width, bias=False)
        # Not in the equations: W_Q and W_K have biases, which start equal. At first each query and key is
        # nearly the same vector, and after `rotate` the nearest tokens score highest. That helps it learn.
        nn.init.ones_(self.W_Q.bias)
        nn.init.ones_(self.W_K.bias)

    def forward(self, x: Tensor, cache: KVCache | None = None) -> tuple[Tensor, Tensor, KVCache]:
        """Multi-head attention of x, (batch, time, width), over itself and any earlier tokens in the cache.

        On a first reading take the cache to be None, as it is in training: then the keys are just those of x.
        Returns A V W_O in the shape of x, the weights A, (batch, heads, time, keys), and the new cache.
        """
        Q = self.split_heads(self.W_Q(x))
        K = self.split_heads(self.W_K(x))
        V = self.split_heads(self.W_V(x))
        if cache:
            K = torch.cat([cache.keys, K], dim=2)
            V = torch.cat([cache.values, V], dim=2)

        # Only the distance between two positions matters, so they are counted from the oldest key.
        key_positions = torch.arange(K.shape[2], device=x.device)
        query_positions = key_positions[-x.shape[1] :]
        mask = causal_mask(query_positions, key_positions, self.context_length)
        averages, A = attend(rotate(Q, query_positions), rotate(K, key_positions), V, mask)
        concatenated = averages.transpose(1, 2).flatten(2)  # the heads side by side: (batch, time, width)

        oldest = max(K.shape[2] - (self.context_length - 1), 0)  # that the next token can still see
        return self.W_O(concatenated), A, KVCache(K[:, :, oldest:], V[:, :, oldest:])

    def split_heads(self, vectors: Tensor) -> Tensor:
        """From (batch, time, width) to (batch, heads, time, d), where d = width / heads."""
        batch_size, length, _ = vectors.shape
        return vectors.view(batch_size, length, self.heads, -1).transpose(1, 2)
