"""Draws a training run: its curves, its progress and its latest sample."""

from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.formatting import duration, show_perplexity
from engine.base.messages import _, sentences
from engine.base.notes import Note
from engine.plots.plot import Plot
from tui.hints import with_keys
from tui.style import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    WARN,
    cut_short,
    dotted,
    fit,
    line,
    meter,
    padded,
    tail,
    with_keys_marked,
    wrap,
)
from tui.training.status import outcome, sizes
from tui.widgets.plot import draw_plot

if TYPE_CHECKING:
    from engine.library.listing import Listing

_COLOURS = {"training": ACCENT, "done": GOOD, "paused": WARN, "interrupted": WARN, "failed": BAD}
_NAME_WIDTH = 24
_PERPLEXITY_WIDTH, _STATUS_WIDTH = 12, 11
_LEAST_PLOT_HEIGHT = 9


def status(listing: "Listing") -> Text:
    if listing.needs_plugin:
        return line((_("no plug-in"), WARN))
    words = f"{listing.run.working.share:.0%}" if listing.status == "training" else listing.status_label
    return line((words, _COLOURS[listing.status]))


def model_row(listing: "Listing", width: int, beside: "Listing", in_use: bool = False) -> Text:
    """Its perplexity is shown only if it can be compared with that of the model `beside`."""
    measured = line(_perplexity(listing))
    if listing.run.valid_perplexity is not None and listing.perplexity_key != beside.perplexity_key:
        is_same_text = listing.valid_text == beside.valid_text
        measured = line((_("other vocab") if is_same_text else _("other text"), MUTED))
    name_width = width - _PERPLEXITY_WIDTH - _STATUS_WIDTH - 2
    name = _name(listing, name_width, "bold" if in_use else "")
    return line(
        name,
        fit(measured, _PERPLEXITY_WIDTH, right=True),
        "  ",
        fit(status(listing), _STATUS_WIDTH, right=True),
    )


def model_choice(listing: "Listing", width: int) -> Text:
    """A row of a list to pick from, where the perplexity names its text."""
    from engine.corpus.files.sources import text_name

    source = listing.valid_source
    if source is None and listing.corpus:
        source = listing.corpus.valid_source or listing.corpus.name
    measured = ""
    if source and listing.valid_text:
        # Translators: such as "42.9 on book.txt, words in sentences".
        measured = _(
            "{perplexity} on {text}, {segmentation}",
            perplexity=_perplexity(listing),
            text=text_name(source),
            segmentation=listing.scheme and listing.scheme.label,
        )
    return line(_name(listing, _NAME_WIDTH), " ", fit(measured, width - _NAME_WIDTH - 1, MUTED))


def _name(listing: "Listing", width: int, style: str = "") -> Text:
    """A long name keeps its end, which tells the models of one text apart."""
    return fit(tail(line((listing.name, style)), width), width)


def _perplexity(listing: "Listing") -> str:
    """Marked as approximate if it is from only a part of the validation set."""
    shown = show_perplexity(listing.run.valid_perplexity)
    if listing.valid_text and listing.run.valid_share < 1:
        return f"≈{shown}"
    return shown


def introduction(ngram: "Listing", width: int) -> list[Text]:
    about = line(_("{name} is an n-gram model. It has counted which tokens follow which.", name=ngram.name))
    start = about.plain.find(ngram.name)
    about.stylize("bold", start, start + len(ngram.name))
    invitation = _("Press [t] to train a neural network on the same text, and watch it learn here.")
    return [*wrap(about, width), Text(), *wrap(with_keys_marked(invitation, MUTED), width)]


def draw_run(listing: "Listing", curves: Plot | None, width: int, height: int) -> list[Text]:
    """The curves, over how the run stands. Where room is short, the last of the words give way."""
    notes: list[Note] = []
    if listing.status == "training":
        state = [progress(listing, width), activity(listing)]
    else:
        headline, *notes = outcome(listing)
        sentence = with_keys(headline)
        if listing.status in ("paused", "interrupted"):
            sentence = sentences(sentence, _("Press p to resume it."))
        state = wrap(sentence, width, BAD if listing.problem else "")

    words = []
    if listing.run.curve:
        sample = wrap(line((f"“{listing.run.curve[-1].sample}”", "italic")), width)
        lines = 3 if width < 60 else 2  # always as many, so that the plot keeps its size
        words += padded(cut_short(sample, width, lines), lines)
    if listing.run.sizes:
        words += wrap(sizes(listing), width, MUTED)
    if notes:
        words += wrap(sentences(*map(with_keys, notes)), width, MUTED)

    room = height - len(state)
    plot_height = max(room - len(words), min(_LEAST_PLOT_HEIGHT, room))
    plot = draw_plot(curves, width, plot_height) if curves else []
    return cut_short([*plot, *state, *words], width, height)


def activity(listing: "Listing") -> Text:
    """What the worker is doing, how fast, and for how much longer."""
    working = listing.run.working
    speed = working.tokens_per_second
    parts = [working.stage]
    if speed and speed >= 10_000:
        parts.append(_("{thousands:.0f}k tokens/s", thousands=speed / 1000))
    elif speed:
        parts.append(_("{speed:,.0f} tokens/s", speed=speed))
    if working.seconds_left is not None:
        parts.append(_("{duration} left", duration=duration(working.seconds_left)))
    return dotted(parts)


def progress(listing: "Listing", width: int) -> Text:
    share = listing.run.working.share
    return line(meter(share, width - 5), f"{share:5.0%}")
