"""The app: the playground, its look, and what holds on every screen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import BUILTIN_THEMES

from engine.corpus.reading import Reading
from engine.visible import visible
from tui.screens.base import Page
from tui.screens.playground import Playground

if TYPE_CHECKING:
    from engine.corpus.sources import Source

_THEME = replace(BUILTIN_THEMES["ansi-dark"], name="nextword", primary="ansi_cyan")


class Nextword(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "nextword"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, sources: "Sequence[Source]" = (), reading: Reading | None = None) -> None:
        super().__init__()
        self.register_theme(_THEME)
        self.theme, self.animation_level = _THEME.name, "none"
        self.playground = Playground(sources, reading or Reading())

    def get_default_screen(self) -> Playground:
        return self.playground

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Paste):  # a text field would send its escape codes on
            text = event.text.replace("\r\n", "\n").replace("\r", "\n").replace("\t", " ")
            event.text = visible(text, lines=True)
        elif isinstance(event, events.Key) and self.screen_stack and isinstance(self.screen, Page):
            self.screen.forget_message()
        await super().on_event(event)
