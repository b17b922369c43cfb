"""Drives the app without a terminal. Tests wait on what the screen shows, never on the clock."""

import asyncio
import logging
import os
import time
from contextlib import asynccontextmanager
from unittest import mock

from textual.events import Key, Paste
from textual.keys import _character_to_key

from tests.support.processes import PATIENCE
from tui.app import Nextword


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self.generate = app.playground.generate
        #: The unexpected failures that the app has survived. A test fails if any is left here.
        self.faults = []

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def prose(self):
        """The screen as one line, for a phrase that may have been wrapped."""
        return " ".join(self.text.replace("│", " ").split())

    @property
    def view(self):
        return self.generate.view

    async def until(self, wanted, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not (wanted() if callable(wanted) else wanted in self.text):
            assert time.monotonic() < deadline, f"{wanted!r} never came:\n{self.text}"
            await asyncio.sleep(0.02)

    async def press(self, *keys, then=None):
        for key in keys:
            self.send(key)
        await self.handled()
        if then:
            await self.until(then)
        else:
            await self.settle()

    async def enter(self, text, then=None):
        """Paste some text into the field in focus, and press enter."""
        await self.paste(text)
        await self.press("enter", then=then)

    async def paste(self, text):
        self.app.post_message(Paste(str(text)))
        await self.handled()

    def send(self, key):
        """Keys are sent in a burst, as a slow link delivers them."""
        character = key if len(key) == 1 else {"space": " "}.get(key)
        self.app.post_message(Key(_character_to_key(key) if len(key) == 1 else key, character))

    async def handled(self):
        await self.until(lambda: not self.app.message_queue_size)
        await asyncio.wait_for(self.app.keyboard.waiting.join(), PATIENCE)

    async def written(self):
        return await self.ask(lambda session: session.text())

    async def ask(self, question):
        answers = []
        self.app.playground.driver.ask(question, answers.append)
        await self.until(lambda: answers)
        return answers[0]

    async def settle(self):
        """Wait until the model's thread has done all that was asked, and shown it."""
        for _ in range(2):
            await self.ask(lambda session: None)


@asynccontextmanager
async def playing(*sources, size=(120, 40), term="xterm-256color"):
    """The app has the colours of this kind of terminal, whichever the tests are run in."""
    with mock.patch.dict(os.environ, TERM=term, COLORTERM=""):
        app = Nextword([str(source) for source in sources])
    log = logging.getLogger("nextword")
    handler = logging.Handler()
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    try:
        async with app.run_test(size=size) as pilot:
            user = User(app, pilot)
            handler.emit = lambda record: user.faults.append(handler.format(record))
            await user.until(lambda: user.view and app.playground.training.listings)
            yield user
    finally:
        log.removeHandler(handler)
    assert not user.faults, user.faults[0]
