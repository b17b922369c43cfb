"""The Generate pane's inside view: its actions, and the search for neurons that track a feature."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note
from engine.base.visible import label
from engine.lab.conditions import Conditions
from engine.lab.features import word_feature
from engine.lab.neurons import NeuronRow, neurons
from engine.lab.result import Result
from engine.library.saved import SavedModel
from engine.playground.inside import AttentionInspector, NeuronInspector
from engine.playground.inside_views import AttentionView, InsideView, NeuronView
from engine.playground.session import Session
from tui.actions import keyed
from tui.driver import Driver
from tui.inside.drawing import draw_inside, inside_styles
from tui.inside.frame import Beside, Frame
from tui.inside.neurons import CLAMP_STOPS
from tui.inside.paging import Paging
from tui.jobs import Job
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Shown
from tui.widgets.pane import Pane

_NEURON_ACTIONS = ("shift", "next_feature", "ask_for_neuron", "clamp_neuron", "unclamp")
_ATTENTION_ACTIONS = ("shift", "shift_layer")
_ANY_FEATURE = ""
_TELLING_CLAMP = 4  # a weaker one is outvoted
_ABOUT_GATES = N_(
    "A gate at 1 lets all through, and at 0 nothing. "
    "Move the cursor with {cursor_back_key} and {cursor_on_key}"
)
_ABOUT_NO_GATES = N_(
    "With no gates, each token rewrites every neuron. Move with {cursor_back_key} and {cursor_on_key}"
)
_ABOUT_WEAK_CLAMP = N_(
    "Other neurons outvote one, so try ±4, with {clamp_higher_key} or {clamp_lower_key}. "
    "{unclamp_key} unclamps it."
)
_ABOUT_STRONG_CLAMP = N_(
    "Press {play_key} to see what the clamp does to the text. {unclamp_key} unclamps it."
)
_ABOUT_ATTENTION = N_(
    "Each row shares out 100% of its attention. Choose the row with {cursor_back_key} and {cursor_on_key}"
)
_ABOUT_EMBEDDINGS = N_("Tokens that it has learned to treat alike have embeddings near each other.")
# Translators: each is a short name for what a neuron tracks. The last three are the place in one of these.
_FEATURE_NAMES = {
    "quotes": N_("quotes"),
    "brackets": N_("brackets"),
    "position": N_("clause"),
    "position_in_line": N_("line"),
    "position_in_unit": N_("sequence"),
}
# Translators: these follow "neuron 3". The feature is what the neuron tracks, and the measure is AUC or r.
_INNATE = N_("marks {feature}, as an untrained one can ({measure} {score:.2f})")
_POOR = N_("best for {feature}, but poor ({measure} {score:.2f})")
_RISES = N_("rises with {feature}: {measure} {score:.2f}, untrained {untrained:.2f}")
_FALLS = N_("falls with {feature}: {measure} {score:.2f}, untrained {untrained:.2f}")


class Inside:
    def __init__(self, pane: Pane, driver: Driver) -> None:
        self._pane, self._driver = pane, driver
        self.view: InsideView | None = None
        self._model = ""
        self._search = _NeuronSearch(pane, driver, self._search_ended)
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
            self._search = _NeuronSearch(self._pane, self._driver, self._search_ended)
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

    def draw(self, width: int, height: int, beside: Beside, is_streaming: bool = False) -> list[Text]:
        if self.view is None:
            return []
        if self._paging.tokens.is_streaming and not is_streaming:
            self._driver.ask(lambda session: None, self._stream_ended)  # after its last tokens have come
        self._paging.follow(is_streaming)
        frame = Frame(width, height, self._pane.heat, beside, self._paging)
        return draw_inside(self.view, frame, self._about_neuron(), self._names())

    def _stream_ended(self, _answer: None) -> None:
        self._paging.fill()
        self._pane.redraw()

    def _names(self) -> dict[int, str]:
        """A short name for each neuron that is the best for a feature. Of two, the first gives it."""
        return {row.unit: _short_name(row) for row in reversed(self._search.rows.values())}

    def _about_neuron(self) -> str:
        """What the neuron that is shown has been found to do."""
        if not isinstance(self.view, NeuronView):
            return ""
        if self._awaited is not None:
            return _("looking for neurons…")
        own = [row for row in self._search.rows.values() if row.unit == self.view.neuron]
        row = max(own, key=lambda row: (row.feature == self._feature, row.found), default=None)
        if row is None:
            return ""
        template = _RISES if row.sign > 0 else _FALLS
        if row.is_innate:
            template = _INNATE
        elif not row.found:
            template = _POOR
        return _(template, feature=row.about, measure=row.measure, score=row.score, untrained=row.untrained)

    def hint(self) -> str:
        if isinstance(self.view, NeuronView):
            if clamped := self.view.clamp:
                return keyed(
                    _ABOUT_WEAK_CLAMP if abs(clamped.value) < _TELLING_CLAMP else _ABOUT_STRONG_CLAMP
                )
            return keyed(_ABOUT_NO_GATES if self.view.tokens and not self.view.gates else _ABOUT_GATES)
        return keyed(_ABOUT_ATTENTION if isinstance(self.view, AttentionView) else _ABOUT_EMBEDDINGS)

    def shift(self, change: int) -> None:
        """To another neuron, or another head. The view that would tell which may not have come yet."""
        self._feature = self._awaited = None
        self._clamps_due = []
        self._with_neurons(lambda inspector: inspector.order.shift(change))
        self._with_attention(layers=0, heads=change)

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
        self._with_attention(layers=change, heads=0)

    def _toggled(self, is_open: bool) -> None:
        self._is_opening = is_open and self.view is None

    def _with_attention(self, layers: int, heads: int) -> None:
        def command(session: Session) -> None:
            if isinstance(session.inspector, AttentionInspector):
                session.inspector.shift(layers, heads)

        self._driver.do(command)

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


def _short_name(row: NeuronRow) -> str:
    word = label(row.feature.removeprefix(word_feature("")))
    name = _(_FEATURE_NAMES[row.feature]) if row.feature in _FEATURE_NAMES else _("“{word}”", word=word)
    # Translators: a neuron is the best for this feature, but tracks it poorly.
    return name if row.found or row.is_innate else _("{feature}?", feature=name)


class _NeuronSearch:
    """Runs the lab's experiment on neurons, on a thread of its own.

    It serves one model, one search at a time, and searches again for each new checkpoint or word.
    """

    def __init__(self, pane: Pane, driver: Driver, ended: Callable[[], None]) -> None:
        self._pane, self._driver, self._ended = pane, driver, ended
        #: The best neuron for each feature, the largest gain over an untrained network first.
        self.rows: dict[str, NeuronRow] = {}
        #: Why the last search failed.
        self.problem: Note | None = None
        self.is_running = False
        self._checkpoint: int | None = None
        self._words: tuple[str, ...] = ()
        self._is_due = self._is_cancelled = False
        self._job: Job[Result[NeuronRow]] | None = None

    def follow(self, checkpoint: int) -> None:
        if checkpoint != self._checkpoint:
            self._checkpoint = checkpoint
            self._search_soon()

    def add_word(self, word: str) -> None:
        self._words = (*self._words, word)
        self._search_soon()

    def cancel(self) -> None:
        self._is_cancelled = True
        if self._job:
            self._job.cancel()

    def _search_soon(self) -> None:
        self._is_due = True
        if not self.is_running:
            self.is_running = True
            self._driver.ask(lambda session: session.model, self._search)

    def _search(self, model: SavedModel) -> None:
        self._is_due = False
        if not self._is_cancelled:
            work = partial(neurons, model, Conditions(words=self._words))
            self._job = Job(self._pane, work, self._found, self._end)

    def _found(self, result: Result[NeuronRow]) -> None:
        self.rows = {row.feature: row for row in result.rows}
        self._end(None)

    def _end(self, problem: Note | None) -> None:
        self.problem, self.is_running = problem, False
        if self._is_due:
            self._search_soon()
        self._ended()
