"""Whole processes against KenLM's, and how time and memory grow with the text."""

import shutil
import subprocess
from pathlib import Path
from statistics import median

from tests.benchmarks.measure import novels, peak_megabytes, penn_treebank, seconds, tell, text
from tests.support.processes import nextword

ROUNDS = 9


def main(scratch):
    train, test = penn_treebank()

    def ours(name):
        nextword("train", *train, "--order", 5, "--name", name, "--json")
        nextword("eval", name, test, "--json")

    # KenLM keeps <unk> for itself, so its copy of the text spells it another way.
    for path in (train[0], test):
        Path(scratch, path.name).write_text(path.read_text().replace("<unk>", "UNK"))
    script = "lmplz -o 5 -S 500M -T . <ptb.train.txt >m.arpa && query -v summary m.arpa <ptb.test.txt"
    times, baseline = [], []
    for round_ in range(ROUNDS):
        times.append(seconds(lambda name=f"m{round_}": ours(name)))
        if shutil.which("lmplz") and shutil.which("query"):
            baseline.append(
                seconds(
                    lambda: subprocess.run(script, shell=True, cwd=scratch, check=True, capture_output=True)
                )
            )
    tell("train + eval, order 5, Penn Treebank, s", median(times))
    if baseline:
        tell("KenLM's lmplz + query, s", median(baseline))
        tell("  ratio", median(times) / median(baseline), at_most=0.6)
    else:
        print("KenLM's lmplz and query are not on PATH, so there is no ratio.")
    peaks = peak_megabytes("train", *train, "--order", 5, "--name", "m"), peak_megabytes("eval", "m", test)
    tell("  peak memory, command and worker together, MB", max(peaks), at_most=300)

    tenth = Path(scratch, "tenth")
    tenth.mkdir()
    for number, book in enumerate(novels()):
        (tenth / f"{number}.txt").write_text(book[: len(book) // 10])
    figures = []
    for source in (text("books"), tenth):
        words = ["train", source, "--order", 5]
        figures.append(
            (median(seconds(lambda w=words: nextword(*w)) for _ in range(3)), peak_megabytes(*words))
        )
    tell("order 5 on all the books, s", figures[0][0])
    tell("  time, against a tenth", figures[0][0] / figures[1][0], at_most=15)
    tell("  memory, against a tenth", figures[0][1] / figures[1][1], at_most=10)
