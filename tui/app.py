"""The app: the playground, its look, and what holds on every screen."""

import asyncio
import gc
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.driver import Driver as TerminalDriver
from textual.widgets import Input

from engine.base.messages import LANGUAGES, N_, _, current_language
from engine.base.visible import visible
from engine.corpus.languages import is_ideograph
from engine.corpus.reading import Reading
from tui import actions, language
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Opened
from tui.jobs import Noted
from tui.keyboard import Keyboard, as_ascii
from tui.lesson.guide import Guide
from tui.playground import Playground
from tui.themes import LOOKS, Look, looks_for, remember, remembered_look
from tui.widgets.page import Page, Shown, page_of, pages_of
from tui.wire import wired

if TYPE_CHECKING:
    from engine.corpus.files.sources import Source
    from tui.help.palette import Picked

#: Each frame leaves garbage, and a key waits while it is collected. So the collector runs after 2,000 new
#: objects, looks at the survivors every few runs, and only rarely goes through everything, torch included.
_GC_THRESHOLDS = 2000, 3, 200
_ONLY_ON_A_FULL_PAGE = (
    "lesson",
    "turn_lesson",
    "code",
    "help",
    "save_screen",
    "command_palette",
    "perform",
    "next_language",
)
_NEW_LANGUAGE = N_("The interface is now in {language}. {language_key} changes it again.")
_INPUT_METHOD = N_("Your input method is typing Chinese. Press shift or ctrl+space to switch it to English.")


class Nextword(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "nextword"
    BINDINGS = bindings(actions.APP)
    DEFAULT_MODE = "first"

    def __init__(self, sources: "Sequence[Source]" = (), reading: Reading | None = None) -> None:
        # Under NO_COLOR this is said outright, or Textual would draw black on black.
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        for look in LOOKS.values():
            self.register_theme(look.theme)
        self._put_on(remembered_look(looks_for(self)))
        self.animation_level = "none"
        self._make_playground(sources, reading or Reading())
        self.keyboard = Keyboard(self, self._deliver, lambda: self.playground.come_back())

    def _make_playground(self, sources: "Sequence[Source]", reading: Reading) -> None:
        self.playground = Playground(sources, reading)
        self.guide = Guide(self.playground, self.action_perform)

    def get_driver_class(self) -> type[TerminalDriver]:
        return wired(super().get_driver_class())

    def get_default_screen(self) -> Playground:
        return self.playground

    def on_mount(self) -> None:
        self.add_mode(self.DEFAULT_MODE, self.get_default_screen)  # so that it can be removed
        self.run_worker(self.keyboard.run())

    def on_ready(self) -> None:
        if not gc.isenabled():  # `run_app` has put it off, and what was made meanwhile will all last
            gc.freeze()
            gc.set_threshold(*_GC_THRESHOLDS)
            gc.enable()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn_lesson" and not self.guide.is_open:
            return False
        if action in _ONLY_ON_A_FULL_PAGE:
            return isinstance(self.screen, Page) and self.screen.fills_screen
        return True

    def action_perform(self, action_id: str) -> None:
        self.keyboard.perform(actions.ACTIONS[action_id])

    def action_lesson(self) -> None:
        self.guide.toggle()

    def action_turn_lesson(self, change: int) -> None:
        self.guide.turn(change)

    def action_code(self) -> None:
        """A page with no subject of its own, such as the help, has that of the page beneath it."""
        from tui.help.code import CodeView

        topic, model = next(filter(None, (page.subject() for page in reversed(pages_of(self)))))
        training = self.playground.training
        self.playground.generate.play(False)
        self.push_screen(CodeView(topic, training.workspace, model or training.in_use))

    def action_help(self) -> None:
        from tui.help.view import Help

        self.push_screen(Help(page_of(self)))

    def action_next_theme(self) -> None:
        if self.no_color:
            page_of(self).say(_("NO_COLOR is set, so there are no themes."))
            return
        looks = looks_for(self)
        look = looks[(looks.index(LOOKS[self.theme]) + 1) % len(looks)]
        self._put_on(look)
        remember(look)
        page_of(self).say(_("Theme: {theme}.", theme=_(look.label)))

    async def action_next_language(self) -> None:
        """A new playground takes up the session, as the next start would."""
        self.playground.come_back()
        await asyncio.to_thread(self.playground.driver.close)
        codes, old_mode = list(LANGUAGES), self.current_mode
        code = codes[(codes.index(current_language()) + 1) % len(codes)]
        language.choose(code)
        self._make_playground((), Reading())
        # Only by a mode of its own can Textual replace the screen at the bottom of the stack.
        self.add_mode(code, self.get_default_screen)
        await self.switch_mode(code)
        self.remove_mode(old_mode)
        self.playground.say(keyed(_NEW_LANGUAGE, language=LANGUAGES[code]))

    def action_save_screen(self) -> None:
        from tui.screenshot import ask_and_save_screen

        ask_and_save_screen(self)

    def _put_on(self, look: Look) -> None:
        if look.named:  # quietly, or the stylesheet would be parsed once more than the new theme needs
            self.set_reactive(App.ansi_theme_dark, look.named)
            self.set_reactive(App.ansi_theme_light, look.named)
        self.theme = look.name

    def action_command_palette(self) -> None:
        from tui.help.palette import Palette

        self.push_screen(Palette())

    def on_picked(self, event: "Picked") -> None:
        self.keyboard.perform(event.action, wait=True)

    def on_keys_changed(self) -> None:
        self.keyboard.look_again()

    def on_noted(self, event: Noted) -> None:
        page_of(self).say(*event.notes, error=event.error)

    def on_opened(self, event: Opened) -> None:
        self.guide.begin(event.preferences)

    def on_shown(self, event: Shown) -> None:
        self.guide.notice(event.record)

    def on_corpus_pane_read(self) -> None:
        self.guide.notice_text()

    def on_training_pane_listed(self) -> None:
        self.guide.notice_models()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.waiting.put_nowait(event)
        else:
            await super().on_event(event)

    async def _deliver(self, event: events.Event) -> None:
        if isinstance(self.screen, Page):
            self.screen.forget_message()
        if isinstance(event, events.Key) and not self._is_typed_into_a_field(event):
            event = as_ascii(event)
            if is_ideograph(event.character or ""):
                page_of(self).say(_(_INPUT_METHOD))
        if isinstance(event, events.Paste):
            event.text = re.sub(r"\r\n?", "\n", event.text)  # a terminal pastes a line's end as a return
            if isinstance(self.focused, Input):  # it would keep only the first line
                event.text = " ".join(event.text.strip("\n").split("\n"))
            if self.screen is not self.playground:  # a text field would send escape codes on to the terminal
                event.text = visible(event.text.replace("\t", " "), lines=True)
        await super().on_event(event)

    def _is_typed_into_a_field(self, event: events.Key) -> bool:
        return self.focused is not None and self.focused.check_consume_key(event.key, event.character)
