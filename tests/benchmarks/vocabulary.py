"""How much of a short budget goes to training, when the vocabulary is huge."""

import itertools
import random
from pathlib import Path
from statistics import fmean

from engine import Workspace
from engine.store.events import Working, from_record
from engine.store.folder import EVENTS
from engine.store.journal import Journal
from tests.benchmarks.measure import tell, text
from tests.support.processes import nextword

LINES, LINE_LENGTH, NEW_WORDS_IN_A_LINE = 158_000, 14, 3
SECONDS = 30


def main(scratch):
    words = text("books/war_and_peace.txt").read_text().split()
    rng, numbers = random.Random(0), itertools.count()
    path = Path(scratch, "many words.txt")
    with path.open("w") as file:
        for _ in range(LINES):
            start = rng.randrange(len(words) - LINE_LENGTH)
            line = words[start : start + LINE_LENGTH]
            for _ in range(NEW_WORDS_IN_A_LINE):
                line[rng.randrange(LINE_LENGTH)] = f"w{next(numbers)}x"
            print(*line, file=file)
    nextword("train", path, "--tokens", "space", "--model", "lstm", "--seconds", SECONDS, "--name", "m")

    workspace = Workspace()
    listing = workspace.listing("m")
    run = listing.run
    events = map(from_record, Journal(workspace.home.folder("m").path / EVENTS).read_new())
    speeds = [
        each.tokens_per_second for each in events if isinstance(each, Working) and each.stage == "training"
    ]
    tokens = run.curve[-1].step * run.sizes["batch"] * run.sizes["window"]
    tell(f"steps, with a vocabulary of {listing.corpus.vocabulary:,}", run.curve[-1].step)
    tell(f"  seconds taken, of {SECONDS}", run.seconds, at_most=1.1 * SECONDS)
    tell("  the share of the budget that went to training", tokens / fmean(speeds) / SECONDS, at_least=0.7)
