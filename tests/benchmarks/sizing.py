"""The LSTM's default width against the best of a sweep, alone and on a core that is half taken."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import torch

from engine import Workspace
from engine.evaluation.perplexity import perplexity
from tests.benchmarks.measure import tell, text
from tests.support.processes import rows

TEXTS = ("books/pride_and_prejudice.txt", "zh/tang_poems.txt", "names.txt")
CASES = [(name, seconds) for seconds in (60, 10) for name in TEXTS]
STEP = 1.5  # from one width of a sweep to the next
BUSY = "import os\nos.nice(5)\nwhile True: pass"  # as nice as a worker, so that the two get half each


def trained(name, seconds, *flags):
    """The width and the validation perplexity. A run may score only a part, so all of it is scored here."""
    [row] = rows("train", text(name), "--model", "lstm", "--seconds", seconds, *flags)
    model = Workspace().load(row["name"])
    valid = model.corpus.valid
    return row["sizes"]["width"], perplexity(model.language_model.score(valid.ids)[valid.known])


def sweep(name, seconds, company):
    """It goes from the default in each direction, until a width is worse than the one before."""
    default, score = trained(name, seconds)
    others = {}
    for factor in (1 / STEP, STEP):
        width, before, latest = default, math.inf, score
        while latest < before:
            before = latest
            width, latest = trained(name, seconds, "--width", 8 * round(width * factor / 8))
            others[width] = latest
    print(f"{name}, {seconds} s, {company}: width {default} has {score:.4g}; ", end="")
    print(", ".join(f"{width} has {other:.4g}" for width, other in others.items()))
    tell("  the default against the best", score / min(score, *others.values()), at_most=1.03)


def on_half_of(core, cases):
    os.sched_setaffinity(0, {core})  # for this thread, and each process that it starts
    with subprocess.Popen([sys.executable, "-c", BUSY], start_new_session=True) as busy:
        try:
            for name, seconds in cases:
                sweep(name, seconds, "on half a core")
        finally:
            busy.kill()


def main(scratch):
    torch.set_num_threads(1)  # for the scoring here
    for name, seconds in CASES:
        sweep(name, seconds, "alone")
    cores = sorted(os.sched_getaffinity(0))
    with ThreadPoolExecutor(len(cores)) as pool:
        remaining = iter(CASES)
        list(pool.map(lambda core: on_half_of(core, remaining), cores))
