"""The Generate pane's inside view: what it shows, and its actions."""

from collections.abc import Callable
from typing import Any

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import Message, _, sentences
from engine.lab.features import word_feature
from engine.lab.neurons import NeuronRow
from engine.playground.inside import AttentionInspector, NeuronInspector
from engine.playground.inside_views import AttentionView, InsideView, NeuronView
from engine.playground.session import Session
from tui.driver import Driver
from tui.inside.captions import hint_for, story_of
from tui.inside.drawing import draw_inside, inside_styles
from tui.inside.frame import Candidates, Frame
from tui.inside.neurons import CLAMP_STOPS
from tui.inside.paging import Paging
from tui.inside.search import NeuronSearch
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Shown
from tui.widgets.pane import Pane

_NEURON_ACTIONS = ("shift", "next_feature", "ask_for_neuron", "clamp_neuron", "unclamp")
_ATTENTION_ACTIONS = ("shift", "shift_layer")
_ANY_FEATURE = ""


class Inside:
    def __init__(self, pane: Pane, driver: Driver) -> None:
        self._pane, self._driver = pane, driver
        self.view: InsideView | None = None
        self._model = ""
        self._search = NeuronSearch(pane, driver, self._search_ended)
        #: The feature whose neuron is shown, and the one whose neuron is to be shown once it is found.
        self._feature: str | None = None
        self._awaited: str | None = _ANY_FEATURE
        #: Keys can outrun the view and the search, as on a slow link. They are heeded all the same.
        self._is_opening = False
        self._clamps_due: list[int] = []
        self._paging = Paging()

    def toggle(self) -> None:
        def toggle(session: Session) -> bool:
            if session.inspector:
                session.stop_looking_inside()
            else:
                session.look_inside()
            return session.inspector is not None

        self._is_opening = self.view is None
        self._driver.ask(toggle, self._toggled)

    def close(self) -> None:
        self._driver.ask(lambda session: session.stop_looking_inside(), lambda result: self._toggled(False))

    def show(self, model: str, view: InsideView | None) -> None:
        has_closed = self.view is not None and view is None
        has_switched = self.view is not None and model != self._model
        if has_closed or has_switched:
            self.stop_searching()
            self._search = NeuronSearch(self._pane, self._driver, self._search_ended)
            self._feature, self._awaited, self._clamps_due = None, _ANY_FEATURE, []
            self._paging = Paging()
        self._model, self.view = model, view
        if view:
            self._is_opening = False
        if isinstance(view, NeuronView):
            self._search.follow(view.checkpoint)

    def stop_searching(self) -> None:
        self._search.cancel()

    def enabled(self) -> tuple[str, ...]:
        """The names of the methods that actions may call now."""
        if self._is_opening:
            return "close", *_NEURON_ACTIONS, *_ATTENTION_ACTIONS
        if isinstance(self.view, NeuronView):
            return "close", *_NEURON_ACTIONS
        if isinstance(self.view, AttentionView):
            return "close", *_ATTENTION_ACTIONS
        return ("close",) if self.view else ()

    def styles(self) -> dict[int, str]:
        return inside_styles(self.view, self._pane.heat) if self.view else {}

    def draw(self, width: int, height: int, candidates: Candidates, is_streaming: bool = False) -> list[Text]:
        if self.view is None:
            return []
        if self._paging.tokens.is_streaming and not is_streaming:
            self._driver.ask(lambda session: None, self._stream_ended)  # after its last tokens have come
        self._paging.follow(is_streaming)
        frame = Frame(width, height, self._pane.heat, candidates, self._paging)
        return draw_inside(self.view, frame, self._story())

    def _stream_ended(self, _answer: None) -> None:
        self._paging.fill()
        self._pane.redraw()

    def _finding(self) -> NeuronRow | None:
        """What the chosen neuron has been found to do. Of two things, the one that was asked for."""
        neuron = self.view.neuron if isinstance(self.view, NeuronView) else None
        own = [row for row in self._search.rows.values() if row.unit == neuron]
        return max(own, key=lambda row: (row.feature == self._feature, row.found), default=None)

    def _story(self) -> str:
        if self._awaited is not None:
            return _("looking for neurons…")
        row = self._finding()
        return story_of(row) if row else _("not the best for any feature that was tested")

    def hint(self) -> str:
        return hint_for(self.view, self._finding())

    def shift(self, change: int) -> None:
        """To another neuron, or another head. The view that would tell which may not have come yet."""
        self._feature = self._awaited = None
        self._clamps_due = []
        self._driver.do(lambda session: session.inspector.shift(change) if session.inspector else None)

    def next_feature(self) -> None:
        names = list(self._search.rows)
        if not names:
            self._pane.say(self._why_none() or _("Still looking for neurons…"))
            return
        index = names.index(self._feature) + 1 if self._feature in names else 0
        self._go_to(self._search.rows[names[index % len(names)]])

    def ask_for_neuron(self) -> None:
        question = AskLine(_("Which neuron?"), _("Its number, or a word or punctuation that it responds to."))
        self._pane.app.push_screen(question, self._find_neuron)

    def clamp_neuron(self, direction: int) -> None:
        """The first press clamps the neuron fully on or off, and later ones move it from stop to stop."""
        if self._awaited is not None:
            self._clamps_due.append(direction)
            return

        def move_clamp(inspector: NeuronInspector) -> None:
            value: float = direction
            if inspector.clamp and inspector.clamp.neuron == inspector.neuron:
                stop = CLAMP_STOPS.index(inspector.clamp.value) + direction
                value = CLAMP_STOPS[clamp(stop, 0, len(CLAMP_STOPS) - 1)]
            inspector.clamp_at(value)

        self._with_neurons(move_clamp)

    def unclamp(self) -> None:
        self._clamps_due = []
        self._with_neurons(lambda inspector: inspector.clamp_at(None))

    def shift_layer(self, change: int) -> None:
        def command(session: Session) -> None:
            if isinstance(session.inspector, AttentionInspector):
                session.inspector.layer += change

        self._driver.do(command)

    def _toggled(self, is_open: bool) -> None:
        self._is_opening = is_open and self.view is None

    def _with_neurons(self, work: Callable[[NeuronInspector], Any]) -> None:
        def command(session: Session) -> None:
            if isinstance(session.inspector, NeuronInspector):
                work(session.inspector)

        self._driver.do(command)

    def _find_neuron(self, typed: str | None) -> None:
        if not typed:
            return
        wanted = typed.strip() or typed  # a space may be a token too
        if wanted.isdecimal():
            self._feature = self._awaited = None
            self._with_neurons(lambda inspector: inspector.choose(int(wanted)))
        else:
            self._awaited = word_feature(wanted)
            self._search.add_word(wanted)
        self._pane.redraw()

    def _go_to(self, row: NeuronRow) -> None:
        self._feature, self._awaited = row.feature, None
        self._with_neurons(lambda inspector: inspector.choose(row.unit))
        self._pane.post_message(Shown(row))
        while self._clamps_due:
            self.clamp_neuron(self._clamps_due.pop(0))

    def _search_ended(self) -> None:
        leaders = [row.unit for row in sorted(self._search.rows.values(), key=lambda row: not row.found)]
        self._with_neurons(lambda inspector: inspector.order.lead_with(leaders))
        awaited = [row for name, row in self._search.rows.items() if self._awaited in (_ANY_FEATURE, name)]
        if awaited:
            self._go_to(next((row for row in awaited if row.found), awaited[0]))
        elif self._awaited is not None and (self._search.problem or not self._search.is_running):
            self._awaited, self._clamps_due = None, []
            self._pane.say(
                self._why_none() or _("That is too rare in the held-out text to find a neuron for.")
            )
        self._pane.redraw()

    def _why_none(self) -> Message | None:
        problem = self._search.problem
        return sentences(_("No neuron can be tested."), problem.text) if problem else None
