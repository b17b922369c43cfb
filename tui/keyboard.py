"""Handles keys, and actions that are called without a key, strictly one after another.

Over a slow link, keys arrive in bursts. Textual sends each to whatever has the focus at that instant,
so a key could overtake the letters before it, or miss the dialog that the one before had opened.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from textual.app import App
from textual.events import Event, Key
from textual.keys import _character_to_key
from textual.message_pump import MessagePump

from engine.base.full_width import KEY_OF
from tui.actions import Action
from tui.bindings import working_on
from tui.widgets.page import Page, page_of

_PATIENCE = 1.0  # seconds; a widget that is being removed never answers


class Keyboard:
    def __init__(
        self, app: App[None], deliver: Callable[[Event], Awaitable[None]], come_back: Callable[[], None]
    ) -> None:
        """`come_back` returns to the playground, where the route to every action begins."""
        self._app, self._deliver, self._come_back = app, deliver, come_back
        #: The user's keys. None stands for no key, and only wakes the loop.
        self.waiting: asyncio.Queue[Event | None] = asyncio.Queue()
        self._requests: deque[tuple[Action, bool]] = deque()
        self._pending: Action | None = None

    def perform(self, action: Action, *, wait: bool = False) -> None:
        """Go to the action's place and call it, straight after the key that is being handled.

        With `wait`, an action that is not yet enabled is called once it is, unless a key comes first.
        """
        self._requests.append((action, wait))
        self.waiting.put_nowait(None)

    def look_again(self) -> None:
        """Some actions have been enabled, and the one that waits may be among them."""
        if self._pending:
            self.waiting.put_nowait(None)

    async def run(self) -> None:
        while True:
            event = await self.waiting.get()
            if event is not None:
                self._pending = None
                async with self._settling():
                    await self._deliver(event)
            if self._pending and await self._call(self._pending):
                self._pending = None
            while self._requests:
                action, wait = self._requests.popleft()
                await self._go_to(action)
                if not await self._call(action) and wait:
                    self._pending = action
            self.waiting.task_done()

    async def _go_to(self, action: Action) -> None:
        if page_of(self._app).is_place_of(action):
            return
        async with self._settling():
            self._come_back()
        for opener in action.route:
            if not page_of(self._app).is_place_of(action):
                await self._call(opener)

    async def _call(self, action: Action) -> bool:
        """Returns whether the action works on the screen that is in front."""
        active = working_on(self._app.screen).get(action)
        if active:
            async with self._settling():
                await self._app.run_action(action.call, active.node)
        return active is not None

    @asynccontextmanager
    async def _settling(self) -> AsyncIterator[None]:
        """Afterwards, wait until all has been handled, and any new screen is ready for a key."""
        before = self._app.screen
        path = (before.focused or before).ancestors_with_self
        yield
        for node in path:  # the way that a key bubbles up
            await _drained(node)
        await _drained(self._app.screen)
        while self._app.screen is not before:
            before = self._app.screen
            for node in (self._app, before, before.focused or before, before):
                await _drained(node)
            if isinstance(before, Page):
                await _patiently(before.takes_keys)


def as_ascii(event: Key) -> Key:
    """A full-width key from a Chinese input method, such as ？, as its twin."""
    if twin := KEY_OF.get(event.character or ""):
        return Key(_character_to_key(twin), twin)
    return event


async def _drained(node: MessagePump) -> None:
    """Wait until the node has handled all that it has been sent."""
    done = asyncio.Event()
    if node.call_later(done.set):
        await _patiently(done)


async def _patiently(event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            await event.wait()
