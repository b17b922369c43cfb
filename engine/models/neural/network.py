"""The two ends that all our networks share: from a token to a vector, and from a vector to logits.

    token → embedding → (the network's own layers) → output → logits → softmax → P(next token)

A token's logit is its own embedding times the network's output, plus a bias. Using the one matrix at
both ends ("tied embeddings") about halves the weights that a small text must teach.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING_DEVIATION = 0.05  # small, so that no token starts out far likelier than another

#: Zeroes each number with this probability, and scales up the others to keep the mean.
Dropout = Callable[[Tensor, float], Tensor]


def no_dropout(vectors: Tensor, probability: float) -> Tensor:
    return vectors


class Network(nn.Module):
    #: The layer norm through which the output passes last.
    norm_out: nn.LayerNorm
    #: How many tokens of a long text to give `run` in one call.
    tokens_at_once = 1024

    def add_embedding(self, vocabulary_size: int, embedding_size: int) -> None:
        self.embedding = nn.Parameter(torch.randn(vocabulary_size, embedding_size) * EMBEDDING_DEVIATION)
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def embed(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.embedding)

    def logits(self, outputs: Tensor) -> Tensor:
        return functional.linear(outputs, self.embedding, self.bias)

    def run(self, embedded: Tensor, state: Any = None, dropout: Dropout = no_dropout) -> tuple[Tensor, Any]:
        """The network's own layers: from embeddings to the output after each, both (batch, time, size).

        The state is what it keeps of earlier tokens, or None if there were none. It returns the new one too.
        """
        raise NotImplementedError

    def forward(self, ids: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """From ids, (batch, time), to the logits of the token after each, (batch, time, V)."""
        outputs, state = self.run(self.embed(ids), state, self.own_dropout)
        return self.logits(outputs), state

    @property
    def own_dropout(self) -> Dropout:
        """Dropout is for learning. A network that predicts uses all of itself."""
        return functional.dropout if self.training else no_dropout
