"""What the sampler leaves: the distribution that a token is drawn from, and how it came about."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ids, Mask
from engine.decoding import sampler


class Cut(NamedTuple):
    """A link that cut some tokens, and which of all the tokens were left after it."""

    link: str
    survivors: Mask
    #: Whether it cut the least likely tokens, as top-p does, or particular ones, as a ban does.
    by_rank: bool


@dataclass(frozen=True)
class Distribution:
    #: The surviving tokens, in order of id, and the probability of each.
    tokens: Ids
    probs: Floats
    #: The tokens that the rules had ruled out before any link.
    banned: tuple[int, ...]
    cuts: tuple[Cut, ...]

    def draw(self, rng: np.random.Generator) -> int:
        return int(self.tokens[sampler.draw(self.probs, rng)])

    def probs_of(self, tokens: Ids) -> Floats:
        """It is 0 for a token that was cut."""
        index = np.searchsorted(self.tokens, tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[index] == tokens, self.probs[index], 0.0)

    def cut_of(self, token: int) -> Cut | None:
        """The first link after which the token was gone."""
        for cut in self.cuts:
            if not cut.survivors[token]:
                return cut
        return None
