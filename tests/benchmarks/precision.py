"""The networks against version 0.2.0: the time for the same epochs, and for `eval`.

On a CPU with bfloat16 it runs twice, the second time with the instruction set of a CPU that has none.
"""

import json
import os
import subprocess
import time
from unittest.mock import patch

from tests.benchmarks.measure import earlier_release, has_bfloat16, penn_treebank, tell, text
from tests.support.processes import NEXTWORD

WITHOUT = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


def answer(command, *words):
    return json.loads(
        subprocess.run([*command, *map(str, words), "--json"], check=True, capture_output=True).stdout
    )


def against_release(release, label, is_quick):
    novel, unseen = [text("books/pride_and_prejudice.txt")], text("books/middlemarch.txt")
    for kind, source, width, epochs, target in (
        ("lstm", penn_treebank()[0], 256, 3, 2),
        ("gru", novel, 192, 5, 1.5),
        ("transformer", novel, 128, 5, 1.5),
    ):
        words = ["train", *source, "--model", kind, "--width", width, "--epochs", epochs]
        name = f"{label}-{kind}"
        old, new = answer(release, *words, "--name", name), answer([NEXTWORD], *words)
        tell(f"{kind} of width {width}, {label}, s", new["seconds"])
        tell("  times as fast", old["seconds"] / new["seconds"], at_least=target if is_quick else 1)
        tell("  perplexity, as a ratio", new["valid_perplexity"] / old["valid_perplexity"], at_most=1.01)

        began = time.perf_counter()
        old = answer(release, "eval", name, unseen)["perplexity"]
        before = time.perf_counter() - began
        new = answer([NEXTWORD], "eval", name, unseen)["perplexity"]
        now = time.perf_counter() - began - before
        tell("  eval of a novel by the same weights, s", now)
        tell("    times as fast", before / now, at_least=2 if is_quick else 1)
        tell("    its perplexity differs by, %", 100 * abs(new / old - 1), at_most=0.01)


def main(scratch):
    release = earlier_release(scratch)
    if has_bfloat16():
        against_release(release, "bfloat16", is_quick=True)
    with patch.dict(os.environ, WITHOUT):
        against_release(release, "float32", is_quick=False)
