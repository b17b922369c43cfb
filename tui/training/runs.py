"""What the Training pane tells the views that follow its runs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from engine.library.curves import Baseline
    from engine.library.listing import Listing


class Runs(NamedTuple):
    listings: Sequence["Listing"]
    #: Each model's colour.
    looks: Mapping[str, int]
    #: The n-gram's perplexity to draw across a network's curve, once that has been measured.
    baselines: Mapping[str, "Baseline | None"]

    def named(self, name: str) -> "Listing | None":
        return next((each for each in self.listings if each.name == name), None)
