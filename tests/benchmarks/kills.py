"""SIGKILL at 50 seeded moments. Any loss is an assertion error."""

from engine import Workspace
from tests.benchmarks.measure import tell
from tests.support.kills import kill_and_resume


def main(scratch):
    torn = kill_and_resume(Workspace(), kills=50, steps=800)
    print("After each of 50 kills the model loaded or said why not, and resumed to the same weights.")
    tell("kills in the middle of a checkpoint", torn, at_least=1)
