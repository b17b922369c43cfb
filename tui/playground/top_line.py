"""The playground's top line: the text, the panes if only one shows, and any run that is going."""

from typing import TYPE_CHECKING

from rich.text import Text

from tui.style import ACCENT, KEY, MUTED, dotted, line, spread, tail, with_keys_marked
from tui.training.status import duration
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from engine.library.listing import Listing
    from tui.playground.screen import Playground

_LONGEST_NAME = 16


class TopLine(Canvas):
    def __init__(self, playground: "Playground") -> None:
        super().__init__()
        self._playground = playground

    def draw(self, width: int, height: int) -> Drawn:
        playground = self._playground
        corpus = playground.corpus.corpus.summary.name if playground.corpus.corpus else ""
        if playground.has_class("single"):
            left = line(("nextword", KEY), *map(self._tab, playground.panes))
            middle = tail(line((corpus, MUTED)), _LONGEST_NAME)
        else:
            left = dotted([("nextword", KEY), corpus])
            middle = line()
        help_key = with_keys_marked("  [:] find  [?] help")
        running = [listing for listing in playground.training.listings if listing.status == "training"]
        if running:
            help_key = with_keys_marked("  [?] help") if playground.has_class("single") else help_key
            middle = _newest_run(running, room=width - left.cell_len - help_key.cell_len - 2)
        return [spread(left, line(middle, help_key), width)]

    def _tab(self, pane: Pane) -> Text:
        return line("  ", (pane.TITLE, "reverse" if pane is self._playground.pane else MUTED))


def _newest_run(running: "list[Listing]", room: int) -> Text:
    newest = running[-1]
    working = newest.run.working
    share = f" {working.share:.0%}"
    if len(running) > 1:
        share += f" +{len(running) - 1}"
    remaining = "" if working.seconds_left is None else f"{duration(working.seconds_left)} left"
    state = dotted([(share, ACCENT), remaining])
    return line(tail(line((newest.name, ACCENT)), room - state.cell_len), state)
