"""The entry point: finds the command, and turns an expected error into one message."""

import gc
import importlib
import os
import sys
from typing import Any

import click

from engine.base.errors import EXPECTED, describe, where_stopped
from engine.base.messages import Message, _, sentences
from engine.base.visible import visible
from engine.machine.memory import keep_freed_memory
from engine.machine.threads import half_the_cores, limit_numpy_threads, limit_spinning, limit_torch_threads
from tui.cli.options import explained_examples, paragraphs, unwrapped

#: Each command, with the module that defines it.
COMMANDS = {
    "play": "play",
    "corpus": "corpus",
    **dict.fromkeys(["train", "watch", "stop", "resume"], "training"),
    "history": "history",
    **dict.fromkeys(["models", "delete", "mix", "import", "export"], "models"),
    **dict.fromkeys(["next", "generate"], "generation"),
    **dict.fromkeys(["eval", "neighbours", "score", "counts"], "evaluation"),
    "check": "plugins",
    **dict.fromkeys(["homework", "grade"], "homework"),
    **dict.fromkeys(["compare", "lab", "report"], "lab"),
}

_EXAMPLES = {  # not a message
    "nextword": _("open the playground"),
    "nextword book.txt": _("open it on your own text"),
    "nextword train book.txt --name kn": _("train an n-gram model"),
    "nextword train book.txt --name lstm --model lstm": "",
    'nextword generate lstm --prompt "It was" --temperature 0.8': "",
    "nextword compare kn lstm": "",
    "nextword --plugin mine.py train book.txt --model MyBigram": "",
}
_COMPLETION = unwrapped(
    _("Shell completion (for zsh or fish, put its name in the place of bash):"),
    ['eval "$(_NEXTWORD_COMPLETE=bash_source nextword)"'],  # not a message
)
_STARTING_WORKERS = ("play", "train", "resume")  # a worker inherits settings, and would rather choose its own
_SPINS = 3000


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> Any:
        if name not in COMMANDS:
            return None
        module = importlib.import_module(f"tui.cli.{COMMANDS[name]}")
        return getattr(module, f"{name}_command")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Anything that is not a command is a text for the playground."""
        first = 0  # after any plug-ins
        while first < len(args) and args[first].partition("=")[0] == "--plugin":
            first += 1 if "=" in args[first] else 2
        names_command = first < len(args) and args[first] in (*COMMANDS, "-h", "--help", "--version")
        if not names_command and not ctx.resilient_parsing and first <= len(args):
            args = [*args[:first], "play", *args[first:]]
        return super().parse_args(ctx, args)


@click.group(
    "nextword",
    cls=Commands,
    help=paragraphs(
        _("A terminal playground for text generation before the Transformer."),
        _("With no command, it opens the playground, on any texts that are named."),
    ),
    epilog=paragraphs(explained_examples(_EXAMPLES), _COMPLETION),
    subcommand_metavar="[CORPUS... | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(
    package_name="nextword", message="nextword %(version)s", help=_("Show the version and exit.")
)
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(readable=False),
    metavar="FILE.py",
    help=_("Run this file, and make each model in it a kind. It comes first, and may be repeated."),
)
@click.pass_context
def nextword(context: click.Context, plugins: tuple[str, ...]) -> None:
    if context.invoked_subcommand == "play":
        limit_torch_threads(half_the_cores())  # before a plug-in can import torch
    else:
        keep_freed_memory()
    if context.invoked_subcommand not in _STARTING_WORKERS:
        limit_spinning(_SPINS)
    if context.invoked_subcommand != "check" and (plugins or os.environ.get("NEXTWORD_PLUGINS")):
        from engine.workspace import Workspace

        Workspace(plugins=plugins)  # they stay plugged in for the whole process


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
    if isinstance(error, click.NoSuchOption) and error.option_name == "--plugin":
        return _("--plugin comes before all else, as in `nextword --plugin FILE.py train …`.")
    command = error.ctx.command_path if error.ctx else "nextword"
    return sentences(Message(error.format_message()), _("See `{command} --help`.", command=command))


def _complain(problem: str) -> None:
    click.echo(f"nextword: {visible(problem, lines=True)}", err=True)  # not a message
