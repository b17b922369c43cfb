"""The neurons of default LSTMs."""

from tests.benchmarks.measure import tell, text
from tests.support.processes import nextword, rows


def best_neuron(name, source, feature, target):
    nextword("train", source, "--model", "lstm", "--name", name)
    [row] = [row for row in rows("lab", "units", name) if row["feature"] == feature]
    tell(f"{name}, {feature}, {row['measure']}", row["score"], at_least=target)
    tell("  untrained", row["untrained"])


def main(scratch):
    best_neuron("poems", text("zh/tang_poems.txt"), "position", 0.85)
    best_neuron("novel", text("books/pride_and_prejudice.txt"), "quotes", 0.95)
