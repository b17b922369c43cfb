"""Small dialogs that ask one thing: a line, a text, a choice, or a yes."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static, TextArea

from engine.base.formatting import clamp
from engine.base.visible import visible
from tui.style import ACCENT, MUTED, line
from tui.widgets.fields import Entry
from tui.widgets.menu import Menu
from tui.widgets.page import Dialog

_MOST_ROWS = 14


class AskLine(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "ok", key_display="enter", priority=True)
    ]

    def __init__(self, title: str, hint: str, value: str = "") -> None:
        super().__init__(title, hint)
        self._entry = Entry(value)

    def compose_box(self) -> ComposeResult:
        yield self._entry

    def action_submit(self) -> None:
        self.leave(self._entry.value or None)


class AskText(Dialog[str]):
    """The old text opens selected, so that typing replaces it and an arrow key edits it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "ok", key_display="enter", priority=True),
        Binding("ctrl+n", "new_line", "new line", key_display="ctrl+n", priority=True),
    ]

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
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "agree", "yes"), Binding("n", "leave", "no")]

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

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "choose", key_display="↑↓", priority=True),
        Binding("down", "move(1)", show=False, priority=True),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("space", "tick", "tick", priority=True),
        Binding("enter", "submit", "ok", key_display="enter", priority=True),
    ]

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
        self._entry = _Filter(placeholder="type to filter by name")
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
        self.menu.rows = self._labels() or [line(("No name has those letters.", MUTED))]
        self.menu.redraw()

    def _labels(self) -> list[Text]:
        if self._ticked is None:
            return [self._rows[name] for name in self._names]
        return [
            line(("[x] ", ACCENT) if name in self._ticked else "[ ] ", self._rows[name])
            for name in self._names
        ]
