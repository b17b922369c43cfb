"""The sheet of samples: keep some, draw again, open one, or save those that are kept."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType

from engine.base.formatting import clamp, counted
from engine.base.progress import Cancelled, listening
from engine.playground.samples import Entry, Setup, Sheet
from tui import actions
from tui.driver import Driver
from tui.generate.samples_drawing import draw_entries, heading
from tui.jobs import Job
from tui.style import dotted
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import AskLine, AskText
from tui.widgets.page import Dialog
from tui.widgets.saving import free_name

if TYPE_CHECKING:
    from engine.playground.session import Session

_REPORT_EVERY = 0.2  # seconds
_ABOUT = "Copied: the text has it, or 8 words in a row. X drops those; + draws more."
_ABOUT_PATTERN = (
    r"_ is any one token but punctuation or a space, \p is punctuation, and * any run: "
    "ka*a, or * Holmes * door. End with * to leave it open."
)
_ABOUT_PROMPT = "Every sample goes on from it. With none, each begins from nothing."


class Samples(Canvas, can_focus=True):
    sheet = Sheet()
    chosen = 0

    def draw(self, width: int, height: int) -> Drawn:
        return [heading(self.sheet), Text(), *draw_entries(self.sheet, self.chosen, width, height - 2)]


class SheetView(Dialog[Entry]):
    """Closes with the sample to open. It holds the sheet, so that keys work while more are drawn."""

    BINDINGS: ClassVar[list[BindingType]] = [*actions.SHEET]

    def __init__(self, driver: Driver) -> None:
        super().__init__("Samples", _ABOUT)
        self._driver, self._samples = driver, Samples()
        self.takes_keys.clear()
        #: Stands for the draw that is wanted. Any other gives up.
        self._wanted: object = None
        self.add_class("large")

    def compose_box(self) -> ComposeResult:
        yield self._samples

    def on_mount(self) -> None:
        self._driver.ask(
            lambda session: (session.open_sheet(), session.setup()), lambda both: self._begin(*both)
        )

    def on_unmount(self) -> None:
        self._wanted = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("keep", "open"):
            return bool(self._sheet.entries)
        return self.takes_keys.is_set() or action == "leave"

    def action_choose(self, change: int) -> None:
        self._samples.chosen += change
        self._redraw()

    def action_keep(self) -> None:
        self._change(self._sheet.with_keep_switched(self._samples.chosen))

    def action_again(self) -> None:
        self._draw(self._sheet)

    def action_open(self) -> None:
        self.leave(self._sheet.entries[self._samples.chosen])

    def action_only_new(self) -> None:
        self._draw(replace(self._sheet, only_new=not self._sheet.only_new))

    def action_resize(self, tens: int) -> None:
        self._draw(self._sheet.resized(tens))

    def action_pattern(self) -> None:
        def answered(pattern: str | None) -> None:
            if pattern is not None:
                self._draw(replace(self._sheet, pattern=pattern))

        self.app.push_screen(AskText("Pattern", _ABOUT_PATTERN, self._sheet.pattern), answered)

    def action_prompt(self) -> None:
        def answered(prompt: str | None) -> None:
            if prompt is not None:
                self._wanted = None
                self._driver.do(lambda session: session.set_prompt(prompt))
                self._draw(replace(self._sheet, setup=replace(self._sheet.setup, prompt=prompt)))

        self.app.push_screen(AskText("Prompt", _ABOUT_PROMPT, self._sheet.setup.prompt), answered)

    def action_save(self) -> None:
        def save(path: str | None) -> None:
            sheet = self._sheet
            if path:
                saved = f"Saved {counted(len(sheet.kept), 'sample')} in {path}."
                Job(self, lambda _: sheet.write_kept(Path(path)), lambda _: self.say(saved), self.complain)

        if self._sheet.kept:
            self.app.push_screen(
                AskLine("Save those kept as", "A text file, one a line.", free_name("samples", ".txt")), save
            )
        else:
            self.say("None is kept yet. Space keeps the chosen sample.")

    @property
    def _sheet(self) -> Sheet:
        return self._samples.sheet

    def _begin(self, sheet: Sheet, setup: Setup) -> None:
        if not self.is_attached:
            return
        self.takes_keys.set()
        if sheet.needs_drawing(setup):
            self._draw(replace(sheet, setup=setup))
        else:
            self._change(sheet)

    def _draw(self, sheet: Sheet) -> None:
        sheet = sheet.cleared()
        this_draw = self._wanted = object()
        self._change(sheet)
        self.hints.show("drawing…", message=Text())
        reported = time.monotonic()

        def tell(callback: Callable[[], object]) -> None:
            self.call_later(lambda: callback() if self._wanted is this_draw else None)

        def progress(share: float, stage: str) -> None:
            nonlocal reported
            if self._wanted is not this_draw:
                raise Cancelled
            if time.monotonic() - reported > _REPORT_EVERY:
                reported = time.monotonic()
                tell(lambda: self.hints.show(f"{stage}… {share:.0%}"))

        def draw(session: "Session") -> None:
            """On the model's thread."""
            found = 0
            try:
                with listening(progress):
                    for entry in session.draw(sheet, progress):
                        found += 1
                        tell(partial(self._add, entry))
                if found < sheet.size:
                    tell(lambda: self.say(f"Only {found} of {sheet.size} could be found."))
            finally:
                tell(lambda: self.hints.show(_ABOUT))

        self._driver.do(draw)

    def _add(self, entry: Entry) -> None:
        self._change(self._sheet.with_entry(entry))

    def _change(self, sheet: Sheet) -> None:
        def remember(session: "Session") -> None:
            session.sheet = sheet

        self._samples.sheet = sheet
        self._driver.do(remember)
        self.refresh_bindings()
        self._redraw()

    def _redraw(self) -> None:
        sheet, samples = self._sheet, self._samples
        samples.chosen = clamp(samples.chosen, 0, len(sheet.entries) - 1)
        place = f"{samples.chosen + 1} of {len(sheet.entries)}" if sheet.entries else ""
        kept = f"{len(sheet.kept)} kept" if sheet.kept else ""
        title = dotted([f"Samples from {sheet.setup.model}", place, kept])
        self.box.border_title = title
        samples.redraw()
