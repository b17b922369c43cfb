"""Which models an experiment looks at, where the user has named none."""

import math
from collections.abc import Callable, Iterable

from engine.library.listing import Listing, rivals_of

_MOST_COMPARED = 6


def _standing(listing: Listing) -> tuple[bool, float]:
    """Among one text's models, by validation perplexity. One that was measured on another text comes last."""
    perplexity = listing.run.valid_perplexity
    return listing.valid_source is not None, math.inf if perplexity is None else perplexity


def best_of(listings: Iterable[Listing]) -> Listing | None:
    return min(listings, key=_standing, default=None)


def model_to_study(in_use: str, listings: list[Listing], suits: Callable[[str | None], bool]) -> str:
    """The best that suits the experiment, among the models of the same text as the one in use."""
    text = next((listing.corpus_key for listing in listings if listing.name == in_use), None)
    best = best_of(each for each in listings if text and each.corpus_key == text and suits(each.kind))
    return best.name if best else in_use


def models_to_compare(in_use: str, listings: list[Listing]) -> list[str]:
    """The one in use, the newest, and as many of the best of its text as leave a table easy to read."""
    rivals = rivals_of(in_use, listings)
    best_first = sorted((listing for listing in listings if listing.name in rivals), key=_standing)
    wanted = list(dict.fromkeys([in_use, rivals[-1], *(each.name for each in best_first)]))[:_MOST_COMPARED]
    return [name for name in rivals if name in wanted]
