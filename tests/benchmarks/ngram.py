"""Whole processes against KenLM's, and how time and memory grow with the text."""

import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from statistics import median

from engine import Workspace
from tests.benchmarks.measure import (
    novels,
    peak_megabytes,
    peak_of,
    penn_treebank,
    seconds,
    tell,
    text,
    write_varied,
)
from tests.support.processes import nextword


def kenlm_script(train, test, memory):
    """None if it is not installed. It keeps <unk> for itself, so its copy of a text spells it another way."""
    if not (shutil.which("lmplz") and shutil.which("query")):
        return None
    Path("train").write_text(train.read_text().replace("<unk>", "UNK"))
    Path("test").write_text(test.read_text().replace("<unk>", "UNK"))
    return f"lmplz -o 5 -S {memory} -T . <train >m.arpa && query -v summary m.arpa <test"


def against_kenlm(what, train, test, memory, rounds, time_at_most, megabytes_at_most=None):
    """With no limit given for memory, KenLM's is the limit."""
    script = kenlm_script(train[0], test, memory)
    commands = ["train", *train, "--order", 5, "--name", "m", "--json"], ["eval", "m", test, "--json"]
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(seconds(lambda: [nextword(*words) for words in commands]))
        Workspace().delete("m")
        if script:
            theirs.append(
                seconds(lambda: subprocess.run(script, shell=True, check=True, capture_output=True))
            )
    tell(f"train + eval, order 5, {what}, s", median(ours))
    if script:
        tell("  KenLM's lmplz + query, s", median(theirs))
        tell("  ratio", median(ours) / median(theirs), at_most=time_at_most)
        megabytes_at_most = megabytes_at_most or round(peak_of(script, shell=True))
    else:
        print("  KenLM's lmplz and query are not on PATH, so there is no ratio")
    peak = max(peak_megabytes(*words) for words in commands)
    Workspace().delete("m")
    tell("  peak memory, command and worker together, MB", peak, at_most=megabytes_at_most)


def main(scratch):
    how_it_grows(scratch)
    words, test = penn_treebank()
    with chdir(scratch):
        against_kenlm("Penn Treebank", words, test, "500M", rounds=9, time_at_most=0.5, megabytes_at_most=300)

        train, test = Path("varied.txt"), Path("varied-test.txt")
        write_varied(train, size=50_000_000)
        write_varied(test, size=500_000, seed=1)
        words = [train, "--tokens", "space"]
        against_kenlm("50 MB of varied text", words, test, "1G", rounds=1, time_at_most=1)


def how_it_grows(scratch):
    tenth = Path(scratch, "tenth")
    tenth.mkdir()
    for number, book in enumerate(novels()):
        (tenth / f"{number}.txt").write_text(book[: len(book) // 10])
    measured = []
    for source in (text("books"), tenth):
        words = ["train", source, "--order", 5]
        measured.append(
            (median(seconds(lambda w=words: nextword(*w)) for _ in range(3)), peak_megabytes(*words))
        )
    tell("order 5 on all the books, s", measured[0][0])
    tell("  time, against a tenth", measured[0][0] / measured[1][0], at_most=15)
    tell("  memory, against a tenth", measured[0][1] / measured[1][1], at_most=10)
