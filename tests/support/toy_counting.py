"""A toy kind of counting model, written as a new kind's own file would be."""

from dataclasses import dataclass

import numpy as np

from engine.base.settings import Settings, setting
from engine.models.protocol import LanguageModel
from engine.training.counted import finish_counting, validation_perplexity
from engine.training.schedule import Stopwatch


@dataclass(frozen=True)
class UnigramSettings(Settings):
    padding: float = setting(1.0, "What is added to every count.", low=0.001, high=100)


class Unigram(LanguageModel):
    def __init__(self, codec, log_frequencies):
        self.codec, self._log_frequencies = codec, log_frequencies

    @property
    def parameters(self):
        return len(self._log_frequencies)

    def start(self):
        return None

    def advance(self, states, tokens):
        return list(states)

    def log_probs(self, states):
        return np.tile(self._log_frequencies, (len(states), 1))

    def save(self):
        return {"type": "unigram"}, {"log_frequencies": self._log_frequencies}


def train(job):
    clock, vocabulary = Stopwatch(), job.corpus.vocabulary
    counts = np.bincount(job.corpus.train, minlength=len(vocabulary.tokens)) + job.settings.padding
    model = Unigram(vocabulary, np.log(counts / counts.sum()))
    return finish_counting(job, model, validation_perplexity(model, job.corpus), clock)


def load(stored):
    return Unigram(stored.vocabulary, stored.tensors["log_frequencies"])
