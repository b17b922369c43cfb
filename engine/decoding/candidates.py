"""The most probable next tokens, with what the sampler made of each."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.messages import Message, _
from engine.corpus.codec import Codec
from engine.decoding.ranking import best_first
from engine.decoding.rules import History
from engine.decoding.sampler import Distribution
from engine.decoding.settings import Sampler, setting_name


@dataclass(frozen=True)
class Candidate:
    id: int
    token: str
    #: Its probability under the model, and after the sampler.
    p: float
    p_sampled: float
    #: Whether it is never generated here. If it may be, the setting that cut it, if any did.
    banned: bool
    cut_by: str | None
    #: Whether it was cut for its low rank, and not by a ban or for repeating.
    is_too_unlikely: bool
    #: Whether the repetition penalty acts on it.
    penalised: bool

    @property
    def cut(self) -> str | None:
        """What removed it, as `next --json` gives that."""
        return "never generated" if self.banned else self.cut_by  # not a message

    @property
    def sampler_effect(self) -> Message:
        """What the sampler did to it, in a few words."""
        if self.cut_by:
            return _("cut by {setting}", setting=setting_name(self.cut_by))
        if self.banned:
            return _("never generated")
        return _("penalised") if self.penalised else Message()


def candidates(
    log_probs: Floats,
    distribution: Distribution,
    codec: Codec,
    top: int,
    penalised: Collection[int] = (),
    among: Ids | None = None,
) -> tuple[Candidate, ...]:
    """The `top` most probable tokens under the model, best first: of all, or only of those `among`."""
    tokens = best_first(log_probs, top) if among is None else among[best_first(log_probs[among], top)]
    model_probs = np.exp(log_probs[tokens]).tolist()
    sampled_probs = distribution.probs_of(tokens).tolist()
    found = []
    for token, p, p_sampled in zip(tokens.tolist(), model_probs, sampled_probs, strict=True):
        banned = not distribution.allowed[token]
        cut = None if banned or p_sampled else distribution.cut_of(token)
        if cut and not cut.by_rank and p == 0:  # the model ruled it out before any ban could
            cut = None
        candidate = Candidate(
            id=token,
            token=codec.tokens[token],
            p=p,
            p_sampled=p_sampled,
            banned=banned,
            cut_by=cut.setting if cut else None,
            is_too_unlikely=cut is not None and cut.by_rank,
            penalised=token in penalised,
        )
        found.append(candidate)
    return tuple(found)


def penalised_by(sampler: Sampler, history: History) -> set[int]:
    if sampler.repetition_penalty == 1:
        return set()
    return set(history.tokens().tolist())
