"""A seeded monkey at the keyboard."""

import asyncio
import random
import string

from textual import events
from textual.geometry import Size

from engine import Workspace
from engine.corpus.files.named import NAMED as NAMED_CORPORA
from tests.support.games import CORRECT
from tests.support.pilot import playing
from tests.support.processes import PATIENCE
from tests.support.texts import TINY
from tui.app import Nextword

NAMED = [
    "up",
    "down",
    "left",
    "right",
    "enter",
    "enter",
    "space",
    "tab",
    "backspace",
    "home",
    "end",
    "pagedown",
    "pageup",
]
# Not q, which quits; nor / and ~, with which it could name a file outside its own folder.
TYPED = [c for c in string.ascii_lowercase + "123456789:0BCEFGHIJKLMNOPQRSTUVWXY@#_*?+-,.<>[é猫" if c != "q"]
SIZES = [(120, 40), (80, 24), (200, 60), (110, 30), (40, 10), (3, 2)]


async def test_five_thousand_keys_bring_no_traceback_and_no_hang(adopt, write, monkeypatch):
    adopt("bigram", "lstm", "transformer", "feedforward", "mix", "list-kn")
    write(TINY)
    write(CORRECT, "homework.py")
    for name in NAMED_CORPORA.keys() - {"starter"}:  # it is to download nothing
        monkeypatch.delitem(NAMED_CORPORA, name)
    start = Workspace.start

    def start_briefly(workspace, *sources, **options):
        """What is under test is the screen, so a network gets no minute of the suite's time."""
        return start(workspace, *sources, name=options.get("name"), order=2)

    monkeypatch.setattr(Workspace, "start", start_briefly)
    monkeypatch.setattr(Workspace, "resume", lambda *_, **__: False)
    import_model = Workspace.import_model
    monkeypatch.setattr(Workspace, "import_model", lambda workspace, _, **__: import_model(workspace, "none"))
    monkeypatch.setattr(Nextword, "action_quit", lambda app: None)  # the palette has that too
    rng = random.Random(0)
    async with playing() as user:
        app = user.app
        for _ in range(5000):
            if rng.random() < 0.005:
                size = Size(*rng.choice(SIZES))
                app._driver._size = tuple(size)
                app.post_message(events.Resize(size, size))
            roll = rng.random()
            key = "escape" if roll < 0.2 else rng.choice(NAMED if roll < 0.6 else TYPED)
            user.send(key)
            await asyncio.sleep(0)
            await asyncio.wait_for(app.keyboard.waiting.join(), PATIENCE)
        await user.pilot.resize_terminal(120, 40)
        while len(app.screen_stack) > 1:
            await user.press("escape")
        await user.press("3", "escape", "escape")
        await user.paste("The end")
        await user.until("▌")
        assert (await user.written()).lower() == "the end"
