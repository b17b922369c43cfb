"""What the sampler leaves: the distribution that a token is drawn from, and how it came about."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.decoding import sampler
from engine.decoding.dead_ends import DeadEnd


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
    #: The tokens that the rules allowed, before any link.
    allowed: Mask
    cuts: tuple[Cut, ...]
    #: If no token survives, why.
    dead_end: DeadEnd | None = None

    @cached_property
    def permitted(self) -> Mask:
        """The tokens that break no rule and no ban, however unlikely they are."""
        of_restraints = [cut.survivors for cut in self.cuts if not cut.by_rank]
        return of_restraints[-1] if of_restraints else self.allowed

    def draw(self, rng: np.random.Generator) -> int:
        return int(self.tokens[sampler.draw(self.probs, rng)])

    def probs_of(self, tokens: Ids) -> Floats:
        """It is 0 for a token that was cut."""
        if self.dead_end:
            return np.zeros(len(tokens))
        index = np.searchsorted(self.tokens, tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[index] == tokens, self.probs[index], 0.0)

    def cut_of(self, token: int) -> Cut | None:
        """The first link after which the token was gone."""
        for cut in self.cuts:
            if not cut.survivors[token]:
                return cut
        return None
