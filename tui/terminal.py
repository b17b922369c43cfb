"""Runs the app in a real terminal, and leaves cleanly however the terminal goes away."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.base.errors import UserError
from engine.base.messages import _
from engine.corpus.reading import Reading
from engine.machine.processes import on_terminate
from engine.machine.terminal import exit_on_hang_up, hide_keyboard, reopen_keyboard

if TYPE_CHECKING:
    from engine.corpus.files.sources import Source


def run_app(names: Sequence[str], reading: Reading) -> int:
    """Returns the app's exit status."""
    if not (sys.stdin and sys.stdout and sys.stdout.isatty()):
        raise _no_terminal()
    sources = _take_keyboard(names)
    if reading.changed() and not sources:
        raise UserError(
            _("{flag} says how to read a text, and none was named.", flag=reading.flags()[0]),
            _("Name a text."),
        )
    # A dropped link could not switch kitty's key codes off again, and the local shell would keep them.
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    for stale in ("COLUMNS", "LINES"):  # if exported, they would override the window's real size
        os.environ.pop(stale, None)
    sys.setswitchinterval(0.001)  # how long a busy model thread may keep a key waiting
    os.environ.setdefault("TEXTUAL_FPS", "240")  # how soon a change is sent; the driver sets how often
    keyboard = hide_keyboard()
    gc.disable()  # until the first frame, before which there is hardly any garbage
    from tui.app import Nextword

    app = Nextword(sources, reading)
    exit_on_hang_up(keyboard)  # all is saved as it changes, so a hang-up may simply kill the app
    on_terminate(app.exit)
    app.run(mouse=False)
    return app.return_code or 0


def _take_keyboard(names: Sequence[str]) -> "list[Source]":
    """Read a piped text, if there is one, and then make the terminal the standard input."""
    sources: list[Source] = list(names)
    if not sys.stdin.isatty() or "-" in names:
        from engine.corpus.files.sources import Piped

        if "-" in names or not names:
            piped = Piped.stdin()
            sources = [piped if name == "-" else name for name in names]
            if not names and piped.data:
                sources = [piped]
        try:
            reopen_keyboard()
        except OSError:
            raise _no_terminal() from None
    return sources


def _no_terminal() -> UserError:
    return UserError(
        _("The playground needs a terminal."),
        _("Over SSH, use `ssh -t`. For scripts, `nextword --help` lists the commands."),
    )
