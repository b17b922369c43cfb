"""The generation pane: the text, the dials and the candidates, and the keys that steer them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.events import Paste
from textual.screen import Screen

from engine.decoding.settings import Sampler
from engine.errors import UserError
from tui.drawing.style import MUTED, line
from tui.drawing.tint import TINTS
from tui.driver import PACES, Driver
from tui.panes.dials import Dials
from tui.panes.generate_keys import CANCEL_KEY, DIAL_KEYS, INSIDE_KEYS, KEYS
from tui.panes.generate_layout import GenerateLayout, hint_for
from tui.panes.pane import Pane
from tui.widgets.canvas import Drawn

if TYPE_CHECKING:
    from engine.playground.session import Session
    from engine.playground.views import View
    from tui.panes.inside import Inside
    from tui.screens.asking import AskText

_DIAL_ACTIONS = ("shift_dial", "turn_dial", "greedy", "release_dial")


class GeneratePane(Pane):
    TITLE = "3 Generate"
    #: An earlier binding of a key wins. Play is first, so that it leads the bottom line.
    BINDINGS: ClassVar[list[BindingType]] = [KEYS[0], CANCEL_KEY, *INSIDE_KEYS, *DIAL_KEYS, *KEYS[1:]]

    def __init__(self, driver: Driver, models: Callable[[], dict[str, Text]]) -> None:
        super().__init__(id="generate")
        self._driver, self._models = driver, models
        self.view: View | None = None
        self.dials = Dials()
        self.tint = "surprise"
        self.playing = self.is_delayed = False
        self._layout = GenerateLayout(self.dials)
        self._editor: AskText | None = None
        #: Made when it is first wanted, since it needs the engine, which the first frame does without.
        self._inside: Inside | None = None
        self._topic = "start"  # what the hint is about

    def begin(self, sampler: Sampler, preferences: dict[str, Any]) -> None:
        self.dials.sampler = sampler
        if preferences.get("pace") in PACES:
            self.dials.pace = preferences["pace"]
        if preferences.get("tint") in list(TINTS):
            self.tint = preferences["tint"]
        if self.playing:
            self._play(True)

    def show(self, view: "View") -> None:
        keys_before = self._keys_that_work()
        self.view = view
        self.dials.show_weights(view.weights)
        self._layout.update(view)
        if self._inside:
            self._inside.show(view.model, view.inside)
        self.redraw()
        if keys_before != self._keys_that_work():
            self.refresh_bindings()

    def on_unmount(self) -> None:
        if self._inside:
            self._inside.stop_searching()

    def set_sampler(self, sampler: Sampler) -> None:
        self.dials.sampler = sampler
        self._apply_settings()

    def steer(self, command: "Callable[[Session], object]", topic: str = "candidate") -> None:
        """Stop the stream, and have the session do something."""
        self._topic = topic
        if self.playing:
            self._play(False)
        self._driver.do(command)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "interrupt":
            return self.is_delayed
        if action == "end_versus":
            return bool(self.view and self.view.pairing)
        if action == "tint":
            return not (self.view and self.view.inside)
        if action == "look":
            return self._inside is not None and parameters[0] in self._inside.actions()
        return action not in _DIAL_ACTIONS or self.dials.held is not None

    def action_play(self) -> None:
        self._topic = "entropy"
        self._play(not self.playing)

    def action_step(self) -> None:
        self.steer(lambda session: session.step(), "entropy")

    def action_choose(self, change: int) -> None:
        self.steer(lambda session: session.choose(change))

    def action_take(self) -> None:
        self.steer(lambda session: session.take())

    def action_take_back(self) -> None:
        self.steer(lambda session: session.take_back())

    def action_move(self, change: int) -> None:
        self.steer(lambda session: session.move(change))

    def action_branch(self, change: int) -> None:
        self.steer(lambda session: session.switch_branch(change))

    def action_regenerate(self) -> None:
        self.steer(lambda session: session.rewind(), "entropy")
        self._play(True)

    def action_tint(self) -> None:
        names = list(TINTS)
        self.tint = names[(names.index(self.tint) + 1) % len(names)]
        self._topic = "tint"
        self._apply_settings()

    def action_hold_dial(self) -> None:
        self.dials.held = None if self.dials.held else "temperature"
        self.refresh_bindings()
        self.redraw()

    action_release_dial = action_hold_dial

    def action_shift_dial(self, change: int) -> None:
        self.dials.shift(change)
        self.redraw()

    def action_turn_dial(self, change: int) -> None:
        if part := self.dials.held_part:
            self._driver.do(lambda session: session.turn_weight(part, change))
        elif self.dials.held == "ban" and change > 0:
            self._ask_for_ban()
        elif self.dials.held == "ban":
            self.dials.lift_last_ban()
            self._apply_settings()
        else:
            self.dials.turn(self.dials.held or "pace", change)
            self._apply_settings()

    def action_interrupt(self) -> None:
        self.playing = False
        self._driver.interrupt()
        self.redraw()

    def action_pace(self, change: int) -> None:
        self.dials.turn("pace", change)
        self._apply_settings()

    def action_greedy(self) -> None:
        self.dials.toggle_greedy()
        self._apply_settings()

    def action_prompt(self) -> None:
        from tui.screens.asking import AskText

        hint = "Type or paste any text: it is scored token by token. The old text stays in the tree."
        draft = self._editor.draft if self._editor else None
        self._editor = AskText("Prompt", hint, draft or (self.view.prompt if self.view else ""))
        self._open(self._editor, lambda session, text: session.set_prompt(text))

    def on_paste(self, event: Paste) -> None:
        if self.tint == "off":
            self.tint = "surprise"
        self.steer(lambda session: session.set_prompt(event.text), "tint")

    def action_type(self) -> None:
        from tui.screens.asking import AskLine

        self._open(
            AskLine("Your own words", "They go in at the cursor."), lambda session, text: session.type(text)
        )

    def action_model(self) -> None:
        from tui.screens.asking import Pick

        hint = "Models of one corpus share the text. Each figure is a held-out perplexity."
        picker = Pick("Generate with", hint, self._models(), self.view.model if self.view else "")
        self._open(picker, lambda session, names: session.use(names[0]))

    def action_versus(self) -> None:
        from tui.screens.asking import Pick

        rows = {name: row for name, row in self._models().items() if not self.view or name != self.view.model}
        if not rows:
            self.say("There is no other model to set beside this one. Press t to train one.")
            return
        picker = Pick("Set beside it", "Both models read the same text; the first one writes it.", rows)
        self._open(picker, lambda session, names: session.set_rival(names[0]))

    def action_end_versus(self) -> None:
        self._driver.do(lambda session: session.set_rival(None))

    def action_inside(self) -> None:
        from tui.panes.inside import Inside

        self._inside = self._inside or Inside(self, self._driver)
        self._inside.toggle()

    def action_look(self, action: str, *arguments: int) -> None:
        """A key of the inside view."""
        getattr(self._inside, action)(*arguments)

    def action_why(self) -> None:
        from tui.screens.why import WhyView

        self._open(WhyView(self._driver))

    def action_beam(self, width: int = 4) -> None:
        from tui.screens.beam import BeamView

        self._open(BeamView(self._driver, width), lambda session, tokens: session.take_all(tokens))

    def action_sheet(self) -> None:
        from tui.screens.sheet import SheetView

        self._open(SheetView(self._driver), lambda session, entry: session.open_entry(entry))

    def action_counts(self) -> None:
        from tui.screens.counts import CountsView

        self._open(CountsView(self._driver))

    def action_tree(self) -> None:
        from tui.screens.tree import TreeView

        self._open(TreeView(self._driver))

    def action_copy(self) -> None:
        self._driver.ask(lambda session: session.text(), self.app.copy_to_clipboard)
        self.say("Copied, if your terminal allows it; tmux often does not. x saves to a file.")

    def action_save(self) -> None:
        from tui.screens.saving import ask_and_save

        self._play(False)
        ask_and_save(self.app, self._driver)

    def heading(self) -> Text:
        state = f"playing {self.dials.pace} tokens/s" if self.playing else "paused"
        return line(" · ".join([self.TITLE, self.view.model, state]) if self.view else self.TITLE)

    def hint(self) -> str:
        if self.dials.held:
            return self.dials.hint()
        if self._inside and self._inside.view:
            return self._inside.hint()
        if not self.view or self._topic == "start":
            return "Press space to let the model write, or choose its next word with ↑↓ and →."
        return TINTS[self.tint] if self._topic == "tint" else hint_for(self.view, self._topic)

    def draw(self, width: int, height: int) -> Drawn:
        view = self.view
        if view is None:
            return [line(("loading the model…", MUTED))]
        colour = not self.app.no_color
        return self._layout.draw(view, self._inside, self.tint, colour, width, height)

    def _ask_for_ban(self) -> None:
        from tui.screens.asking import AskLine

        def ban(phrase: str | None) -> None:
            try:
                if phrase:
                    self.dials.ban(phrase)
                    self._apply_settings()
            except UserError as error:
                self.complain(error.problem)

        chosen = self.view.candidate_list.chosen.token if self.view else ""
        hint = "A word or a phrase, in any letter case. The model will not write it."
        self.app.push_screen(AskLine("Ban", hint, chosen.strip() if chosen.strip().isalpha() else ""), ban)

    def _keys_that_work(self) -> tuple[bool, tuple[str, ...] | None]:
        """It differs whenever a view has changed them."""
        return bool(self.view and self.view.pairing), self._inside.actions() if self._inside else None

    def _play(self, playing: bool) -> None:
        self.playing = playing
        self._driver.play(self.dials.pace if playing else 0)
        self.redraw()

    def _apply_settings(self) -> None:
        """Pass the dials and the tint on to the session, which saves them."""
        sampler, preferences = self.dials.sampler, {"pace": self.dials.pace, "tint": self.tint}

        def apply(session: "Session") -> None:
            session.sampler, session.preferences = sampler, preferences

        self._driver.do(apply)
        self._play(self.playing)

    def _open(self, screen: Screen[Any], then: "Callable[[Session, Any], object] | None" = None) -> None:
        """Stop the stream and open a dialog. If it gives an answer, the session acts on it."""

        def closed(answer: Any) -> None:
            if then and answer not in (None, []):
                self.steer(lambda session: then(session, answer))

        self._play(False)
        self.app.push_screen(screen, closed)
