"""How long the seven novels take to read, in each kind of token and as a table; and 50 MB of varied text."""

import csv
from functools import partial
from pathlib import Path
from statistics import median

from engine import Workspace
from tests.benchmarks.measure import seconds, tell, text, write_varied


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

    varied = Path(scratch, "varied.txt")
    write_varied(varied, size=50_000_000)
    readings = [partial(workspace.read, varied, tokens=tokens) for tokens in ("word", "space")]
    as_words, as_spaced = map(median, zip(*[map(seconds, readings) for _ in range(3)], strict=True))
    tell("50 MB of varied, tokenised text as space-separated tokens, s", as_spaced)
    tell("  as words, against that", as_words / as_spaced, at_most=1.25)
