"""The command that opens the playground."""

import difflib
import os
import sys
from contextlib import suppress
from typing import Any, cast

import click

from engine.base.errors import UserError
from engine.base.messages import _
from engine.corpus.reading import Reading
from tui.cli import output
from tui.cli.options import flags, paths
from tui.terminal import run_app
from tui.training.status import still_training

_SIMILAR = 0.75  # enough for a slip of one letter in a command of four


@click.command("play", help=_("Open the playground. This is what `nextword` alone does."))
@paths("sources", "[CORPUS]...", required=False)
@flags(Reading)
def play_command(sources: tuple[str, ...], **reading: Any) -> None:
    if sources and not os.path.exists(sources[0]):
        _refuse_if_misspelt_command(sources[0])
    status = run_app(sources, Reading(**reading))

    from engine.store.home import Home

    with suppress(OSError):
        home = Home()
        for name in home.names():
            if home.folder(name).is_locked():
                output.note(still_training(name))
    sys.stdout.flush()
    os._exit(status)  # a cancelled job's thread may be deep in torch, which would abort a normal exit


def _refuse_if_misspelt_command(word: str) -> None:
    root = click.get_current_context().find_root()
    commands = cast(click.Group, root.command).list_commands(root)
    if similar := difflib.get_close_matches(word, commands, n=1, cutoff=_SIMILAR):
        cause = _("There is no command or file called {name}.", name=word)
        raise UserError(cause, _("Did you mean `nextword {command}`?", command=similar[0]))
