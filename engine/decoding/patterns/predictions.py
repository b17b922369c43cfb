"""What the model and the sampler make of each text that a particle holds."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Mask
from engine.decoding.chain import Chain
from engine.decoding.distribution import Distribution
from engine.decoding.generation import Prompt
from engine.decoding.history import History
from engine.models.protocol import LanguageModel, State

# One sample's particles pass through many of the texts that another's did, the more so with few tokens.
_MOST_REMEMBERED, _MOST_NUMBERS = 2000, 2_000_000


class Prediction(NamedTuple):
    state: State
    #: The model's, and then what the sampler made of them.
    log_probs: Floats
    distribution: Distribution

    def probs_sparing(self, awaited: Sequence[int], classes: Sequence[Mask]) -> Floats:
        """The sampler's probabilities. But top-p and its kin only narrow the choice where there is one.

        So a token that the pattern spells out, and that they cut, keeps the model's own probability. If they
        cut the whole class of tokens that a wildcard takes, so does the likeliest of that class.
        """
        distribution = self.distribution
        probs = np.zeros(len(self.log_probs))
        probs[distribution.tokens] = distribution.probs
        spared = list(awaited)
        for tokens in classes:
            if not probs.any(where=tokens):
                fitting = np.where(tokens & distribution.permitted, self.log_probs, -np.inf)
                if fitting.max() > -np.inf:
                    spared.append(int(fitting.argmax()))
        for token in spared:
            if probs[token] == 0 and distribution.permitted[token]:
                probs[token] = np.exp(self.log_probs[token])
        return probs


class Text(NamedTuple):
    tokens: tuple[int, ...]
    #: Under the model.
    log_prob: float
    #: From before its last token, which is read only if the text goes on.
    earlier_state: State

    def extend(self, token: int, prediction: Prediction) -> "Text":
        log_prob = self.log_prob + float(prediction.log_probs[token])
        return Text((*self.tokens, token), log_prob, prediction.state)


class Predictions:
    def __init__(self, model: LanguageModel, prompt: Prompt, chain: Chain) -> None:
        self._model, self._prompt, self._chain = model, prompt, chain
        self.empty_text = Text((), 0.0, prompt.state)
        self._known: OrderedDict[tuple[int, ...], Prediction] = OrderedDict()
        self._room = min(_MOST_REMEMBERED, _MOST_NUMBERS // len(model.codec.tokens))

    def after(self, texts: Sequence[Text]) -> list[Prediction]:
        """They are all of one length."""
        if new := [text for text in texts if text.tokens not in self._known]:
            self._predict(new)
        for text in texts:
            self._known.move_to_end(text.tokens)
        predictions = [self._known[text.tokens] for text in texts]
        while len(self._known) > self._room:
            self._known.popitem(last=False)
        return predictions

    def _predict(self, texts: Sequence[Text]) -> None:
        states = [text.earlier_state for text in texts]
        if texts[0].tokens:
            states = self._model.advance(states, [text.tokens[-1] for text in texts])
        for text, state, log_probs in zip(texts, states, self._model.log_probs(states), strict=True):
            distribution = self._chain.apply(log_probs, History(self._prompt.tokens, text.tokens))
            self._known[text.tokens] = Prediction(state, log_probs, distribution)
