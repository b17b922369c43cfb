"""A run's speed on a machine that it shares, against one thread's in the same company."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import fmean

from engine import Workspace
from tests.benchmarks.measure import tell, text
from tests.support.processes import NEXTWORD
from tests.support.terminal import Terminal

#: The width is fixed, so that a token costs the same in every run.
SIZES = {"model": "lstm", "width": 112}


def tokens_a_second(runs=1, **options):
    workspace = Workspace()
    corpus = workspace.read(text("books/pride_and_prejudice.txt"))
    names = [workspace.start(corpus, **SIZES, **options) for _ in range(runs)]
    ended = [workspace.wait(name).run for name in names]
    return fmean(run.curve[-1].step * run.sizes["batch"] * run.sizes["window"] / run.seconds for run in ended)


def against_one_thread(what, runs=1, at_least=None, **budget):
    default, one = (tokens_a_second(runs, threads=threads, **budget) for threads in (None, 1))
    tell(f"{what}, against one thread", default / one, at_least=at_least)


def main(scratch):
    against_one_thread("alone", at_least=1, seconds=12)
    against_one_thread("two runs at once", runs=2, at_least=0.8, seconds=12)
    against_one_thread("two runs at once, for 3 epochs", runs=2, epochs=3)
    with ExitStack() as stack:
        busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
        stack.callback(busy.kill)
        against_one_thread("beside a busy process", at_least=0.8, seconds=12)
    with Terminal(NEXTWORD) as terminal, ThreadPoolExecutor() as pool:
        terminal.until("wall")
        terminal.press("++++ ", then="playing 250")
        measuring = pool.submit(against_one_thread, "beside the streaming app", at_least=0.8, seconds=12)
        while not measuring.done():
            terminal.listen(0.5)
        measuring.result()
