"""An LSTM of one novel that is fine-tuned on a few pages of another, against models of those pages alone."""

from pathlib import Path

from tests.benchmarks.measure import tell, text
from tests.support.processes import nextword, rows


def main(scratch):
    other = text("books/moby_dick.txt").read_text()
    pages, unseen = Path(scratch, "pages.txt"), Path(scratch, "unseen.txt")
    pages.write_text(other[50_000:80_000])
    unseen.write_text(other[80_000:110_000])
    nextword("train", text("books/pride_and_prejudice.txt"), "--name", "first", "--model", "lstm")
    nextword("train", pages, "--name", "on", "--from", "first")
    nextword("train", pages, "--name", "afresh", "--model", "lstm")
    nextword("train", pages, "--name", "kn")
    for row in rows("compare", "on", "first", "afresh", "kn", "--text", unseen):
        tell(f"{row['name']}, trained in {row['seconds']:.1f} s: {row['ranked_by']}", row[row["ranked_by"]])
