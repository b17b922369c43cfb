"""Each experiment with its defaults, on a novel, as a whole process."""

from tests.benchmarks.measure import seconds, tell, text
from tests.support.processes import nextword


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
    tell("report kn lstm, s", seconds(lambda: nextword("report", "kn", "lstm", cwd=scratch)), at_most=30)
