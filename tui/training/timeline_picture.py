"""Draws a run at one checkpoint: the curves, the samples around it, and its candidates after a prompt."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, percent
from engine.base.messages import Message, _
from engine.base.visible import label
from engine.decoding.candidates import Candidate
from engine.library.history import CheckpointRow, standing, verdict
from engine.library.listing import Listing
from engine.plots.plot import Plot
from tui.style import (
    ACCENT,
    GOOD,
    KEY,
    MUTED,
    WARN,
    bar,
    beside,
    bold,
    column_width,
    cut_short,
    dotted,
    fit,
    line,
    padded,
    pointer,
    rule,
    tail,
    wrap,
)
from tui.widgets.plot import draw_plot

_CRAMPED, _ROOMY = 18, 28  # rows
_PLOT_SHARE, _LEAST_PLOT = 0.6, 7  # of the rows that the plot and the samples share
_CANDIDATE_WIDTH, _LONGEST_TOKEN = 24, 14
_MOST_CHARACTERS = 600  # of a sample, which is more than its lines can hold
_COPIED = f"underline {WARN}"  # not a message


class Predictions(NamedTuple):
    prompt: str
    #: By step: the candidates, or why there are none.
    found: Mapping[int, tuple[Candidate, ...] | Message]


def draw_timeline(
    listing: Listing,
    plot: Plot | None,
    rows: Sequence[CheckpointRow],
    chosen: int,
    predictions: Predictions,
    width: int,
    height: int,
) -> list[Text]:
    row = rows[chosen]
    said = [each for each in (verdict(listing.run), standing(listing, rows, chosen)) if each]
    head = [fit(each, width, "bold") for each in said[-1 if height < _CRAMPED else 0 :]]
    foot = _candidates(row, predictions, width, 3 if height >= _ROOMY else 1, height >= _CRAMPED)
    room = height - len(head) - len(foot) - 1
    plot_height = max(round(_PLOT_SHARE * room), _LEAST_PLOT)
    curves = draw_plot(plot, width, plot_height, [(row.step, 1)]) if plot else []
    samples = _samples(rows, chosen, width, room - plot_height, 3 if height >= _ROOMY else 2)
    return [*head, *padded(curves, plot_height), rule(_place(rows, chosen), width), *samples, *foot]


def _place(rows: Sequence[CheckpointRow], chosen: int) -> Text:
    row = rows[chosen]
    place = _("checkpoint {number} of {count}", number=chosen + 1, count=len(rows))
    epoch = "" if row.epoch is None else _("epoch {epoch:.1f}", epoch=row.epoch)
    seconds = "" if row.seconds is None else _("{seconds:.1f} s", seconds=row.seconds)
    return dotted([line(("← ", KEY), (place, "bold"), (" →", KEY)), (epoch, MUTED), (seconds, MUTED)])


def _samples(rows: Sequence[CheckpointRow], chosen: int, width: int, height: int, depth: int) -> list[Text]:
    """A line for each checkpoint near the chosen one, which has `depth` lines."""
    depth = clamp(depth, 1, height - 1)
    count = min(height - depth + 1, len(rows))
    first = clamp(chosen - count // 2, 0, len(rows) - count)
    numbers = [f"{row.step:,}" for row in rows]
    steps = [_("step {step}", step=number.rjust(len(numbers[-1]))) for number in numbers]
    indent = max(map(cell_len, steps)) + len("▸ ★ ")
    tag_width = max(cell_len(row.novelty) for row in rows) + 2
    room = width - indent - tag_width - 1
    lines = []
    for index in range(first, first + count):
        row, is_chosen = rows[index], index == chosen
        text = _sample(row, "" if is_chosen else MUTED)
        wrapped = padded(cut_short(wrap(text, room), room, depth), depth) if is_chosen else [text]
        step = line(
            pointer(is_chosen), (steps[index], KEY if is_chosen else MUTED), (" ★" * row.best, "bold")
        )
        colour = bold(WARN) if row.is_memorised else GOOD if not row.copied else MUTED
        tag = fit(row.novelty, tag_width, colour, right=True)
        lines.append(line(fit(step, indent + 1), fit(wrapped[0], room), tag))
        lines += [line(" " * (indent + 1), each) for each in wrapped[1:]]
    return padded(lines, height)


def _sample(row: CheckpointRow, style: str) -> Text:
    """On one line. A space between two copied tokens is underlined too."""
    pieces = row.pieces or [(row.sample, False)]
    text = line(
        *((words.replace("\n", " / "), _COPIED if is_copied else style) for words, is_copied in pieces)
    )
    return text[:_MOST_CHARACTERS]


def _candidates(
    row: CheckpointRow, predictions: Predictions, width: int, rows: int, has_title: bool
) -> list[Text]:
    """One scale serves all the checkpoints, so that a bar grows as the network becomes surer."""
    prompt = " ".join(predictions.prompt.split())
    title = (
        _("after “{prompt}”", prompt=tail(prompt, width // (2 if has_title else 4)).plain)
        if prompt
        else _("at the start")
    )
    heading, before = line((title, "bold")), Text()
    if not has_title:
        before = line(heading, "  ")
    room = width - before.cell_len
    found = predictions.found.get(row.step, _("working it out…"))
    if not row.kept:
        found = _("Its weights were not kept, so it cannot predict.")
    if isinstance(found, tuple):
        known = (each for step in predictions.found.values() if isinstance(step, tuple) for each in step)
        longest = max((each.p for each in known), default=1)
        columns = 2 if rows > 1 else max(room // _CANDIDATE_WIDTH, 1)
        cell = column_width(room, columns)
        digits = max((len(percent(each.p)) for each in found), default=0)
        bars = [_candidate(each, longest, digits, cell) for each in found[: rows * columns]]
        lines = beside([bars[first : first + rows] for first in range(0, len(bars), rows)], cell)
    else:
        lines = [line((found, MUTED))]
    lines = [line(before, each) for each in padded(lines, rows)]
    return [rule(heading, width), *lines] if has_title else lines


def _candidate(candidate: Candidate, longest: float, digits: int, width: int) -> Text:
    token = fit(label(candidate.token), min(_LONGEST_TOKEN, width // 3), "bold", right=True)
    words = line(token, " ", fit(percent(candidate.p), max(digits, len("100.0%")), right=True), " ")
    return line(words, bar(candidate.p / longest if longest else 0, width - words.cell_len, ACCENT))
