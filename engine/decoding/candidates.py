"""The likeliest next tokens, with what the sampler made of each."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.corpus.codec import Codec
from engine.decoding.distribution import Distribution
from engine.decoding.ranking import best_first


@dataclass(frozen=True)
class Candidate:
    id: int
    token: str
    #: Its probability under the model, and after the sampler.
    p: float
    p_sampled: float
    #: Whether it is never generated here. If it may be, the link that cut it, if any did.
    banned: bool
    cut_by: str | None

    @property
    def cut(self) -> str | None:
        """What removed it, as `next --json` gives that."""
        return "never generated" if self.banned else self.cut_by


def candidates(
    log_probs: Floats, distribution: Distribution, codec: Codec, top: int
) -> tuple[Candidate, ...]:
    """The `top` likeliest tokens under the model, best first."""
    tokens = best_first(log_probs, top)
    model_probs = np.exp(log_probs[tokens]).tolist()
    sampled_probs = distribution.probs_of(tokens).tolist()
    found = []
    for token, p, p_sampled in zip(tokens.tolist(), model_probs, sampled_probs, strict=True):
        banned = token in distribution.banned
        cut_by = None if banned or p_sampled else distribution.cut_by(token)
        found.append(Candidate(token, codec.tokens[token], p, p_sampled, banned, cut_by))
    return tuple(found)
