"""Models for tests: one whose probabilities are set outright, and those stored in format 1."""

from pathlib import Path

import numpy as np

from engine.corpus.reading import Scheme
from engine.corpus.vocabulary import Vocabulary
from engine.models.protocol import LanguageModel

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")
TINY_GPT = FORMAT_1 / "models/gpt/pretrained"


class Scripted(LanguageModel):
    """`distribution(context)` gives the probabilities of </s>, <unk>, a, b, c and so on."""

    parameters = 0

    def __init__(self, distribution):
        self._distribution = distribution
        letters = "abcdefgh"[: len(distribution(())) - 2]
        self.codec = Vocabulary(["</s>", "<unk>", *letters], Scheme("space", "line", "tokenised"))

    def start(self):
        return ()

    def advance(self, states, tokens):
        return [(*state, token) for state, token in zip(states, tokens, strict=True)]

    def log_probs(self, states):
        with np.errstate(divide="ignore"):
            return np.log([self._distribution(state) for state in states])

    def save(self):
        return {}, {}
