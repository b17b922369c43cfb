"""The lab screen: runs the engine's experiments on the chosen models."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult

from engine.base.messages import N_, _, ngettext
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.base.settings import specs
from engine.excerpts import Topic
from engine.lab.conditions import Conditions
from engine.lab.experiments import EXPERIMENTS, model_to_study, models_to_compare, models_to_contrast
from engine.lab.report.document import files_in_the_way, write_report
from engine.lab.report.parts import Report
from engine.lab.result import Result
from engine.lab.settings import ReportSettings
from engine.lab.strategies import HELD_OUT, StrategyRow
from engine.lab.tasks.definitions import TASKS, TaskSettings
from engine.lab.tasks.experiment import tasks
from engine.library.listing import Listing, looks_of, rivals_of
from engine.workspace import Workspace
from tui import actions
from tui.actions import ACTIONS, Action, Reach, keyed
from tui.bindings import bindings, shortcuts
from tui.hints import with_keys
from tui.jobs import Job
from tui.lab.drawing import findings, row_samples, side_by_side
from tui.lab.passage import without_network
from tui.lab.report import LAST_REPORT, ReportForm, ReportView, draw_outline, draw_verdict, validation_chart
from tui.lab.result_view import Drawing, ResultView, saying
from tui.style import BAD, KEY, MUTED, line, tail, under_way
from tui.training.drawing import model_choice
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import AskLine, Confirm, Pick, ask_and_save_plots
from tui.widgets.form import Form
from tui.widgets.page import Page, Shown, Subject
from tui.widgets.pager import Reader

DECODING_TAB, SPARSITY_TAB, MEMORY_TAB = "decoding", "sparsity", "memory"
TASKS_TAB, REPORT_TAB = "tasks", "report"
#: By tab. A tab's name is also the id of the action that opens it, and its topic in the book.
QUESTIONS = {
    **{name: experiment.question for name, experiment in EXPERIMENTS.items()},
    TASKS_TAB: N_("What can each kind of model learn to do?"),
    REPORT_TAB: N_("Which model and settings should I use?"),
}
TABS = list(QUESTIONS)

_HELD_OUT_ANSWER = "held-out"  # what a user types to go back from a file
_ONLY_ON = {"all": DECODING_TAB, "apply": DECODING_TAB, "task": TASKS_TAB}
_ONLY_ON |= {"report": REPORT_TAB, "read_report": REPORT_TAB}
_NEED_A_RESULT = ("move", "samples", "zoom", "save", "details")
_BORDER_WIDTH = 6  # cells that a border's corners and padding take from its title
_METER_WIDTH = 55


class Tabs(Canvas):
    def __init__(self, current: str) -> None:
        super().__init__()
        self.current = current

    def draw(self, width: int, height: int) -> Drawn:
        tabs = line(*map(self._tab, TABS))
        title = line((_("nextword lab"), KEY))
        if title.cell_len + tabs.cell_len > width:
            title = line((_("lab"), KEY))
        return [line(title, tabs)]

    def _tab(self, name: str) -> Text:
        action = ACTIONS[name]
        label = _("compare") if name == "compare" else _(action.label)  # its action is the way into the lab
        return line("  ", (f"{action.key} {label}", "reverse" if name == self.current else MUTED))


class TaskForm(Form[TaskSettings]):
    def __init__(self, settings: TaskSettings) -> None:
        declared = specs(TaskSettings)
        declared["task"] = replace(declared["task"], default=settings.task)  # one at a time, and never all
        super().__init__(_("Set a task"), declared, asdict(settings), {"length": _("default")})

    def build(self, values: dict[str, Any]) -> TaskSettings:
        return TaskSettings(**values)


class Lab(Page[StrategyRow]):
    """It closes with a row of the decoding lab, if the user applies one."""

    BINDINGS = (
        bindings(actions.LAB) + bindings(actions.PLAYGROUND_AND_LAB, footer=False) + shortcuts(Reach.ANY_VIEW)
    )

    def __init__(
        self, workspace: Workspace, listings: Sequence[Listing], in_use: str, tab: str, *, is_chosen: bool
    ) -> None:
        super().__init__()
        self._workspace, self._in_use = workspace, in_use
        #: Whether the user chose that model. If not, an experiment on one model takes the text's best.
        self._is_chosen = is_chosen
        self._listings = [listing for listing in listings if listing.usable]
        self._unplugged = [listing.name for listing in listings if listing.needs_plugin]
        self._looks = looks_of(listings)
        #: The models to compare, once the user has ticked any.
        self._ticked: list[str] = []
        #: The file to test on, or None for the held-out text.
        self._text: str | None = None
        self._task_settings = TaskSettings(task=next(iter(TASKS)))
        self._tabs = Tabs(tab)
        self.result_view = ResultView()
        self._results: dict[str, Result[Any]] = {}
        #: The decoding lab's two results, with the lesson's five strategies and with all, take turns there.
        self._in_brief = True
        self._other_decoding: Result[Any] | None = None
        self._job: Job[Any] | None = None

    def compose_body(self) -> ComposeResult:
        yield self._tabs
        yield self.result_view

    def on_mount(self) -> None:
        self.action_tab(self._tabs.current)

    def on_unmount(self) -> None:
        self._cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _ONLY_ON and _ONLY_ON[action] != self._tabs.current:
            return False
        if action == "read_report":
            return not self.is_busy and self.app in LAST_REPORT
        if action == "again":
            return self._tabs.current != REPORT_TAB
        if action in ("models", "text"):
            return self._tabs.current != TASKS_TAB
        return self.result_view.result is not None or action not in (*_NEED_A_RESULT, "apply")

    def is_place_of(self, action: Action) -> bool:
        is_measuring = self.is_busy and self._tabs.current != REPORT_TAB
        needs_result = action.place is actions.LAB and action.call.startswith(_NEED_A_RESULT)
        return (is_measuring and needs_result) or super().is_place_of(action)

    def subject(self) -> Subject:
        """Of the chosen row's model, where the rows are models."""
        models, row = self._models_tested(), self.result_view.row
        model = row.model if row and row.model in models else next(iter(models), "")
        return Subject(Topic(self._tabs.current), model)

    def action_turn(self, change: int) -> None:
        self.action_tab(TABS[(TABS.index(self._tabs.current) + change) % len(TABS)])

    def action_tab(self, tab: str) -> None:
        self._cancel()
        self._tabs.current = tab
        self._tabs.redraw()
        self.result_view.border_title = line(_(QUESTIONS[tab]))
        self._name_models(self._text)
        if tab == REPORT_TAB:
            self._show_report_tab()
        elif tab in self._results:
            self._show(self._results[tab], self._left_out())
        else:
            self.action_again()

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def action_report(self) -> None:
        self.app.push_screen(ReportForm(LAST_REPORT.get(self.app)), self._report)

    def action_read_report(self) -> None:
        self.app.push_screen(ReportView(LAST_REPORT[self.app]))

    def action_again(self) -> None:
        tab = self._tabs.current

        def done(results: list[Result[Any]]) -> None:
            self._results[tab] = results[0]
            self._show(results[0], self._left_out())

        if tab == TASKS_TAB:
            self._start_task(done)
        elif all(EXPERIMENTS[tab].suits(listing.kind) for listing in self._listings_tested()):
            self._start(EXPERIMENTS[tab].run, done)
        else:
            self._show(None, saying(*without_network()))

    def action_zoom(self) -> None:
        self.result_view.zoom()

    def action_details(self) -> None:
        self.result_view.toggle_table()
        self.hints.show(self.result_view.hint)

    def action_all(self) -> None:
        self._in_brief = not self._in_brief
        wanted, self._other_decoding = self._other_decoding, self._results.pop(DECODING_TAB, None)
        if wanted:
            self._results[DECODING_TAB] = wanted
        self.action_tab(DECODING_TAB)

    def action_save(self) -> None:
        ask_and_save_plots(self.app, self.result_view.plots, self._tabs.current)

    def action_task(self) -> None:
        def chosen(settings: TaskSettings | None) -> None:
            if settings:
                self._task_settings = settings
                self._results.pop(TASKS_TAB, None)
                self.action_again()

        self.app.push_screen(TaskForm(self._task_settings), chosen)

    def action_move(self, rows: int, columns: int, panels: int = 0) -> None:
        self.result_view.move(rows, columns, panels)
        self.hints.show(self.result_view.hint)

    def action_apply(self) -> None:
        row = self.result_view.row
        if not isinstance(row, StrategyRow):
            return
        if row.strategy == HELD_OUT:
            self.say(_("That row is the author's own text. Choose a strategy with ↑↓."))
        else:
            self.leave(row)

    def action_samples(self) -> None:
        result, row = self.result_view.result, self.result_view.row
        if result is None or row is None:
            return

        def content(width: int) -> list[Text | Table]:
            notes = findings(result, width)
            samples = side_by_side(result, width) if result.samples_side_by_side else row_samples(row, width)
            return [*notes, Text(), *samples]

        hint = _("A sample is copied if any of it is in the training text word for word.")
        self.app.push_screen(Reader(result.title, content, hint))

    def action_models(self) -> None:
        def chosen(names: list[str] | None) -> None:
            if not names:
                return
            if not self._compares():
                self._in_use, self._is_chosen = names[0], True
            else:
                self._ticked = names
                if self._in_use not in names:
                    self._in_use, self._is_chosen = names[0], len(names) == 1
            self._start_afresh()

        rows = {listing.name: model_choice(listing, 56) for listing in self._listings}
        ticked = self._models_tested() if self._compares() else None
        current = self._in_use if self._compares() else self._models_tested()[0]
        hint = _("Each number is a validation perplexity.")
        self.app.push_screen(Pick(_("Models"), hint, rows, current, ticked), chosen)

    def action_text(self) -> None:
        def chosen(answer: str | None) -> None:
            if answer:
                path = answer.strip()
                self._text = None if path in ("", _HELD_OUT_ANSWER) else path
                self._start_afresh()

        hint = _("A file that no model has seen, or “{answer}”.", answer=_HELD_OUT_ANSWER)
        self.app.push_screen(AskLine(_("Test on"), hint, self._text or _HELD_OUT_ANSWER), chosen)

    def action_back(self) -> None:
        if self._job:
            self._cancel()
            template = N_(
                "Cancelled. Press {rerun_key} to run it again, or {leave_lab_key} to leave the lab."
            )
            if self.result_view.result:  # what has grown so far stays
                self.say(keyed(template))
            else:
                self._show(None, saying(line(keyed(template))))
        else:
            self.leave()

    def _compares(self) -> bool:
        return self._tabs.current == REPORT_TAB or EXPERIMENTS[self._tabs.current].compares

    def _models_tested(self) -> list[str]:
        if self._tabs.current == TASKS_TAB:
            return []
        if self._compares():
            choose = models_to_contrast if self._tabs.current == MEMORY_TAB else models_to_compare
            return self._ticked or choose(self._in_use, self._listings)
        suits = EXPERIMENTS[self._tabs.current].suits
        if self._is_chosen and any(each.name == self._in_use and suits(each.kind) for each in self._listings):
            return [self._in_use]
        return [model_to_study(self._in_use, self._listings, suits)]

    def _listings_tested(self) -> list[Listing]:
        names = self._models_tested()
        return [listing for listing in self._listings if listing.name in names]

    def _left_out(self) -> Drawing:
        """Which of the text's models a comparison had no room for."""
        if self._tabs.current == TASKS_TAB or not self._compares() or self._ticked:
            return saying()
        others = sorted({*rivals_of(self._in_use, self._listings)} - {*self._models_tested()})
        if not others:
            return saying()
        models = others[0] if len(others) == 1 else ngettext("{count} model", "{count} models", len(others))
        words = keyed(N_("Left out for room: {models}. Press {lab_models_key} to choose."), models=models)
        return saying(line((words, MUTED)))

    def _show_report_tab(self) -> None:
        if report := LAST_REPORT.get(self.app):
            self._show(None, partial(draw_verdict, report))
        else:
            chart = validation_chart(self._listings_tested(), self._looks)
            self._show(None, partial(draw_outline, chart, self._unplugged))

    def _start_afresh(self) -> None:
        self._results = {tab: result for tab, result in self._results.items() if tab == TASKS_TAB}
        self._other_decoding = None
        self.action_tab(self._tabs.current)

    def _name_models(self, text_name: str | None) -> None:
        names = self._models_tested()
        if self._tabs.current == SPARSITY_TAB:  # it takes only the corpus from a model
            names = [_("n-grams")]
        models = ngettext("{count} model", "{count} models", len(names)) if len(names) > 1 else "".join(names)
        subtitle = _("{models} on {text}", models=models, text=text_name) if models and text_name else models
        self.result_view.border_subtitle = tail(subtitle, self.app.size.width - _BORDER_WIDTH)

    def _report(self, answer: tuple[Path, ReportSettings] | None) -> None:
        if not answer:
            return
        path, settings = answer

        def write(overwrite: bool) -> None:
            self._start(partial(write_report, path, settings, overwrite=overwrite), written)

        def written(report: Report) -> None:
            LAST_REPORT[self.app] = report
            self._show_report_tab()
            if self.is_active:
                self.action_read_report()

        def confirmed(agreed: bool | None) -> None:
            if agreed:
                write(overwrite=True)

        if in_the_way := files_in_the_way(path):
            question = _(
                "{path} exists. Replace it and its plots? Any answers in it are kept.", path=in_the_way[0]
            )
            self.app.push_screen(Confirm(_("Overwrite"), question), confirmed)
        else:
            write(overwrite=False)

    def _start(self, experiment: Callable[..., Any], done: Callable[[Any], object]) -> None:
        workspace = self._workspace
        names = self._models_tested()
        text, in_brief = self._text, self._in_brief and self._tabs.current == DECODING_TAB

        def work(progress: Progress) -> Any:
            conditions = Conditions(given=workspace.given_text(text), looks=self._looks, in_brief=in_brief)
            return experiment([workspace.load(name) for name in names], conditions, progress)

        self._launch(work, done)

    def _start_task(self, done: Callable[[Any], object]) -> None:
        settings = self._task_settings

        def so_far(result: Result[Any]) -> None:
            if self._job is job:
                self.result_view.grow(result)
                self.hints.show(self.result_view.hint)
                self.refresh_bindings()

        self._launch(lambda progress: tasks(settings, progress, partial(self.call_later, so_far)), done)
        job = self._job

    def _launch(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        def failed(problem: Note) -> None:
            self._show(None, saying(line((with_keys(problem), BAD))))

        def progress(share: float, stage: str) -> None:
            if self.result_view.result is None:  # a result that is growing shows its own
                self.result_view.show(None, saying(*under_way(share, stage, _METER_WIDTH)))

        self._cancel()
        self._show(None, saying())
        self._job = Job(self, work, done, failed, progress)
        progress(0, _("loading the models"))

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def _show(self, result: Result[Any] | None, notice: Drawing) -> None:
        self._job = None
        if result:
            self._name_models(result.tested_on)
            self.post_message(Shown(result.conclusion))
        self.result_view.show(result, notice)
        self.hints.show(self.result_view.hint)
        self.refresh_bindings()
