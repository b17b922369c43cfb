"""The main screen. It lays the three panes out, and passes news between them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus

from engine.base.formatting import duration
from engine.base.messages import N_, _
from engine.corpus.reading import Reading
from tui import actions
from tui.actions import Action, Reach, keyed
from tui.bindings import bindings, shortcuts
from tui.corpus.pane import CorpusPane
from tui.driver import Delayed, Driver, Opened, Viewed
from tui.generate.pane import GeneratePane
from tui.jobs import Noted
from tui.style import ACCENT, KEY, MUTED, dotted, line, spread, tail
from tui.training.pane import TrainingPane
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.page import Page, Subject, page_of
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from engine.corpus.files.sources import Source
    from engine.lab.strategies import StrategyRow
    from engine.library.listing import Listing

_WHAT_NEXT = N_("Press {play_key} to watch it generate, or {lesson_key} for a lesson on how it does.")
_ALL_PANES = (110, 30)  # the smallest window that shows the three panes at once


class Playground(Page[None]):
    AUTO_FOCUS = "#generate"
    BINDINGS = bindings(actions.PLAYGROUND, actions.PLAYGROUND_AND_LAB) + shortcuts(Reach.ANY_PANE)

    def __init__(self, sources: "Sequence[Source]", reading: Reading) -> None:
        super().__init__()
        self._sources, self._reading = sources, reading
        self.driver = Driver(self)
        self.corpus = CorpusPane()
        self.training = TrainingPane(self.driver)
        self.generate = GeneratePane(self.driver, self.training.rows)
        self.panes: list[Pane] = [self.corpus, self.training, self.generate]
        self.pane: Pane = self.generate
        #: What the training form opens with. The lesson sets it.
        self.suggested_model: Mapping[str, Any] = {}
        self._top_line, self._zoomed = TopLine(self), False
        self._told_of_delay: Text | None = None
        self._left = Vertical(self.corpus, self.training, id="left")

    def compose_body(self) -> ComposeResult:
        yield self._top_line
        yield Horizontal(self._left, self.generate, id="panes")

    def on_mount(self) -> None:
        self._arrange()
        self.call_after_refresh(self.driver.start)

    def on_unmount(self) -> None:
        self.driver.close()

    def on_resize(self) -> None:
        self._arrange()

    def on_opened(self, event: Opened) -> None:
        self.corpus.begin(event.workspace, event.corpus)
        self.training.begin(event.workspace)
        self.generate.begin(event.sampler, event.preferences)
        if self._sources:
            self._show(self.corpus)
            self.corpus.open(self._sources, self._reading)

    def on_viewed(self, event: Viewed) -> None:
        self.driver.seen()
        was_inside = self.generate.is_inside
        self.generate.show(event.view)
        if was_inside != self.generate.is_inside:
            self._arrange()
        if not self.generate.is_introducing:
            self.end_introduction()
        if self.training.in_use != event.view.model:
            self.training.now_using(event.view.model)
            self.generate.looks = self.training.looks
            self.driver.ask(lambda session: session.model.corpus, self.corpus.follow)

    def on_noted(self, event: Noted) -> None:
        if event.error:
            self.generate.awaited_model = None
        if event.error and self.generate.playing:
            self.generate.action_play()

    def on_delayed(self, event: Delayed) -> None:
        self.generate.is_delayed = bool(event.stage)
        self.generate.refresh_bindings()
        page = page_of(self)
        if event.stage:
            page.say(_("{stage}… {share:.0%}", stage=event.stage, share=event.share))
            self._told_of_delay = page.hints.message
        elif page.hints.message is self._told_of_delay:
            page.say()

    def on_corpus_pane_read(self, event: CorpusPane.Read) -> None:
        if event.is_opened and self.corpus.corpus:
            self.training.start_baseline(self.corpus.corpus)
            self.training.end_introduction()
        self._top_line.redraw()

    def on_training_pane_chosen(self, event: TrainingPane.Chosen) -> None:
        if event.asked:
            self.generate.chosen_model = event.name
        self.generate.use(event.name, "start")
        if event.asked or self.lesson.card or not self.has_class("single"):
            self._show(self.generate)
        else:
            self.say(_("{name} is ready to guess the next token.", name=event.name), keyed(_WHAT_NEXT))

    def on_training_pane_rewound(self, event: TrainingPane.Rewound) -> None:
        self.end_introduction()
        if event.purpose == "side_by_side":
            self.generate.action_side_by_side(event.others)
            return
        self.on_training_pane_chosen(TrainingPane.Chosen(event.name, asked=True))
        if event.purpose == "versus":
            self.generate.action_versus(event.others)
        elif event.purpose == "inside" and not self.generate.is_inside:
            self.generate.action_inside()

    def on_training_pane_trained(self, event: TrainingPane.Trained) -> None:
        self.generate.awaited_model = None
        self.driver.do(lambda session: session.use(event.name))

    def on_training_pane_listed(self, event: TrainingPane.Listed) -> None:
        if event.improved:
            self.driver.do(lambda session: session.refresh(event.improved))
        self.generate.looks = self.training.looks
        self._top_line.redraw()

    def on_pane_wanted(self, event: Pane.Wanted) -> None:
        self._show(event.pane)

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if isinstance(self.focused, Pane) and self.focused is not self.pane:  # by a click
            self._show(self.focused)

    def is_place_of(self, action: Action) -> bool:
        is_inside = self.pane is self.generate and self.generate.is_inside
        return (is_inside and action.place is actions.INSIDE) or super().is_place_of(action)

    def subject(self) -> Subject:
        return self.pane.subject()

    def action_pane(self, name: str) -> None:
        self._show(next(pane for pane in self.panes if pane.id == name))

    def action_tab(self, tab: str) -> None:
        from tui.lab.screen import Lab

        workspace = self.training.workspace
        if workspace and (in_use := self.generate.awaited_model or self.training.in_use):
            self.generate.steer(lambda session: None, "start")
            is_chosen = in_use == self.generate.chosen_model
            lab = Lab(
                workspace,
                self.training.listed(in_use, *self.generate.paired),
                in_use,
                tab,
                is_chosen=is_chosen,
            )
            self.app.push_screen(lab, self._apply)

    def action_cycle(self, change: int) -> None:
        self._show(self.panes[(self.panes.index(self.pane) + change) % len(self.panes)])

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange()

    def action_open(self) -> None:
        self.corpus.action_open()

    def action_train(self) -> None:
        def train() -> None:
            if self.corpus.corpus and self.is_active:
                self.training.train(self.corpus.corpus, self.suggested_model)

        if self.corpus.busy:
            self.say(_("Wait until the text is read."))
        elif not self.corpus.corpus:
            self.say(keyed(N_("Press {open_key} to open a text first.")))
        else:
            self.corpus.with_current_text(train)

    def action_pause(self) -> None:
        self.training.action_pause()

    def come_back(self) -> None:
        """Close whatever is over the playground, and leave the sliders."""
        while not self.is_active:
            self.app.pop_screen()
        self.generate.action_leave_sliders()

    def end_introduction(self) -> None:
        for pane in self.panes:
            pane.end_introduction()

    @property
    def text_key(self) -> str | None:
        """Of the text that is open, as its models have it."""
        return self.corpus.corpus.summary.split_fingerprint if self.corpus.corpus else None

    @property
    def models_of_text(self) -> "list[Listing]":
        key = self.text_key
        return [listing for listing in self.training.listings if key and listing.corpus_key == key]

    def _apply(self, row: "StrategyRow | None") -> None:
        if row is None:
            return
        self._show(self.generate)
        self.generate.use(row.model, "start")
        if row.strategy.sampler:
            self.generate.set_sampler(row.strategy.sampler)
            self.say(
                _("Now generating with {model}: {strategy}.", model=row.model, strategy=row.strategy.label)
            )
        if row.strategy.beam:
            self.call_after_refresh(self.generate.action_beam, row.strategy.beam)

    def _show(self, pane: Pane) -> None:
        self.pane = pane
        if pane is not self.generate:
            pane.end_introduction()
        self._arrange()
        self.set_focus(pane)

    def _arrange(self) -> None:
        width, height = self.app.size
        wants_room = self.pane is self.generate and self.generate.is_inside
        single = self._zoomed or wants_room or width < _ALL_PANES[0] or height < _ALL_PANES[1]
        self.set_class(single, "single")
        for pane in self.panes:
            pane.display = not single or pane is self.pane
        self._left.display = not single or self.pane is not self.generate
        self._top_line.redraw()


class TopLine(Canvas):
    """The text's name, the panes if only one shows, and any run that is going."""

    def __init__(self, playground: Playground) -> None:
        super().__init__()
        self._playground = playground

    def draw(self, width: int, height: int) -> Drawn:
        playground = self._playground
        corpus = playground.corpus.corpus.summary.name if playground.corpus.corpus else ""
        is_single = playground.has_class("single")
        if is_single:
            left = line(("nextword", KEY), *map(self._tab, playground.panes))
        else:
            left = dotted([("nextword", KEY), corpus])
        find = line("  ", (actions.ACTIONS["palette"].key, KEY), " ", _("find"))
        keys = line("  ", (actions.ACTIONS["help"].key, KEY), " ", _("help"))
        running = [listing for listing in playground.training.listings if listing.status == "training"]
        if not (running and is_single):
            keys = line(find, keys)
        room = width - left.cell_len - keys.cell_len - 2
        if running:
            middle = _newest_run(running, room)
        else:
            middle = tail(line((corpus if is_single else "", MUTED)), room)
        return [spread(left, line(middle, keys), width)]

    def _tab(self, pane: Pane) -> Text:
        return line("  ", (pane.PLACE.heading, "reverse" if pane is self._playground.pane else MUTED))


def _newest_run(running: "list[Listing]", room: int) -> Text:
    newest = running[-1]
    working = newest.run.working
    share = f" {working.share:.0%}"
    if len(running) > 1:
        share += f" +{len(running) - 1}"
    remaining = "" if working.seconds_left is None else _("{time} left", time=duration(working.seconds_left))
    state = dotted([(share, ACCENT), remaining])
    return line(tail(line((newest.name, ACCENT)), room - state.cell_len), state)
