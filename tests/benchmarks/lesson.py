"""What the lesson says on each of five texts, with the whole runs that it asks for."""

from pathlib import Path

from engine import Workspace
from tests.benchmarks.measure import text
from tests.support.lesson import TEXTS, Walk

STEPS = [step for name, step in vars(Walk).items() if not name.startswith("_")]


def main(scratch):
    for name, path in TEXTS.items():
        print(f"{name}:")
        walk = Walk(Workspace(Path(scratch, name)), text(path) if path else name)
        for step in STEPS:
            print(f"  {step(walk)}", flush=True)
