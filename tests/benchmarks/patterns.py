"""Patterns: the time of ten samples as a whole command, and how near they come to the true distribution."""

from functools import partial

import numpy as np

from engine import Workspace
from tests.benchmarks.measure import seconds, tell, text
from tests.support.processes import nextword

PATTERNS = {
    "books/sherlock_holmes.txt": ["* Holmes * door."],
    "zh/tang_poems.txt": ["春____，夏____。秋____，冬____。", "*月*酒*"],
}
SAMPLERS = [[], ["--temperature", 0.8, "--top-p", 0.9]]


def main(scratch):
    for number, (file, patterns) in enumerate(PATTERNS.items()):
        for kind in ("ngram", "lstm"):
            name = f"{kind}{number}"
            nextword("train", text(file), "--name", name, "--model", kind)
            for pattern in patterns:
                words = ["generate", name, "--pattern", pattern, "--samples", 10, "--seed", 0]
                slowest = max(seconds(partial(nextword, *words, *sampler)) for sampler in SAMPLERS)
                tell(f"{kind}, {pattern}, s", slowest, at_most=10)
        tell(
            "  ten plain samples of the LSTM, s",
            seconds(partial(nextword, "generate", name, "--samples", 10)),
        )

    against_rejection(Workspace().load("lstm0"))


def against_rejection(model):
    """Plain samples that happen to fit come from the true distribution."""
    plain = model.stream(samples=8000, seed=0)
    ways = {
        "kept from plain samples": [each.tokens for each in plain if "Holmes" in each.tokens],
        "by the pattern": [each.tokens for each in model.stream(pattern="* Holmes *", samples=250, seed=0)],
    }
    for way, found in ways.items():
        for what, values in {
            "length": map(len, found),
            "place of Holmes": (each.index("Holmes") for each in found),
        }.items():
            figures = np.array(list(values))
            tell(f"{way}: mean {what}, ± {figures.std() / len(figures) ** 0.5:.1f}", figures.mean())
