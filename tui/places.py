"""Each place that has keys of its own, and the way to it. The help and the palette are built from this."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from textual.binding import Binding
from textual.keys import format_key
from textual.screen import Screen

from tui import actions

_PAIRS_OF_ARROWS = ("↑↓", "←→")


class Place(NamedTuple):
    title: str
    bindings: Sequence[Binding]
    #: The key of the pane or the tab that it is in, and of the view there, if it is one.
    within: str | None = None
    opener: str | None = None

    @property
    def heading(self) -> str:
        return f"{self.title}, after {format_key(self.opener)}" if self.opener else self.title

    def opener_for(self, binding: Binding) -> str | None:
        return actions.EXPERIMENT_OF.get(binding, self.opener)

    def first_press(self, binding: Binding) -> str:
        """What must come before a binding's key when the user is elsewhere, if anything."""
        if opener := self.opener_for(binding):
            return format_key(opener)
        works_from_any_pane = any(binding.key == each.key for each in actions.FROM_ANY_PANE)
        return "" if works_from_any_pane else self.within or ""

    @property
    def listed(self) -> list[Binding]:
        return [binding for binding in self.bindings if binding.tooltip]


INSIDE = Place("Inside a network", actions.INSIDE, "3", "u")
LAB = Place("The lab", actions.LAB, opener="4")
PLACES = [
    Place("Anywhere", [*actions.EVERYWHERE, *actions.PLAYGROUND, *actions.PLACES]),
    Place("3 Generate", actions.GENERATE, "3"),
    Place("2 Training", actions.TRAINING, "2"),
    Place("1 Corpus", actions.CORPUS, "1"),
    Place("The sampler", actions.DIALS, "3", "s"),
    Place("The sheet of samples", actions.SHEET, "3", "S"),
    INSIDE,
    Place("The counts", actions.COUNTS, "3", "number_sign"),
    Place("Why this token", actions.WHY, "3", "w"),
    Place("Beam search", actions.BEAM, "3", "b"),
    Place("The tree", actions.TREE, "3", "g"),
    LAB,
]


def first_key(binding: Binding) -> str:
    return binding.key.split(",")[0]


def only_moves(binding: Binding) -> bool:
    """Whether it is one of a pair of arrows, that move about in a list."""
    return binding.key_display in _PAIRS_OF_ARROWS


def key_name(binding: Binding) -> str:
    if binding.key_display and only_moves(binding):
        return binding.key_display
    return "enter" if binding.key == "enter" else format_key(first_key(binding))


def working_on(screen: Screen[Any]) -> set[str]:
    """The tooltips of the bindings that work there now."""
    active = [each.binding for each in screen.active_bindings.values()]
    return {binding.tooltip for binding in (*active, *actions.EVERYWHERE)}
