"""One generated token with its candidates, and the scoring of ids."""

from statistics import median

import numpy as np

from engine import Workspace
from engine.decoding.settings import PLEASANT
from engine.decoding.steps import generate
from tests.benchmarks.measure import seconds, tell, text


def main(scratch):
    workspace = Workspace()
    corpus = workspace.read(text("ptb/ptb.train.txt"), valid=text("ptb/ptb.valid.txt"))
    ngram = workspace.train(corpus, order=5).language_model
    lstm = workspace.train(corpus, model="lstm", width=256, layers=1, steps=100).language_model
    for name, model, limit in (("order 5", ngram, 1), ("LSTM of width 256", lstm, 2)):
        steps = generate(model, [[]], PLEASANT, [np.random.default_rng(0)], 10**6, stop=False, top=10)
        typical = median(seconds(lambda steps=steps: next(steps)) for _ in range(2000))
        tell(f"one token and its candidates, {name}, V = 10,000, ms", typical * 1000, at_most=limit)
    ids = corpus.vocabulary.encode(workspace.given_text(text("ptb/ptb.test.txt")).texts).ids
    rate = len(ids) / median(seconds(lambda: ngram.score(ids)) for _ in range(9))
    tell("scoring ids, order 5, millions a second", rate / 1e6, at_least=1)
