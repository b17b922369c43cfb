"""The training pane: starts and follows runs, and lists the saved models."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, TypeVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from engine.progress import Progress
from tui.drawing import training
from tui.drawing.ink import KEY, MUTED, line, wrap
from tui.drawing.words import outcome
from tui.jobs import Job
from tui.panes.pane import Pane
from tui.widgets.canvas import Drawn
from tui.widgets.menu import scrolled

if TYPE_CHECKING:
    from engine.corpus.corpus import Corpus
    from engine.store.listing import Listing
    from engine.training.settings import Budget
    from engine.workspace import Workspace
    from tui.screens.forms import Order

T = TypeVar("T")

_LOOK_EVERY = 0.5  # seconds
_CACHE = "+ cache"  # no model can have this name


class TrainingPane(Pane):
    TITLE = "2 Training"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "choose", key_display="↑↓", tooltip="Choose a model."),
        Binding("down", "move(1)", show=False),
        Binding(
            "enter", "use", "use", key_display="enter", tooltip="Generate with it, even while it trains."
        ),
        Binding("p", "pause", "pause/resume"),
        Binding("l", "longer", "longer", tooltip="Train a network for longer."),
        Binding("x", "mix", "mix", tooltip="Mix it with other models, or with a cache."),
        Binding("d", "delete", "delete", tooltip="Delete it."),
    ]

    class Chosen(Message):
        """A model should be used for generation."""

        def __init__(self, name: str, *, asked: bool = False) -> None:
            super().__init__()
            self.name, self.asked = name, asked

    class Trained(Message):
        """A model that was trained here is done, and should write from now on."""

        def __init__(self, name: str) -> None:
            super().__init__()
            self.name = name

    class Listed(Message):
        """The list of models has changed, and these have new weights."""

        def __init__(self, improved: list[str]) -> None:
            super().__init__()
            self.improved = improved

    def __init__(self) -> None:
        super().__init__(id="training")
        self.workspace: Workspace | None = None
        self.listings: list[Listing] = []
        self.in_use = self._selected = self._awaited = ""
        #: The model last trained here. It will write when it is done, unless another is chosen first.
        self._next_writer = ""
        #: The selected network, and the n-gram's level to draw across its curve.
        self._level: tuple[str, float | None] = ("", None)
        self._top = 0
        self._watcher: Job[None] | None = None

    def begin(self, workspace: "Workspace") -> None:
        def watch(still_wanted: Progress) -> None:
            from engine.training.level import Levels

            last, levels = None, Levels(workspace.home)
            for listings in workspace.watch():
                still_wanted(0, "")
                if listings != last:
                    self.call_later(self._update, last := listings)
                chosen = self.selected
                level = (chosen.name, levels.of(chosen, listings)) if chosen else ("", None)
                if level != self._level:
                    self._level = level
                    self.call_later(self.redraw)
                time.sleep(_LOOK_EVERY / 5 if self._awaited else _LOOK_EVERY)

        self.workspace = workspace
        self._watcher = Job(self, watch, lambda _: None, self.complain)

    def on_unmount(self) -> None:
        if self._watcher:
            self._watcher.cancel()

    @property
    def selected(self) -> "Listing | None":
        """The model that the user chose, or else one that is training, or else the newest."""
        return max(
            reversed(self.listings),
            key=lambda listing: (listing.name == self._selected, listing.status == "training"),
            default=None,
        )

    def rows(self, width: int = 60) -> dict[str, Text]:
        """The models that can generate, for a list to pick from."""
        return {each.name: training.model_choice(each, width) for each in self.listings if each.usable}

    def now_using(self, name: str) -> None:
        self.in_use, self._next_writer = name, ""
        self.redraw()

    def welcome(self, corpus: "Corpus") -> None:
        """Generate from a newly opened text at once, with a default n-gram of it."""
        from engine.store.listing import baseline

        if ready := baseline(corpus.summary.split_fingerprint, self.listings):
            self._selected = ready.name
            self.post_message(self.Chosen(ready.name))
            return

        def started(name: str) -> None:
            self._selected = self._awaited = name
            self._update(self.listings)

        self._do(lambda workspace: workspace.start(corpus), started)

    def train(self, corpus: "Corpus") -> None:
        from tui.screens.forms import TrainingForm

        def start(order: "Order | None") -> None:
            if order:
                # Threads that share a core with the app slow each other down, so leave it one.
                spare = (
                    {"threads": min(max((os.cpu_count() or 1) // 2, 1), 8)}
                    if order.settings.model != "ngram"
                    else {}
                )
                options = order.settings.changed() | order.budget.changed() | spare
                self._do(lambda workspace: workspace.start(corpus, name=order.name, **options), self._started)

        self.app.push_screen(TrainingForm(corpus.summary.name), start)

    def action_move(self, change: int) -> None:
        if self.selected:
            index = self.listings.index(self.selected) + change
            self._selected = self.listings[min(max(index, 0), len(self.listings) - 1)].name
            self.redraw()

    def action_use(self) -> None:
        if self.selected:
            self.post_message(self.Chosen(self.selected.name, asked=True))

    def action_pause(self) -> None:
        """Pause or resume the selected model. From another pane, a run that is going comes first."""
        going = [listing for listing in self.listings if listing.status == "training"]
        listing = self.selected
        if going and not self.has_focus and listing not in going:
            listing = going[-1]
        if not listing:
            return
        name = self._selected = listing.name
        if listing.status == "training":
            self._do(lambda workspace: workspace.stop(name), lambda _: self.say(f"Pausing {name}…"))
        else:
            words = {
                True: f"Resumed {name}.",
                False: f"{name} has finished. In pane 2, l trains a network for longer.",
            }
            self._do(lambda workspace: workspace.resume(name), lambda resumed: self.say(words[resumed]))

    def action_longer(self) -> None:
        from tui.screens.forms import BudgetForm

        def resume(budget: "Budget | None") -> None:
            if budget:
                self._do(lambda workspace: workspace.resume(name, **budget.changed()), lambda _: None)

        if self.selected:
            self.app.push_screen(BudgetForm(name := self.selected.name), resume)

    def action_mix(self) -> None:
        from tui.screens.asking import Pick

        def mix(ticked: list[str] | None) -> None:
            if ticked and (names := [name for name in ticked if name != _CACHE]):
                self.say("Fitting the weights of the mixture…")
                self._do(lambda w: w.mix(*names, cache=_CACHE in ticked).name, self._started)

        if chosen := self.selected:
            kin = [
                each.name
                for each in self.listings
                if each is chosen
                or (each.corpus_key and each.corpus_key == chosen.corpus_key and each.kind != "mixture")
            ]
            rows = {name: row for name, row in self.rows(56).items() if name in kin}
            rows[_CACHE] = line("a cache of recent tokens")
            hint = "A mixture averages its parts, with weights fitted on held-out text."
            self.app.push_screen(Pick("Mix", hint, rows, ticked=rows), mix)

    def action_delete(self) -> None:
        from tui.screens.asking import Confirm

        def delete(agreed: bool | None) -> None:
            if agreed:
                still = " It can still generate until you switch model." * (name == self.in_use)
                self._do(
                    lambda workspace: workspace.delete(name), lambda _: self.say(f"Deleted {name}.{still}")
                )

        if self.selected:
            name = self.selected.name
            self.app.push_screen(Confirm("Delete", f"Delete the model {name} for good?"), delete)

    def hint(self) -> str:
        return "Perplexity, on validation text: as unsure as a choice among this many tokens."

    def draw(self, width: int, height: int) -> Drawn:
        if not (chosen := self.selected):
            return wrap("Press t to train a model." if self.workspace else "", width, MUTED)
        room = min(len(self.listings), max(height // 4, 3))
        self._top = scrolled(self._top, self.listings.index(chosen), len(self.listings), room)
        title = f"model ({len(self.listings)})" if room < len(self.listings) else "model"
        table = [Text(), line((f"  {title:<{width - 25}}perplexity  {'state':>11}", MUTED))]
        for listing in self.listings[self._top : self._top + room]:
            marker = ("▸ ", KEY) if listing is chosen else "  "
            table.append(
                line(marker, training.model_row(listing, width - 2, chosen, listing.name == self.in_use))
            )
        return [*self._detail(chosen, width, height - len(table)), *table]

    def _detail(self, listing: "Listing", width: int, height: int) -> list[Text]:
        name, level = self._level
        lines = training.draw_run(listing, level if name == listing.name else None, width, height)
        if len(lines) < height - 4 and all(len(each.run.curve) < 2 for each in self.listings):
            lines += [Text(), *wrap("Press t to train a network, and watch it learn here.", width, MUTED)]
        return (lines + [Text()] * height)[: max(height, 0)]

    def _started(self, name: str) -> None:
        self._selected = self._next_writer = name
        self.focus_and_show()
        self._update(self.listings)

    def _do(self, work: "Callable[[Workspace], T]", done: Callable[[T], object]) -> None:
        if workspace := self.workspace:
            Job(self, lambda _: work(workspace), done, self.complain)

    def _update(self, listings: "list[Listing]") -> None:
        before, self.listings = {listing.name: listing for listing in self.listings}, listings
        improved = []
        for listing in listings:
            earlier = before.get(listing.name)
            if earlier and listing.run.version > earlier.run.version:
                improved.append(listing.name)
            ended = listing.status != "training" and (
                earlier.status == "training" if earlier else listing.name == self._selected
            )
            if listing.name == self._awaited and listing.status == "done":
                self._awaited = ""
                self.post_message(self.Chosen(listing.name))
            elif listing.name == self._next_writer and listing.status == "done":
                self._next_writer = ""
                self.post_message(self.Trained(listing.name))
                self.say(f"{outcome(listing)[0]} It now writes: press space.")
            elif ended:
                self._awaited *= listing.name != self._awaited
                (self.complain if listing.problem else self.say)(outcome(listing)[0])
        self._selected = self._selected or (self.selected.name if self.selected else "")
        self.post_message(self.Listed(improved))
        self.redraw()
