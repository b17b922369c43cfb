"""Draws a training run: its curves, its progress and its latest sample."""

import math
from typing import TYPE_CHECKING

from rich.text import Text

from engine.evaluation.result import Plot, Series
from tui.drawing.ink import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line, meter, wrap
from tui.drawing.plot import draw_plot
from tui.drawing.words import duration, figure, outcome, sizes

if TYPE_CHECKING:
    from engine.store.listing import Listing

_STATUS = {"training": ACCENT, "done": GOOD, "paused": WARN, "interrupted": WARN, "failed": BAD}


def status(listing: "Listing") -> Text:
    words = f"{listing.run.working.share:.0%}" if listing.status == "training" else listing.status
    return line((words, _STATUS.get(listing.status, "")))


def model_row(listing: "Listing", width: int, in_use: bool = False) -> Text:
    name = fit(listing.name, width - 21, "bold" * in_use)
    return line(name, f"{figure(listing.run.valid_perplexity):>8}  ", fit(status(listing), 11, right=True))


def draw_run(listing: "Listing", baseline: "Listing | None", width: int, height: int) -> list[Text]:
    """The curves, over how the run stands. Where room is short, the last of the words give way."""
    if listing.status == "training":
        state, notes = [progress(listing, width), pace(listing)], []
    else:
        headline, *notes = outcome(listing)
        advice = " Press p to resume it." * (listing.status in ("paused", "interrupted"))
        state = wrap(headline + advice, width, BAD * bool(listing.problem))
    words = []
    for point in listing.run.curve[-1:]:
        rows = 3 if width < 60 else 2  # always as many, so that the plot keeps its size
        words += (wrap(line((f"“{point.sample}”", "italic")), width) + [Text()] * rows)[:rows]
    words += [
        each for note in filter(None, [sizes(listing), " ".join(notes)]) for each in wrap(note, width, MUTED)
    ]
    plot = curves(
        listing, baseline, width, max(height - len(state) - len(words), min(8, height - len(state)))
    )
    return [*plot, *state, *words][:height]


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
