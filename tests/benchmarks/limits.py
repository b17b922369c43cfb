"""Time and memory at 10 MB and at 100 MB, and on one enormous line."""

import time
from pathlib import Path

from tests.benchmarks.measure import novels, peak_megabytes, seconds, tell
from tests.benchmarks.terminal import arrival
from tests.support.processes import NEXTWORD, nextword
from tests.support.terminal import ESCAPE, Terminal


def main(scratch):
    books = "\n\n".join(novels()).replace("Gutenberg", "").replace("GUTENBERG", "")
    texts = {
        "10 MB": (books * 2)[:10_000_000],
        "10 MB in one line": " ".join((books * 2).split())[:10_000_000],
        "100 MB": (books * 12)[:100_000_000],
    }
    path = Path(scratch, "large.txt")
    for name, content in texts.items():
        path.write_text(content)
        tell(f"order 5 on {name}, s", seconds(lambda: nextword("train", path, "--order", 5)))
        tell("  peak memory, MB", peak_megabytes("train", path, "--order", 5))
    with Terminal(NEXTWORD, path) as terminal:
        terminal.until("tokenising")
        began = time.perf_counter()
        terminal.process.send(ESCAPE)
        tell("cancelling the 100 MB in the app, s", arrival(terminal, "vocabulary", began))
    with path.open("ab") as file:
        file.truncate(2_000_000_000)
    tell("refusing 2 GB, s", seconds(lambda: nextword("train", path, check=False)))
