"""Hands keys to the app strictly one after another.

Over a slow link, keys arrive in bursts. Textual sends each to whatever has the focus at that instant,
so a key could overtake the letters before it, or miss the dialog that the one before had opened.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from textual.app import App
from textual.binding import Binding
from textual.events import Event, Key
from textual.message_pump import MessagePump

from tui.places import first_key, working_on
from tui.widgets.page import Page

_PATIENCE = 1.0  # seconds; a widget that is being removed never answers


class Keyboard:
    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        #: The user's keys. None stands for no key, and only wakes the loop.
        self.waiting: asyncio.Queue[Event | None] = asyncio.Queue()
        self._pressed: deque[Event] = deque()
        self._promised: Binding | None = None

    def press(self, *keys: str) -> None:
        """On the user's behalf, straight after the key that is being handled."""
        self._pressed += [Key(key, None) for key in keys]

    def promise(self, binding: Binding) -> None:
        """Press its key as soon as it works, unless the user presses another first."""
        self._promised = binding
        self.look_again()

    def look_again(self) -> None:
        """The keys that work have changed, so one that was promised may be among them."""
        if self._promised:
            self.waiting.put_nowait(None)

    async def run(self) -> None:
        while True:
            event = await self.waiting.get()
            if event is not None:
                self._promised = None
                await self._hand_over(event)
            while key := self._next_on_users_behalf():
                await self._hand_over(key)
            self.waiting.task_done()

    def _next_on_users_behalf(self) -> Event | None:
        if self._pressed:
            return self._pressed.popleft()
        if self._promised and self._promised.tooltip in working_on(self._app.screen):
            binding, self._promised = self._promised, None
            return Key(first_key(binding), None)
        return None

    async def _hand_over(self, event: Event) -> None:
        before = self._app.screen
        path = (before.focused or before).ancestors_with_self
        await self._deliver(event)
        for node in path:  # the way that a key bubbles up
            await self._drained(node)
        await self._drained(self._app.screen)
        while self._app.screen is not before:
            before = self._app.screen
            for node in (self._app, before, before.focused or before, before):
                await self._drained(node)
            if isinstance(before, Page):
                await _patiently(before.takes_keys)

    async def _drained(self, node: MessagePump) -> None:
        """Wait until the node has handled all that it has been sent."""
        done = asyncio.Event()
        if node.call_later(done.set):
            await _patiently(done)


async def _patiently(event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE):
            await event.wait()
