"""The view that explains where the chosen candidate's probability comes from."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from engine.base.formatting import bits
from engine.base.messages import _
from engine.excerpts import Topic
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.why_drawing import draw_why
from tui.heat import Heat
from tui.style import MUTED, dotted, line
from tui.widgets.canvas import Drawn
from tui.widgets.page import Shown, View
from tui.widgets.pager import Pager

if TYPE_CHECKING:
    from engine.playground.why import Why


class WhyPager(Pager):
    """Its first page is a picture, which depends on the height and the theme as well as the width."""

    def __init__(self) -> None:
        super().__init__(lambda width: [line((_("working it out…"), MUTED))])
        self._why: Why | None = None
        self._shown_for: tuple[int, Heat] | None = None

    def explain(self, why: "Why") -> None:
        self._why, self._shown_for = why, None
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        why, heat = self._why, self.heat
        if why and self._shown_for != (height, heat):
            self._shown_for = height, heat
            self.show(lambda width: draw_why(why, width, height, heat))
        return super().draw(width, height)


class WhyView(View[None]):
    BINDINGS = bindings(actions.WHY)
    TOPIC = Topic.MODEL

    def __init__(self, driver: Driver) -> None:
        super().__init__(_("Why this token?"), _("Where the probability of the chosen candidate comes from."))
        self._driver, self.pager = driver, WhyPager()

    def compose_box(self) -> ComposeResult:
        yield self.pager

    def on_mount(self) -> None:
        self.action_choose(0)

    def action_choose(self, change: int) -> None:
        self._driver.do(lambda session: session.choose(change))
        self._driver.ask(lambda session: session.why(), self._show)

    def _show(self, why: "Why") -> None:
        scores = _("rank {rank:,} · surprisal {bits}", rank=why.rank, bits=bits(why.surprisal))
        self.box.border_title = dotted([_("Why this token?"), scores])
        self.pager.explain(why)
        self.post_message(Shown(why))
