"""Textual's command palette, with every action by its name and its key, and every term."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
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

from engine.base.full_width import half_width
from engine.base.messages import _, in_english
from tui import actions
from tui.actions import Action, Reach
from tui.bindings import bindings, working_on
from tui.help.glossary import glossary
from tui.style import KEY, MUTED, fit, line
from tui.widgets.page import page_of

_KEY_WIDTH = 12
_POINTS_PER_SIGN, _POINTS_FOR_ACTION = 2, 3  # so a term beats an action only by two more signs of a match


class Picked(Message):
    def __init__(self, action: Action) -> None:
        super().__init__()
        self.action = action


class _Entry(NamedTuple):
    name: str
    about: str
    shown: Text
    run: Callable[[], object]
    is_action: bool

    def score(self, query: str) -> float:
        """By the user's language or by English, whichever matches better."""
        query = half_width(query).lower()
        key = self.shown.plain[:_KEY_WIDTH] if self.is_action else ""
        wordings = (self.name, self.about), (in_english(self.name), in_english(self.about))
        return max(self._score(query, name.lower(), f"{key} {about}".lower()) for name, about in wordings)

    def _score(self, query: str, name: str, about: str) -> float:
        """0 unless it has every word. It gains by its name, by the edges of words, and by being an action."""
        words, text = query.split(), half_width(f" {name} {about}")
        if not words or not all(word in text for word in words):
            return 0
        signs = [
            name == query,
            name.startswith(words[0]) or (not query.isascii() and query in name),  # Chinese shows no edges
            all(f" {word}" in text for word in words),  # each begins a word
            set(words) <= set(re.findall(r"[\w-]+", text)),  # each is a whole word
        ]
        points = 1 + _POINTS_PER_SIGN * signs.count(True)
        if self.is_action:
            points += _POINTS_FOR_ACTION
        most_points = 1 + _POINTS_PER_SIGN * len(signs) + _POINTS_FOR_ACTION
        return points / most_points


def _nothing() -> None:
    """The command of the row that says that nothing matches."""


class Actions(Provider):
    async def discover(self) -> Hits:
        for entry in self._entries():
            yield DiscoveryHit(entry.shown, entry.run, entry.name)

    async def search(self, query: str) -> Hits:
        """Chinese has no spaces, so a phrase that nothing has whole is looked for by its words."""
        entries = list(self._entries())
        scores = [entry.score(query) for entry in entries]
        if not any(scores) and not query.isascii():
            words = re.findall(r"\w\w?", query)  # most have two characters
            scores = [sum(map(entry.score, words)) / max(len(words), 1) for entry in entries]
        for entry, score in zip(entries, scores, strict=True):
            if score:
                yield Hit(score, entry.shown, entry.run, entry.name)
        if not any(scores):  # Textual would say so in English
            yield Hit(1, line((_("No action or term matches."), MUTED)), _nothing)

    def _entries(self) -> Iterator[_Entry]:
        """The actions that work on the page in front come first."""
        page = page_of(self.app)
        listed = [action for place in actions.PLACES for action in place.listed if not action.only_moves]
        here = {*working_on(page), *actions.ANYWHERE.actions}
        for action in sorted(listed, key=lambda action: action not in here):
            needs_opener = action not in here and action.reach is Reach.PLACE
            keys = [*action.route[-1:], action] if needs_opener else [action]
            shown = line(fit(" ".join(each.key for each in keys), _KEY_WIDTH, KEY), _(action.description))
            pick = partial(self.app.post_message, Picked(action))
            yield _Entry(_(action.label), _(action.description), shown, pick, is_action=True)
        for term, meaning in glossary().items():
            shown = line(fit(term, max(_KEY_WIDTH, cell_len(term) + 2), "bold"), (meaning, MUTED))
            explain = partial(page.say, _("{term}: {meaning}", term=term, meaning=meaning))
            yield _Entry(term, meaning, shown, explain, is_action=False)


class Palette(CommandPalette):
    BINDINGS = bindings(actions.PALETTE)

    def __init__(self) -> None:
        placeholder = _("Type an action or a term; enter does it or shows it all; esc closes")
        super().__init__([Actions], placeholder=placeholder)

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
        if isinstance(chosen, Command) and chosen.hit.command is not _nothing:
            self.dismiss()
            chosen.hit.command()
