"""The view that rewinds a run. The plot, the sample and the candidates all follow the chosen checkpoint."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from textual.app import ComposeResult
from textual.signal import Signal

from engine.base.formatting import clamp, file_size
from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note
from engine.decoding.candidates import Candidate
from engine.excerpts import Topic
from engine.library.curves import gradient_curve, learning_curves
from engine.library.history import CheckpointRow, Rewinding, caveat
from engine.library.listing import Listing
from engine.playground.timeline import Timeline
from engine.plots.plot import Plot
from engine.store.names import checkpoint_name
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.hints import with_keys
from tui.jobs import Job
from tui.style import MUTED, dotted, wrap
from tui.training.drawing import activity
from tui.training.runs import Runs
from tui.training.timeline_picture import Predictions, draw_timeline
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.dialogs import AskText, Confirm, ask_and_save_plots
from tui.widgets.page import Shown, Subject, View

Purpose = Literal["use", "inside", "versus", "side_by_side"]


class Taken(NamedTuple):
    checkpoint: str
    purpose: Purpose
    #: The checkpoints to set beside it.
    others: list[str]


class TimelineView(View[Taken]):
    """At the last checkpoint, it moves on to each new one."""

    BINDINGS = bindings(actions.TIMELINE)

    def __init__(
        self,
        model: str,
        runs: Runs,
        updated: Signal[Runs],
        driver: Driver,
        retrain: Callable[[Listing], None],
    ) -> None:
        super().__init__(_("Timeline"))
        self._model, self._runs, self._updated = model, runs, updated
        self._driver, self._retrain = driver, retrain
        self._picture = Drawing(self._draw)
        self._timeline: Timeline | None = None
        self._listing: Listing | None = None
        self.rows: list[CheckpointRow] = []
        self.chosen = self._plot = 0
        self._prompt = ""
        #: By step, for the present prompt: the candidates, or why there are none.
        self._predicted: dict[int, tuple[Candidate, ...] | Message] = {}
        self._reading: Job[list[CheckpointRow]] | None = None
        self._predicting: Job[tuple[Candidate, ...]] | None = None
        self._notice = _("waiting for the first checkpoint…")
        self._title = dotted([])

    def compose_box(self) -> ComposeResult:
        yield self._picture

    def on_mount(self) -> None:
        self.takes_keys.clear()
        self._updated.subscribe(self, self._follow)
        self._driver.attempt(lambda session: Timeline(session, self._model), self._begin)

    def on_unmount(self) -> None:
        if self._reading:
            self._reading.cancel()
        if self._predicting:
            self._predicting.cancel()

    def subject(self) -> Subject:
        return Subject(Topic.TIMELINE, self._model)

    def action_move(self, change: int) -> None:
        self.chosen = clamp(self.chosen + change, 0, len(self.rows) - 1)
        self._update()

    def action_next_plot(self) -> None:
        if len(self._plots()) > 1:
            self._plot = 1 - self._plot
            self._update()
        else:
            self.say(_("This run has logged no gradient norm."))

    def action_take(self, purpose: Purpose) -> None:
        if not self.rows:
            return
        row, kept = self.rows[self.chosen], [each for each in self.rows if each.kept]
        if not row.kept:
            self.say(
                _("The weights of step {step:,} were not kept. Choose another checkpoint.", step=row.step)
            )
            return
        if purpose == "side_by_side":
            kept = [each for each in kept if each in (row, kept[0], kept[-1]) or each.best]
        self.leave(Taken(self._name_of(row), purpose, list(map(self._name_of, kept))))

    def _name_of(self, row: CheckpointRow) -> str:
        """The best is the model itself, unless a better may yet come."""
        is_final = row.best and self._listing is not None and self._listing.status != "training"
        return self._model if is_final else checkpoint_name(self._model, row.step)

    def action_prompt(self) -> None:
        def answered(prompt: str | None) -> None:
            if prompt is not None:
                if self._predicting:
                    self._predicting.cancel()
                self._prompt, self._predicted, self._predicting = prompt, {}, None
                self._update()

        hint = _("Each checkpoint predicts the token that follows it.")
        self.app.push_screen(AskText(_("Prompt"), hint, self._prompt), answered)

    def action_retrain(self) -> None:
        if self._listing:
            self._retrain(self._listing)

    def action_save(self) -> None:
        if plots := self._plots():
            ask_and_save_plots(self.app, plots, f"{self._model}-training")

    def action_drop(self) -> None:
        def dropped(freed: int) -> None:
            self.say(
                _(
                    "Freed {size} of {model}. Its best checkpoint stays.",
                    size=file_size(freed),
                    model=self._model,
                )
            )
            self._read()

        def drop(agreed: bool | None) -> None:
            if agreed and (timeline := self._timeline):
                Job(self, lambda progress: timeline.drop(), dropped, self.complain)

        question = _(
            "Free {size}, by deleting the weights of every checkpoint of {name} but the best? "
            "The curves and the samples stay.",
            size=file_size(self._timeline.bytes_kept() if self._timeline else 0),
            name=self._model,
        )
        self.app.push_screen(Confirm(_("Delete"), question), drop)

    # Following the run

    def _begin(self, timeline: Timeline | Note) -> None:
        if not self.is_attached:
            return
        if isinstance(timeline, Note):
            self._fail(timeline)
        else:
            self._timeline, self._prompt = timeline, timeline.prompt
            self._read()

    def _follow(self, runs: Runs) -> None:
        self._runs = runs
        if not self._reading:
            self._read()

    def _read(self) -> None:
        timeline, listing = self._timeline, self._runs.named(self._model)
        if not timeline:
            return
        if not listing:
            self._fail(Note(_("{name} has been deleted.", name=self._model)))
            return

        def done(rows: list[CheckpointRow]) -> None:
            if self.chosen >= min(len(self.rows), len(rows)) - 1:
                self.chosen = max(len(rows) - 1, 0)
            self._reading, self._listing, self.rows = None, listing, rows
            self.takes_keys.set()
            self._update()
            self.post_message(Shown(Rewinding(listing, rows)))
            if self._runs.named(self._model) != listing:
                self._read()

        self._reading = Job(self, lambda progress: timeline.history.rows(listing.run), done, self._fail)

    def _predict_next(self) -> None:
        """The chosen checkpoint's candidates, and then those of its nearest neighbours."""
        nearest_first = sorted(enumerate(self.rows), key=lambda each: abs(each[0] - self.chosen))
        steps = [row.step for _index, row in nearest_first if row.kept and row.step not in self._predicted]
        if self._predicting or not steps or not (timeline := self._timeline):
            return
        step, prompt = steps[0], self._prompt

        def done(found: tuple[Candidate, ...] | Message) -> None:
            self._predicting, self._predicted[step] = None, found
            self._update()

        self._predicting = Job(
            self, lambda progress: timeline.candidates(step, prompt), done, lambda problem: done(problem.text)
        )

    def _fail(self, problem: Note) -> None:
        self._reading, self._listing, self.rows, self._notice = None, None, [], with_keys(problem)
        self.takes_keys.set()
        self._update()

    # Showing

    def _plots(self) -> list[Plot]:
        if not self._listing:
            return []
        name, run, runs = self._model, self._listing.run, self._runs
        curves = learning_curves(name, run, runs.baselines.get(name), runs.looks)
        return [each for each in (curves, gradient_curve(name, run, runs.looks)) if each]

    def _update(self) -> None:
        listing = self._listing
        is_training = listing is not None and listing.status == "training"
        title = dotted([_("Timeline"), self._model, listing.status_label if listing and is_training else ""])
        if title != self._title:  # a new title repaints the whole box
            self._title = self.box.border_title = title
        if listing:
            self.hints.show(activity(listing).plain if is_training else self._hint(listing))
        self._picture.redraw()
        self._predict_next()

    def _hint(self, listing: Listing) -> Message:
        if listing.problem and listing.problem.hint:
            advice = N_("It failed here. {retrain_rewound_key} trains it again, with a setting changed.")
            return keyed(advice)
        return sentences(_("Every sample is from one seed. Underlined is copied."), caveat(listing))

    def _draw(self, width: int, height: int) -> Drawn:
        if not (self._listing and self.rows):
            return wrap(self._notice, width, MUTED)
        plot = next(iter(self._plots()[self._plot :]), None)
        predictions = Predictions(self._prompt, self._predicted)
        return draw_timeline(self._listing, plot, self.rows, self.chosen, predictions, width, height)
