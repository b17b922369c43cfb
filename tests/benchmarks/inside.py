"""The neurons of default LSTMs, and the inside view in a real pty at 120×40 while text streams."""

import random
import re
import time
from statistics import quantiles

from tests.benchmarks.measure import tell, text
from tests.benchmarks.terminal import arrival
from tests.support.processes import NEXTWORD, nextword, rows
from tests.support.terminal import DOWN, ENTER, UP, Terminal

#: Keys that leave the stream going, each with what shows that it has been answered.
NEURON_KEYS = [
    ("j", "in the hidden state"),
    ("k", "being in quotes"),
    ("h", "clamped at +1.0"),
    ("H", "clamped at +0.5"),
    ("0", "A gate at 1"),
]
ATTENTION_KEYS = [("j", "head 2 of"), ("k", "head 1 of"), ("J", "layer 2 of"), ("K", "layer 1 of")]


def best_neuron(name, source, feature, target):
    nextword("train", source, "--model", "lstm", "--name", name)
    [row] = [row for row in rows("lab", "units", name) if row["feature"] == feature]
    tell(f"{name}, {feature}, {row['measure']}", row["score"], at_least=target)
    tell("  untrained", row["untrained"])


def streaming(name, choose, keys):
    with Terminal(NEXTWORD) as terminal:
        terminal.until("could come next")
        terminal.press(f"m{choose}{ENTER}")
        terminal.until(f"Generate · {name}")
        terminal.press("u ")
        terminal.listen(10)
        if opened_on := re.search(r"head (\d+) of", terminal.text):
            terminal.press("k" * (int(opened_on[1]) - 1))
        tell(f"{name}, inside, 10 tokens a second, kB a second", terminal.listen(20) / 20e3, at_most=60)
        delays = []
        rng = random.Random(0)
        for key, sign in keys * (200 // len(keys)):
            terminal.listen(rng.uniform(0.1, 0.2))
            began = time.perf_counter()
            terminal.process.send(key)
            delays.append(arrival(terminal, sign, began) * 1000)
        tell("  95th percentile of a key's answer, ms", quantiles(delays, n=20)[-1], at_most=30)
        terminal.press(" q")


def main(scratch):
    novel = text("books/pride_and_prejudice.txt")
    best_neuron("poems", text("zh/tang_poems.txt"), "position", 0.85)
    nextword("delete", "poems")
    best_neuron("lstm", novel, "quotes", 0.95)
    nextword("train", novel, "--model", "transformer", "--name", "transformer")
    streaming("lstm", UP * 3, NEURON_KEYS)
    streaming("transformer", DOWN, ATTENTION_KEYS)
