"""Marking a class, against starting Python with torch once for each submission."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.benchmarks.measure import seconds, tell
from tests.support.homework import SOLUTION
from tests.support.plugins import changed
from tests.support.processes import nextword, rows

#: Half of the class is right, and each of the others has one of these mistakes.
MISTAKES = [
    ("logits / temperature", "logits * temperature"),
    ("int(ids[place])", "int(place)"),
    ("scores.sum()", "scores.mean()"),
    ("[:width]", "[:1]"),
    (" + self.alpha * len(self.singles)", " + self.alpha"),
    ("self.table(x), hidden)", "self.table(x))"),
]


def start_torch():
    subprocess.run(
        [sys.executable, "-c", "import torch"], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )


def main(scratch, count=60):
    folder = Path(scratch, "class")
    folder.mkdir()
    for number in range(count):
        mistake = MISTAKES[number // 2 % len(MISTAKES)] if number % 2 else ()
        (folder / f"{number:02}.py").write_text(changed(SOLUTION, *mistake))

    baseline = median(seconds(start_torch) for _ in range(5))
    tell("starting Python with torch, seconds", baseline)
    tell("checking one submission, seconds", seconds(lambda: nextword("check", folder / "00.py")))
    marks = []
    taken = seconds(lambda: marks.extend(rows("grade", folder)))
    tell(f"grading {count} submissions, seconds", taken, at_most=300)
    tell("  against starting Python with torch for each, in turn", taken / (count * baseline))
    assert [(bool(mark["failed"]), mark["problem"]) for mark in marks] == [
        (n % 2, None) for n in range(count)
    ]
