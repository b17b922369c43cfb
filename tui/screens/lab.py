"""The lab screen: runs the engine's experiments on the chosen models."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from engine.decoding.settings import Sampler
from engine.evaluation.lab import EXPERIMENTS
from engine.evaluation.report import DEFAULT_PATH, report
from engine.evaluation.result import Result
from engine.evaluation.trial import Trial
from engine.progress import Progress
from engine.store.files import write_new
from engine.store.listing import Listing
from engine.workspace import Workspace
from tui.drawing.ink import BAD, KEY, MUTED, line, meter, wrap
from tui.drawing.results import row_samples, side_by_side
from tui.drawing.training import model_choice
from tui.jobs import Job
from tui.remedies import with_keys
from tui.screens.asking import AskLine, Confirm, Pick
from tui.screens.base import Page, Reader
from tui.screens.help import help_view
from tui.widgets.bench import Bench
from tui.widgets.canvas import Canvas, Drawn

_REPORT = "report"
_TABS = [*EXPERIMENTS, _REPORT]


class Applied(NamedTuple):
    """A row of the decoding lab, for the generation pane to take up."""

    model: str
    sampler: Sampler | None
    beam: int | None


class Tabs(Canvas):
    current = _TABS[0]

    def draw(self, width: int, height: int) -> Drawn:
        tabs = (
            line("  ", (f"{n} {tab}", "reverse" if tab == self.current else MUTED))
            for n, tab in enumerate(_TABS, 1)
        )
        return [line(("nextword lab", KEY), *tabs)]


class Lab(Page[Applied]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "next", tooltip="Next experiment; 1 to 5 go straight to one."),
        Binding("shift+tab", "turn(-1)", show=False),
        *(Binding(str(n), f"go('{tab}')", show=False) for n, tab in enumerate(_TABS, 1)),
        Binding("up", "move(-1, 0)", "row", key_display="↑↓", tooltip="Choose a row, and see its samples."),
        Binding("down", "move(1, 0)", show=False),
        Binding("a", "apply", "apply", tooltip="Generate with the chosen decoding strategy."),
        Binding("s", "samples", "samples", tooltip="Read all the samples and notes."),
        Binding("v", "move(0, 0, 1)", "view", tooltip="Show the next plot, or the samples."),
        Binding("m", "models", "models", tooltip="Choose the models."),
        Binding(
            "left",
            "move(0, -1)",
            "figure",
            key_display="←→",
            tooltip="Choose a figure, and read what it means.",
        ),
        Binding("right", "move(0, 1)", show=False),
        Binding("f", "text", "text", tooltip="Test on a file instead of the held-out text."),
        Binding("enter", "run", "run", key_display="enter", tooltip="Run it again, or write the report."),
        Binding("question_mark", "help", "help", key_display="?"),
        Binding(
            "escape", "back", "back", key_display="esc", tooltip="Cancel the experiment, or leave the lab."
        ),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, workspace: Workspace, listings: Sequence[Listing], in_use: str) -> None:
        super().__init__()
        self._workspace, self._in_use = workspace, in_use
        self._listings = [listing for listing in listings if listing.usable]
        key = next((listing.corpus_key for listing in listings if listing.name == in_use), None)
        kin = [listing.name for listing in self._listings if key and listing.corpus_key == key]
        self._names, self._text = kin[-6:] or [in_use], ""
        self._tabs, self.bench = Tabs(), Bench()
        self._results: dict[str, Result] = {}
        self._job: Job[Any] | None = None

    def compose_body(self) -> ComposeResult:
        yield self._tabs
        yield self.bench

    def on_mount(self) -> None:
        self.action_go(_TABS[0])

    def on_unmount(self) -> None:
        self._cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "apply":
            return self._tabs.current == "decoding" and self.bench.result is not None
        return action not in ("move", "samples") or self.bench.result is not None

    def action_turn(self, change: int) -> None:
        self.action_go(_TABS[(_TABS.index(self._tabs.current) + change) % len(_TABS)])

    def action_go(self, tab: str) -> None:
        self._cancel()
        self._tabs.current = tab
        self._tabs.redraw()
        question = (
            EXPERIMENTS[tab].question if tab in EXPERIMENTS else "Which model and settings should I use?"
        )
        self.bench.border_title = line(question)
        self.bench.border_subtitle = line(
            ", ".join(self._subjects()) + f" on {self._text}" * bool(self._text)
        )
        if tab == _REPORT:
            self._show(
                None,
                line(
                    "Press enter to write a Markdown report: the corpus, the comparison, the "
                    "decoding trade-off, samples and a recommendation."
                ),
            )
        elif tab in self._results:
            self._show(self._results[tab])
        else:
            self.action_run()

    def action_run(self) -> None:
        if (tab := self._tabs.current) == _REPORT:
            self.app.push_screen(
                AskLine("Write the report to", "A Markdown file.", DEFAULT_PATH), self._report
            )
            return

        def done(results: list[Result]) -> None:
            self._results[tab] = results[0]
            self._show(results[0])

        self._start(EXPERIMENTS[tab].run, done)

    def action_move(self, rows: int, columns: int, panels: int = 0) -> None:
        self.bench.move(rows, columns, panels)
        self.hints.show(self.bench.hint)

    def action_apply(self) -> None:
        row = self.bench.row or {}
        if "sampler" in row or "beam" in row:
            self.leave(
                Applied(
                    row["model"], Sampler(**row["sampler"]) if "sampler" in row else None, row.get("beam")
                )
            )
        else:
            self.say("That row is the author's own text. Choose a strategy with ↑↓.")

    def action_samples(self) -> None:
        if (result := self.bench.result) and (row := self.bench.row):

            def content(width: int) -> list[Text | Table]:
                notes = [each for note in result.notes for each in wrap(with_keys(note), width, MUTED)]
                samples = side_by_side(result, width) if "name" in row else row_samples(row, width)
                return [*notes, Text(), *samples]

            self.app.push_screen(
                Reader(
                    result.title,
                    content,
                    "A sample is copied if any of it is in the training text word for word.",
                )
            )

    def action_models(self) -> None:
        def chosen(names: list[str] | None) -> None:
            if names:
                self._in_use = names[0] if len(names) == 1 or self._in_use not in names else self._in_use
                self._names = names if self._compares() else self._names
                self._start_afresh()

        rows = {listing.name: model_choice(listing, 56) for listing in self._listings}
        hint = "Each figure is a held-out perplexity."
        self.app.push_screen(
            Pick("Models", hint, rows, self._in_use, self._names if self._compares() else None), chosen
        )

    def action_text(self) -> None:
        def chosen(path: str | None) -> None:
            if path:
                self._text = "" if path.strip() == "held-out" else path.strip()
                self._start_afresh()

        self.app.push_screen(
            AskLine("Test on", "A file that no model has seen, or “held-out”.", self._text or "held-out"),
            chosen,
        )

    def action_help(self) -> None:
        self.app.push_screen(help_view(self.app, {"The lab": self.BINDINGS}))

    def action_back(self) -> None:
        if self._job:
            self._cancel()
            self._show(None, line("Cancelled. Press enter to run it again, or escape to leave the lab."))
        else:
            self.leave()

    def _compares(self) -> bool:
        return self._tabs.current == _REPORT or EXPERIMENTS[self._tabs.current].compares

    def _subjects(self) -> list[str]:
        return self._names if self._compares() else [self._in_use]

    def _start_afresh(self) -> None:
        self._results.clear()
        self.action_go(self._tabs.current)

    def _report(self, answer: str | None) -> None:
        def write(overwrite: bool) -> None:
            self._start(
                lambda *given: write_new(path, report(*given), overwrite=overwrite),
                lambda _: self._show(None, line("The report is in ", (str(path), "bold"), ".")),
            )

        if answer and (path := Path(answer).expanduser()).is_file():
            self.app.push_screen(
                Confirm("Overwrite", f"{path} exists. Replace it?"), lambda yes: write(True) if yes else None
            )
        elif answer:
            write(False)

    def _start(self, experiment: Callable[..., Any], done: Callable[[Any], object]) -> None:
        workspace, names, text = self._workspace, self._subjects(), self._text

        def work(progress: Progress) -> Any:
            trial = Trial(given=workspace.given_text(text or None))
            return experiment([workspace.load(name) for name in names], trial, progress)

        def progress(share: float, stage: str) -> None:
            self.bench.show(
                None,
                [line(f"{stage}…"), line(meter(share, 50), f" {share:.0%}"), line(("esc cancels", MUTED))],
            )

        self._cancel()
        self._show(None)
        self._job = Job(
            self, work, done, lambda message: self._show(None, line((with_keys(message), BAD))), progress
        )
        progress(0, "loading the models")

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None

    def _show(self, result: Result | None, *notice: Text) -> None:
        self._job = None
        if result:
            self.bench.border_subtitle = line(f"{', '.join(self._subjects())} on {result.tested_on}")
        self.bench.show(result, list(notice))
        self.hints.show(self.bench.hint)
        self.refresh_bindings()
