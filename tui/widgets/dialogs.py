"""Small dialogs that ask one thing: a line, a text, a choice, a yes, or where to save; and one that waits."""

import itertools
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.widgets import Input, Static, TextArea

from engine.base.formatting import clamp
from engine.base.messages import _
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.base.visible import visible
from engine.plots.plot import Plot
from tui import actions
from tui.bindings import bindings
from tui.jobs import Job
from tui.style import ACCENT, MUTED, line, meter
from tui.widgets.menu import Menu
from tui.widgets.page import Dialog, page_of

T = TypeVar("T")

_MOST_ROWS = 14
_METER_WIDTH = 30


class Entry(Input):
    """One line of typing. Its cursor is steady, since a blink costs bytes on a slow link."""

    def __init__(self, value: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(visible(value), placeholder, id=id, compact=True)
        self.cursor_blink = False


class AskLine(Dialog[str]):
    BINDINGS = bindings(actions.QUESTION)

    def __init__(self, title: str, hint: str, value: str = "") -> None:
        super().__init__(title, hint)
        self._entry = Entry(value)

    def compose_box(self) -> ComposeResult:
        yield self._entry

    def action_submit(self) -> None:
        self.leave(self._entry.value or None)


class AskText(Dialog[str]):
    """The old text opens selected, so that typing replaces it and an arrow key edits it."""

    BINDINGS = bindings(actions.QUESTION, actions.EDITOR)

    def __init__(self, title: str, hint: str, text: str = "") -> None:
        super().__init__(title, hint)
        self._original, self._shown = text, visible(text, lines=True)
        self._area = TextArea(self._shown, compact=True, highlight_cursor_line=False)
        self._area.cursor_blink = False
        #: What was being written when it was closed by escape, which a slow link can send unasked.
        self.draft: str | None = None

    def compose_box(self) -> ComposeResult:
        yield self._area

    def on_mount(self) -> None:
        self._area.select_all()

    def action_leave(self) -> None:
        self.draft = self._area.text if self._area.text != self._shown else None
        self.leave()

    def action_new_line(self) -> None:
        self._area.replace("\n", *self._area.selection, maintain_selection_offset=False)

    def action_submit(self) -> None:
        self.leave(self._original if self._area.text == self._shown else self._area.text)


class Confirm(Dialog[bool]):
    BINDINGS = bindings(actions.CONFIRM)

    def __init__(self, title: str, question: str) -> None:
        super().__init__(title)
        self._question = question

    def compose_box(self) -> ComposeResult:
        yield Static(line(self._question))

    def action_agree(self) -> None:
        self.leave(True)


class _Filter(Entry):
    def check_consume_key(self, key: str, character: str | None) -> bool:
        """Space is left to tick a row, where the list has ticks."""
        return key != "space" and super().check_consume_key(key, character)


class Pick(Dialog[list[str]]):
    """Choose one of some named rows or, if `ticked` is given, any number of them. Typing filters them."""

    BINDINGS = bindings(actions.PICK, actions.QUESTION)

    def __init__(
        self,
        title: str,
        hint: str,
        rows: Mapping[str, Text],
        current: str = "",
        ticked: Collection[str] | None = None,
    ) -> None:
        super().__init__(title, hint)
        self._rows = rows
        #: Of the rows that the filter leaves.
        self._names = list(rows)
        self._ticked = None if ticked is None else set(ticked)
        self._entry = _Filter(placeholder=_("type to filter by name"))
        self._filtered_by = ""
        self.menu = Menu(self._labels(), self._names.index(current) if current in rows else 0)
        self.menu.can_focus = False
        self.menu.styles.height = clamp(len(rows), 1, _MOST_ROWS)

    def compose_box(self) -> ComposeResult:
        yield self._entry
        yield self.menu

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "tick" or self._ticked is not None

    def on_input_changed(self) -> None:
        self._filter()

    def action_move(self, change: int) -> None:
        self._filter()
        self.menu.action_move(change)

    def action_tick(self) -> None:
        if self._ticked is not None:
            self._ticked ^= set(self._chosen())
            self._redraw()

    def action_submit(self) -> None:
        """A row that is ticked counts even while the filter hides it."""
        ticked = [name for name in self._rows if name in (self._ticked or ())]
        answer = ticked or self._chosen()
        if answer or not self._rows:
            self.leave(answer)

    def _chosen(self) -> list[str]:
        """The row that is pointed at, if there is one."""
        self._filter()
        return self._names[self.menu.selected : self.menu.selected + 1]

    def _filter(self) -> None:
        """Keep the names that hold what is typed. Point at an exact match, or else at the first."""
        typed = self._entry.value.strip().casefold()
        if typed == self._filtered_by:
            return
        self._filtered_by = typed
        self._names = [name for name in self._rows if typed in name.casefold()]
        folded = [name.casefold() for name in self._names]
        self.menu.selected = folded.index(typed) if typed in folded else 0
        self._redraw()

    def _redraw(self) -> None:
        self.menu.rows = self._labels() or [line((_("No name has those letters."), MUTED))]
        self.menu.redraw()

    def _labels(self) -> list[Text]:
        if self._ticked is None:
            return [self._rows[name] for name in self._names]
        return [
            line(("[x] ", ACCENT) if name in self._ticked else "[ ] ", self._rows[name])
            for name in self._names
        ]


class Waiting(Dialog[T]):
    """Shows how far some work has got. A subclass starts the work, and cancels it when it is closed."""

    BINDINGS = bindings(actions.PROGRESS)

    def __init__(self, title: str, hint: str) -> None:
        super().__init__(title, hint)
        self._bar = Static(line(meter(0, _METER_WIDTH), " 0%"))

    def compose_box(self) -> ComposeResult:
        yield self._bar

    def show_progress(self, share: float, stage: str) -> None:
        words = _("{stage}…", stage=stage) if stage else ""
        self._bar.update(line(meter(share, _METER_WIDTH), f" {share:.0%} ", words))


def ask_and_save_plots(app: App[Any], plots: Sequence[Plot], stem: str) -> None:
    def save(path: str | None) -> None:
        if not path:
            return

        def draw(progress: Progress) -> list[Note]:
            from engine.plots.saving import save_plots

            return save_plots(plots, Path(path).expanduser())

        page_of(app).say(_("Drawing the plot…"))
        Job(app, draw, lambda notes: page_of(app).say(_("Saved {path}.", path=path), *notes), complain)

    def complain(problem: Note) -> None:
        page_of(app).complain(problem)

    hint = _("End the name in .png or .svg.")
    app.push_screen(AskLine(_("Save the plot as"), hint, free_name(stem, ".png")), save)


def free_name(stem: str, suffix: str) -> str:
    """A name to offer, that no file in this folder has."""
    numbered = (f"{stem}-{number}{suffix}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem + suffix], numbered) if not os.path.lexists(name))
