"""Self-attention (Vaswani and others, 2017): each token takes a weighted average of those before it.

    Q = x W_Q,  K = x W_K,  V = x W_V     what a token looks for, what it is found by, and what it hands over
    A = softmax(Q Kᵀ / √d + mask)         row i says how much token i attends to each token; it sums to 1
    attention(x) = A V W_O

The mask is −∞ where a token may not look: at the future, and further back than the window. Each head does
all this on its own d numbers of Q, K and V, so that different heads can look for different things.

A token's key and value never change once it is read. So they are cached, and the next token costs one new
row of A. The cache keeps only what the window can still reach, so a text may go on for ever.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

_SLOWEST_TURN = 1000  # about how many tokens it takes the last pair of a head to turn by one radian


class KeysAndValues(NamedTuple):
    """Each is (batch, heads, tokens, d)."""

    keys: Tensor
    values: Tensor


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.W_Q = nn.Linear(width, width)
        self.W_K = nn.Linear(width, width)
        self.W_V = nn.Linear(width, width, bias=False)
        self.W_O = nn.Linear(width, width, bias=False)
        # Equal biases make a query most like the keys that have turned least from it. So a head starts out
        # attending to the nearest tokens, which is most of what it will need.
        nn.init.ones_(self.W_Q.bias)
        nn.init.ones_(self.W_K.bias)

    def forward(self, x: Tensor, cache: KeysAndValues | None) -> tuple[Tensor, Tensor, KeysAndValues]:
        """x is (batch, time, width). Returns as many new vectors, the weights A, and the new cache."""
        queries = self._into_heads(self.W_Q(x))
        keys = self._into_heads(self.W_K(x))
        values = self._into_heads(self.W_V(x))
        if cache:
            keys = torch.cat([cache.keys, keys], dim=2)
            values = torch.cat([cache.values, values], dim=2)

        # Only the distance between two positions matters, so they are counted from the oldest key.
        new_tokens = x.shape[1]
        key_positions = torch.arange(keys.shape[2], device=x.device)
        query_positions = key_positions[-new_tokens:]
        distances = query_positions[:, None] - key_positions
        is_out_of_sight = (distances < 0) | (distances >= self.window)
        mask = torch.where(is_out_of_sight, -math.inf, 0.0)

        d = queries.shape[-1]
        Q = rotate(queries, query_positions) / math.sqrt(d)
        K = rotate(keys, key_positions)
        weights = torch.softmax(Q @ K.mT + mask, dim=-1)  # (batch, heads, time, keys)
        averages = weights @ values
        heads_side_by_side = averages.transpose(1, 2).flatten(2)

        oldest_kept = max(keys.shape[2] - (self.window - 1), 0)
        new_cache = KeysAndValues(keys[:, :, oldest_kept:], values[:, :, oldest_kept:])
        return self.W_O(heads_side_by_side), weights, new_cache

    def _into_heads(self, vectors: Tensor) -> Tensor:
        """From (batch, time, width) to (batch, heads, time, d)."""
        batch_size, length, _ = vectors.shape
        return vectors.view(batch_size, length, self.heads, -1).transpose(1, 2)


def rotate(vectors: Tensor, positions: Tensor) -> Tensor:
    """Rotary positions (Su and others, 2021). Without them, attention could not tell the tokens' order.

    Each pair of a head's numbers is a point in the plane, and is turned by position × θ, with a θ of its own.
    The product of a query and a key then depends on how far apart they are, and not on where they are.
    """
    pairs = vectors.shape[-1] // 2
    theta = _SLOWEST_TURN ** -(torch.arange(pairs, device=vectors.device) / pairs)
    angles = positions[:, None] * theta  # (time, pairs)
    cos, sin = angles.cos(), angles.sin()
    a, b = vectors.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)
