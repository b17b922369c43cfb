"""The view that shows what smoothing takes from the tokens that were seen, and gives to the unseen."""

from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult

from engine.base.errors import UserError
from engine.base.formatting import clamp, percent
from engine.base.messages import N_, _, ngettext, pgettext
from engine.base.visible import label
from engine.excerpts import Topic
from engine.playground.smoothing import Group, Share, Smoothed
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.hints import with_keys
from tui.style import ACCENT, GOOD, MUTED, WARN, blocks, cut_short, fit, line, rule, wrap
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.page import Shown, View

if TYPE_CHECKING:
    from engine.playground.session import Session

_KEPT, _TAKEN, _GIVEN = ("█", ACCENT), ("░", WARN), ("█", GOOD)
_TOKEN_WIDTH, _NUMBER_WIDTH = 14, 9
_ROOMY = 28  # rows; with so many, each bar has a blank row under it


class SmoothingView(View[None]):
    BINDINGS = bindings(actions.SMOOTHING)
    TOPIC = Topic.SMOOTHING

    def __init__(self, driver: Driver) -> None:
        super().__init__(_("Smoothing"), keyed(N_("{why_key} shows how the model adds up a probability.")))
        self._driver, self._picture = driver, Drawing(self._draw)
        self._shown: Smoothed | str = _("working it out…")

    def compose_box(self) -> ComposeResult:
        yield self._picture

    def on_mount(self) -> None:
        def measure(session: "Session") -> Smoothed | str:
            try:
                return session.smoothed()
            except UserError as error:  # as for a model that came without its text
                return with_keys(error.problem)

        self._driver.ask(measure, self._show)

    def _show(self, shown: Smoothed | str) -> None:
        self._shown = shown
        if isinstance(shown, Smoothed) and not shown.is_ngram:
            self.hints.show(_("This model is no n-gram, so the counts are only for comparison."))
        self._picture.redraw()
        self.post_message(Shown(shown))

    def _draw(self, width: int, height: int) -> Drawn:
        shown = self._shown
        return wrap(shown, width, MUTED) if isinstance(shown, str) else draw_smoothing(shown, width, height)


def draw_smoothing(found: Smoothed, width: int, height: int) -> list[Text]:
    headline = ngettext(
        "{model} gives {share} to the {count:,} token that never came here. Counting gives it nothing.",
        "{model} gives {share} to the {count:,} tokens that never came here. Counting gives them nothing.",
        found.unseen.size,
        model=found.model,
        share=percent(found.unseen.whole.smoothed),
    )
    head = cut_short(wrap(headline, width, "bold"), width, 2)
    pitch = 2 if height >= _ROOMY else 1
    room = (height - len(head) - 3) // pitch
    seen = _rows(found.seen, max((room + 1) // 2, room - len(found.unseen.named) - 1))
    unseen = _rows(found.unseen, room - len(seen))
    longest = max(max(each.counted, each.smoothed) for _name, each in (*seen, *unseen))
    length = width - _TOKEN_WIDTH - 3 * _NUMBER_WIDTH - 2

    def cells(name: str, numbers: tuple[str, str, str], style: str = "") -> Text:
        return line(
            fit(name, _TOKEN_WIDTH, style or "bold"),
            *(fit(each, _NUMBER_WIDTH, style, right=True) for each in numbers),
            "  ",
        )

    legend = [(_KEPT, _("kept")), (_TAKEN, _("taken")), (_GIVEN, _("given"))]
    keys = Text("  ").join(
        line((glyph * 2, colour), " ", (words, colour)) for (glyph, colour), words in legend
    )
    lines = [*head, line(cells("", (_("count"), _("counted"), _("smoothed")), MUTED), keys)]
    context = found.counts.written_beginning
    titles = _("seen after “{context}”", context=context), _("never seen after “{context}”", context=context)
    for title, rows in zip(
        titles if context else (pgettext("tokens", "seen"), _("never seen")), (seen, unseen), strict=True
    ):
        lines.append(rule(line((title, "bold")), width))
        for name, each in rows:
            numbers = f"{each.times:,}", percent(each.counted), percent(each.smoothed)
            lines += [line(cells(name, numbers), _bar(each, longest, length)), *[Text()] * (pitch - 1)]
    return lines


def _rows(group: Group, most: int) -> list[tuple[str, Share]]:
    """If not all have a row, the last row is for the rest."""
    shown = group.size if group.size <= min(most, len(group.named)) else clamp(most - 1, 0, len(group.named))
    rows = [(label(each.token), each) for each in group.named[:shown]]
    rest = group.size - shown
    return [*rows, (_("{count:,} more", count=rest), group.beyond(shown))] if rest else rows


def _bar(share: Share, longest: float, length: int) -> Text:
    """Counting's bar, with the part that is taken from it, or the part that is added to it."""
    kept = round(min(share.counted, share.smoothed) / longest * length)
    taken = round(share.counted / longest * length) - kept
    given = blocks(max(share.smoothed - share.counted, 0) / longest, length)
    return line((_KEPT[0] * kept, _KEPT[1]), (_TAKEN[0] * taken, _TAKEN[1]), (given, _GIVEN[1]))[:length]
