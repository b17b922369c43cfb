"""Time and memory at 10 MB and at 100 MB of varied text, and on one enormous line."""

import time
from pathlib import Path

from tests.benchmarks.measure import peak_megabytes, seconds, tell, write_varied
from tests.benchmarks.terminal import arrival
from tests.support.processes import NEXTWORD, nextword
from tests.support.terminal import ESCAPE, Terminal


def main(scratch):
    path = Path(scratch, "large.txt")
    for name, size, line_end in [
        ("10 MB", 10**7, "\n"),
        ("10 MB in one line", 10**7, " "),
        ("100 MB", 10**8, "\n"),
    ]:
        write_varied(path, size, line_end=line_end)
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
