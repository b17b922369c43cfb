"""What every screen has: a hint line, a key bar, and a place for messages."""

import asyncio
import time
from typing import ClassVar, NamedTuple, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message as Event
from textual.message_pump import MessagePump
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from engine.base.messages import N_, Message, sentences
from engine.base.notes import Note
from engine.excerpts import Topic
from tui import actions
from tui.actions import Action, Reach, keyed
from tui.bindings import bindings, shortcuts, working_on
from tui.hints import with_keys
from tui.style import BAD, WARN, bold, line
from tui.themes import LOOKS
from tui.widgets.footer import HintBar, KeyBar, LessonPanel

T = TypeVar("T")

SMALLEST = (80, 24)
_READING_TIME = 2.0  # seconds before a key may clear a message


class Subject(NamedTuple):
    """What is on screen, for the code view."""

    topic: Topic
    #: The model's name, if it is not the model in use.
    model: str = ""


class Shown(Event):
    """Something has been put before the user. The lesson may be waiting for it."""

    def __init__(self, record: object) -> None:
        super().__init__()
        self.record = record


class KeysChanged(Event):
    """Some actions have been enabled or disabled."""


class Page(Screen[T]):
    BINDINGS = bindings(actions.ANYWHERE) + shortcuts(Reach.ANY_VIEW)
    TOPIC: ClassVar[Topic | None] = None

    def __init__(self) -> None:
        super().__init__()
        self.hints, self._said_at = HintBar(), 0.0
        self.lesson = LessonPanel()
        #: Keys wait a moment for a page that clears this while it fetches what they act on.
        self.takes_keys = asyncio.Event()
        self.takes_keys.set()
        self._too_small = Static(id="too-small")

    @property
    def fills_screen(self) -> bool:
        return True

    @property
    def is_current(self) -> bool:
        """Whether it is in sight. Textual would repaint the page in front for each change to a hidden one."""
        stack = self.app.screen_stack
        above = stack[stack.index(self) + 1 :] if self in stack else []
        return super().is_current and not any(isinstance(each, Page) and each.fills_screen for each in above)

    def is_place_of(self, action: Action) -> bool:
        """Whether the action is to be called here, though it may have to wait for what it acts on."""
        return action.place is actions.ANYWHERE or action in working_on(self)

    def subject(self) -> Subject | None:
        return Subject(self.TOPIC) if self.TOPIC else None

    def refresh_bindings(self) -> None:
        super().refresh_bindings()
        self.post_message(KeysChanged())

    def compose(self) -> ComposeResult:
        yield from self.compose_body()
        yield Vertical(self.lesson, self.hints, KeyBar(), id="foot")
        yield self._too_small

    def on_mount(self) -> None:
        self.lesson.show(pages_of(self)[0].lesson.card)

    def on_resize(self) -> None:
        width, height = self.app.size
        self._too_small.display = width < SMALLEST[0] or height < SMALLEST[1]
        template = N_(
            "This window is {width}×{height}, and nextword needs {least_width}×{least_height}. "
            "Make it larger to carry on; {force_quit_key} quits."
        )
        self._too_small.update(
            line(
                keyed(template, width=width, height=height, least_width=SMALLEST[0], least_height=SMALLEST[1])
            )
        )

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def say(self, *notes: Message | Note, error: bool = False) -> None:
        """With no notes, it takes the last message away."""
        text = sentences(*(with_keys(note) if not isinstance(note, str) else note for note in notes))
        self._said_at = time.monotonic()
        if error:
            self.hints.show(message=line(("✗ " + text, bold(BAD))))
        else:
            self.hints.show(message=line((text, WARN)))

    def complain(self, *notes: Message | Note) -> None:
        self.say(*notes, error=True)

    def forget_message(self) -> None:
        if self.hints.message and time.monotonic() - self._said_at > _READING_TIME:
            self.hints.show(message=Text())

    def leave(self, result: T | None = None) -> None:
        """Close, once, however many keys that ask for it are already on their way."""
        if self.is_active:
            self.dismiss(result)


def pages_of(node: MessagePump) -> list[Page[object]]:
    """From the playground up. The palette is no page."""
    return [screen for screen in node.app.screen_stack if isinstance(screen, Page)]


def page_of(node: MessagePump) -> Page[object]:
    """The page in front, which is where a message will be seen."""
    return pages_of(node)[-1]


class Dialog(Page[T], ModalScreen[T]):
    """A box over the playground. Escape closes it and changes nothing."""

    BINDINGS = bindings(actions.DIALOG)

    def __init__(self, title: str, hint: str = "") -> None:
        super().__init__()
        self.box = Vertical(id="box")
        self.box.border_title = line(title)
        self.hints.hint = hint

    @property
    def fills_screen(self) -> bool:
        return self.has_class("large")

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.compose_box()
            yield self.hints
        foot = [self.lesson, KeyBar()] if self.fills_screen else [KeyBar()]
        yield Vertical(*foot, id="foot")
        yield self._too_small

    def compose_box(self) -> ComposeResult:
        raise NotImplementedError

    def action_leave(self) -> None:
        self.leave()


class View(Dialog[T]):
    """A dialog that fills the screen, so that the lesson and the keys that work anywhere work in it too."""

    DEFAULT_CLASSES = "large"
    _legend = Text()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.show_legend(self._legend))

    def show_legend(self, legend: Text) -> None:
        """It stands in the bottom border, in the colours that the theme gives the picture."""
        self._legend, look, console = legend, LOOKS[self.app.theme], self.app.console
        spans = [span._replace(style=look.swapped(console.get_style(span.style))) for span in legend.spans]
        self.box.border_subtitle = Text(legend.plain, spans=spans)
