"""The text so far, as the sampler sees it, and the tokens that may never follow it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ids
from engine.corpus.codec import Codec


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

    def banned(self, history: History) -> tuple[int, ...]:
        last = history.last()
        if last is None:  # a text begins as if a unit had just ended
            last = self.codec.end
        banned = self.codec.banned_after(last)
        if len(history.generated) < self.min_tokens:
            return *banned, self.codec.end
        return banned

    def apply(self, log_probs: Floats, history: History) -> Floats:
        """A copy in which the banned tokens are impossible."""
        allowed = log_probs.copy()
        allowed[list(self.banned(history))] = -np.inf
        return allowed

    def apply_or_force(self, log_probs: Floats, history: History) -> Floats:
        """Like `apply`. But if an unsmoothed model allows only banned tokens, the lowest other id comes."""
        logits = self.apply(log_probs, history)
        if logits.max() == -np.inf:
            banned = self.banned(history)
            forced = next(token for token in range(len(banned) + 1) if token not in banned)
            logits[forced] = 0
        return logits
