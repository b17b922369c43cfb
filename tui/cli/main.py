"""The entry point: settles the language, runs the command, and turns an expected error into one message."""

import gc
import os
import sys

import click

from engine.base.errors import EXPECTED, describe, where_stopped
from engine.base.messages import Message, _, sentences
from engine.base.visible import visible
from engine.machine.threads import limit_numpy_threads
from tui import language
from tui.cli.global_flags import LANGUAGE_FLAG, PLUGIN_FLAG, language_in


def main() -> None:
    # A stream that was closed, as by >&-, leads nowhere. Else the next file opened would take its place.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a terminal that is not UTF-8 shows what it can
    limit_numpy_threads(1)  # more would gain nothing here, and their spinning would hold up torch's
    gc.set_threshold(50_000)  # imports make a great many objects, and no garbage
    status = run(sys.argv[1:])
    gc.freeze()  # nor is there any need to sweep up before leaving
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    if chosen := language_in(arguments):
        language.choose(chosen)
    else:
        language.speak_as_usual()
    from tui.cli.root import nextword  # only now, since a command's help is translated on import

    try:
        return int(nextword.main(arguments, "nextword", standalone_mode=False) or 0)
    except click.UsageError as error:
        _complain(_about_usage(error))
        return 2
    except click.Abort as error:
        from engine.machine.processes import INTERRUPTED

        if error.__cause__ and (place := where_stopped(error.__cause__)):
            click.echo(visible(place), err=True)
        return INTERRUPTED
    except EXPECTED as error:
        _complain(str(describe(error)))
        return 1


def _about_usage(error: click.UsageError) -> Message:
    if isinstance(error, click.NoSuchOption) and error.option_name == LANGUAGE_FLAG:
        return _("--ui-language comes before the command, as in `nextword --ui-language zh train …`.")
    if isinstance(error, click.NoSuchOption) and error.option_name == PLUGIN_FLAG:
        return _("--plugin comes before all else, as in `nextword --plugin FILE.py train …`.")
    command = error.ctx.command_path if error.ctx else "nextword"
    problem = Message(error.format_message())
    if problem.endswith("."):  # click adds some full stops of its own
        problem = _("{reason}.", reason=problem[:-1])
    return sentences(problem, _("See `{command} --help`.", command=command))


def _complain(problem: str) -> None:
    click.echo(f"nextword: {visible(problem, lines=True)}", err=True)  # not a message
