"""The view that browses the training text's n-grams."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp, percent
from engine.base.limits import MAX_ORDER
from engine.base.messages import N_, _, sentences
from engine.base.visible import label
from engine.evaluation.counts import Listed
from engine.excerpts import Topic
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.style import ACCENT, MUTED, bar, fit, line
from tui.widgets.dialogs import AskLine
from tui.widgets.menu import Menu
from tui.widgets.page import Shown, View

if TYPE_CHECKING:
    from engine.playground.session import Session

_LISTED = 1000
_BAR_WIDTH = 12


class CountsView(View[None]):
    """It opens on what has followed the text before the cursor."""

    BINDINGS = bindings(actions.COUNTS)
    TOPIC = Topic.COUNTS

    def __init__(self, driver: Driver) -> None:
        super().__init__(_("Counts"))
        self._driver, self._menu = driver, Menu()
        # Only the model's thread changes these two, so each key builds on the one before it.
        self._order = 1
        self._beginning: Sequence[int] = ()
        self._listed: Listed | None = None

    def compose_box(self) -> ComposeResult:
        yield self._menu

    def on_mount(self) -> None:
        def at_cursor(session: "Session") -> None:
            self._beginning = [session.model.codec.end, *session.explorer.context()[-MAX_ORDER:]]
            self._order = session.model.ngram_counts.longest_seen(session.model.usual_order, self._beginning)

        self._list(at_cursor)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "follow":
            return self._listed is not None
        return True

    def action_order(self, change: int) -> None:
        def turn(session: "Session") -> None:
            self._order = clamp(self._order + change, 1, MAX_ORDER)

        self._list(turn)

    def action_follow(self) -> None:
        if self._listed and self._listed.counts:
            ids = self._listed.counts[self._menu.selected].ids
            self._list(lambda session: self._go_to(session.model.ngram_counts.within_sequence(ids)))

    def action_all(self) -> None:
        def forget(session: "Session") -> None:
            self._beginning = ()

        self._list(forget)

    def action_begin_with(self) -> None:
        def answered(text: str | None) -> None:
            if text:
                self._list(lambda session: self._go_to(session.model.ngram_counts.read(text)))

        self.app.push_screen(
            AskLine(_("N-grams that begin with"), _("<s> is the start of a sequence.")), answered
        )

    def _go_to(self, context: Sequence[int]) -> None:
        self._beginning, self._order = context, min(len(context) + 1, MAX_ORDER)

    def _list(self, change: "Callable[[Session], None]") -> None:
        def listed(session: "Session") -> Listed:
            change(session)
            return session.model.ngram_counts.listed(self._order, self._beginning, _LISTED)

        self._driver.ask(listed, self._show)

    def _show(self, listed: Listed) -> None:
        self._listed = listed
        self.refresh_bindings()
        self.post_message(Shown(listed))
        which = _("{order}-grams", order=listed.order)
        if listed.written_beginning:
            which = _(
                "{order}-grams that begin “{words}”", order=listed.order, words=listed.written_beginning
            )
        self.box.border_title = line(_("Counts"), " · ", which)
        self._menu.rows, self._menu.selected = _rows(listed), 0
        self._menu.redraw()
        self.hints.show(_summary(listed))


def _summary(listed: Listed) -> str:
    if not listed.counts:
        return keyed(N_("The training set has none. {lower_order_key} tries a lower order."))
    is_cut_short = listed.distinct > _LISTED
    return sentences(
        _(
            "In training: {distinct:,} distinct, {total:,} in all.",
            distinct=listed.distinct,
            total=listed.total,
        ),
        _("The commonest {most:,} are listed.", most=_LISTED) if is_cut_short else None,
    )


def _rows(listed: Listed) -> list[Text]:
    rows = []
    for each in listed.counts:
        largest = listed.counts[0].count
        given = [label(token) + " " for token in each.tokens[: len(listed.beginning)]]
        rest = " ".join(map(label, each.tokens[len(listed.beginning) :]))
        numbers = line(
            fit(f"{each.count:,}", len(f"{largest:,}") + 1, right=True),
            (f"{percent(each.count / listed.total):>8} ", MUTED),
            bar(each.count / largest, _BAR_WIDTH, ACCENT),
        )
        rows.append(line(numbers, " ", ("".join(given), MUTED), rest))
    return rows
