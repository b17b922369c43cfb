"""The command that opens the playground."""

import difflib
import os
import sys
from contextlib import suppress
from typing import Any

import click

from engine.base.errors import UserError
from engine.corpus.reading import Reading
from tui.cli.main import COMMANDS
from tui.cli.options import flags, paths
from tui.cli.output import remark
from tui.terminal import run_app
from tui.training.status import still_training

_SIMILAR = 0.75  # enough for a slip of one letter in a command of four


@click.command("play")
@paths("sources", "[CORPUS]...", required=False)
@flags(Reading)
def play_command(sources: tuple[str, ...], **reading: Any) -> None:
    """Open the playground. This is what `nextword` alone does."""
    if sources and not os.path.exists(sources[0]):
        similar = difflib.get_close_matches(sources[0], COMMANDS, n=1, cutoff=_SIMILAR)
        if similar:
            cause = f"There is no command or file called {sources[0]}."
            raise UserError(cause, f"Did you mean `nextword {similar[0]}`?")
    status = run_app(sources, Reading(**reading))

    from engine.store.home import Home

    with suppress(OSError):
        home = Home()
        for name in home.names():
            if home.folder(name).is_locked():
                remark(still_training(name))
    sys.stdout.flush()
    os._exit(status)  # a cancelled job's thread may be deep in torch, which would abort a normal exit
