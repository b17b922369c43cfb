"""The command `nextword`: its own flags, and the commands under it."""

import importlib
import os
from typing import Any

import click

from engine.base.messages import _
from engine.machine.memory import keep_freed_memory
from engine.machine.threads import half_the_cores, limit_spinning, limit_torch_threads
from tui.cli.global_flags import LANGUAGE_CHOICES, LANGUAGE_FLAG, PLUGIN_FLAG, before_command, lacks_value
from tui.cli.help_page import Group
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


class Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> Any:
        if name not in COMMANDS:
            return None
        module = importlib.import_module(f"tui.cli.{COMMANDS[name]}")
        return getattr(module, f"{name}_command")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Anything that is not a command is a text for the playground."""
        first = len(before_command(args))
        names_command = first < len(args) and args[first] in (*COMMANDS, "-h", "--help", "--version")
        if not names_command and not ctx.resilient_parsing and not lacks_value(args):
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
    LANGUAGE_FLAG,
    type=click.Choice(LANGUAGE_CHOICES),
    expose_value=False,  # it has been obeyed before this module was imported
    help=_("The language of the interface, which is remembered. auto follows the locale. It comes first."),
)
@click.option(
    PLUGIN_FLAG,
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
