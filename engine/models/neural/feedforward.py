"""The feed-forward language model of Bengio and others (2003).

    x = (C(w₁), …, C(wₙ))     the embeddings of the last n tokens, end to end
    h = tanh(H x + d)         the hidden layer
    y = U h                   the output, from which `network.py` makes the logits

Like an n-gram, it sees a fixed window and nothing before it. Unlike one, it can tell that a context which it
has never met is like one that it has, because like tokens come to have like embeddings C(w).

The layer norms are not the paper's, and let it learn at a higher rate. The paper's optional direct
connections, from x to y, are left out.
"""

import torch
from torch import Tensor, nn

from engine.models.neural.network import Dropout, Network, no_dropout


class FeedForwardNetwork(Network):
    def __init__(
        self, vocabulary_size: int, embedding_size: int, width: int, window: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.width, self.window, self.dropout = width, window, dropout
        self.norm_in = nn.LayerNorm(embedding_size)
        self.H = nn.Linear(window * embedding_size, width)  # its bias is d
        self.U = nn.Linear(width, embedding_size, bias=False)
        self.norm_out = nn.LayerNorm(embedding_size)
        self.add_embedding(vocabulary_size, embedding_size)

    def run(
        self, embedded: Tensor, state: Tensor | None = None, dropout: Dropout = no_dropout
    ) -> tuple[Tensor, Tensor]:
        """The state is merely the last n − 1 embeddings. Before a text begins, they are zeros."""
        batch_size, length, size = embedded.shape
        if state is None:
            state = embedded.new_zeros(batch_size, self.window - 1, size)
        new_tokens = dropout(self.norm_in(embedded), self.dropout)
        tokens = torch.cat([state, new_tokens], dim=1)

        # Each place of the window, oldest first, for every token at once.
        places = [tokens[:, place : place + length] for place in range(self.window)]
        x = torch.cat(places, dim=-1)  # (batch, time, n × size)
        h = torch.tanh(self.H(x))
        y = self.U(dropout(h, self.dropout))
        return self.norm_out(y), tokens[:, length:]
