"""The help: the keys that matter in the view beneath it or, on request, every key and the glossary."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual import events
from textual.app import ComposeResult

from engine.base.messages import N_, _
from tui import actions
from tui.actions import PLACES, Place, keyed
from tui.bindings import bindings
from tui.help.glossary import glossary
from tui.help.keys import draw_keys, keys_of
from tui.style import KEY, dotted, line, rule
from tui.widgets.canvas import Drawing
from tui.widgets.page import Page, View
from tui.widgets.pager import Pager, hanging

_KEY_WIDTH, _TERM_WIDTH = 7, 15  # a longer name has a line to itself
_NARROWEST_COLUMN = 90
_ABOUT_FIRST_PAGE = N_("Press a key to use it, or {all_keys_key} to list every key and term.")
_ABOUT_ALL = N_("Press {palette_key} to find an action or a term by its name.")


class Help(View[None]):
    BINDINGS = bindings(actions.HELP)

    def __init__(self, beneath: Page[Any]) -> None:
        super().__init__(_("Help"))
        keys = keys_of(beneath)
        self._place = keys.place
        self._first_page = Drawing(partial(draw_keys, keys))
        self._first_page.can_focus = True
        self._pager = Pager(lambda width: draw_all(keys.place, width), _NARROWEST_COLUMN)
        shown = {name for action in (*keys.chief, *keys.others) for name in (action.id, action.pair)}
        #: By key, the actions of the view beneath that the first page names, less those whose keys it needs.
        self._passed_on = {
            key: active.binding.id
            for key, active in beneath.active_bindings.items()
            if active.binding.id in shown and key not in ("escape", "asterisk")
        }

    def compose_box(self) -> ComposeResult:
        yield self._first_page
        yield self._pager

    def on_mount(self) -> None:
        self._show(everything=False)

    async def on_key(self, event: events.Key) -> None:
        if self._first_page.display and (action_id := self._passed_on.get(event.key)):
            event.stop()
            self.leave()
            await self.app.run_action(f"perform({action_id!r})")

    def action_all(self) -> None:
        self._show(everything=self._first_page.display)

    def _show(self, everything: bool) -> None:
        self._first_page.display, self._pager.display = not everything, everything
        self.set_focus(self._pager if everything else self._first_page)
        subject = _("every key and term") if everything else _(self._place.title) if self._place else ""
        self.box.border_title = dotted([_("Help"), subject])
        self.hints.show(keyed(_ABOUT_ALL if everything else _ABOUT_FIRST_PAGE))


def draw_all(first: Place | None, width: int) -> list[Text]:
    keys: list[Text] = []
    for place in sorted((place for place in PLACES if place.title), key=lambda place: place is not first):
        entries = [(action.listed_key, _(action.description)) for action in place.listed]
        keys += _section(place.heading, entries, _KEY_WIDTH, width)
    return keys + _section(_("Glossary"), list(glossary().items()), _TERM_WIDTH, width)


def _section(title: str, entries: Sequence[tuple[str, str]], name_width: int, width: int) -> list[Text]:
    """A heading, and each name with its explanation beside it."""
    lines = [rule(line((title, "bold")), width)]
    for name, words in entries:
        if cell_len(name) >= name_width:
            lines.append(Text(name, KEY))
            name = ""
        lines += hanging(Text(set_cell_size(name, name_width), KEY), Text(words), width)
    return [*lines, Text()]
