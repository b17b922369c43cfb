"""What the benchmarks share: the real texts, clocks, and a line for each figure."""

import compileall
import os
import random
import re
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from engine import Workspace
from engine.corpus.reading import Selection
from tests.support.processes import NEXTWORD, rows

RELEASE, RELEASES_MAIN = "4cbce05", "from tui.cli.main import main; main()"


def text(name):
    folder = os.environ.get("NEXTWORD_TEST_CORPORA")
    if not folder:
        raise NotImplementedError("NEXTWORD_TEST_CORPORA does not name a folder of real texts")
    return Path(folder).absolute() / name


def earlier_release(scratch):
    """The command line of version 0.2.0, from the project's history. It is a baseline."""
    folder = Path(scratch, "release")
    if not folder.exists():
        folder.mkdir()
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=Path(__file__).parents[2], capture_output=True
        )
        if archive.returncode:
            raise NotImplementedError(f"this checkout lacks commit {RELEASE}")
        subprocess.run(["tar", "x", "-C", folder], input=archive.stdout, check=True)
        compileall.compile_dir(folder, quiet=2)
    return ["env", f"PYTHONPATH={folder}", sys.executable, "-P", "-c", RELEASES_MAIN]


def by_turns(commands, rounds, **options):
    """The median seconds of each."""
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    times = [[seconds(partial(run, command)) for command in commands] for _ in range(rounds)]
    return [median(own) for own in zip(*times, strict=True)]


def has_bfloat16():
    import torch

    from engine.machine import devices

    return devices.has_bfloat16(torch.device("cpu"))


def novels():
    return Workspace().given_text(text("books")).read(Selection()).texts


def write_varied(path, size, seed=0, line_end="\n"):
    """Tokenised lines of random runs of three words from the novels, since repeats would add no n-grams."""
    words, rng = re.findall(r"\w+|[^\w\s]", " ".join(novels())), random.Random(seed)
    with path.open("wb") as file:
        while file.tell() < size:
            starts = [rng.randrange(len(words) - 3) for _ in range(rng.randint(3, 10))]
            line = " ".join(word for start in starts for word in words[start : start + 3])
            file.write(f"{line}{line_end}".encode())


def penn_treebank():
    """The arguments that train on it, and its test part."""
    train = [
        text("ptb/ptb.train.txt"),
        "--valid",
        text("ptb/ptb.valid.txt"),
        "--tokens",
        "space",
        "--unit",
        "line",
    ]
    return train, text("ptb/ptb.test.txt")


def shakespeare_by_character(scratch):
    """The arguments that train on its first nine tenths, and the last tenth."""
    plays = text("shakespeare.txt").read_text()
    first = Path(scratch, "first.txt")
    last = Path(scratch, "last.txt")
    first.write_text(plays[: len(plays) * 9 // 10])
    last.write_text(plays[len(plays) * 9 // 10 :])
    return [first, "--valid", last, "--tokens", "char", "--unit", "none"], last


def train_for(budget, kind, name, words):
    [row] = rows("train", *words, "--model", kind, "--seconds", round(budget, 1), "--name", name)
    print(f"{name}: {row['sizes']}, validation perplexity {row['valid_perplexity']:.2f}")
    tell(f"  seconds taken, of {budget:.1f}", row["seconds"], at_most=round(max(budget * 1.1, budget + 1), 1))


def tell(what, value, *, at_most=None, at_least=None):
    verdict = ""
    if at_most is not None:
        verdict = f"at most {at_most:,}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"at least {at_least:,}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<66}{value:>14,.3f}  {verdict}", flush=True)


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def peak_megabytes(*words):
    return peak_of([NEXTWORD, *map(str, words)])


def peak_of(arguments, **options):
    """The most memory that a command and its children hold together. Watching slows them, so time apart."""
    command = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    peak = 0
    while command.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [command, *command.children()]))
        time.sleep(0.002)
    assert command.wait() == 0
    return peak / 1e6
