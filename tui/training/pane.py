"""The training pane: starts and follows runs, and lists the saved models."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from rich.text import Text
from textual.message import Message as Event
from textual.signal import Signal

from engine.base.errors import UserError
from engine.base.formatting import at_least_one_percent, clamp
from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.excerpts import Topic
from engine.machine.threads import half_the_cores
from engine.store.names import model_and_step
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.jobs import Job
from tui.style import MUTED, line, padded, with_keys_marked, wrap
from tui.training import drawing
from tui.training.perplexities import draw_bars, draw_dots, ranked_with
from tui.training.runs import Runs
from tui.training.status import outcome
from tui.widgets.canvas import Drawn
from tui.widgets.menu import scrolled
from tui.widgets.page import Subject
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from engine.corpus.corpus import Corpus
    from engine.library.curves import Baseline
    from engine.library.listing import Listing
    from engine.plots.plot import Plot
    from engine.training.schedule import Budget
    from engine.workspace import Workspace
    from tui.training.dialogs import TrainingChoices
    from tui.training.timeline import Purpose, Taken

T = TypeVar("T")

_LOOK_EVERY, _LOOK_EAGERLY = 0.5, 0.1  # seconds; the second is for while the user waits on a model
_MOST_THREADS = 8
_ROW_WIDTH = 66
_CRAMPED = 20  # rows
_CACHE = "+ cache"  # no model can have this name
_SUGGESTED_IMPORT = "hf:openai-community/gpt2"


class TrainingPane(Pane):
    PLACE = actions.TRAINING
    BINDINGS = bindings(PLACE)

    @dataclass
    class Chosen(Event):
        """A model should be used for generation."""

        name: str
        asked: bool = False

    @dataclass
    class Rewound(Event):
        """A checkpoint has been taken from the timeline, with others of its run to set beside it."""

        name: str
        purpose: "Purpose"
        others: list[str]

    @dataclass
    class Trained(Event):
        """A model that was trained here is done, and should be used from now on."""

        name: str

    @dataclass
    class Listed(Event):
        """The list of models has changed, and these have new weights."""

        improved: list[str]

    def __init__(self, driver: Driver) -> None:
        super().__init__(id="training")
        self._driver = driver
        #: Tells the views that follow runs when any has changed.
        self._updated: Signal[Runs] = Signal(self, "updated")
        self.workspace: Workspace | None = None
        self.listings: list[Listing] = []
        self.in_use = self._selected = ""
        #: The n-gram of a newly opened text, which is used as soon as it is done.
        self._awaited = ""
        #: The model last trained here. It is put in use when it is done, unless another is chosen first.
        self._next_to_use = ""
        #: Under the selected network's name, the n-gram's perplexity to draw across its curve.
        self._levels: dict[str, Baseline | None] = {}
        self._top = 0
        self._plotted: tuple[Plot, int, int] | None = None
        self._plot_lines: list[Text] = []
        self._watcher: Job[None] | None = None

    def begin(self, workspace: "Workspace") -> None:
        def watch(still_wanted: Progress) -> None:
            from engine.library.curves import Baselines

            baselines = Baselines(workspace.home)
            last = None
            for listings in workspace.watch():
                still_wanted(0, Message())
                if listings != last:
                    last = listings
                    self.call_later(self._update, listings)
                chosen = self.selected
                levels = {chosen.name: baselines.of(chosen, listings)} if chosen else {}
                if levels != self._levels:
                    self._levels = levels
                    self.call_later(self._publish)
                time.sleep(_LOOK_EAGERLY if self._awaited else _LOOK_EVERY)

        self.workspace = workspace
        self._watcher = Job(self, watch, lambda result: None, self.complain)

    def on_unmount(self) -> None:
        if self._watcher:
            self._watcher.cancel()

    @property
    def selected(self) -> "Listing | None":
        """The model that the user chose, or else one that is training, the one in use, or the newest."""
        return max(
            reversed(self.listings),
            key=lambda listing: (
                listing.name == self._selected,
                listing.status == "training",
                listing.name == model_and_step(self.in_use)[0],
            ),
            default=None,
        )

    @property
    def looks(self) -> dict[str, int]:
        from engine.library.listing import looks_of

        return looks_of(self.listed())

    def listed(self, *checkpoints: str) -> "list[Listing]":
        """The models, with these checkpoints and any that is in use."""
        from engine.library.listing import with_checkpoints

        return with_checkpoints(self.listings, [self.in_use, *checkpoints])

    def rows(self, *checkpoints: str) -> dict[str, Text]:
        """The models that can generate, for a list to pick from."""
        usable = (each for each in self.listed(*checkpoints) if each.usable)
        return {each.name: drawing.model_choice(each, _ROW_WIDTH) for each in usable}

    def select(self, name: str) -> None:
        self._selected = name
        self.redraw()

    def now_using(self, name: str) -> None:
        """The selection follows a switch of model, unless it is on a run that is going."""
        if self.in_use and not (self.selected and self.selected.status == "training"):
            self._selected = model_and_step(name)[0]
        self.in_use, self._next_to_use = name, ""
        self.redraw()

    def start_baseline(self, corpus: "Corpus") -> None:
        """Generate from a newly opened text at once: with a default n-gram, unless its model is in use."""
        from engine.library.listing import best_ngram

        key = corpus.summary.split_fingerprint
        of_this_text = {each.name: each for each in self.listings if each.corpus_key == key}
        if ready := of_this_text.get(self.in_use) or best_ngram(key, self.listings):
            self._selected = ready.name
            self.post_message(self.Chosen(ready.name))
            return

        self._do(lambda workspace: workspace.start(corpus), self._await)

    def train(self, corpus: "Corpus", suggested: Mapping[str, Any]) -> None:
        from engine.library.listing import base_models_for
        from tui.training.dialogs import TrainingForm

        def start(choices: "TrainingChoices | None") -> None:
            if choices:
                self._do(lambda workspace: _start(workspace, corpus, choices), self._started)

        base_models = {each.name: each.kind or "" for each in base_models_for(corpus.summary, self.listings)}
        title = _("Train on {corpus}", corpus=corpus.summary.name)
        self.app.push_screen(TrainingForm(title, base_models, suggested), start)

    def action_retrain(self) -> None:
        if self.selected:
            self._retrain(self.selected)

    def action_timeline(self) -> None:
        from tui.training.timeline import TimelineView

        def taken(choice: "Taken | None") -> None:
            if choice:
                self._next_to_use = ""
                self.post_message(self.Rewound(*choice))

        if not (chosen := self.selected):
            return
        if chosen.learns_in_steps:
            self._selected = chosen.name
            view = TimelineView(chosen.name, self._runs(), self._updated, self._driver, self._retrain)
            self.app.push_screen(view, taken)
        else:
            template = N_("{name} has no steps to rewind. Press {train_key} to train a network here.")
            self.say(keyed(template, name=chosen.name))

    def action_overlay(self, names: Sequence[str] = ()) -> None:
        from engine.library.overlay import runs_beside
        from tui.training.overlay import OverlayView

        def rewind(name: str | None) -> None:
            if name:
                self._selected = name
                self.action_timeline()

        if not (chosen := self.selected):
            return
        if names or runs_beside(chosen, self.listings):
            self.app.push_screen(
                OverlayView(chosen, names, self._runs(), self._updated, self._retrain), rewind
            )
        else:
            self.say(keyed(N_("This text has no network to plot yet. Press {train_key} to train one.")))

    def _retrain(self, listing: "Listing", then: Callable[[str], object] | None = None) -> None:
        """`then` is given the new run's name. Without it, two networks are laid over each other."""
        from engine.library.retraining import training_text
        from tui.training.dialogs import RetrainingForm

        def started(name: str, is_network: bool) -> None:
            self._started(name)
            if then:
                then(name)
            elif is_network and listing.learns_in_steps:
                while not self.screen.is_active:
                    self.app.pop_screen()
                self.action_overlay([listing.name, name])

        def start(choices: "TrainingChoices | None") -> None:
            if choices:
                self._do(
                    lambda workspace: _start(workspace, training_text(workspace.home, listing), choices),
                    partial(started, is_network=choices.is_network),
                )

        try:
            self.app.push_screen(RetrainingForm(listing), start)
        except UserError as error:
            self.complain(error.problem)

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
            self._do(
                lambda workspace: workspace.stop(name),
                lambda stopped: self.say(_("Pausing {name}…", name=name)),
            )
            return

        def tell(resumed: bool) -> None:
            if resumed:
                self.say(_("Resumed {name}.", name=name))
            else:
                template = N_(
                    "{name} has finished. In pane {training_key}, "
                    "{train_longer_key} trains a network for longer."
                )
                self.say(keyed(template, name=name))

        self._do(lambda workspace: workspace.resume(name), tell)

    def action_longer(self) -> None:
        from tui.training.dialogs import BudgetForm

        def resume(budget: "Budget | None") -> None:
            if budget:
                self._do(lambda workspace: workspace.resume(name, **budget.changed()))

        if self.selected:
            name = self.selected.name
            self.app.push_screen(BudgetForm(name), resume)

    def action_mix(self) -> None:
        from engine.library.listing import mixable_with
        from tui.widgets.dialogs import Pick

        def mix(answer: list[str] | None) -> None:
            ticked = answer or []
            if names := [name for name in ticked if name != _CACHE]:
                self.say(_("Fitting the weights of the mixture…"))
                self._do(lambda workspace: workspace.mix(*names, cache=_CACHE in ticked).name, self._started)

        if not (chosen := self.selected):
            return
        mixable = [listing.name for listing in mixable_with(chosen, self.listings)]
        rows = {name: row for name, row in self.rows().items() if name in mixable}
        rows[_CACHE] = line(_("a cache of recent tokens"))
        same_text = [each.name for each in self.listings if each.corpus_key == chosen.corpus_key]
        hint = N_(
            "A mixture averages its parts, which may be of different texts. "
            "{sliders_key} sets its weights by hand."
        )
        self.app.push_screen(Pick(_("Mix"), keyed(hint), rows, ticked=[*same_text, _CACHE]), mix)

    def action_save(self) -> None:
        from tui.widgets.dialogs import ask_and_save_plots

        if not (chosen := self.selected):
            return
        if curves := self._curves(chosen):
            ask_and_save_plots(self.app, [curves], f"{chosen.name}-training")
        else:
            self.say(_("Only a network that has begun to train has a curve to save."))

    def action_delete(self) -> None:
        from tui.widgets.dialogs import Confirm

        def tell(outcome: None) -> None:
            still_loaded = _("It can still generate until you switch model.") if name == self.in_use else None
            self.say(sentences(_("Deleted {name}.", name=name), still_loaded))

        def delete(agreed: bool | None) -> None:
            if agreed:
                self._do(lambda workspace: workspace.delete(name), tell)

        if self.selected:
            name = self.selected.name
            self.app.push_screen(
                Confirm(_("Delete"), _("Delete the model {name} for good?", name=name)), delete
            )

    def action_import(self) -> None:
        from engine.library.listing import Listing
        from tui.training.dialogs import Importing
        from tui.widgets.dialogs import AskLine

        def ended(outcome: "Listing | Note | None") -> None:
            if isinstance(outcome, Listing):
                self._await(outcome.name)
            elif outcome:
                self.complain(outcome)
            else:
                self.say(_("The import is cancelled."))

        def begin(source: str | None) -> None:
            if self.workspace and source and source.strip():
                self.app.push_screen(Importing(self.workspace, source.strip()), ended)

        if self.workspace:
            hint = _(
                "hf: and a model's name on Hugging Face, or an ARPA file, or a model's zip. GPT-2 is 550 MB."
            )
            self.app.push_screen(AskLine(_("Import a model"), hint, _SUGGESTED_IMPORT), begin)

    def hint(self) -> str:
        if self.page.lesson.card:
            return ""  # the lesson says what to look at
        curve = self.selected.run.curve if self.selected else ()
        if curve and 0 < curve[-1].valid_share < 1:
            return _(
                "The plot uses {share:.0%} of the validation set. The list uses all, unless marked ≈.",
                share=at_least_one_percent(curve[-1].valid_share),
            )
        if any(listing.run.valid_share < 1 for listing in self.listings):
            return _("Perplexity, on the whole validation set. ≈ marks one from only a part of it.")
        return _("Validation perplexity: as unsure as a choice among this many tokens.")

    def subject(self) -> Subject:
        return Subject(Topic.TRAINING, self.selected.name if self.selected else "")

    def draw(self, width: int, height: int) -> Drawn:
        chosen = self.selected
        if chosen is None:
            invitation = keyed(N_("Press {train_key} to train a model."))
            return wrap(invitation, width, MUTED) if self.workspace else []
        if self.is_introducing and len(self.listings) == 1 and chosen.kind == "ngram":
            return drawing.introduction(chosen, width, height)
        if self.page.lesson.card and height < _CRAMPED and chosen.learns_in_steps:
            return self._detail(chosen, width, height)  # the curve is what the lesson is about
        room = min(len(self.listings), max(height // 5, 3))
        self._top = scrolled(self._top, self.listings.index(chosen), len(self.listings), room)
        title = _("model ({count:,})", count=len(self.listings)) if room < len(self.listings) else _("model")
        table = drawing.model_table(
            self.listings, chosen, self.in_use, title, width, slice(self._top, self._top + room)
        )
        return [*self._detail(chosen, width, height - room - 2), Text(), *table]

    def _detail(self, listing: "Listing", width: int, height: int) -> list[Text]:
        invitation = []
        if all(len(other.run.curve) < 2 for other in self.listings) and listing.status != "training":
            words = keyed(N_("Press {train_key} to train a network, and watch it learn here."))
            invitation = wrap(words, width, MUTED)
        elif len(listing.run.curve) > 1:
            invitation = wrap(
                with_keys_marked(keyed(N_("[{timeline_key}] rewinds it, through its checkpoints.")), MUTED),
                width,
            )
        picture = partial(self._picture, listing, width)
        return padded(drawing.draw_run(listing, picture, invitation, width, height), height)

    def _picture(self, listing: "Listing", width: int, height: int) -> list[Text]:
        """A network's curves; or else the model among its rivals; or else within its vocabulary."""
        if curves := self._curves(listing):
            return self._plot(curves, width, height)
        ranked = ranked_with(listing, self.listings)
        if len(ranked) > 1 or listing.status == "training":
            return draw_bars(ranked, listing, self.looks, width, height)
        return draw_dots(listing, width, height)

    def _plot(self, curves: "Plot", width: int, height: int) -> list[Text]:
        """A run's progress changes far more often than its curves, which are slow to draw."""
        from tui.widgets.plot import draw_plot

        if self._plotted != (curves, width, height):
            self._plotted, self._plot_lines = (curves, width, height), draw_plot(curves, width, height)
        return self._plot_lines

    def _curves(self, listing: "Listing") -> "Plot | None":
        from engine.library.curves import learning_curves

        return learning_curves(listing.name, listing.run, self._levels.get(listing.name), self.looks)

    def _started(self, name: str) -> None:
        self._selected = self._next_to_use = name
        self.focus_and_show()
        self._update(self.listings)

    def _do(
        self, work: "Callable[[Workspace], T]", done: Callable[[T], object] = lambda result: None
    ) -> None:
        if workspace := self.workspace:
            Job(self, lambda progress: work(workspace), done, self.complain)

    def _await(self, name: str) -> None:
        self._selected = self._awaited = name
        self._update(self.listings)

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
        if not self._selected and self.in_use and self.selected:
            self._selected = self.selected.name
        self.post_message(self.Listed(improved))
        self._publish()

    def _runs(self) -> Runs:
        return Runs(self.listings, self.looks, self._levels)

    def _publish(self) -> None:
        self.redraw()
        self._updated.publish(self._runs())

    def _announce(self, listing: "Listing", has_just_ended: bool) -> None:
        from engine.kinds import is_network

        if listing.status == "done" and listing.name == self._awaited:
            self._awaited = ""
            self.post_message(self.Chosen(listing.name))
        elif listing.status == "done" and listing.name == self._next_to_use:
            self._next_to_use = ""
            self.post_message(self.Trained(listing.name))
            is_plugin = listing.manifest is not None and listing.manifest.is_plugin
            offers = [keyed(N_("It is now in use: press {play_key}."))]
            if is_network(listing.kind) and self.has_focus:
                offers.append(keyed(N_("{timeline_key} rewinds it.")))
            if is_network(listing.kind) and not is_plugin:
                offers.append(keyed(N_("{inside_key} looks inside it.")))
            if self.page.lesson.card or not self.screen.is_active:
                offers = []  # the lesson, or the view in front, asks for other keys
            self.say(outcome(listing)[0], *offers)
        elif has_just_ended:
            if listing.name == self._awaited:
                self._awaited = ""
            self.page.say(outcome(listing)[0], error=listing.problem is not None)


def _start(workspace: "Workspace", corpus: "Corpus", choices: "TrainingChoices") -> str:
    options = dict(choices.options)
    if choices.is_network:
        options["threads"] = min(half_the_cores(), _MOST_THREADS)
    return workspace.start(corpus, name=choices.name, **options)
