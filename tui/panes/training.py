"""The training pane: starts and follows runs, and lists the saved models."""

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, TypeVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message

from engine.figures import clamp
from engine.progress import Progress
from tui.drawing import training
from tui.drawing.style import MUTED, line, padded, pointer, wrap
from tui.drawing.words import outcome
from tui.jobs import Job
from tui.panes.pane import Pane
from tui.widgets.canvas import Drawn
from tui.widgets.menu import scrolled

if TYPE_CHECKING:
    from engine.corpus.corpus import Corpus
    from engine.library.listing import Listing
    from engine.training.budget import Budget
    from engine.workspace import Workspace
    from tui.screens.forms import TrainingRequest

T = TypeVar("T")

_LOOK_EVERY, _LOOK_EAGERLY = 0.5, 0.1  # seconds; the second is for while the user waits on a model
_MOST_THREADS = 8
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
        Binding("i", "import", "import", tooltip="Import a pretrained Transformer, an ARPA file or a zip."),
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
        self.in_use = self._selected = ""
        #: The n-gram of a newly opened text, which is used as soon as it is done.
        self._awaited = ""
        #: The model last trained here. It will write when it is done, unless another is chosen first.
        self._next_writer = ""
        #: Under the selected network's name, the n-gram's figure to draw across its curve.
        self._baseline: dict[str, float | None] = {}
        self._top = 0
        self._watcher: Job[None] | None = None

    def begin(self, workspace: "Workspace") -> None:
        def watch(still_wanted: Progress) -> None:
            from engine.library.baselines import Baselines

            baselines = Baselines(workspace.home)
            last = None
            for listings in workspace.watch():
                still_wanted(0, "")
                if listings != last:
                    last = listings
                    self.call_later(self._update, listings)
                chosen = self.selected
                baseline = {chosen.name: baselines.of(chosen, listings)} if chosen else {}
                if baseline != self._baseline:
                    self._baseline = baseline
                    self.call_later(self.redraw)
                time.sleep(_LOOK_EAGERLY if self._awaited else _LOOK_EVERY)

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

    def start_baseline(self, corpus: "Corpus") -> None:
        """Generate from a newly opened text at once, with a default n-gram of it."""
        from engine.library.listing import baseline

        if ready := baseline(corpus.summary.split_fingerprint, self.listings):
            self._selected = ready.name
            self.post_message(self.Chosen(ready.name))
            return

        def started(name: str) -> None:
            self._selected = self._awaited = name
            self._update(self.listings)

        self._do(lambda workspace: workspace.start(corpus), started)

    def train(self, corpus: "Corpus") -> None:
        from engine.library.listing import origins_for
        from tui.screens.forms import TrainingForm

        def start(request: "TrainingRequest | None") -> None:
            if request is None:
                return
            options = dict(request.options)
            if request.is_network:
                # Threads that share a core with the app slow each other down, so take only half.
                options["threads"] = clamp((os.cpu_count() or 1) // 2, 1, _MOST_THREADS)
            self._do(lambda workspace: workspace.start(corpus, name=request.name, **options), self._started)

        origins = {each.name: each.kind or "" for each in origins_for(corpus.summary, self.listings)}
        self.app.push_screen(TrainingForm(corpus.summary.name, origins), start)

    def action_move(self, change: int) -> None:
        if self.selected:
            index = self.listings.index(self.selected) + change
            self._selected = self.listings[clamp(index, 0, len(self.listings) - 1)].name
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
            return

        def tell(resumed: bool) -> None:
            if resumed:
                self.say(f"Resumed {name}.")
            else:
                self.say(f"{name} has finished. In pane 2, l trains a network for longer.")

        self._do(lambda workspace: workspace.resume(name), tell)

    def action_longer(self) -> None:
        from tui.screens.forms import BudgetForm

        if self.selected is None:
            return
        name = self.selected.name

        def resume(budget: "Budget | None") -> None:
            if budget:
                self._do(lambda workspace: workspace.resume(name, **budget.changed()), lambda _: None)

        self.app.push_screen(BudgetForm(name), resume)

    def action_mix(self) -> None:
        from engine.library.listing import mixable_with
        from tui.screens.asking import Pick

        if self.selected is None:
            return

        def mix(answer: list[str] | None) -> None:
            ticked = answer or []
            names = [name for name in ticked if name != _CACHE]
            if names:
                self.say("Fitting the weights of the mixture…")
                self._do(lambda workspace: workspace.mix(*names, cache=_CACHE in ticked).name, self._started)

        mixable = [listing.name for listing in mixable_with(self.selected, self.listings)]
        rows = {name: row for name, row in self.rows(56).items() if name in mixable}
        rows[_CACHE] = line("a cache of recent tokens")
        same_text = [each.name for each in self.listings if each.corpus_key == self.selected.corpus_key]
        hint = "A mixture averages its parts, which may be of different texts. s turns its weights by hand."
        self.app.push_screen(Pick("Mix", hint, rows, ticked=[*same_text, _CACHE]), mix)

    def action_import(self) -> None:
        from tui.screens.importing import ask_and_import

        def imported(name: str) -> None:
            self._selected = self._awaited = name
            self._update(self.listings)

        if self.workspace:
            ask_and_import(self.page, self.workspace, imported)

    def action_delete(self) -> None:
        from tui.screens.asking import Confirm

        if self.selected is None:
            return
        name = self.selected.name

        def tell(_: None) -> None:
            if name == self.in_use:
                self.say(f"Deleted {name}. It can still generate until you switch model.")
            else:
                self.say(f"Deleted {name}.")

        def delete(agreed: bool | None) -> None:
            if agreed:
                self._do(lambda workspace: workspace.delete(name), tell)

        self.app.push_screen(Confirm("Delete", f"Delete the model {name} for good?"), delete)

    def hint(self) -> str:
        return "Perplexity, on validation text: as unsure as a choice among this many tokens."

    def draw(self, width: int, height: int) -> Drawn:
        chosen = self.selected
        if chosen is None:
            return wrap("Press t to train a model." if self.workspace else "", width, MUTED)
        room = min(len(self.listings), max(height // 4, 3))
        self._top = scrolled(self._top, self.listings.index(chosen), len(self.listings), room)
        title = f"model ({len(self.listings)})" if room < len(self.listings) else "model"
        table = [Text(), line((f"  {title:<{width - 25}}perplexity  {'state':>11}", MUTED))]
        for listing in self.listings[self._top : self._top + room]:
            row = training.model_row(listing, width - 2, chosen, listing.name == self.in_use)
            table.append(line(pointer(listing is chosen), row))
        return [*self._detail(chosen, width, height - len(table)), *table]

    def _detail(self, listing: "Listing", width: int, height: int) -> list[Text]:
        lines = training.draw_run(listing, self._baseline.get(listing.name), width, height)
        no_network_yet = all(len(other.run.curve) < 2 for other in self.listings)
        if no_network_yet and len(lines) < height - 4:
            lines += [Text(), *wrap("Press t to train a network, and watch it learn here.", width, MUTED)]
        return padded(lines, height)

    def _started(self, name: str) -> None:
        self._selected = self._next_writer = name
        self.focus_and_show()
        self._update(self.listings)

    def _do(self, work: "Callable[[Workspace], T]", done: Callable[[T], object]) -> None:
        if workspace := self.workspace:
            Job(self, lambda _: work(workspace), done, self.complain)

    def _update(self, listings: "list[Listing]") -> None:
        before = {listing.name: listing for listing in self.listings}
        self.listings = listings
        improved = []
        for listing in listings:
            earlier = before.get(listing.name)
            if earlier and listing.run.version > earlier.run.version:
                improved.append(listing.name)
            if listing.status != "training":
                # A quick run may end before it is ever seen training.
                has_just_ended = earlier.status == "training" if earlier else listing.name == self._selected
                self._announce(listing, has_just_ended)
        if not self._selected and self.selected:
            self._selected = self.selected.name
        self.post_message(self.Listed(improved))
        self.redraw()

    def _announce(self, listing: "Listing", has_just_ended: bool) -> None:
        from engine.kinds import is_network

        if listing.status == "done" and listing.name == self._awaited:
            self._awaited = ""
            self.post_message(self.Chosen(listing.name))
        elif listing.status == "done" and listing.name == self._next_writer:
            self._next_writer = ""
            self.post_message(self.Trained(listing.name))
            is_plugin = listing.manifest is not None and listing.manifest.is_plugin
            look_inside = "u looks inside it." if is_network(listing.kind) and not is_plugin else ""
            self.say(outcome(listing)[0], f"It now writes: press space. {look_inside}".strip())
        elif has_just_ended:
            if listing.name == self._awaited:
                self._awaited = ""
            self.page.say(outcome(listing)[0], error=listing.problem is not None)
