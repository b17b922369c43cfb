"""Asks where to save the text or a plot. A long text is shown being saved, and may be cancelled."""

import itertools
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from engine.base.notes import Note
from engine.base.progress import Cancelled
from engine.plots.plot import Plot
from tui.driver import Driver
from tui.jobs import Job
from tui.style import line, meter
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Dialog, page_of

if TYPE_CHECKING:
    from engine.playground.session import Session

_REPORT_EVERY = 0.2  # seconds
_METER_WIDTH = 40


class Saving(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "cancel", key_display="esc")]

    def __init__(self, driver: Driver, path: str) -> None:
        super().__init__(f"Saving {path}", "A .json file needs each token's figures, which takes a while.")
        self._driver, self._path = driver, path
        self._bar = Static(line(meter(0, _METER_WIDTH)))
        self._cancelled, self._reported = False, 0.0

    def compose_box(self) -> ComposeResult:
        yield self._bar

    def on_mount(self) -> None:
        self._app = self.app  # the model's thread cannot look it up
        self._driver.do(self._save)

    def on_unmount(self) -> None:
        self._cancelled = True

    def _save(self, session: "Session") -> None:
        """On the model's thread. The dialog closes before the outcome is told, so that it is seen."""
        try:
            session.write(Path(self._path), self._progress)
            session.remarks.append(Note(f"Saved {self._path}."))
        except Cancelled:
            session.remarks.append(Note("Cancelled: nothing was saved."))
        finally:
            if not self._cancelled:
                self._app.call_from_thread(self.leave)

    def _progress(self, share: float, stage: str) -> None:
        if self._cancelled:
            raise Cancelled
        now = time.monotonic()
        if now - self._reported > _REPORT_EVERY:
            self._reported = now
            self.call_later(self._bar.update, line(meter(share, _METER_WIDTH), f" {share:.0%}"))


def ask_and_save(app: App[Any], driver: Driver) -> None:
    def save(path: str | None) -> None:
        if path:
            app.push_screen(Saving(driver, path))

    hint = "End the name in .json to keep each token's figures too."
    app.push_screen(AskLine("Save the text as", hint, free_name("nextword", ".txt")), save)


def ask_and_save_plots(app: App[Any], plots: Sequence[Plot], stem: str) -> None:
    def save(path: str | None) -> None:
        if not path:
            return

        def draw(_: object) -> list[Note]:
            from engine.plots.saving import save_plots

            return save_plots(plots, Path(path).expanduser())

        page_of(app).say("Drawing the plot…")
        Job(app, draw, lambda remarks: page_of(app).say(f"Saved {path}.", *remarks), complain)

    def complain(problem: Note) -> None:
        page_of(app).complain(problem)

    hint = "End the name in .png or .svg."
    app.push_screen(AskLine("Save the plot as", hint, free_name(stem, ".png")), save)


def free_name(stem: str, suffix: str) -> str:
    """A name to offer, that no file in this folder has."""
    numbered = (f"{stem}-{number}{suffix}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem + suffix], numbered) if not os.path.lexists(name))
