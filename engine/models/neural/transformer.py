"""A decoder-only Transformer, as GPT is. Each token has a vector x, to which every layer adds twice:

    x ← x + attention(norm(x))       what it gathers from earlier tokens (`attention.py`)
    x ← x + W₂ gelu(W₁ norm(x))      what it makes of that, on its own

x begins as the token's embedding, and the last x is the output, from which `network.py` makes the logits.

Nothing here waits for the token before, as a recurrent network must. So training reads all of a window at
once, and any token in it is one step from any earlier one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from engine.models.neural.attention import KeysAndValues, SelfAttention
from engine.models.neural.network import Dropout, Network, no_dropout

EXPANSION = 4  # W₁ makes a vector so many times as wide, and W₂ brings it back

#: The keys and values of the tokens in view, for each layer.
Cache = Sequence[KeysAndValues]


class LayerPass(NamedTuple):
    """What one layer made of some tokens."""

    x: Tensor  # (batch, time, width)
    attention: Tensor  # (batch, heads, time, keys)
    cache: KeysAndValues


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, window: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.norm_1 = nn.LayerNorm(width)
        self.attention = SelfAttention(width, heads, window)
        self.norm_2 = nn.LayerNorm(width)
        self.W_1 = nn.Linear(width, EXPANSION * width)
        self.W_2 = nn.Linear(EXPANSION * width, width)

    def forward(self, x: Tensor, cache: KeysAndValues | None, dropout: Dropout) -> LayerPass:
        gathered, weights, new_cache = self.attention(self.norm_1(x), cache)
        x = x + dropout(gathered, self.dropout)
        hidden = functional.gelu(self.W_1(self.norm_2(x)))
        x = x + dropout(self.W_2(hidden), self.dropout)
        return LayerPass(x, weights, new_cache)


class Transformer(Network):
    tokens_at_once = 128  # attention compares each of them with all the others

    def __init__(
        self, vocabulary_size: int, width: int, layers: int, heads: int, window: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.width, self.heads, self.window, self.dropout = width, heads, window, dropout
        self.norm_in = nn.LayerNorm(width)
        self.layers = nn.ModuleList(Layer(width, heads, window, dropout) for _ in range(layers))
        self.norm_out = nn.LayerNorm(width)
        self.add_embedding(vocabulary_size, width)

    def run(
        self, embedded: Tensor, state: Cache | None = None, dropout: Dropout = no_dropout
    ) -> tuple[Tensor, Cache]:
        passes = self.through_layers(embedded, state, dropout)
        return self.norm_out(passes[-1].x), [layer_pass.cache for layer_pass in passes]

    def through_layers(
        self, embedded: Tensor, cache: Cache | None, dropout: Dropout = no_dropout
    ) -> list[LayerPass]:
        x = dropout(self.norm_in(embedded), self.dropout)
        passes = []
        for index, layer in enumerate(self.layers):
            layer_pass = layer(x, cache[index] if cache else None, dropout)
            passes.append(layer_pass)
            x = layer_pass.x
        return passes
