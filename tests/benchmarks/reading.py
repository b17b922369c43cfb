"""How long the seven novels take to read, in each kind of token and as a table."""

import csv
from functools import partial
from pathlib import Path
from statistics import median

from engine import Workspace
from tests.benchmarks.measure import seconds, tell, text


def main(scratch):
    workspace = Workspace()
    books = text("books")
    table = Path(scratch, "sentences.csv")
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(workspace.units(books).texts)])
    readings = {
        "words": partial(workspace.read, books),
        "space-separated tokens, the baseline": partial(workspace.read, books, tokens="space"),
        "subword tokens": partial(workspace.read, books, tokens="subword"),
        "words, from a table of their sentences": partial(workspace.read, table),
    }
    by_turns = [[seconds(read) for read in readings.values()] for _ in range(5)]
    for name, times in zip(readings, zip(*by_turns, strict=True), strict=True):
        tell(f"the seven novels as {name}, s", median(times))
