"""The generation pane's inside view: what its keys do, and what it says of a unit."""

from collections.abc import Callable
from typing import Any

from rich.text import Text

from engine.base.formatting import clamp
from engine.lab.features import word_feature
from engine.lab.neurons import NeuronRow
from engine.playground.inside import AttentionLens, NeuronLens
from engine.playground.inside_views import AttentionView, InsideView, NeuronView
from engine.playground.session import Session
from engine.playground.views import CandidateList
from tui.driver import Driver
from tui.inside.drawing import draw_inside, inside_styles
from tui.inside.search import UnitSearch
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Shown
from tui.widgets.pane import Pane

_UNIT_ACTIONS = ("shift", "next_feature", "ask_for_unit", "hold", "let_go")
_ATTENTION_ACTIONS = ("shift", "shift_layer")
_ANY_FEATURE = ""
_HOLD_STOPS = (-8.0, -4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0)
_ABOUT_UNITS = "A gate at 1 lets all through, and at 0 nothing. Move the cursor with , and ."
_ABOUT_HOLDING = "Other units outvote one, so push it on to ±4 with h or H. 0 lets it go."
_ABOUT_ATTENTION = "The tint is where the token before the cursor looks. Move it with , and ."
_ABOUT_WINDOW = "Tokens that it has learned to treat alike are near each other."


class Inside:
    def __init__(self, pane: Pane, driver: Driver) -> None:
        self._pane, self._driver = pane, driver
        self.view: InsideView | None = None
        self._model = ""
        self._search = UnitSearch(pane, driver, self._search_ended)
        #: The feature whose unit is shown, and the one whose unit is to be shown once it is found.
        self._feature: str | None = None
        self._awaited: str | None = _ANY_FEATURE
        #: Keys can outrun the view and the search, as on a slow link. They are heeded all the same.
        self._is_opening = False
        self._holds_due: list[int] = []

    def toggle(self) -> None:
        def toggle(session: Session) -> bool:
            if session.lens:
                session.stop_looking_inside()
            else:
                session.look_inside()
            return session.lens is not None

        self._is_opening = self.view is None
        self._driver.ask(toggle, self._toggled)

    def close(self) -> None:
        self._driver.ask(lambda session: session.stop_looking_inside(), lambda _: self._toggled(False))

    def show(self, model: str, view: InsideView | None) -> None:
        has_closed = self.view is not None and view is None
        has_switched = self.view is not None and model != self._model
        if has_closed or has_switched:
            self.stop_searching()
            self._search = UnitSearch(self._pane, self._driver, self._search_ended)
            self._feature, self._awaited, self._holds_due = None, _ANY_FEATURE, []
        self._model, self.view = model, view
        if view:
            self._is_opening = False
        if isinstance(view, NeuronView):
            self._search.follow(view.checkpoint)

    def stop_searching(self) -> None:
        self._search.cancel()

    def actions(self) -> tuple[str, ...]:
        """Those whose keys work now."""
        if self._is_opening:
            return "close", *_UNIT_ACTIONS, *_ATTENTION_ACTIONS
        if isinstance(self.view, NeuronView):
            return "close", *_UNIT_ACTIONS
        if isinstance(self.view, AttentionView):
            return "close", *_ATTENTION_ACTIONS
        return ("close",) if self.view else ()

    def styles(self, colour: bool) -> dict[int, str]:
        return inside_styles(self.view, colour) if self.view else {}

    def draw(self, width: int, beside: CandidateList | None = None) -> list[Text]:
        if self.view is None:
            return []
        return draw_inside(self.view, self._about_unit(), beside, width, colour=not self._pane.app.no_color)

    def _about_unit(self) -> str:
        """What the unit that is shown has been found to do."""
        if not isinstance(self.view, NeuronView):
            return ""
        if self._awaited is not None:
            return "looking for units…"
        own = [row for row in self._search.rows.values() if row.unit == self.view.unit]
        row = max(own, key=lambda row: (row.feature == self._feature, row.found), default=None)
        if row is None:
            return ""
        figures = f"{row.measure} {row.score:.2f}, untrained {row.untrained:.2f}"
        if row.is_innate:
            return f"marks {row.about}, as an untrained one can ({row.measure} {row.score:.2f})"
        if not row.found:
            return f"best for {row.about}, but poor ({row.measure} {row.score:.2f})"
        return f"{'rises' if row.sign > 0 else 'falls'} with {row.about} ({figures})"

    def hint(self) -> str:
        if isinstance(self.view, NeuronView):
            return _ABOUT_HOLDING if self.view.hold else _ABOUT_UNITS
        return _ABOUT_ATTENTION if isinstance(self.view, AttentionView) else _ABOUT_WINDOW

    def shift(self, change: int) -> None:
        """To another unit, or another head. The view that would tell which may not have come yet."""
        self._feature = self._awaited = None
        self._holds_due = []
        self._with_units(lambda lens: lens.shift(change))
        self._with_attention(layers=0, heads=change)

    def next_feature(self) -> None:
        names = list(self._search.rows)
        if not names:
            self._pane.say(self._why_none() or "Still looking for units…")
            return
        index = names.index(self._feature) + 1 if self._feature in names else 0
        self._go_to(self._search.rows[names[index % len(names)]])

    def ask_for_unit(self) -> None:
        question = AskLine("Which unit?", "Its number, or a word or a mark that it answers to.")
        self._pane.app.push_screen(question, self._find_unit)

    def hold(self, direction: int) -> None:
        """The first press holds the unit fully on or off, and later ones move it from stop to stop."""
        if self._awaited is not None:
            self._holds_due.append(direction)
            return

        def hold(lens: NeuronLens) -> None:
            value: float = direction
            if lens.hold and lens.hold.unit == lens.unit:
                stop = _HOLD_STOPS.index(lens.hold.value) + direction
                value = _HOLD_STOPS[clamp(stop, 0, len(_HOLD_STOPS) - 1)]
            lens.clamp_at(value)

        self._with_units(hold)

    def let_go(self) -> None:
        self._holds_due = []
        self._with_units(lambda lens: lens.clamp_at(None))

    def shift_layer(self, change: int) -> None:
        self._with_attention(layers=change, heads=0)

    def _toggled(self, is_open: bool) -> None:
        self._is_opening = is_open and self.view is None

    def _with_attention(self, layers: int, heads: int) -> None:
        def command(session: Session) -> None:
            if isinstance(session.lens, AttentionLens):
                session.lens.shift(layers, heads)

        self._driver.do(command)

    def _with_units(self, work: Callable[[NeuronLens], Any]) -> None:
        def command(session: Session) -> None:
            if isinstance(session.lens, NeuronLens):
                work(session.lens)

        self._driver.do(command)

    def _find_unit(self, typed: str | None) -> None:
        if not typed:
            return
        wanted = typed.strip() or typed  # a space is a mark too
        if wanted.isdecimal():
            self._feature = self._awaited = None
            self._with_units(lambda lens: lens.choose(int(wanted)))
        else:
            self._awaited = word_feature(wanted)
            self._search.add_word(wanted)
        self._pane.redraw()

    def _go_to(self, row: NeuronRow) -> None:
        self._feature, self._awaited = row.feature, None
        self._with_units(lambda lens: lens.choose(row.unit))
        self._pane.post_message(Shown(row))
        while self._holds_due:
            self.hold(self._holds_due.pop(0))

    def _search_ended(self) -> None:
        awaited = [row for name, row in self._search.rows.items() if self._awaited in (_ANY_FEATURE, name)]
        if awaited:
            self._go_to(next((row for row in awaited if row.found), awaited[0]))
        elif self._awaited is not None and (self._search.problem or not self._search.is_running):
            self._awaited, self._holds_due = None, []
            self._pane.say(self._why_none() or "That is too rare in the held-out text to find a unit for.")
        self._pane.redraw()

    def _why_none(self) -> str | None:
        problem = self._search.problem
        return f"No unit can be tested. {problem.text}" if problem else None
