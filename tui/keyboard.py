"""Hands keys to the app strictly one after another.

Over a slow link, keys arrive in bursts. Textual sends each to whatever has the focus at that instant,
so a key could overtake the letters before it, or miss the dialog that the one before had opened.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from textual.app import App
from textual.events import Event, Key
from textual.message_pump import MessagePump

from tui.screens.base import Page

_PATIENCE = 1.0  # seconds; a widget that is being removed never answers


class Keyboard:
    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self.waiting: asyncio.Queue[Event] = asyncio.Queue()
        self._pressed: deque[Event] = deque()

    def press(self, *keys: str) -> None:
        """On the user's behalf, straight after the key that is being handled."""
        self._pressed += [Key(key, None) for key in keys]

    async def run(self) -> None:
        while True:
            await self._hand_over(await self.waiting.get())
            while self._pressed:
                await self._hand_over(self._pressed.popleft())
            self.waiting.task_done()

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
