"""What Chinese costs: the first frame, reading by words, an unsegmented test file, and acrostics."""

import time
from functools import partial
from pathlib import Path
from statistics import median

from engine import Workspace
from tests.benchmarks.measure import seconds, tell, text
from tests.benchmarks.terminal import arrival
from tests.support.processes import NEXTWORD, nextword
from tests.support.terminal import Terminal

ROUNDS = 7


def first_frame(language):
    began = time.perf_counter()
    with Terminal(NEXTWORD, NEXTWORD_LANGUAGE=language) as terminal:
        taken = arrival(terminal, "nextword", began)
        terminal.until("top-p")
    return taken


def by_turns(*works):
    """The median time of each."""
    return map(median, zip(*([work() for work in works] for _ in range(ROUNDS)), strict=True))


def main(scratch):
    english, chinese = by_turns(partial(first_frame, "en"), partial(first_frame, "zh"))
    tell(f"the first frame, against English's {english:.2f} s", chinese / english)

    workspace, novel = Workspace(), text("zh/xiyouji.txt")
    reads = (partial(seconds, partial(workspace.read, novel, tokens=kind)) for kind in ("word", "jieba"))
    characters, words = by_turns(*reads)
    tell(f"reading a novel by jieba, against {characters:.2f} s by character", words / characters)

    corpus = workspace.read(novel, tokens="jieba")
    tokens = (corpus.vocabulary.tokens[token] for token in corpus.train.tolist())
    segmented = Path(scratch, "segmented.txt")
    segmented.write_text(" ".join(tokens).replace("</s>", "\n"))
    model = workspace.train(segmented)
    other = text("zh/sanguoyanyi.gbk.txt")
    tell("a model of segmented text on an unsegmented novel, s", seconds(partial(model.evaluate, other)))

    for kind in ("ngram", "lstm"):
        nextword("train", text("zh/tang_poems.txt"), "--name", kind, "--model", kind)
        words = "generate", kind, "--acrostic", "春夏秋冬", "--samples", 10
        tell(f"ten acrostics by the {kind}, s", seconds(partial(nextword, *words)), at_most=10)
