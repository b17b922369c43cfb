"""Asks which text to open, by a path with completion or by a corpus's name, and how to read it."""

import glob
import os
import shlex
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Input

from engine.base.messages import _
from engine.base.settings import specs
from engine.base.visible import visible
from engine.corpus.files.named import NAMED
from engine.corpus.reading import Reading
from tui import actions
from tui.bindings import bindings
from tui.style import ACCENT, MUTED, fit, line
from tui.widgets.dialogs import Entry
from tui.widgets.form import Choice, Form
from tui.widgets.menu import Menu
from tui.widgets.page import Dialog

_MOST_ENTRIES = 5000
_NAME_WIDTH = 21


def _completions(typed: str) -> list[str]:
    """The paths that begin as typed, each folder with a slash."""
    folder, start = os.path.split(typed)
    found = []
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(folder) or ".") as entries:
        for entry in islice(entries, _MOST_ENTRIES):
            is_hidden = not start and entry.name.startswith(".")
            if entry.name.lower().startswith(start.lower()) and not is_hidden:
                path = os.path.join(folder, entry.name)
                found.append(path + "/" if entry.is_dir() else path)
    return sorted(found, key=str.lower)


def _paths_meant(typed: str) -> list[str]:
    """One path as it stands, or else several with spaces between, or patterns such as *.txt."""
    if os.path.exists(os.path.expanduser(typed)):
        return [typed]
    paths = []
    try:
        for word in shlex.split(typed):
            matches = [word] if word in NAMED else sorted(glob.glob(os.path.expanduser(word)))
            if not matches:
                return [typed]
            paths += matches
    except ValueError:  # a quote that is not closed
        return [typed]
    return paths or [typed]


def _path_row(path: str) -> Text:
    if path.endswith("/"):
        return line((os.path.basename(path.rstrip("/")) + "/", "bold"))
    return line(os.path.basename(path))


class OpenText(Dialog[list[str]]):
    BINDINGS = bindings(actions.PATH)

    def __init__(self) -> None:
        super().__init__(
            _("Open a text"),
            _("A file, a folder, several paths or *.txt; or a named corpus, downloaded once."),
        )
        self._entry = Entry(placeholder=_("type a path"))
        self._menu = Menu()
        self._menu.can_focus = False
        self._offers: list[str] = []
        self._offered_for: str | None = None

    def compose_box(self) -> ComposeResult:
        yield self._entry
        yield self._menu

    def on_mount(self) -> None:
        self._offer()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._offer()

    def action_move(self, change: int) -> None:
        self._menu.action_move(change)

    def action_complete(self) -> None:
        self._offer()
        completed = self._chosen() or os.path.commonprefix(self._offers)  # noqa: RUF071
        if len(completed) >= len(self._entry.value) and completed == visible(completed):
            self._entry.value = completed
            self._entry.action_end()
            self._offer()

    def action_submit(self) -> None:
        self._offer()
        typed = self._entry.value.strip()
        if chosen := self._chosen():
            self.leave([chosen])
        elif typed:
            self.leave(_paths_meant(typed))

    def _chosen(self) -> str | None:
        return self._offers[self._menu.selected] if 0 <= self._menu.selected < len(self._offers) else None

    def _offer(self) -> None:
        typed = self._entry.value
        if typed == self._offered_for:
            return
        self._offered_for = typed
        named = [name for name in NAMED if name.startswith(typed.lower())]
        paths = _completions(typed)
        self._offers = [*named, *paths]
        named_rows = [line(fit(name, _NAME_WIDTH, ACCENT), (NAMED[name].about, MUTED)) for name in named]
        self._menu.rows = [*named_rows, *map(_path_row, paths)]
        variants = [name for name in named[1:] if name.startswith(named[0])]  # as starter-zh is of starter
        is_whole_path = os.path.exists(os.path.expanduser(typed))
        is_only_match = len(self._offers) - len(variants) == 1 and not is_whole_path
        self._menu.selected = 0 if is_only_match else -1
        self._menu.redraw()


class ReadingForm(Form[Reading]):
    def __init__(self, title: str, reading: Reading) -> None:
        self._strip = reading.strip
        blanks = {"speaker": _("everyone"), "strip": _("nothing")}
        super().__init__(title, specs(Reading), asdict(reading), blanks)
        self._show_relevant()

    def choice_changed(self, choice: Choice) -> None:
        self._show_relevant()

    def _show_relevant(self) -> None:
        for name, spec in specs(Reading).items():
            self.rows[name].display = self.plays_a_part(spec)

    def build(self, values: dict[str, Any]) -> Reading:
        if values["strip"] == ("|".join(self._strip),):  # as the field shows several
            values["strip"] = self._strip
        return Reading(**values)
