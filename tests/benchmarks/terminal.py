"""The app in a real pty, at 120×40 in 256 colours."""

import random
import re
import sys
import time
from statistics import fmean, median, quantiles

import psutil

from engine import Workspace
from tests.benchmarks.measure import tell
from tests.support.processes import NEXTWORD, wait_for
from tests.support.terminal import DOWN, ENTER, ESCAPE, UP, Terminal

MINIMAL = """
from textual.app import App
from textual.widgets import Static
class Minimal(App):
    def compose(self):
        yield Static("first frame")
Minimal().run()
"""


def arrival(terminal, sign, since):
    """Seconds from `since` until this is on the screen."""
    return time_until(terminal, lambda text: sign in text, since)


def time_until(terminal, holds, since):
    """Emulation is slow, so it waits for a lull. What came meanwhile is then replayed, with its times."""
    while True:
        assert time.perf_counter() - since < 30, f"it never came:\n{terminal.text}"
        chunks, lull = [], time.perf_counter() + 0.15
        while (left := lull - time.perf_counter()) > 0:
            if terminal.receive(left):
                chunks.append((time.perf_counter(), len(terminal.received)))
        for moment, length in chunks:
            if holds(terminal.text_after(length)):
                return moment - since


def answer_times(terminal, keys):
    """In ms. Each key comes with a pattern, and is answered when what matches that on the screen changes."""
    delays, rng = [], random.Random(0)
    for key, pattern in keys:
        before = re.search(pattern, terminal.text)
        assert before, f"{pattern!r} is not there:\n{terminal.text}"
        terminal.listen(rng.uniform(0.02, 0.12))

        def has_changed(text, pattern=pattern, before=before[0]):
            now = re.search(pattern, text)
            return now and now[0] != before

        began = time.perf_counter()
        terminal.process.send(key)
        delays.append(1000 * time_until(terminal, has_changed, began))
    return delays


def percentile_95(delays):
    return quantiles(delays, n=20)[-1]


def start_up(scratch):
    minimal, first, candidates = [], [], []
    for round_ in range(15):
        began = time.perf_counter()
        with Terminal(sys.executable, "-c", MINIMAL) as terminal:
            minimal.append(arrival(terminal, "first frame", began))
        began = time.perf_counter()
        with Terminal(NEXTWORD, NEXTWORD_HOME=f"{scratch}/new{round_}") as terminal:
            first.append(arrival(terminal, "Generate", began))
            candidates.append(arrival(terminal, "could come next", began) - first[-1])
    tell("first frame, s", median(first))
    tell("  against a minimal Textual app", median(first) / median(minimal), at_most=1.45)
    tell("first candidates after that, in a new home, s", median(candidates), at_most=1.5)


def tokens_saved():
    return sum(path.read_bytes().count(b'["token"') for path in Workspace().home.sessions.glob("*.jsonl"))


def step_cost(terminal):
    """The app's CPU time for a token, drawn and saved by itself."""
    process = psutil.Process(terminal.process.pid)
    before = sum(process.cpu_times()[:2])
    for _ in range(25):
        terminal.process.send("n")
        terminal.listen(0.05)
    return (sum(process.cpu_times()[:2]) - before) / 25


def traffic(terminal, scratch):
    terminal.listen(1)
    tell("idle, bytes a second", terminal.listen(4) / 4, at_most=0)
    terminal.press(" ")
    tell("default pace, kB a second", terminal.listen(20) / 20e3, at_most=30)
    terminal.press("V")  # from here on, there is the most to send and to draw
    tell("  with the details, kB a second", terminal.listen(20) / 20e3, at_most=30)
    terminal.press("++++")
    before = tokens_saved()
    tell("fastest pace, kB a second", terminal.listen(10) / 10e3, at_most=100)
    tell("  tokens a second", (tokens_saved() - before) / 10, at_least=200)
    while tokens_saved() < 20_000:
        terminal.listen(2)
    terminal.press(" ----")
    with Terminal(NEXTWORD, NEXTWORD_HOME=f"{scratch}/young") as young:  # by turns, as speed drifts
        young.until("could come next")
        young.press("V")
        terminal.listen(1)
        early, late = map(
            fmean, zip(*((step_cost(young), step_cost(terminal)) for _ in range(8)), strict=True)
        )
    tell("the 100th token, drawn and saved, ms", early * 1000)
    tell("  the 20,000th against it", late / early, at_most=1.5)


def keys(terminal):
    """Each key is timed until the bytes that answer it arrive."""
    terminal.process.send(f"t{DOWN}600{ENTER}")
    arrival(terminal, "tokens/s", time.perf_counter())
    wait_for(lambda: terminal.listen(0.1) >= 0 and Workspace().listing("starter-lstm").usable)
    terminal.press(ENTER)
    terminal.listen(8)
    playing, temperature, hint = r"playing \d+|paused", r"temperature +[\d.]+ ", r".*(?=\n.*\Z)"
    legend = r".{70}\n(?=.*what could come next)"
    round_ = [
        (" ", playing), ("s", hint), (UP, temperature), (DOWN, temperature), ("s", hint), ("+", playing),
        ("-", playing), *[("c", legend)] * 5, ("2", hint), ("3", hint), (DOWN, playing),
    ]  # fmt: skip
    delays = answer_times(terminal, round_ * 20)
    terminal.press(ESCAPE)
    tell("a key's answer while an LSTM trains and streams, median, ms", median(delays))
    tell("  95th percentile, ms", percentile_95(delays), at_most=30)


def main(scratch):
    start_up(scratch)
    with Terminal(NEXTWORD) as terminal:
        terminal.until("could come next")
        traffic(terminal, scratch)
        terminal.press("eThe cat" + ENTER)
        keys(terminal)
