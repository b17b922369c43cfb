"""A decoder-only Transformer, like GPT. Each token has a vector x, to which every layer adds twice:

    x ← x + attention(norm(x))       what it gathers from earlier tokens (`attention.py`)
    x ← x + W₂ gelu(W₁ norm(x))      a feed-forward network, on each token alone. gelu is a smooth ReLU

x is called the residual stream. It begins as the token's embedding, so the width is also the embedding size.
The embedding and the last x each go through a layer norm too. That last x is the output, from
which `network.py` makes the logits.

Nothing here waits for the token before, as a recurrent network must. So training reads a whole sequence at
once, and a gradient reaches any token of the context in one step.

>>> import torch
>>> config = TransformerConfig(vocabulary_size=10, width=8, layers=2, heads=2, context_length=4)
>>> network = Transformer(config)
>>> logits, _ = network(torch.tensor([[3, 1, 4], [3, 1, 9]]))
>>> torch.allclose(logits[0, :2], logits[1, :2], atol=1e-6)  # a later token changes no earlier prediction
True
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from engine.book.attention import KVCache, SelfAttention
from engine.book.network import Config, Dropout, Network

EXPANSION = 4  # W₁ makes a vector so many times as wide, and W₂ brings it back


@dataclass(frozen=True, kw_only=True)
class TransformerConfig(Config):
    layers: int
    #: Each head gets d = width / heads numbers. d must be whole and even, since `rotate` takes them in pairs.
    heads: int
    #: How many tokens each layer can attend to.
    context_length: int


class LayerOutput(NamedTuple):
    x: Tensor  # (batch, time, width)
    attention: Tensor  # the weights A: (batch, heads, time, keys)
    cache: KVCache


class Layer(nn.Module):
    """One Transformer block."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.norm_1 = nn.LayerNorm(config.width)
        self.attention = SelfAttention(config.width, config.heads, config.context_length)
        self.norm_2 = nn.LayerNorm(config.width)
        self.W_1 = nn.Linear(config.width, EXPANSION * config.width)
        self.W_2 = nn.Linear(EXPANSION * config.width, config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, cache: KVCache | None) -> LayerOutput:
        # x ← x + attention(norm(x))
        gathered, A, new_cache = self.attention(self.norm_1(x), cache)
        x = x + self.dropout(gathered)
        # x ← x + W₂ gelu(W₁ norm(x))
        hidden = functional.gelu(self.W_1(self.norm_2(x)))  # (batch, time, 4 × width)
        x = x + self.dropout(self.W_2(hidden))
        return LayerOutput(x, A, new_cache)


class Transformer(Network):
    """Its state is each layer's cache of keys and values."""

    config: TransformerConfig

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        self.norm_in = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.norm_out = nn.LayerNorm(config.width)
        self.add_embedding(config.vocabulary_size, config.width)

    def through_layers(self, embedded: Tensor, caches: Sequence[KVCache] | None = None) -> list[LayerOutput]:
        """Pass the embeddings, (batch, time, width), through each layer in turn. Returns what each made.

        Prediction needs only the last x and the caches. The app draws the rest.
        """
        x = self.dropout(self.norm_in(embedded))
        outputs = []
        for index, layer in enumerate(self.layers):
            output = layer(x, caches[index] if caches else None)
            outputs.append(output)
            x = output.x
        return outputs

    def run(self, embedded: Tensor, state: Sequence[KVCache] | None = None) -> tuple[Tensor, list[KVCache]]:
        """The network's output is the last layer's x."""
        outputs = self.through_layers(embedded, state)
        return self.norm_out(outputs[-1].x), [output.cache for output in outputs]
