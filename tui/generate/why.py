"""The view that explains where the chosen candidate's probability comes from."""

from typing import TYPE_CHECKING

from engine.base.formatting import bits
from engine.base.messages import _
from engine.excerpts import Topic
from tui import actions
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.why_drawing import draw_why
from tui.style import MUTED, dotted, line
from tui.widgets.page import Shown
from tui.widgets.pager import Reader

if TYPE_CHECKING:
    from engine.playground.why import Why


class WhyView(Reader):
    BINDINGS = bindings(actions.WHY)
    TOPIC = Topic.MODEL

    def __init__(self, driver: Driver) -> None:
        hint = _("PgDn shows the numbers behind the picture.")
        super().__init__(_("Why this token?"), lambda width: [line((_("working it out…"), MUTED))], hint)
        self._driver = driver

    def on_mount(self) -> None:
        self.action_choose(0)

    def action_choose(self, change: int) -> None:
        self._driver.do(lambda session: session.choose(change))
        self._driver.ask(lambda session: session.why(), self._show)

    def _show(self, why: "Why") -> None:
        scores = _("rank {rank:,} · surprisal {bits}", rank=why.rank, bits=bits(why.surprisal))
        self.box.border_title = dotted([_("Why this token?"), scores])
        self.pager.show(lambda width: draw_why(why, width, self.pager.size.height))
        self.post_message(Shown(why))
