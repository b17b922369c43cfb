"""The feed-forward language model of Bengio and others (2003).

It sees the last n tokens and nothing before them, as an n-gram model of order n + 1 does. Unlike that model,
it can tell that a context it has never seen is like one that it has, because similar tokens have similar
embeddings.

    x = [e₁; …; eₙ]       the embeddings of the last n tokens, concatenated
    h = tanh(H x + d)     the hidden layer
    y = U h               the output, from which `network.py` makes the logits

The layer norms and dropout are not in the paper. Its optional direct connections from x to y are left out.

>>> config = FeedForwardConfig(vocabulary_size=10, embedding_size=4, width=8, context_length=3)
>>> logits, _ = FeedForwardNetwork(config)(torch.tensor([[3, 1, 4, 1, 5]]))
>>> logits.shape
torch.Size([1, 5, 10])
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from engine.book.network import Config, Dropout, Network


@dataclass(frozen=True, kw_only=True)
class FeedForwardConfig(Config):
    embedding_size: int
    #: n, the number of tokens that it sees.
    context_length: int


class FeedForwardNetwork(Network):
    config: FeedForwardConfig

    def __init__(self, config: FeedForwardConfig) -> None:
        super().__init__()
        self.config = config
        self.norm_in = nn.LayerNorm(config.embedding_size)
        self.H = nn.Linear(config.context_length * config.embedding_size, config.width)  # its bias is d
        self.U = nn.Linear(config.width, config.embedding_size, bias=False)
        self.norm_out = nn.LayerNorm(config.embedding_size)
        self.dropout = Dropout(config.dropout)
        self.add_embedding(config.vocabulary_size, config.embedding_size)

    def run(self, embedded: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """y = norm(U tanh(H x + d)), where x is the embeddings of the last n tokens, concatenated.

        The state is merely the last n − 1 embeddings. Before a text begins, they are zeros.
        """
        n = self.config.context_length
        batch_size, length, size = embedded.shape
        if state is None:
            state = embedded.new_zeros(batch_size, n - 1, size)
        e = torch.cat([state, self.dropout(self.norm_in(embedded))], dim=1)  # (batch, n − 1 + time, size)

        # The window at time t is e[t], …, e[t + n − 1]. Each slice takes place i of it, for every t at once.
        x = torch.cat([e[:, i : i + length] for i in range(n)], dim=-1)  # (batch, time, n × size)
        h = torch.tanh(self.H(x))  # (batch, time, width)
        y = self.U(self.dropout(h))  # (batch, time, size)
        return self.norm_out(y), e[:, length:]
