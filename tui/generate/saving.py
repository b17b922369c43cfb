"""Saves the generated text. With each token's scores that takes a while, so it may be cancelled."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App

from engine.base.messages import _
from engine.base.notes import Note
from engine.base.progress import Cancelled
from tui.driver import Driver
from tui.jobs import throttled
from tui.widgets.dialogs import AskLine, Waiting, free_name

if TYPE_CHECKING:
    from engine.playground.session import Session


def ask_and_save(app: App[Any], driver: Driver) -> None:
    def save(path: str | None) -> None:
        if path:
            app.push_screen(Saving(driver, path))

    hint = _("End the name in .json to keep each token's scores too.")
    app.push_screen(AskLine(_("Save the text as"), hint, free_name("nextword", ".txt")), save)


class Saving(Waiting[None]):
    def __init__(self, driver: Driver, path: str) -> None:
        super().__init__(
            _("Saving {path}", path=path), _("A .json file needs each token's scores, which takes a while.")
        )
        self._driver, self._path = driver, path
        self._is_cancelled = False

    def on_mount(self) -> None:
        self._driver.do(partial(self._save, self.app))  # the model's thread cannot look the app up

    def on_unmount(self) -> None:
        self._is_cancelled = True

    def _save(self, app: App[Any], session: "Session") -> None:
        """On the model's thread. The dialog closes before the outcome is told, so that it is seen."""
        progress = throttled(partial(self.call_later, self.show_progress), lambda: not self._is_cancelled)
        try:
            session.write(Path(self._path), progress)
            session.notes.append(Note(_("Saved {path}.", path=self._path)))
        except Cancelled:
            session.notes.append(Note(_("Cancelled: nothing was saved.")))
        finally:
            if not self._is_cancelled:
                app.call_from_thread(self.leave)
