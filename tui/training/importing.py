"""Asks for a model to import, shows it coming, and lets that be cancelled."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from engine.base.notes import Note
from engine.library.listing import Listing
from engine.workspace import Workspace
from tui.jobs import Job
from tui.style import line, meter
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Dialog, Page

_METER_WIDTH = 30
_SUGGESTED = "hf:openai-community/gpt2"
_HINT = "hf: and a model's name on Hugging Face, or an ARPA file, or a model's zip. GPT-2 is 550 MB."


class Importing(Dialog[Listing | Note]):
    """It closes with the new model, or with what went wrong."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "cancel", key_display="esc")]

    def __init__(self, workspace: Workspace, source: str) -> None:
        super().__init__(f"Importing {source}", "Once it is here, it works offline.")
        self._workspace, self._source = workspace, source
        self._bar = Static()
        self._job: Job[Listing] | None = None

    def compose_box(self) -> ComposeResult:
        yield self._bar

    def on_mount(self) -> None:
        workspace, source = self._workspace, self._source
        self._show(0, "starting")
        self._job = Job(
            self,
            lambda progress: workspace.import_model(source, progress=progress),
            self.leave,
            self.leave,
            self._show,
        )

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()

    def _show(self, share: float, stage: str) -> None:
        self._bar.update(line(meter(share, _METER_WIDTH), f" {stage}…"))


def ask_and_import(page: Page[object], workspace: Workspace, imported: Callable[[str], None]) -> None:
    def ended(outcome: Listing | Note | None) -> None:
        if isinstance(outcome, Listing):
            imported(outcome.name)
        elif outcome:
            page.complain(outcome)
        else:
            page.say("The import is cancelled.")

    def begin(source: str | None) -> None:
        if source and source.strip():
            page.app.push_screen(Importing(workspace, source.strip()), ended)

    page.app.push_screen(AskLine("Import a model", _HINT, _SUGGESTED), begin)
