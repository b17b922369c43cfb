"""Draws a training run: its curves, its progress and its latest sample."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import duration
from engine.base.messages import N_, _, sentences
from tui.hints import with_keys
from tui.style import (
    ACCENT,
    BAD,
    GOOD,
    KEY,
    MUTED,
    WARN,
    cut_short,
    dotted,
    fit,
    line,
    meter,
    padded,
    pointer,
    tail,
    with_keys_marked,
    wrap,
)
from tui.training.perplexities import draw_dots, shown_perplexity
from tui.training.status import outcome, sizes

if TYPE_CHECKING:
    from engine.library.listing import Listing

_COLOURS = {"training": ACCENT, "done": GOOD, "paused": WARN, "interrupted": WARN, "failed": BAD}
_NAME_WIDTH, _LEAST_TEXT_WIDTH = 21, 10
_LEAST_PICTURE_HEIGHT = 11
_ROOM_FOR_A_GAP = 22  # rows
_WIDE = 72  # columns


def status(listing: "Listing") -> Text:
    if listing.needs_plugin:
        return line((_("no plug-in"), WARN))
    words = f"{listing.run.working.share:.0%}" if listing.status == "training" else listing.status_label
    return line((words, _COLOURS[listing.status]))


def model_table(
    listings: Sequence["Listing"], chosen: "Listing", in_use: str, title: str, width: int, shown: slice
) -> list[Text]:
    """A heading, and the rows that are `shown`. The columns after the third show as far as there is room."""
    headings = [title, _("perplexity"), _("state"), _("kind"), _("text"), _("sizes")]
    rows = [[line((heading, MUTED)) for heading in headings]]
    for each in listings[shown]:
        name = line((each.name, KEY if each is chosen else "bold" if each.name == in_use else ""))
        about = each.kind or "", each.corpus.name if each.corpus else "", sizes(each)
        rows.append([name, _measured(each, chosen), status(each), *(line((words, MUTED)) for words in about)])
    names, measured, states, *others = (
        max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)
    )
    names = min(max(names, *(cell_len(each.name) for each in listings)), width - measured - states - 5)
    lines = []
    for listing, (name, perplexity, state, *more) in zip([None, *listings[shown]], rows, strict=True):
        drawn = line(pointer(listing is chosen), fit(tail(name, names), names), " ")
        drawn = line(drawn, fit(perplexity, measured, right=True), "  ", fit(state, states))
        for cell, cell_width in zip(more, others, strict=True):
            if drawn.cell_len + 3 + cell_width > width:
                break
            drawn = line(drawn, "   ", fit(cell, cell_width))
        lines.append(drawn)
    return lines


def _measured(listing: "Listing", beside: "Listing") -> Text:
    """Its perplexity is shown only if it can be compared with that of the model `beside`."""
    if listing.run.valid_perplexity is not None and listing.perplexity_key != beside.perplexity_key:
        is_same_text = listing.valid_text == beside.valid_text
        return line((_("other vocab") if is_same_text else _("other text"), MUTED))
    return line(shown_perplexity(listing))


def model_choice(listing: "Listing", width: int) -> Text:
    """A row of a list to pick from, where the perplexity names its text."""
    from engine.corpus.files.sources import text_name

    source = listing.valid_source
    if source is None and listing.corpus:
        source = listing.corpus.valid_source or listing.corpus.name
    room, measured = width - _NAME_WIDTH - 1, ""
    if source and listing.valid_text:
        parts = {
            "perplexity": shown_perplexity(listing),
            "segmentation": listing.scheme and listing.scheme.label,
        }
        # Translators: such as "42.9 on book.txt, words in sentences".
        template = N_("{perplexity} on {text}, {segmentation}")
        text_width = room - cell_len(_(template, text="", **parts))
        if listing.scheme and text_width >= _LEAST_TEXT_WIDTH:
            measured = _(template, text=fit(text_name(source), text_width).plain.rstrip(), **parts)
        else:
            measured = _("{perplexity} on {text}", perplexity=parts["perplexity"], text=text_name(source))
    # A long name keeps its end, which tells the models of one text apart.
    return line(fit(tail(listing.name, _NAME_WIDTH), _NAME_WIDTH), " ", fit(measured, room, MUTED))


def introduction(ngram: "Listing", width: int, height: int) -> list[Text]:
    about = line(_("{name} is an n-gram model. It has counted which tokens follow which.", name=ngram.name))
    start = about.plain.find(ngram.name)
    about.stylize("bold", start, start + len(ngram.name))
    invitation = _("Press [t] to train a neural network on the same text, and watch it learn here.")
    head, foot = [*wrap(about, width), Text()], wrap(with_keys_marked(invitation, MUTED), width)
    dots = draw_dots(ngram, width, height - len(head) - len(foot) - 1)
    return [*head, *dots, *[Text()] * bool(dots), *foot]


def draw_run(
    listing: "Listing",
    picture: Callable[[int], list[Text]],
    invitation: Sequence[Text],
    width: int,
    height: int,
) -> list[Text]:
    """How the run stands, over a picture and a sample. Further words show as far as they fit whole."""
    state = _state(listing, width)
    gap = [Text()] * (height >= _ROOM_FOR_A_GAP)
    room = height - len(state) - 2 * len(gap)
    words = _sample(listing, width) if room >= _LEAST_PICTURE_HEIGHT else []
    for paragraph in (invitation, *_notes(listing, width)):
        if len(words) + len(paragraph) <= room - _LEAST_PICTURE_HEIGHT:
            words += paragraph
    room -= len(words)
    return cut_short([*state, *gap, *padded(picture(room), room), *gap, *words], width, height)


def _state(listing: "Listing", width: int) -> list[Text]:
    if listing.status == "training":
        return [progress(listing, width), activity(listing)]
    sentence = with_keys(outcome(listing, with_duration=width >= _WIDE)[0])
    if listing.status in ("paused", "interrupted"):
        sentence = sentences(sentence, _("Press p to resume it."))
    return wrap(sentence, width, BAD if listing.problem else "bold" if width >= _WIDE else "")


def _sample(listing: "Listing", width: int) -> list[Text]:
    """The latest. Each has as many lines, so that the plot keeps its size."""
    if not listing.run.curve:
        return []
    label, height = line((_("sample:"), MUTED), " "), 1 if width >= _WIDE else 2
    room = width - label.cell_len
    first, *rest = cut_short(wrap(line((listing.run.curve[-1].sample, "italic")), room), room, height)
    return padded([line(label, first), *rest], height)


def _notes(listing: "Listing", width: int) -> list[list[Text]]:
    """Paragraphs, for a pane that is alone on the screen."""
    notes = [] if listing.status == "training" else outcome(listing)[1:]
    paragraphs = sentences(*map(with_keys, notes)), sizes(listing)
    return [wrap(words, width, MUTED) for words in paragraphs if words and width >= _WIDE]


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
