"""The app: the playground, its look, and what holds on every screen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import BUILTIN_THEMES
from textual.widgets import Input

from engine.base.visible import visible
from engine.corpus.reading import Reading
from tui.keyboard import Keyboard
from tui.places import working_on
from tui.playground.screen import Playground
from tui.widgets.page import Page, Shown, page_of

if TYPE_CHECKING:
    from engine.corpus.files.sources import Source
    from tui.help.palette import Picked

_THEME = replace(BUILTIN_THEMES["ansi-dark"], name="nextword", primary="ansi_cyan")


class Nextword(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "nextword"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, sources: "Sequence[Source]" = (), reading: Reading | None = None) -> None:
        super().__init__(ansi_color=True)  # said outright, or NO_COLOR would give black on black
        self.register_theme(_THEME)
        self.theme, self.animation_level = _THEME.name, "none"
        self.playground = Playground(sources, reading or Reading())
        self.guide = self.playground.guide
        self.keyboard = Keyboard(self, self._deliver)

    def get_default_screen(self) -> Playground:
        return self.playground

    def on_mount(self) -> None:
        self.run_worker(self.keyboard.run())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn_lesson" and not self.guide.is_open:
            return False
        if action in ("lesson", "turn_lesson", "command_palette", "in_playground"):
            return isinstance(self.screen, Page) and self.screen.fills_screen
        return True

    def action_lesson(self) -> None:
        self.guide.toggle()

    def action_turn_lesson(self, change: int) -> None:
        self.guide.turn(change)

    def action_in_playground(self, key: str) -> None:
        self.playground.come_back()
        self.keyboard.press(key)

    def on_shown(self, event: Shown) -> None:
        self.guide.notice(event.record)

    def action_command_palette(self) -> None:
        from tui.help.palette import Palette

        self.push_screen(Palette())

    def on_picked(self, event: "Picked") -> None:
        binding = event.binding
        works_here = binding.tooltip in working_on(self.screen) or page_of(self).will_soon_take(binding)
        if not works_here:
            self.playground.come_back()
            self.keyboard.press(*self.playground.way_to(event.place, binding))
        self.keyboard.promise(binding)

    def on_keys_changed(self) -> None:
        self.keyboard.look_again()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.waiting.put_nowait(event)
        else:
            await super().on_event(event)

    async def _deliver(self, event: events.Event) -> None:
        if isinstance(self.screen, Page):
            self.screen.forget_message()
        if isinstance(event, events.Paste):
            event.text = re.sub(r"\r\n?", "\n", event.text)  # a terminal pastes a line's end as a return
            if isinstance(self.focused, Input):  # it would keep only the first line
                event.text = " ".join(event.text.strip("\n").split("\n"))
            if self.screen is not self.playground:  # a text field would send escape codes on to the terminal
                event.text = visible(event.text.replace("\t", " "), lines=True)
        await super().on_event(event)
