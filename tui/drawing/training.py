"""Draws a training run: its curves, its progress and its latest sample."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.evaluation.result import Plot, Series, show_perplexity
from tui.drawing.ink import ACCENT, BAD, GOOD, MUTED, WARN, dotted, fit, line, meter, wrap
from tui.drawing.plot import draw_plot
from tui.drawing.words import duration, outcome, sizes
from tui.remedies import with_keys

if TYPE_CHECKING:
    from engine.store.listing import Listing

_STATUS = {"training": ACCENT, "done": GOOD, "paused": WARN, "interrupted": WARN, "failed": BAD}


def status(listing: "Listing") -> Text:
    words = f"{listing.run.working.share:.0%}" if listing.status == "training" else listing.status
    return line((words, _STATUS.get(listing.status, "")))


def model_row(listing: "Listing", width: int, beside: "Listing", in_use: bool = False) -> Text:
    """Its figure is shown only if it is of the same text as that of the model `beside`."""
    measured = line(_figure(listing))
    if listing.run.valid_perplexity is not None and listing.figure_key != beside.figure_key:
        measured = line(("other text", MUTED))
    name = fit(listing.name, width - 23, "bold" if in_use else "")
    return line(name, fit(measured, 10, right=True), "  ", fit(status(listing), 11, right=True))


def model_choice(listing: "Listing", width: int) -> Text:
    """A row of a list to pick from, where the figure names its text."""
    from engine.corpus.summary import text_name

    corpus = listing.manifest.corpus if listing.manifest else None
    source = listing.valid_source or (corpus and (corpus.valid_source or corpus.name))
    measured = f"{_figure(listing)} on {text_name(source)}" if source and listing.valid_text else ""
    return line(fit(listing.name, 24), " ", fit(measured, width - 25, MUTED))


def _figure(listing: "Listing") -> str:
    """Marked as approximate if it is from only a part of the validation text."""
    shown = show_perplexity(listing.run.valid_perplexity)
    if listing.valid_text and listing.run.valid_share < 1:
        return f"≈{shown}"
    return shown


def draw_run(listing: "Listing", level: float | None, width: int, height: int) -> list[Text]:
    """The curves, over how the run stands. Where room is short, the last of the words give way."""
    if listing.status == "training":
        state, notes = [progress(listing, width), pace(listing)], []
    else:
        headline, *notes = outcome(listing)
        advice = " Press p to resume it." * (listing.status in ("paused", "interrupted"))
        state = wrap(with_keys(headline) + advice, width, BAD * bool(listing.problem))
    words = []
    for point in listing.run.curve[-1:]:
        rows = 3 if width < 60 else 2  # always as many, so that the plot keeps its size
        words += (wrap(line((f"“{point.sample}”", "italic")), width) + [Text()] * rows)[:rows]
    words += [
        each
        for note in filter(None, [sizes(listing), " ".join(notes)])
        for each in wrap(with_keys(note), width, MUTED)
    ]
    plot = curves(listing, level, width, max(height - len(state) - len(words), min(8, height - len(state))))
    return [*plot, *state, *words][:height]


def curves(listing: "Listing", level: float | None, width: int, height: int) -> list[Text]:
    """Perplexity against steps. The untrained network would squash the rest, so it is left out.

    `level` is the best n-gram's perplexity on the same tokens as the held-out curve.
    """
    from engine.store.events import perplexity_of

    points = [point for point in listing.run.curve if point.step]
    if not points:
        return []
    held_out = [(p.step, perplexity_of(p.valid_loss)) for p in points if p.valid_loss is not None]
    share = points[-1].valid_share
    name = "held-out" if share == 1 else f"{max(share, 0.01):.0%} of held-out"
    series = [Series(name, list(held_out))] if held_out else []
    if level:
        series.append(Series(f"n-gram {show_perplexity(level)}", [(points[0].step, level)], "level"))
    series.append(Series("train", [(p.step, perplexity_of(p.train_loss or 0)) for p in points], "faint"))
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
