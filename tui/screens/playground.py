"""The main screen. It lays the three panes out, and passes news between them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus

from engine.corpus.reading import Reading
from tui.drawing.style import ACCENT, KEY, MUTED, dotted, line, spread, tail
from tui.drawing.words import duration
from tui.driver import Delayed, Driver, Opened, Remarked, Viewed
from tui.panes import generate_keys
from tui.panes.corpus import CorpusPane
from tui.panes.generate import GeneratePane
from tui.panes.pane import Pane
from tui.panes.training import TrainingPane
from tui.screens.base import Page, page_of
from tui.widgets.canvas import Canvas, Drawn

if TYPE_CHECKING:
    from engine.corpus.sources import Source
    from engine.lab.continuing import StrategyRow
    from engine.library.listing import Listing

_ALL_PANES = (110, 30)  # the smallest window that shows the three panes at once
_LONGEST_NAME = 28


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
        help_key = line("  ", ("?", KEY), " help")
        running = [listing for listing in playground.training.listings if listing.status == "training"]
        if running:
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


class Playground(Page[None]):
    AUTO_FOCUS = "#generate"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "open", "open", tooltip="Open a file, a folder or a named corpus."),
        Binding("t", "train", "train", tooltip="Train a model on the open text."),
        Binding("p", "pause", show=False, tooltip="Pause or resume training."),
        Binding(
            "1",
            "show('corpus')",
            show=False,
            key_display="1 2 3",
            tooltip="Go to a pane; tab goes to the next.",
        ),
        Binding("2", "show('training')", show=False),
        Binding("3", "show('generate')", show=False),
        Binding("tab", "cycle(1)", show=False),
        Binding("shift+tab", "cycle(-1)", show=False),
        Binding("4", "lab", "lab", tooltip="Measure and compare models in the lab."),
        Binding("z", "zoom", show=False, tooltip="Fill the screen with this pane, or undo that."),
        Binding("space", "play", show=False),
        Binding("question_mark", "help", "help", key_display="?"),
        Binding("q", "app.quit", "quit", tooltip="Quit. Training goes on, and all is saved."),
    ]

    def __init__(self, sources: "Sequence[Source]", reading: Reading) -> None:
        super().__init__()
        self._sources, self._reading = sources, reading
        self.driver = Driver(self)
        self.corpus = CorpusPane()
        self.training = TrainingPane()
        self.generate = GeneratePane(self.driver, self.training.rows)
        self.panes: list[Pane] = [self.corpus, self.training, self.generate]
        self.pane: Pane = self.generate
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
        self.generate.show(event.view)
        if self.training.in_use != event.view.model:
            self.training.now_using(event.view.model)

    def on_remarked(self, event: Remarked) -> None:
        page_of(self).say(*event.remarks, error=event.error)
        if event.error and self.generate.playing:
            self.generate.action_play()

    def on_delayed(self, event: Delayed) -> None:
        self.generate.is_delayed = bool(event.stage)
        self.generate.refresh_bindings()
        page = page_of(self)
        if event.stage:
            page.say(f"{event.stage}… {event.share:.0%}")
            self._told_of_delay = page.hints.message
        elif page.hints.message is self._told_of_delay:
            page.say("")

    def on_corpus_pane_read(self) -> None:
        if self.corpus.corpus:
            self.training.start_baseline(self.corpus.corpus)
        self._top_line.redraw()

    def on_training_pane_chosen(self, event: TrainingPane.Chosen) -> None:
        self.generate.steer(lambda session: session.use(event.name), "start")
        if event.asked or not self.has_class("single"):
            self._show(self.generate)
        else:
            self.say(f"{event.name} is ready. Press space to let it write.")

    def on_training_pane_trained(self, event: TrainingPane.Trained) -> None:
        self.driver.do(lambda session: session.use(event.name))

    def on_training_pane_listed(self, event: TrainingPane.Listed) -> None:
        if event.improved:
            self.driver.do(lambda session: session.refresh(event.improved))
        self._top_line.redraw()

    def on_pane_wanted(self, event: Pane.Wanted) -> None:
        self._show(event.pane)

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if isinstance(self.focused, Pane) and self.focused is not self.pane:  # by a click
            self._show(self.focused)

    def action_show(self, name: str) -> None:
        self._show(next(pane for pane in self.panes if pane.id == name))

    def action_cycle(self, change: int) -> None:
        self._show(self.panes[(self.panes.index(self.pane) + change) % len(self.panes)])

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange()

    def action_play(self) -> None:
        self._show(self.generate)
        self.generate.action_play()

    def action_open(self) -> None:
        self.corpus.action_open()

    def action_train(self) -> None:
        def train() -> None:
            if self.corpus.corpus and self.is_active:
                self.training.train(self.corpus.corpus)

        if self.corpus.busy:
            self.say("Wait until the text is read.")
        elif not self.corpus.corpus:
            self.say("Press o to open a text first.")
        else:
            self.corpus.with_current_text(train)

    def action_pause(self) -> None:
        self.training.action_pause()

    def action_lab(self) -> None:
        from tui.screens.lab import Lab

        def apply(row: "StrategyRow | None") -> None:
            if row is None:
                return
            self._show(self.generate)
            self.generate.steer(lambda session: session.use(row.model), "start")
            if row.strategy.sampler:
                self.generate.set_sampler(row.strategy.sampler)
                self.say(f"Now generating with {row.model}: {row.strategy}.")
            if row.strategy.beam:
                self.call_after_refresh(self.generate.action_beam, row.strategy.beam)

        workspace = self.training.workspace
        if workspace and self.training.in_use:
            self.generate.steer(lambda session: None, "start")
            self.app.push_screen(Lab(workspace, self.training.listings, self.training.in_use), apply)

    def action_help(self) -> None:
        from tui.screens.help import help_view

        sections: dict[str, Sequence[BindingType]] = {
            "Anywhere": self.BINDINGS,
            "3 Generate": generate_keys.KEYS,
            "The sampler, after s": generate_keys.DIAL_KEYS,
            "The sheet of samples, after S": generate_keys.SHEET_KEYS,
            "Inside a network, after u": generate_keys.INSIDE_KEYS,
            "2 Training": TrainingPane.BINDINGS,
            "1 Corpus": CorpusPane.BINDINGS,
        }
        self.app.push_screen(help_view(self.app, sections))

    def _show(self, pane: Pane) -> None:
        self.pane = pane
        self._arrange()
        self.set_focus(pane)

    def _arrange(self) -> None:
        width, height = self.app.size
        single = self._zoomed or width < _ALL_PANES[0] or height < _ALL_PANES[1]
        self.set_class(single, "single")
        for pane in self.panes:
            pane.display = not single or pane is self.pane
        self._left.display = not single or self.pane is not self.generate
        self._top_line.redraw()
