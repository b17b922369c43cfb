"""One generated token with its candidates, and the scoring of ids."""

from statistics import median

import numpy as np

from engine import Workspace
from engine.decoding.candidates import candidates
from engine.decoding.generation import Prompt, generate_steps
from engine.decoding.rules import Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import DEFAULT_SAMPLER
from tests.benchmarks.measure import seconds, tell, text


def token_seconds(model):
    processors = LogitsProcessors.of(DEFAULT_SAMPLER, Rules(model.codec))
    steps = generate_steps(
        model, Prompt.read(model, []), processors, np.random.default_rng(0), 10**6, stop_at_end=False
    )

    def take_a_step():
        step = next(steps)
        candidates(step.log_probs, step.distribution, model.codec, top=10)

    return median(seconds(take_a_step) for _ in range(2000))


def main(scratch):
    workspace = Workspace()
    corpus = workspace.read(text("ptb/ptb.train.txt"), valid=text("ptb/ptb.valid.txt"))
    ngram = workspace.train(corpus, order=5).language_model
    lstm = workspace.train(corpus, model="lstm", width=256, layers=1, steps=100).language_model
    for name, model, limit in (("order 5", ngram, 1), ("LSTM of width 256", lstm, 2)):
        tell(
            f"one token and its candidates, {name}, V = 10,000, ms",
            1000 * token_seconds(model),
            at_most=limit,
        )
    ids = corpus.vocabulary.encode([text("ptb/ptb.test.txt").read_text()]).ids
    rate = len(ids) / median(seconds(lambda: ngram.score(ids)) for _ in range(9))
    tell("scoring ids, order 5, millions a second", rate / 1e6, at_least=1)
