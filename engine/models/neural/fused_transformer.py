"""The fast twin of `book/transformer.py`: the same weights and results, from fewer and larger operations."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from engine.book.attention import KVCache, SelfAttention, attend, causal_mask, rotate
from engine.book.transformer import Layer, Transformer


class FusedTransformer(Transformer):
    """It keeps no attention weights. Generation, which shows them, still runs the book's `through_layers`."""

    def run(self, embedded: Tensor, state: Sequence[KVCache] | None = None) -> tuple[Tensor, list[KVCache]]:
        x, caches = self.dropout(self.norm_in(embedded)), []
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            gathered, cache = _attention(layer.attention, layer.norm_1(x), state[index] if state else None)
            x = x + layer.dropout(gathered)
            x = x + layer.dropout(layer.W_2(functional.gelu(layer.W_1(layer.norm_2(x)))))
            caches.append(cache)
        return self.norm_out(x), caches


def _attention(own: SelfAttention, x: Tensor, cache: KVCache | None) -> tuple[Tensor, KVCache]:
    W = torch.cat([own.W_Q.weight, own.W_K.weight, own.W_V.weight])
    bias = torch.cat([own.W_Q.bias, own.W_K.bias, torch.zeros_like(own.W_K.bias)])
    side_by_side = functional.linear(x, W, bias).view(*x.shape[:2], 3, own.heads, -1)
    Q, K, V = side_by_side.permute(2, 0, 3, 1, 4)  # each is (batch, heads, time, d)
    if cache:
        K, V = torch.cat([cache.keys, K], dim=2), torch.cat([cache.values, V], dim=2)
    queries, keys = Q.shape[2], K.shape[2]
    cos, sin, mask = _by_position(keys, Q.shape[3], own.context_length, Q.dtype, Q.device)
    # torch's own fused attention is slower than this on sequences as short as ours.
    averages, _ = attend(
        _rotated(Q, cos[-queries:], sin[-queries:]), _rotated(K, cos, sin), V, mask[-queries:]
    )
    oldest = max(keys - (own.context_length - 1), 0)
    return own.W_O(averages.transpose(1, 2).flatten(2)), KVCache(K[:, :, oldest:], V[:, :, oldest:])


def _rotated(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """(a, b) × (cos, cos) + (b, a) × (−sin, sin)"""
    return torch.addcmul(vectors * cos, vectors.roll(vectors.shape[-1] // 2, dims=-1), sin)


@functools.lru_cache(maxsize=4)
@torch.inference_mode(False)  # or training could not use them
def _by_position(
    tokens: int, d: int, context_length: int, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor, Tensor]:
    """The two factors of `_rotated`, each (tokens, d), and the mask."""
    positions = torch.arange(tokens, device=device)
    one_zero = (torch.arange(d, device=device) < d // 2).float().expand(tokens, d)
    cos, sin = rotate(one_zero, positions).to(dtype).chunk(2, dim=-1)  # the point (1, 0) turns to (cos, sin)
    mask = causal_mask(positions, positions, context_length).to(dtype)
    return torch.cat([cos, cos], dim=-1), torch.cat([-sin, sin], dim=-1), mask
