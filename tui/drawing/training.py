"""Draws a training run: its curves, its progress and its latest sample."""

import math
from typing import TYPE_CHECKING

from rich.text import Text

from engine.evaluation.result import Plot, Series
from tui.drawing.ink import ACCENT, BAD, GOOD, WARN, dotted, fit, line, meter
from tui.drawing.plot import draw_plot
from tui.drawing.words import duration, figure

if TYPE_CHECKING:
    from engine.store.listing import Listing

_STATUS = {"training": ACCENT, "done": GOOD, "paused": WARN, "interrupted": WARN, "failed": BAD}


def status(listing: "Listing") -> Text:
    words = f"{listing.run.working.share:.0%}" if listing.status == "training" else listing.status
    return line((words, _STATUS.get(listing.status, "")))


def model_row(listing: "Listing", width: int, in_use: bool = False) -> Text:
    name = fit(listing.name, width - 21, "bold" * in_use)
    return line(name, f"{figure(listing.run.valid_perplexity):>8}  ", fit(status(listing), 11, right=True))


def curves(listing: "Listing", baseline: "Listing | None", width: int, height: int) -> list[Text]:
    """Perplexity against steps. The untrained network would squash the rest, so it is left out."""
    points = [point for point in listing.run.curve if point.step]
    if not points:
        return []
    held_out = [(p.step, math.exp(p.valid_loss)) for p in points if p.valid_loss is not None]
    series = [Series("held-out", list(held_out))] if held_out else []
    if baseline and (level := baseline.run.valid_perplexity):
        series.append(Series(f"n-gram {figure(level)}", [(points[0].step, level)], "level"))
    series.append(Series("train", [(p.step, math.exp(p.train_loss or 0)) for p in points], "faint"))
    return draw_plot(Plot("perplexity by step", "", series, log_y=True), width, height)


def pace(listing: "Listing") -> Text:
    """What the worker is doing, how fast, and for how much longer."""
    working = listing.run.working
    speed, left = working.tokens_per_second, working.seconds_left
    return dotted([
        working.stage,
        "" if not speed else f"{speed / 1000:.0f}k tokens/s" if speed >= 1e4 else f"{speed:,.0f} tokens/s",
        "" if left is None else f"{duration(max(left, 0))} left",
    ])  # fmt: skip


def progress(listing: "Listing", width: int) -> Text:
    share = listing.run.working.share
    return line(meter(share, width - 5), f"{share:5.0%}")
