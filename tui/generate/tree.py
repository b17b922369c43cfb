"""The view of every branch that has been explored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult

from engine.base.messages import _
from engine.excerpts import Topic
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.style import ACCENT, MUTED, line, tail
from tui.widgets.dialogs import Confirm
from tui.widgets.menu import Menu
from tui.widgets.page import View

if TYPE_CHECKING:
    from engine.playground.tree import Branch


def _outline(branch: "Branch") -> Text:
    guides = "".join("   " if last else "│  " for last in branch.lineage[:-1])
    guides += "".join("└─ " if last else "├─ " for last in branch.lineage[-1:])
    text = branch.text.strip(" ")[:300] or "</s>"
    return line(
        (f"{branch.tokens:>6,} ", MUTED),
        tail(line((guides, MUTED)), 45),
        (text, ACCENT if branch.current else ""),
    )


class TreeView(View[None]):
    BINDINGS = bindings(actions.TREE)
    TOPIC = Topic.GENERATION

    def __init__(self, driver: Driver) -> None:
        super().__init__(
            _("All branches"), _("A row runs from one fork to the next, after its number of tokens.")
        )
        self._driver, self._menu = driver, Menu()
        self._keys: list[str] = []

    def compose_box(self) -> ComposeResult:
        yield self._menu

    def on_mount(self) -> None:
        self._driver.ask(lambda session: list(session.tree.branches()), self._show)

    def action_visit(self) -> None:
        if self._keys:
            key = self._keys[self._menu.selected]
            self._driver.do(lambda session: session.tree.visit(key))
        self.leave()

    def action_clear(self) -> None:
        def clear(agreed: bool | None) -> None:
            if agreed:
                self._keys = []
                self._driver.do(lambda session: session.clear())
                self.on_mount()

        question = _("Delete all the text generated with this vocabulary? Only the prompt is kept.")
        self.app.push_screen(Confirm(_("Delete all branches"), question), clear)

    def _show(self, branches: "Sequence[Branch]") -> None:
        self._keys = [branch.key for branch in branches]
        self._menu.rows = [_outline(branch) for branch in branches]
        on_path = [index for index, branch in enumerate(branches) if branch.current]
        self._menu.selected = on_path[-1] if on_path else 0
        self._menu.redraw()
