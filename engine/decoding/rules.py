"""The tokens that may never follow a text, and the dead end that it reaches when no token may.

An unsmoothed model meets dead ends often, since it may allow only one token. No rule or ban is relaxed to get
past one. Sampling drops the text and draws another, a search goes on with its others, and a stream stops.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.base.errors import UserError
from engine.base.formatting import listed
from engine.base.messages import Message, _, sentences
from engine.base.visible import visible
from engine.corpus.codec import Codec, PartialWord
from engine.decoding.settings import setting_name


@dataclass(frozen=True)
class History:
    """The text so far."""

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

    def suffix(self, length: int) -> list[int]:
        return [*self.prompt[-length:], *self.generated[-length:]][-length:]


@dataclass(frozen=True)
class Rules:
    """What is never generated, under any sampler and in beam search: <unk>, or an empty sequence."""

    codec: Codec
    #: No end token is allowed before this many tokens.
    min_tokens: int = 0
    #: If the prompt ends in the middle of a word, the first token must finish that word.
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
        allowed[self._forbidden(history)] = False
        return allowed

    def applied(self, log_probs: Floats, history: History) -> Floats:
        """A copy, with −∞ for each token that is not `allowed`."""
        if self.partial and not history.generated:
            return np.where(self.allowed(log_probs, history), log_probs, -np.inf)
        logits = log_probs.copy()
        logits[self._forbidden(history)] = -np.inf
        return logits

    def _forbidden(self, history: History) -> list[int]:
        last = history.last()
        if last is None:  # a text begins as if a sequence had just ended
            last = self.codec.end
        forbidden = list(self.codec.banned_after(last))
        if self.is_too_short(history):
            forbidden.append(self.codec.end)
        return forbidden

    def is_too_short(self, history: History) -> bool:
        return len(history.generated) < self.min_tokens


@dataclass(frozen=True)
class DeadEnd:
    """Where no token could follow a text, and why."""

    #: The last few tokens, as text.
    after: str
    #: The settings that ruled out what the model allows, as their flags spell them.
    settings: tuple[str, ...] = ()
    #: The beginning of the word that had to come, if the prompt ends in one.
    letters: str = ""

    @property
    def explanation(self) -> Message:
        if self.after:
            return sentences(_("No token can follow “{text}”.", text=visible(self.after)), self._cause())
        return sentences(_("No token can begin the text."), self._cause())

    def _cause(self) -> Message:
        names = listed([setting_name(setting) for setting in self.settings])
        if self.settings and self.letters:
            return _(
                "Every word beginning “{letters}” that the model allows is cut by {settings}.",
                letters=self.letters,
                settings=names,
            )
        if self.settings:
            return _("Every token that the model allows is cut by {settings}.", settings=names)
        if self.letters:
            return _(
                "The model gives probability 0 to every word beginning “{letters}”.", letters=self.letters
            )
        return _("The model allows only <unk> or an empty sequence, which are never generated.")


class DeadEndError(UserError):
    """No text could be generated as it was asked for. The summary and the advice are whole sentences."""

    def __init__(self, summary: Message, dead_end: DeadEnd, advice: Message) -> None:
        if dead_end.settings:
            alternative = _("Or loosen that limit, or use a model with smoothing.")
        else:
            alternative = _("Or use a model with smoothing.")
        super().__init__(sentences(summary, dead_end.explanation), sentences(advice, alternative))
