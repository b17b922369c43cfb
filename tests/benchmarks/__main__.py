"""Runs the benchmarks that are named, or all of them. Run nothing else on the machine meanwhile."""

import importlib
import os
import sys
import tempfile

from tests.support.processes import end_workers

NAMES = ("reading", "formats", "ngram", "latency", "terminal", "ssh", "lab", "kills", "limits", "quality")
NAMES += ("lstm", "networks", "inside", "tasks", "patterns", "fine_tuning", "sharing", "vocabulary", "sizing")
NAMES += ("views", "checkpoints", "lesson", "grading", "chinese", "gpu", "everything", "sentences")
NAMES += ("precision", "ablation", "fitting")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark called {unknown.pop()}. Choose from {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NEXTWORD_HOME"] = f"{scratch}/home"
        try:
            importlib.import_module(f"tests.benchmarks.{name}").main(scratch)
        except NotImplementedError as reason:
            print(f"skipped: {reason}")
        finally:
            end_workers(scratch)
