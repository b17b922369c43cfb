"""Figures and runs in plain words."""

import math
from typing import TYPE_CHECKING

from engine.evaluation.result import show_perplexity

if TYPE_CHECKING:
    from engine.store.listing import Listing


def percent(p: float | None) -> str:
    if p is None:
        return "–"
    if 0 < p < 0.00005:
        return f"{p * 100:.0e}%".replace("e-0", "e-")
    return f"{p:.2%}" if 0 < p < 0.01 else f"{p:.1%}"


def bits(value: float | None) -> str:
    return "–" if value is None else "∞ bits" if math.isinf(value) else f"{value:.1f} bits"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 0.1):.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sizes(listing: "Listing") -> str:
    return ", ".join(f"{name} {value}" for name, value in listing.run.sizes.items())


def outcome(listing: "Listing") -> list[str]:
    """How a run that is not training stands, in sentences."""
    from engine.evaluation.perplexity import few_tokens

    name, run = listing.name, listing.run
    if listing.problem:
        return [listing.problem]
    if listing.status != "done":
        return [f"{name} is {listing.status}."]
    headline = f"{name} finished" + (f" in {duration(listing.seconds)}" if listing.seconds else "")
    corpus = listing.manifest.corpus if listing.manifest else None
    if run.valid_perplexity is not None:
        flattered = corpus and corpus.valid_seen and listing.valid_source is None
        measure = "perplexity" if flattered else "held-out perplexity"
        headline += f", with {measure} {show_perplexity(run.valid_perplexity)} on {listing.valid_text}"
        headline += ", its own training text." if flattered else "."
    elif corpus:
        headline = f"{headline}. {corpus.no_figure}".strip()
    else:
        headline = f"{name} is ready. It was trained elsewhere."
    ended = [run.ended.reason, few_tokens(run.ended.valid_tokens)] if run.ended else []
    return [headline, *filter(None, ended), *run.notes]


def still_training(name: str) -> str:
    return (
        f"{name} is still training: `nextword watch {name}` follows it, and `nextword stop {name}` pauses it."
    )
