"""What every neural language model here shares: from a token to a vector, and from a vector to probabilities.

An n-gram treats "cat" and "dog" as unrelated symbols. A network learns a vector for each token, its
embedding, so that what it learns of one token carries over to similar ones. Tokens are given as ids: their
places in the vocabulary, from 0 to V − 1.

    e = E[w]                       the embedding of token w: a row of the matrix E
    y = layers(e₁, …, eₜ)          the output. Each of the next chapters has other layers here
    z = E y + b                    the logits: a score for each of the V tokens
    P(next token) = softmax(z)

The same E serves at both ends ("weight tying"), which saves a second matrix of V rows. J&M write ŷ for
the softmax's result; here y is the vector before the logits.

A network reads a batch of sequences at once. So ids have the shape (batch, time), and vectors have the shape
(batch, time, size). Here is a network with no layers at all:

>>> network = Network()
>>> network.add_embedding(vocabulary_size=10, embedding_size=4)
>>> embedded = network.embed(torch.tensor([[3, 1, 4]]))
>>> embedded.shape, network.logits(embedded).shape
(torch.Size([1, 3, 4]), torch.Size([1, 3, 10]))

`network_model`, at the end, makes a network into a model that the earlier chapters can score and decode.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from engine.book.perplexity import NextLogProbs
from engine.book.tokens import END, MARKERS

EMBEDDING_STD = 0.05  # small, so that at first all tokens are about equally probable


@dataclass(frozen=True, kw_only=True)
class Config:
    """All that it takes to build a network. Each kind of network adds sizes of its own."""

    vocabulary_size: int
    #: How many neurons a hidden layer has.
    width: int
    #: The probability p of `Dropout`.
    dropout: float = 0.0


class Dropout(nn.Module):
    """Against overfitting, training zeroes each number with probability p, so that no neuron is relied on."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:  # to predict, a network uses all of itself
            return x
        is_kept = torch.rand_like(x) >= self.p
        return x * is_kept / (1 - self.p)  # the rest are scaled up, to keep the mean


class Network(nn.Module):
    config: Config
    #: The last layer norm. A layer norm rescales a vector to mean 0 and variance 1, and then applies a
    #: learned gain and bias. That steadies training.
    norm_out: nn.LayerNorm

    def add_embedding(self, vocabulary_size: int, embedding_size: int) -> None:
        """Make E, with random numbers, and b."""
        self.embedding = nn.Parameter(torch.randn(vocabulary_size, embedding_size) * EMBEDDING_STD)
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def embed(self, ids: Tensor) -> Tensor:
        """e = E[w], for each token id."""
        return functional.embedding(ids, self.embedding)

    def run(self, embedded: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """The layers: from embeddings to the output y after each token, both (batch, time, embedding size).

        The state is what the network keeps of earlier tokens, or None if there were none. It returns the
        new state too, so that a text can be read in several calls.
        """
        raise NotImplementedError

    def logits(self, outputs: Tensor) -> Tensor:
        """z = E y + b. A token scores highly if its embedding points the same way as the output."""
        return functional.linear(outputs, self.embedding, self.bias)

    def forward(self, ids: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """From ids, (batch, time), to the logits of the token after each, (batch, time, V), and the state."""
        outputs, state = self.run(self.embed(ids), state)
        return self.logits(outputs), state


def network_model(network: Network) -> NextLogProbs:
    """A network as a model for `score`, `generate` and `beam_search`: from ids to ln softmax(z).

    An n-gram model starts each sentence afresh, from <s>. A network reads on from one sentence into the next,
    so what it sees before a sentence is the </s> of the one before. A text's first sentence is given one too.
    """
    network.eval()  # switches dropout off

    @torch.no_grad()  # only training needs gradients
    def next_log_probs(ids: list[int]) -> list[float]:
        logits, _ = network(torch.tensor([[MARKERS.index(END), *ids]]))  # (1, time, V)
        return torch.log_softmax(logits[0, -1], dim=-1).tolist()

    return next_log_probs
