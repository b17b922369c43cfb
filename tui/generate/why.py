"""The view that explains the selected candidate."""

from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from tui import actions
from tui.driver import Driver
from tui.generate.why_drawing import draw_why
from tui.style import MUTED, line
from tui.widgets.page import Reader, Shown

if TYPE_CHECKING:
    from engine.playground.why import Why


class WhyView(Reader):
    BINDINGS: ClassVar[list[BindingType]] = [*actions.WHY]

    def __init__(self, driver: Driver) -> None:
        hint = "Where the probability of the selected candidate comes from."
        super().__init__("Why this token?", lambda width: [line(("working it out…", MUTED))], hint)
        self._driver = driver

    def on_mount(self) -> None:
        self.action_choose(0)

    def action_choose(self, change: int) -> None:
        self._driver.do(lambda session: session.choose(change))
        self._driver.ask(lambda session: session.why(), self._show)

    def _show(self, why: "Why") -> None:
        self.pager.show(lambda width: draw_why(why, width))
        self.post_message(Shown(why))
