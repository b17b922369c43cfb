"""Each view in a real pty at 120×40: what it sends, and how soon it answers while an LSTM trains."""

import contextlib
import sys
from statistics import median
from typing import NamedTuple

from tests.benchmarks.measure import tell, text
from tests.benchmarks.terminal import answer_times, percentile_95
from tests.support.processes import NEXTWORD, nextword
from tests.support.terminal import DOWN, ENTER, HOME, LEFT, RIGHT, UP, Terminal

#: The baseline: a key redraws a screen of coloured words, and nothing else goes on in the app.
MINIMAL = """
from rich.text import Text
from textual.app import App
from textual.widgets import Static
class Minimal(App):
    presses = 0
    def compose(self):
        yield Static("press 0")
    def on_key(self):
        self.presses += 1
        words = [(f"word {self.presses + n:<6}", f"color({n % 200 + 20})") for n in range(380)]
        self.query_one(Static).update(Text.assemble(f"press {self.presses}\\n", *words))
Minimal().run()
"""
POINTER = r"(?m)^.{0,4}▸.{12}"


class View(NamedTuple):
    name: str
    #: Keys that lead to it, each with what then shows.
    route: list[tuple[str, str]]
    #: A round of keys, each with a pattern for the part of the screen that it changes.
    keys: list[tuple[str, str]]
    #: If it streams, the most kB a second that it may send.
    traffic: int = 0
    model: str = "lstm"


def both(there, back, pattern):
    return [(there, pattern), (back, pattern)]


VIEWS = [
    View("distribution", [("s", "temperature:")], both(UP, DOWN, r"temperature +[\d.]+ "), 30),
    View("two on one text", [(f"vkn{ENTER}", "how surprised each is")], both("+", "-", r"playing \d+"), 30),
    View("neurons", [("u", "quotation marks")], both("j", "k", r"── neuron \d+"), 60),
    View(
        "attention",
        [("u", "· head")],
        both("j", "k", r"head \d of") + both("J", "K", r"layer \d of"),
        60,
        model="transformer",
    ),
    View(
        "side by side",
        [("W", "only the model differs"), ("", "The page is full")],
        both(UP, DOWN, r"temperature [\d.]+") + both(LEFT, RIGHT, r"(?m)^.*▸"),
        30,
    ),
    View(
        "beam search",
        [(f"eShe thought that the{ENTER}b", "whole path"), (HOME, "step 1 of")],
        [(key, r"step \d+ of") for key in [RIGHT] * 2 + [LEFT] * 2],
    ),
    View("branches", [("g", "You have explored")], both(LEFT, RIGHT, r"branch · [\d,]+ token")),
    View(
        "gradient",
        [("B", "forget gate f")],
        both(LEFT, RIGHT, r"predicting token \d+") + both(UP, DOWN, POINTER),
    ),
    View(
        "timeline",
        [(f"2{LEFT}", "checkpoint "), (HOME + RIGHT, "checkpoint 2 of")],
        [(key, r"checkpoint \d+ of") for key in [RIGHT] * 5 + [LEFT] * 5],
    ),
    View("overlay", [("A", "Overlay")], both(UP, DOWN, POINTER) + both(RIGHT, LEFT, r"→ (step|epoch)")),
    View("why", [("w", "rank 1")], both(RIGHT, LEFT, r"rank \d")),
    View("counts", [("#*", "where the text has them")], both(DOWN, UP, r"P\(.*?\)"), model="kn"),
    View("samples", [("S", "probability of each token")], both(DOWN, UP, r"▸ +\d+ ")),
    View(
        "decoding lab", [("5", "distinct bigrams")], both(DOWN, UP, POINTER) + both("V", "V", "self-BLEU|$")
    ),
    View(
        "game",
        [("Q", "round 1 of"), (f"the{ENTER}{ENTER}" * 10, "On average")],
        both(DOWN, UP, r"On average, \S+"),
    ),
    View("help", [], both("?", "?", "Help · Generate|$")),
    View(
        "report",
        [("R", "Press enter"), (ENTER * 2, "The report · ")],
        both(RIGHT, LEFT, "The report · .{8}"),
        model="kn",
    ),
]


def measure(view):
    with Terminal(NEXTWORD) as terminal:
        terminal.until("could come next")
        terminal.until("transformer")  # the models have been listed
        terminal.press(f"m{view.model}{ENTER}", then=f"Generate · {view.model}")
        terminal.press(f"eElizabeth could not{ENTER}{DOWN}{RIGHT}{LEFT}{UP}")  # so that there are branches
        terminal.press(f"{RIGHT}" * 30)
        for keys, shown in view.route:
            terminal.press(keys, then=shown)
        terminal.listen(3)
        tell(f"{view.name}: idle, bytes a second", terminal.listen(3) / 3, at_most=0)
        if view.traffic:
            terminal.press(" ")
            tell("  at 10 tokens a second, kB a second", terminal.listen(15) / 15e3, at_most=view.traffic)
        time_keys(terminal, view.keys, at_most=30)


def time_keys(terminal, keys, at_most=None):
    nextword("resume", "busy", "--detach")
    terminal.listen(6)
    delays = answer_times(terminal, keys * (200 // len(keys)))
    nextword("stop", "busy")
    tell("  a key's answer, median, ms", median(delays))
    tell("  95th percentile, ms", percentile_95(delays), at_most=at_most)


def baseline():
    print("a minimal Textual app:")
    with Terminal(sys.executable, "-c", MINIMAL, TEXTUAL_FPS="240") as terminal:
        terminal.until("press 0")
        time_keys(terminal, [("x", r"press \d+")])


def main(scratch):
    novel = text("books/pride_and_prejudice.txt")
    nextword("train", novel, "--name", "kn")
    for kind in ("rnn", "lstm", "transformer"):
        nextword("train", novel, "--model", kind, "--name", kind, "--seconds", 30)
    nextword(
        "train",
        text("books/moby_dick.txt"),
        "--model",
        "lstm",
        "--name",
        "busy",
        "--seconds",
        7200,
        "--detach",
    )
    nextword("stop", "busy")
    baseline()
    with contextlib.chdir(scratch):
        for view in VIEWS:
            measure(view)
