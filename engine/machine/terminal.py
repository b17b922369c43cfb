"""The terminal as the system sees it: which descriptor has the keyboard, and what a hang-up does."""

import os
import signal
import sys
import threading
import time

from engine.machine.processes import HUNG_UP

_POLL_SECONDS = 0.5


def reopen_keyboard() -> None:
    """Make the terminal of standard output the standard input too, after a pipe. It may raise OSError."""
    os.dup2(os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR), 0)


def hide_keyboard() -> int:
    """Move the terminal off descriptor 0, where a plug-in or a program that it starts could take its keys.

    Returns the new descriptor. `sys.__stdin__`, which is what Textual reads, follows it.
    """
    keyboard = os.dup(0)
    vars(sys)["__stdin__"] = os.fdopen(keyboard)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return keyboard


def exit_on_hang_up(keyboard: int) -> None:
    """End the process at once when the terminal goes. A graceful exit would hang on a stalled link."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

    def watch() -> None:  # for where the signal never arrives
        while os.isatty(keyboard):
            time.sleep(_POLL_SECONDS)
        os._exit(HUNG_UP)

    threading.Thread(target=watch, daemon=True).start()
