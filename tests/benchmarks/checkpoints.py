"""What keeping checkpoints costs a default run, and how long the commands take to read them."""

import time
from unittest import mock

from engine import Workspace
from engine.training import loop
from tests.benchmarks.measure import tell, text
from tests.support.processes import nextword

RUNS = [
    ("starter", "lstm"),
    ("books/pride_and_prejudice.txt", "lstm"),
    ("books/pride_and_prejudice.txt", "transformer"),
    ("zh/tang_poems.txt", "lstm"),
    ("books", "lstm"),
]


def main(scratch):
    workspace, keep, spent = Workspace(), loop.keep_for_rewinding, []

    def timed(*arguments):
        began = time.perf_counter()
        yield from keep(*arguments)
        spent.append(time.perf_counter() - began)

    for source, kind in RUNS:
        spent.clear()
        with mock.patch.object(loop, "keep_for_rewinding", timed):
            model = workspace.train(source if source == "starter" else text(source), model=kind)
        print(f"{kind} on {source}:")
        tell(
            "  checkpoints that are kept", sum(row.kept for row in workspace.history(model.name)), at_least=8
        )
        tell("  % of the run", 100 * sum(spent) / model.run.seconds, at_most=3)
        for command in (["history"], ["next"], ["next", "--at", 0]):
            began = time.perf_counter()
            nextword(*command, model.name)
            tell(f"  {' '.join(map(str, command))}, s", time.perf_counter() - began)
        tell("  MB", workspace.drop_checkpoints(model.name) / 1e6, at_most=100)
