"""The generation pane's inside view: its keys, and the search for units that are worth a look."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.text import Text

from engine.figures import clamp
from engine.lab.conditions import Conditions
from engine.lab.features import word_feature
from engine.lab.result import Result
from engine.lab.units import UnitRow, units
from engine.playground.inside import AttentionLens, UnitLens
from engine.playground.inside_views import AttentionView, InsideView, UnitView
from engine.playground.session import Session
from engine.playground.views import CandidateList
from engine.remarks import Remark
from tui.drawing.inside import draw_inside, inside_styles
from tui.driver import Driver
from tui.jobs import Job
from tui.panes.pane import Pane

if TYPE_CHECKING:
    from engine.library.saved import SavedModel

_HOLD_STOPS = (-8.0, -4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 4.0, 8.0)
_ABOUT_UNITS = "A gate at 1 lets all through, and at 0 nothing. Move the cursor with , and ."
_ABOUT_HOLDING = "Other units outvote one. h or H again pushes it past its own range: try 4."
_ABOUT_ATTENTION = "The tint is where the token before the cursor looks. Move it with , and ."
_ABOUT_WINDOW = "Tokens that it has learned to treat alike are near each other."


class Inside:
    def __init__(self, pane: Pane, driver: Driver) -> None:
        self._pane, self._driver = pane, driver
        self.view: InsideView | None = None
        self._model = ""
        #: The best unit for each feature, and the words that the user has asked about.
        self._features: list[UnitRow] = []
        self._words: tuple[str, ...] = ()
        #: The feature whose unit is shown, or is wanted once it is found. Its name is "" for the best one.
        self._feature: str | None = ""
        self._search: Job[Result[UnitRow]] | None = None
        #: The checkpoint and the words of the last search.
        self._searched: tuple[int, tuple[str, ...]] | None = None

    def show(self, model: str, view: InsideView | None) -> None:
        self.view = view
        if view is None or model != self._model:
            self.stop_searching()
            self._model, self._features, self._words, self._feature = model, [], (), ""
        self._search_if_due()

    def stop_searching(self) -> None:
        if self._search:
            self._search.cancel()
        self._search = self._searched = None

    def actions(self) -> tuple[str, ...]:
        """Those whose keys work now."""
        if self.view is None:
            return ()
        actions: tuple[str, ...] = ("inside_off",)
        if isinstance(self.view, AttentionView):
            actions += ("shift_head", "shift_layer")
        if isinstance(self.view, UnitView):
            actions += ("shift_unit", "next_feature", "find_unit", "hold")
            actions += ("let_go",) if self.view.hold else ()
        return actions

    def styles(self, colour: bool) -> dict[int, str]:
        return inside_styles(self.view, colour) if self.view else {}

    def draw(self, width: int, beside: CandidateList | None = None) -> list[Text]:
        if self.view is None:
            return []
        return draw_inside(self.view, self._about_unit(), beside, width, colour=not self._pane.app.no_color)

    def _about_unit(self) -> str:
        """What the unit that is shown has been found to do."""
        if not isinstance(self.view, UnitView):
            return ""
        own = [row for row in self._features if row.unit == self.view.unit]
        row = max(own, key=lambda row: (row.feature == self._feature, row.found), default=None)
        is_awaited = self._feature is not None and all(row.feature != self._feature for row in self._features)
        if self._search and is_awaited:
            return "looking for units…"
        if row is None:
            return ""
        figures = f"{row.measure} {row.score:.2f}, untrained {row.untrained:.2f}"
        if row.is_innate:
            return f"marks {row.about}, as an untrained one can ({row.measure} {row.score:.2f})"
        if not row.found:
            return f"best for {row.about}, but poor ({row.measure} {row.score:.2f})"
        return f"{'rises' if row.sign > 0 else 'falls'} with {row.about} ({figures})"

    def hint(self) -> str:
        if isinstance(self.view, UnitView):
            return _ABOUT_HOLDING if self.view.hold else _ABOUT_UNITS
        return _ABOUT_ATTENTION if isinstance(self.view, AttentionView) else _ABOUT_WINDOW

    def shift_unit(self, change: int) -> None:
        self._feature = None
        self._with_units(lambda lens: lens.shift(change))

    def next_feature(self) -> None:
        names = [row.feature for row in self._features]
        if not names:
            self._pane.say("Still looking for units…" if self._search else "No feature could be tested.")
            return
        index = names.index(self._feature) + 1 if self._feature in names else 0
        self._go_to(self._features[index % len(names)])

    def find_unit(self, typed: str) -> None:
        """A unit's number, or a word or a mark to find a unit for."""
        typed = typed.strip() or typed
        if typed.isascii() and typed.isdigit():
            self._feature = None
            self._with_units(lambda lens: lens.choose(int(typed)))
            return
        self._feature = word_feature(typed)
        self._features = [row for row in self._features if row.feature != self._feature]
        self._words = (*self._words, typed)
        self._search_if_due()

    def hold(self, direction: int) -> None:
        """The first press holds the unit fully on or off, and later ones move it from stop to stop."""

        def hold(lens: UnitLens) -> None:
            value: float = direction
            if lens.hold and lens.hold.unit == lens.unit:
                stop = _HOLD_STOPS.index(lens.hold.value) + direction
                value = _HOLD_STOPS[clamp(stop, 0, len(_HOLD_STOPS) - 1)]
            lens.hold_at(value)

        self._with_units(hold)

    def let_go(self) -> None:
        self._with_units(lambda lens: lens.hold_at(None))

    def shift_head(self, change: int) -> None:
        self._with_attention(layers=0, heads=change)

    def shift_layer(self, change: int) -> None:
        self._with_attention(layers=change, heads=0)

    def _with_attention(self, layers: int, heads: int) -> None:
        def command(session: Session) -> None:
            if isinstance(session.lens, AttentionLens):
                session.lens.shift(layers, heads)

        self._driver.do(command)

    def _with_units(self, work: Callable[[UnitLens], Any]) -> None:
        def command(session: Session) -> None:
            if isinstance(session.lens, UnitLens):
                work(session.lens)

        self._driver.do(command)

    def _go_to(self, row: UnitRow) -> None:
        self._feature = row.feature
        self._with_units(lambda lens: lens.choose(row.unit))

    def _search_if_due(self) -> None:
        """On a thread of its own, and again for each new word or new weights, but one search at a time."""
        view = self.view
        if not isinstance(view, UnitView) or self._search or self._searched == (view.checkpoint, self._words):
            return
        words = self._words
        wanted = self._searched = view.checkpoint, words

        def search(model: "SavedModel") -> None:
            if self._searched is wanted and not self._search:
                work = partial(units, model, Conditions(words=words))
                self._search = Job(self._pane, work, partial(self._found, words), self._failed)
                self._pane.redraw()

        self._driver.ask(lambda session: session.model, search)

    def _found(self, words: tuple[str, ...], result: Result[UnitRow]) -> None:
        """The first time that the wanted feature's unit is known, it is shown."""
        self._search = None
        known_before = {row.feature for row in self._features}
        self._features = sorted(result.rows, key=lambda row: not row.found)
        wanted = [row for row in self._features if self._feature in ("", row.feature)]
        if wanted and wanted[0].feature not in known_before:
            self._go_to(wanted[0])
        elif not wanted and self._feature in [word_feature(word) for word in words]:
            self._feature = None
            self._pane.say("That is too rare in the held-out text to find a unit for.")
        self._search_if_due()
        self._pane.redraw()

    def _failed(self, problem: Remark) -> None:
        self._search = None
        self._pane.say("No units were looked for.", problem.statement())
        self._pane.redraw()
