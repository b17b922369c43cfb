"""With defaults, the LSTM against the n-gram on held-out text, and a few of its samples."""

from tests.benchmarks.measure import tell, text
from tests.support.processes import nextword, rows

TEXTS = (
    "books/alice.txt",
    "books/pride_and_prejudice.txt",
    "zh/tang_poems.txt",
    "names.txt",
    "shakespeare.txt",
)


def main(scratch):
    for source in ("starter", *map(text, TEXTS)):
        [ngram] = rows("train", source)
        [lstm] = rows("train", source, "--model", "lstm")
        test = {
            row["name"]: row["perplexity"]
            for row in rows("compare", ngram["name"], lstm["name"], "--samples", 2)
        }
        tell(f"{ngram['name']}, order {ngram['sizes']['order']}, test perplexity", test[ngram["name"]])
        what = f"{lstm['name']}, width {lstm['sizes']['width']}, {lstm['seconds']:.0f} s"
        tell(what, test[lstm["name"]], at_most=round(test[ngram["name"]], 2))
        print(
            nextword(
                "generate",
                lstm["name"],
                "--samples",
                3,
                "--temperature",
                0.8,
                "--top-p",
                0.9,
                "--seed",
                0,
                "--novel",
            ).stdout
        )
