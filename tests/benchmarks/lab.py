"""Each experiment with its defaults, on a novel, as a whole process."""

import subprocess

from tests.benchmarks.measure import by_turns, earlier_release, peak_of, seconds, tell, text
from tests.support.processes import NEXTWORD, nextword


def main(scratch):
    novel = text("books/pride_and_prejudice.txt")
    nextword("train", novel, "--name", "kn")
    nextword("train", novel, "--name", "rnn", "--model", "rnn", "--seconds", 20)
    nextword("train", novel, "--name", "lstm", "--model", "lstm")
    for command in (
        "compare kn rnn lstm",
        "lab decoding kn",
        "lab decoding lstm",
        "lab sparsity kn",
        "lab memory kn rnn lstm",
    ):
        tell(f"{command}, s", seconds(lambda command=command: nextword(*command.split())), at_most=30)
    against_release(scratch, novel)


def against_release(scratch, novel):
    """Version 0.2.0 trains these models, as it cannot read newer ones."""
    release = earlier_release(scratch)
    subprocess.run([*release, "train", novel, "--name", "ngram"], check=True, capture_output=True)
    for kind in ("lstm", "transformer"):
        words = ["train", novel, "--name", f"old-{kind}", "--model", kind, "--seconds", "20"]
        subprocess.run([*release, *words], check=True, capture_output=True)

    commands = [[*command, "report", "ngram", "old-lstm", "--force"] for command in (release, [NEXTWORD])]
    before, now = by_turns(commands, rounds=3, cwd=scratch)
    tell("report, two models, s", now, at_most=30)
    tell("  against version 0.2.0", now / before, at_most=0.5)
    words = ["lab", "memory", "ngram", "old-lstm", "old-transformer"]
    before, now = (peak_of([*command, *words]) for command in (release, [NEXTWORD]))
    tell("lab memory, three models, peak MB", now)
    tell("  against version 0.2.0", now / before, at_most=0.5)
