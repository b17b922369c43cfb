"""What every screen has: a hint line, a key bar, and a place for messages."""

import asyncio
import time
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.message_pump import MessagePump
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from engine.base.notes import Note
from tui import actions
from tui.hints import with_keys
from tui.lesson.panel import LessonPanel
from tui.style import BAD, WARN, line
from tui.widgets.bars import HintBar, KeyBar
from tui.widgets.pager import Content, Pager

T = TypeVar("T")

SMALLEST = (80, 24)
_READING_TIME = 2.0  # seconds before a key may clear a message


class Shown(Message):
    """Something has been put before the user. The lesson may be waiting for it."""

    def __init__(self, record: object) -> None:
        super().__init__()
        self.record = record


class KeysChanged(Message):
    """Some keys have begun or ceased to work."""


class Page(Screen[T]):
    BINDINGS: ClassVar[list[BindingType]] = [*actions.EVERYWHERE, *actions.FROM_ANY_VIEW]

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

    def will_soon_take(self, binding: Binding) -> bool:
        """Whether a key that does not work here only waits for something that is on its way."""
        return False

    def refresh_bindings(self) -> None:
        super().refresh_bindings()
        self.post_message(KeysChanged())

    def compose(self) -> ComposeResult:
        yield from self.compose_body()
        yield Vertical(self.lesson, self.hints, KeyBar(), id="foot")
        yield self._too_small

    def on_mount(self) -> None:
        playground, *_ = pages_of(self)
        self.lesson.show(playground.lesson.card)

    def on_resize(self) -> None:
        width, height = self.app.size
        self._too_small.display = width < SMALLEST[0] or height < SMALLEST[1]
        self._too_small.update(
            f"This window is {width}×{height}, and nextword needs {SMALLEST[0]}×{SMALLEST[1]}. "
            "Make it larger to carry on; ctrl+c quits."
        )

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def say(self, *remarks: str | Note, error: bool = False) -> None:
        """A string is in the app's words already."""
        text = " ".join(remark if isinstance(remark, str) else with_keys(remark) for remark in remarks)
        self._said_at = time.monotonic()
        if error:
            self.hints.show(message=line(("✗ " + text, f"bold {BAD}")))
        else:
            self.hints.show(message=line((text, WARN)))

    def complain(self, *remarks: str | Note) -> None:
        self.say(*remarks, error=True)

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

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "leave", "close", key_display="esc")]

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


class Reader(Dialog[None]):
    """Something to read."""

    def __init__(self, title: str, content: Content, hint: str = "") -> None:
        super().__init__(title, hint)
        self.pager = Pager(content)
        self.add_class("large")

    def compose_box(self) -> ComposeResult:
        yield self.pager
