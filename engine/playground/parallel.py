"""When each part of a network's work on a sentence can be done, on one core or on very many.

A part is one layer at one token, and takes one round. That leaves out what the two networks share, such as
the rows of a batch, which both can do at once.
"""

from dataclasses import dataclass
from itertools import product

LAYERS = 2


@dataclass(frozen=True)
class Schedules:
    tokens: tuple[str, ...]
    on_gpu: bool

    def rounds(self, is_recurrent: bool) -> list[list[int]]:
        """The round in which each part is done, by layer and then by token."""
        done: dict[tuple[int, int], int] = {}
        for layer, token in product(range(LAYERS), range(len(self.tokens))):
            if is_recurrent:  # the layer below, and its own hidden state at the token before
                needed = [(layer - 1, token), (layer, token - 1)]
            else:  # attention reads the layer below at every token so far, and nothing of its own layer
                needed = [(layer - 1, earlier) for earlier in range(token + 1)]
            ready = max(done.get(part, 0) for part in needed)
            done[layer, token] = 1 + (ready if self.on_gpu else len(done))
        return [[done[layer, token] for token in range(len(self.tokens))] for layer in range(LAYERS)]

    def total(self, is_recurrent: bool) -> int:
        return self.rounds(is_recurrent)[-1][-1]
