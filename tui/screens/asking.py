"""Small dialogs that ask one thing: a line, a text, a choice, or a yes."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static, TextArea

from engine.figures import clamp
from engine.visible import visible
from tui.drawing.style import ACCENT, line
from tui.screens.base import Dialog
from tui.widgets.fields import Entry
from tui.widgets.menu import Menu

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


class Pick(Dialog[list[str]]):
    """Choose one of some named rows or, if `ticked` is given, any number of them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick"),
        Binding("enter", "submit", "ok", key_display="enter"),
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
        self._rows, self._names = rows, list(rows)
        self._ticked = None if ticked is None else set(ticked)
        self.menu = Menu(self._labels(), self._names.index(current) if current in rows else 0)
        self.menu.styles.height = clamp(len(rows), 1, _MOST_ROWS)

    def compose_box(self) -> ComposeResult:
        yield self.menu

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "tick" or self._ticked is not None

    def action_tick(self) -> None:
        if self._ticked is not None and self._names:
            self._ticked ^= {self._names[self.menu.selected]}
            self.menu.rows = self._labels()
            self.menu.redraw()

    def action_submit(self) -> None:
        ticked = [name for name in self._names if name in (self._ticked or ())]
        self.leave(ticked or self._names[self.menu.selected : self.menu.selected + 1])

    def _labels(self) -> list[Text]:
        if self._ticked is None:
            return list(self._rows.values())
        return [
            line(("[x] ", ACCENT) if name in self._ticked else "[ ] ", row)
            for name, row in self._rows.items()
        ]
