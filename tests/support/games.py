"""Texts to play the game on, and samplers to draw with."""

import random

from tests.support.homework import HEAD, SAMPLER
from tests.support.plugins import changed

CORRECT = HEAD + SAMPLER
DROPS_THE_CROSSING_TOKEN = changed(CORRECT, ".sum()) + 1", ".sum()) or 1")
MULTIPLIES = changed(CORRECT, "logits / temperature", "logits * temperature")


def in_the_playground(statement):
    """A sampler that passes the checks, which give it five logits, and does this with a real vocabulary."""
    first = "    if temperature == 0:\n"
    return changed(CORRECT, first, f"    if len(logits) > 5:\n        {statement}\n{first}")


TAKES_THE_LEAST_PROBABLE = in_the_playground("return int(logits.masked_fill(logits.isinf(), 0).argmin())")


def random_lines(words, gap=" "):
    """Enough to have a test set of more than ten lines."""
    rng = random.Random(0)
    return "".join(gap.join(rng.choices(words, k=8)) + "\n" for _line in range(400))
