"""Figures and runs in plain words."""

from typing import TYPE_CHECKING

from engine.base.formatting import show, show_perplexity
from engine.base.notes import Note

if TYPE_CHECKING:
    from engine.library.listing import Listing


def bits(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{show(value, '.1f')} bits"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0.1):.1f} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 100 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def file_size(size: int) -> str:
    if size >= 1e6:
        return f"{size / 1e6:.1f} MB"
    if size >= 1e3:
        return f"{size / 1e3:.0f} kB"
    return f"{size} bytes"


def sizes(listing: "Listing") -> str:
    return ", ".join(f"{name} {value}" for name, value in listing.run.sizes.items())


def outcome(listing: "Listing") -> list[Note]:
    """How a run that is not training stands: a headline, and then anything more."""
    from engine.evaluation.remarks import FewTokens

    if listing.problem:
        return [listing.problem]
    ending, warning = listing.run.ended, listing.warning
    if listing.status != "done":
        where = ending.reason if ending and listing.status == "paused" else ""
        return [Note(f"{listing.name} is {listing.status}. {where}".strip())]
    remarks: list[Note] = [Note(_finished(listing))]
    if warning:  # it belongs in the headline, which may be all that is shown
        remarks = [Note(f"{_finished(listing)} {warning.text}", warning.hint)]
    elif ending and ending.reason:
        remarks.append(Note(ending.reason))
    if ending:
        remarks += FewTokens.if_so(ending.valid_tokens)
    return [*remarks, *(note for note in listing.run.notes if note != warning)]


def _finished(listing: "Listing") -> str:
    corpus, figure = listing.corpus, listing.run.valid_perplexity
    finished = f"{listing.name} finished"
    if listing.seconds:
        finished += f" in {duration(listing.seconds)}"
    if figure is not None:
        measured = f"perplexity {show_perplexity(figure)} on {listing.valid_text}"
        if corpus and corpus.valid_seen and listing.valid_source is None:
            return f"{finished}, with {measured}, its own training text."
        return f"{finished}, with held-out {measured}."
    if corpus is None:
        return f"{listing.name} is ready. It was trained elsewhere."
    if corpus.why_no_figure:
        return f"{finished}. {corpus.why_no_figure}"
    return f"{finished}."


def still_training(name: str) -> str:
    return (
        f"{name} is still training: `nextword watch {name}` follows it, and `nextword stop {name}` pauses it."
    )
