"""The three tasks at their default lengths, on ten seeds, as whole processes."""

import time
from collections import defaultdict
from statistics import median

from tests.benchmarks.measure import tell
from tests.support.processes import rows

SEEDS = range(10)
SOLVED, FAILED = 0.95, 0.75  # at least, and at most
#: Which models solve each task, and which fail at it.
PATTERN = {
    "recall": (("lstm", "transformer"), ("ngram", "rnn")),
    "copy": (("transformer",), ("ngram", "rnn", "lstm")),
    "parity": (("lstm",), ("ngram", "transformer")),
}


def main(scratch):
    breaks_pattern = set()
    for task, (solvers, failures) in PATTERN.items():
        times, accuracies = [], defaultdict(list)
        for seed in SEEDS:
            began = time.perf_counter()
            table = rows("lab", "tasks", "--task", task, "--seed", seed)
            times.append(time.perf_counter() - began)
            accuracy = {row["model"]: row["accuracy"] for row in table}
            for model, value in accuracy.items():
                accuracies[model].append(value)
            if min(map(accuracy.get, solvers)) < SOLVED or max(map(accuracy.get, failures)) > FAILED:
                breaks_pattern.add(seed)
        tell(f"{task}, median seconds", median(times), at_most=70)
        for model, values in accuracies.items():
            print(f"  {model:<12} median {median(values):.0%}:", *(f"{value:.0%}" for value in values))
    tell("seeds with the whole pattern, of 10", len(SEEDS) - len(breaks_pattern), at_least=9)
    for row in table:
        if row["step_seconds"]:
            by_length = (f"{length}: {1000 * seconds:.1f}" for length, seconds in row["step_seconds"].items())
            print(f"  {row['model']:<12} ms a step at", ", ".join(by_length))
