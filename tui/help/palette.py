"""Textual's command palette, with every action by its name and its key, and every term."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.command import (
    Command,
    CommandInput,
    CommandList,
    CommandPalette,
    DiscoveryHit,
    Hit,
    Hits,
    Provider,
)
from textual.message import Message
from textual.worker import WorkerError

from tui.help.glossary import TERMS
from tui.places import PLACES, Place, key_name, only_moves, working_on
from tui.style import KEY, MUTED, fit, line
from tui.widgets.page import page_of

_KEY_WIDTH = 12
_POINTS_PER_SIGN, _POINTS_FOR_ACTION = 2, 3  # so a term beats an action only by two more signs of a match


class Picked(Message):
    """An action has been chosen. The app presses the keys that lead to it."""

    def __init__(self, place: Place, binding: Binding) -> None:
        super().__init__()
        self.place, self.binding = place, binding


class _Entry(NamedTuple):
    name: str
    shown: Text
    run: Callable[[], object]
    is_action: bool

    def score(self, query: str) -> float:
        """0 unless it has every word. It gains by its name, by the edges of words, and by being an action."""
        name, words = self.name.lower(), query.lower().split()
        text = f" {name} {self.shown.plain.lower()}"
        if not all(word in text for word in words):
            return 0
        signs = [
            name == query.lower(),
            name.startswith(words[0]),
            all(f" {word}" in text for word in words),  # each begins a word
            set(words) <= set(re.findall(r"[\w-]+", text)),  # each is a whole word
        ]
        points = 1 + _POINTS_PER_SIGN * signs.count(True)
        if self.is_action:
            points += _POINTS_FOR_ACTION
        most_points = 1 + _POINTS_PER_SIGN * len(signs) + _POINTS_FOR_ACTION
        return points / most_points


class Actions(Provider):
    async def discover(self) -> Hits:
        for entry in self._entries():
            yield DiscoveryHit(entry.shown, entry.run, entry.name)

    async def search(self, query: str) -> Hits:
        for entry in self._entries():
            if score := entry.score(query):
                yield Hit(score, entry.shown, entry.run, entry.name)

    def _entries(self) -> Iterator[_Entry]:
        """The actions whose keys work on the screen that is in front come first."""
        working = working_on(self.screen)
        actions = [
            (place, binding) for place in PLACES for binding in place.listed if not only_moves(binding)
        ]
        for place, binding in sorted(actions, key=lambda action: action[1].tooltip not in working):
            way = "" if binding.tooltip in working else place.first_press(binding)
            shown = line(fit(f"{way} {key_name(binding)}".strip(), _KEY_WIDTH, KEY), binding.tooltip)
            pick = partial(self.app.post_message, Picked(place, binding))
            yield _Entry(binding.description, shown, pick, is_action=True)
        for term, meaning in TERMS.items():
            shown = line(fit(term, _KEY_WIDTH, "bold"), (meaning, MUTED))
            yield _Entry(term, shown, partial(self._explain, term), is_action=False)

    def _explain(self, term: str) -> None:
        page_of(self.app).say(f"{term}: {TERMS[term]}")


class Palette(CommandPalette):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", priority=True)]

    def __init__(self) -> None:
        super().__init__(
            [Actions], placeholder="Type an action or a term; enter does it or shows it all; esc closes"
        )

    def on_mount(self) -> None:
        self.query_one(CommandInput).cursor_blink = False  # a blink costs bytes on a slow link

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Textual's list raises if it is paged before it has been laid out, or while it has no room."""
        if action == "command_list" and parameters[0] in ("page_up", "page_down"):
            return bool(self.query_one(CommandList).scrollable_content_region)
        return super().check_action(action, parameters)

    async def action_choose(self) -> None:
        """On a slow link enter comes along with the letters, so it waits for their search."""
        for search in [worker for worker in self.workers if worker.node is self]:
            with suppress(WorkerError):
                await search.wait()
        chosen = self.query_one(CommandList).highlighted_option
        if isinstance(chosen, Command):
            self.dismiss()
            chosen.hit.command()
