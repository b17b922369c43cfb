"""Scoring and writing sentences: against KenLM's `query`, `model.next` and markovify."""

import re
import shutil
import subprocess
import timeit
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

from engine import Workspace
from engine.corpus.reading import Selection
from tests.benchmarks.measure import by_turns, seconds, tell, text
from tests.support.processes import NEXTWORD

LINES, SAMPLES = 100_000, 5000
NOVELS = ("alice", "pride_and_prejudice", "war_and_peace")
PROMPT, SENTENCE = (
    "It was a long time before he came",
    "It was a long time before he came home to his mother.",
)


def lines_against_kenlm(workspace, what, train, lines, order):
    model = workspace.train(train, tokens="space", unit="line", order=order)
    Path("lines.txt").write_text("\n".join((lines * (LINES // len(lines) + 1))[:LINES]) + "\n")
    commands = {"": f"{NEXTWORD} score {model.name} --lines lines.txt --json"}
    if shutil.which("query") and shutil.which("build_binary"):
        workspace.export_model(model.name, "model.arpa", force=True)
        subprocess.run(["build_binary", "model.arpa", "model.bin"], check=True, capture_output=True)
        commands |= {
            "query on the ARPA file": "query model.arpa <lines.txt",
            "that, printing only a total for each line": "query -v sentence model.arpa <lines.txt",
            "that, on KenLM's own binary file": "query -v sentence model.bin <lines.txt",
        }
    ours, *theirs = by_turns(list(commands.values()), rounds=5, shell=True)
    tell(f"score --lines, {LINES:,} lines of {what}, order {order}, s", ours)
    for name, own in zip(list(commands)[1:], theirs, strict=True):
        tell(f"  against {name}", ours / own, at_most=1 if name.startswith("query") else None)
    listed = Path("lines.txt").read_text().splitlines()
    tell("  from Python, as a list, s", seconds(lambda: model.score(listed)))


def tokenised(workspace, source):
    return [" ".join(re.findall(r"\w+|[^\w\s]", sentence)) for sentence in workspace.units(source).texts]


def one_sentence(model):
    calls = {
        "next": lambda: model.next(PROMPT),
        "score": lambda: model.score(SENTENCE).steps,
        "evaluate": lambda: model.evaluate(text=SENTENCE).perplexity,
        "evaluate with its notes": lambda: model.evaluate(text=SENTENCE).notes,
    }
    times = {name: min(timeit.repeat(call, number=10, repeat=9)) / 10 for name, call in calls.items()}
    tell(f"{model.name}: next, ms", 1000 * times["next"])
    for name, limit in (("score", 1.5), ("evaluate", 3), ("evaluate with its notes", None)):
        tell(f"  {name}, against that", times[name] / times["next"], at_most=limit)


def against_markovify(workspace, name, file):
    """Neither is timed as it loads. Only the sentences that markovify finds are counted."""
    model = workspace.load(name)
    ours = SAMPLES / seconds(lambda: model.generate(samples=SAMPLES, novel=True))
    tell("  new sentences a second", ours)
    if find_spec("markovify"):
        import markovify

        chain, found = markovify.Text(workspace.given_text(file).read(Selection()).texts[0]), []
        taken = seconds(lambda: found.extend(filter(None, (chain.make_sentence() for _ in range(1000)))))
        tell("    against markovify's", ours / (len(found) / taken), at_least=10)


def main(scratch):
    workspace = Workspace()
    with chdir(scratch):
        news = text("ptb/ptb.train.txt")
        unseen = [
            line
            for part in ("valid", "test")
            for line in text(f"ptb/ptb.{part}.txt").read_text().splitlines()
        ]
        lines_against_kenlm(workspace, "the Penn Treebank", news, unseen, order=5)
        Path("novel.txt").write_text("\n".join(tokenised(workspace, text("books/war_and_peace.txt"))))
        lines_against_kenlm(workspace, "novels", "novel.txt", tokenised(workspace, text("books")), order=3)
    for name in NOVELS:
        file = text(f"books/{name}.txt")
        one_sentence(workspace.train(file, name=name))
        against_markovify(workspace, name, file)
        for kind in ("lstm", "transformer"):
            one_sentence(workspace.train(file, name=f"{name}-{kind}", model=kind, width=192, steps=1))
