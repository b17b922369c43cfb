"""The text so far, as the sampler sees it, and the tokens that may never follow it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.corpus.codec import Codec, PartialWord


@dataclass(frozen=True)
class History:
    prompt: Sequence[int]
    generated: Sequence[int] = ()

    def last(self) -> int | None:
        if self.generated:
            return self.generated[-1]
        if self.prompt:
            return self.prompt[-1]
        return None

    def tokens(self) -> Ids:
        return np.array([*self.prompt[:], *self.generated], np.int64)

    def ending(self, length: int) -> list[int]:
        """Its last few tokens."""
        return [*self.prompt[-length:], *self.generated[-length:]][-length:]


@dataclass(frozen=True)
class Rules:
    """What is never generated, under any sampler and in beam search: <unk>, or an empty unit."""

    codec: Codec
    #: No end token is allowed before this many.
    min_tokens: int = 0
    #: If the prompt ends in the middle of a word, the first token must finish it.
    partial: PartialWord | None = None

    def choices(self) -> Ids:
        """The candidates for the first token, in order of id."""
        if self.partial:
            return np.array(list(self.partial.endings))
        return np.arange(len(self.codec.tokens))

    def allowed(self, log_probs: Floats, history: History) -> Mask:
        """Which tokens of a prediction may come next."""
        allowed = np.ones_like(log_probs, bool)
        if self.partial and not history.generated:
            allowed[:] = False
            allowed[self.choices()] = True
        last = history.last()
        if last is None:  # a text begins as if a unit had just ended
            last = self.codec.end
        allowed[list(self.codec.banned_after(last))] = False
        if self.is_too_short(history):
            allowed[self.codec.end] = False
        return allowed

    def is_too_short(self, history: History) -> bool:
        return len(history.generated) < self.min_tokens
