"""The generation pane: the text, the dials and the candidates, and the keys that steer them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.events import Paste

from engine.decoding.settings import Sampler
from tui import actions
from tui.driver import PACES, Driver
from tui.generate.colouring import TINTS
from tui.generate.dialogs import Dialogs
from tui.generate.layout import GenerateLayout, Manner, hint_for
from tui.generate.sliders import Dials
from tui.style import MUTED, line
from tui.widgets.canvas import Drawn
from tui.widgets.page import Shown
from tui.widgets.pane import Pane

if TYPE_CHECKING:
    from engine.playground.session import Session
    from engine.playground.views import View
    from tui.inside.view import Inside

_DIAL_ACTIONS = ("shift_dial", "turn_dial", "held_greedy", "release_dial")


class GeneratePane(Pane):
    TITLE = "3 Generate"
    #: An earlier binding of a key wins. Play is first, so that it leads the bottom line.
    BINDINGS: ClassVar[list[BindingType]] = [
        actions.GENERATE[0],
        actions.INTERRUPT,
        *actions.INSIDE,
        *actions.DIALS,
        *actions.GENERATE[1:],
    ]

    def __init__(self, driver: Driver, models: Callable[[], dict[str, Text]]) -> None:
        super().__init__(id="generate")
        self._driver = driver
        self.dialogs = Dialogs(self, driver, models)
        self.view: View | None = None
        self.dials = Dials()
        self.tint = "surprise"
        self.playing = self.is_delayed = self.shows_details = False
        #: Each model's colour.
        self.looks: Mapping[str, int] = {}
        self._layout = GenerateLayout(self.dials)
        #: Made when it is first wanted, since it needs the engine, which the first frame does without.
        self._inside: Inside | None = None
        self._topic = "start"  # what the hint is about
        self._saved_preferences = self._preferences()

    def begin(self, sampler: Sampler, preferences: dict[str, Any]) -> None:
        self.dials.sampler = sampler
        if preferences.get("pace") in PACES:
            self.dials.pace = preferences["pace"]
        if preferences.get("tint") in list(TINTS):
            self.tint = preferences["tint"]
        self.shows_details = preferences.get("details") is True
        self._saved_preferences = self._preferences()
        if self.playing:
            self.play(True)

    def show(self, view: "View") -> None:
        keys_before = self._keys_that_work()
        self.view = view
        self.dials.show_weights(view.weights)
        self._layout.update(view)
        if view.inside or view.pairing or not all(token.typed for token in view.changed_tokens.values()):
            self.is_introducing = False
        if self._inside:
            self._inside.show(view.model, view.inside)
        self.redraw()
        if keys_before != self._keys_that_work():
            self.refresh_bindings()

    def on_unmount(self) -> None:
        if self._inside:
            self._inside.stop_searching()

    @property
    def is_inside(self) -> bool:
        return bool(self.view and self.view.inside)

    def set_sampler(self, sampler: Sampler) -> None:
        self.dials.sampler = sampler
        self._apply_settings()

    def steer(self, command: "Callable[[Session], object]", topic: str = "candidate") -> None:
        """Stop the stream, and have the session do something."""
        self._topic = topic
        if self.playing:
            self.play(False)
        self._driver.do(command)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "interrupt":
            return self.is_delayed
        if action == "end_versus":
            return bool(self.view and self.view.pairing)
        if action == "tint":
            return not self.is_inside
        if action == "look":
            return self._inside is not None and parameters[0] in self._inside.actions()
        return action not in _DIAL_ACTIONS or self.dials.held is not None

    def action_play(self) -> None:
        self._topic = "entropy"
        self.play(not self.playing)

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
        self.play(True)

    def action_tint(self) -> None:
        names = list(TINTS)
        self.tint = names[(names.index(self.tint) + 1) % len(names)]
        self._topic = "tint"
        self.end_introduction()
        self._apply_settings()

    def action_details(self) -> None:
        self.shows_details = not self.shows_details
        self._topic = "entropy"
        self.end_introduction()
        self._apply_settings()

    def action_dialog(self, name: str) -> None:
        getattr(self.dialogs, name)()

    def action_hold_dial(self) -> None:
        self.dials.held = None if self.dials.held else "temperature"
        self.refresh_bindings()
        self.redraw()

    def action_release_dial(self) -> None:
        if self.dials.held:
            self.action_hold_dial()

    def action_shift_dial(self, change: int) -> None:
        self.dials.shift(change)
        self.redraw()

    def action_turn_dial(self, change: int) -> None:
        if part := self.dials.held_part:
            self._driver.do(lambda session: session.turn_weight(part, change))
        elif self.dials.held == "ban" and change > 0:
            self.dialogs.ban()
        elif self.dials.held == "ban":
            self.dials.lift_last_ban()
            self._apply_settings()
        else:
            self.dials.turn(self.dials.held or "pace", change)
            self._apply_settings()
            self.post_message(Shown(self.dials.sampler))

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

    action_held_greedy = action_greedy  # while the dials are held, the bottom line shows its key

    def on_paste(self, event: Paste) -> None:
        if self.tint == "off":
            self.tint = "surprise"
        self.shows_details = True  # the figures are what a text is pasted for
        self.end_introduction()
        self.steer(lambda session: session.set_prompt(event.text), "tint")

    def action_end_versus(self) -> None:
        self._driver.do(lambda session: session.set_rival(None))

    def action_inside(self) -> None:
        from tui.inside.view import Inside

        self._inside = self._inside or Inside(self, self._driver)
        self._inside.toggle()

    def action_look(self, action: str, *arguments: int) -> None:
        """A key of the inside view."""
        getattr(self._inside, action)(*arguments)

    def action_copy(self) -> None:
        self._driver.ask(lambda session: session.text(), self.app.copy_to_clipboard)
        self.say("Copied, if your terminal allows it; tmux often does not. x saves to a file.")

    def heading(self) -> Text:
        state = f"playing {self.dials.pace} tokens/s" if self.playing else "paused"
        return line(" · ".join([self.TITLE, self.view.model, state]) if self.view else self.TITLE)

    def hint(self) -> str:
        if self.dials.held:
            return self.dials.hint()
        if self._inside and self._inside.view:
            return self._inside.hint()
        if self._topic == "start" and self.page.lesson.card:
            return ""  # the lesson says what to press
        if not self.view or self._topic == "start":
            return "Press space to let the model write, or choose its next word with ↑↓ and →."
        if self._topic == "tint":
            return TINTS[self.tint]
        return hint_for(self.view, self._topic, self.shows_details)

    def draw(self, width: int, height: int) -> Drawn:
        view = self.view
        if view is None:
            return [line(("loading the model…", MUTED))]
        colour = not self.app.no_color
        manner = Manner(self.tint, colour, self.shows_details, self.is_introducing, self.looks)
        return self._layout.draw(view, self._inside, manner, width, height)

    def _keys_that_work(self) -> tuple[bool, tuple[str, ...] | None]:
        """It differs whenever a view has changed them."""
        return bool(self.view and self.view.pairing), self._inside.actions() if self._inside else None

    def play(self, playing: bool) -> None:
        self.playing = playing
        self._driver.play(self.dials.pace if playing else 0)
        self.redraw()

    def _preferences(self) -> dict[str, object]:
        return {"pace": self.dials.pace, "tint": self.tint, "details": self.shows_details}

    def _apply_settings(self) -> None:
        """Pass the dials and the like on to the session, which saves them."""
        sampler = self.dials.sampler
        # Only those that were changed here, as another app on this home may have changed the others.
        preferences = dict(self._preferences().items() - self._saved_preferences.items())
        self._saved_preferences = self._preferences()

        def apply(session: "Session") -> None:
            session.sampler = sampler
            session.preferences |= preferences

        self._driver.do(apply)
        self.play(self.playing)
