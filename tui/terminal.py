"""Runs the app in a real terminal, and leaves cleanly however the terminal goes away."""

import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.base.errors import UserError
from engine.corpus.reading import Reading

if TYPE_CHECKING:
    from engine.corpus.files.sources import Source


def run_app(names: Sequence[str], reading: Reading) -> int:
    """Returns the app's exit status."""
    if not (sys.stdin and sys.stdout and sys.stdout.isatty()):
        raise _no_terminal()
    sources = _take_keyboard(names)
    if reading.changed() and not sources:
        raise UserError(f"{reading.flags()[0]} says how to read a text, and none was named.", "Name one.")
    # A dropped link could not switch kitty's key codes off again, and the local shell would keep them.
    os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
    for stale in ("COLUMNS", "LINES"):  # if exported, they would override the window's real size
        os.environ.pop(stale, None)
    sys.setswitchinterval(0.001)  # how long a busy model thread may keep a key waiting
    os.environ.setdefault("TEXTUAL_FPS", "240")  # how soon a change is sent; the driver sets how often
    keyboard = _hide_keyboard()
    from tui.app import Nextword

    app = Nextword(sources, reading)
    # All is saved as it changes, so a hang-up may simply kill the app. A graceful exit would hang
    # on a stalled link, and where SIGHUP never arrives, the thread notices that the terminal is gone.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: app.exit())
    threading.Thread(target=_exit_with_terminal, args=(keyboard,), daemon=True).start()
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
            os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR), 0)
        except OSError:
            raise _no_terminal() from None
    return sources


def _hide_keyboard() -> int:
    """Move the terminal off descriptor 0, where a plug-in or a program that it starts could take its keys."""
    keyboard = os.dup(0)
    vars(sys)["__stdin__"] = os.fdopen(keyboard)  # which is what Textual reads
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return keyboard


def _no_terminal() -> UserError:
    return UserError(
        "The playground needs a terminal.",
        "Over SSH, use `ssh -t`. For scripts, `nextword --help` lists the commands.",
    )


def _exit_with_terminal(keyboard: int) -> None:
    while os.isatty(keyboard):
        time.sleep(0.5)
    os._exit(129)
