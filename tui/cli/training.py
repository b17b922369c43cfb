"""The commands that start, follow, pause and resume a run."""

from typing import Any

import click

from engine.base.settings import specs
from engine.corpus.reading import Reading
from engine.runs.settings import training_specs
from engine.training.budget import Budget
from engine.training.job import CommonSettings
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.following import conclude, follow, record
from tui.cli.options import flags, flags_for, json_flag, model_name, only_given, path_flag, paths
from tui.training.status import still_training

_detach_flag = click.option("--detach", is_flag=True, help="Return at once, and leave it training.")
_ABOUT_MODEL = f"{training_specs()['model'].help} The default is ngram. A plug-in's class goes by its name."


def _kinds(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [kind for kind in training_specs()["model"].choices if kind.startswith(typed)]


@click.command("train")
@paths("sources", "CORPUS...")
@click.option("--name", help="What to call the model.")
@click.option("--model", metavar="KIND", shell_complete=_kinds, help=_ABOUT_MODEL)
@click.option("--from", "from_", metavar="NAME", help="Go on from this network, which stays as it is.")
@flags_for(spec for spec in training_specs().values() if spec.name != "model")
@flags(Budget, Reading)
@path_flag("--valid", "Validate on this text, and train on all of the corpus.")
@_detach_flag
@json_flag
def train_command(sources: tuple[str, ...], detach: bool, as_json: bool, **options: Any) -> None:
    """Train a model in the background, and follow it. Ctrl+c pauses it.

    A CORPUS is a file, a folder, a corpus's name, or - for standard input.

    \b
      nextword train book.txt --name kn
      nextword train book.txt --name bigram --order 2 --smoothing add
      nextword train book.txt --name lstm --model lstm --seconds 120
      nextword train letters.txt --name mine --from lstm
    """
    workspace = Workspace()
    with output.progress_bar() as progress:
        name = workspace.start(*sources, progress=progress, **only_given(options))
    _attend(workspace, name, detach, as_json, introduce=True)


@click.command("resume")
@model_name
@flags(Budget)
@click.option(
    "--device",
    type=click.Choice(specs(CommonSettings)["device"].choices),
    help="Go on training somewhere else.",
)
@_detach_flag
@json_flag
def resume_command(name: str, detach: bool, as_json: bool, **options: Any) -> None:
    """Go on from the last checkpoint. With a budget, train for that much longer.

    \b
      nextword resume lstm
      nextword resume lstm --seconds 300
    """
    workspace = Workspace()
    resumed = workspace.resume(name, **options)
    if not resumed:
        output.remark(
            f"{name} has already finished. A network trains for longer with --seconds, --epochs or --steps."
        )
    _attend(workspace, name, detach and resumed, as_json)


@click.command("watch")
@model_name
@json_flag
def watch_command(name: str, as_json: bool) -> None:
    """Follow a model's training. Ctrl+c leaves it running."""
    workspace = Workspace()
    try:
        conclude(follow(workspace, name), as_json)
    except KeyboardInterrupt:
        output.remark(still_training(name))


@click.command("stop")
@model_name
@json_flag
def stop_command(name: str, as_json: bool) -> None:
    """Have a model's worker save and pause."""
    workspace = Workspace()
    if workspace.stop(name):
        conclude(workspace.wait(name), as_json)
    elif as_json:
        output.emit(record(workspace.listing(name)))
    else:
        output.remark(f"{name} is not training.")


def _attend(workspace: Workspace, name: str, detach: bool, as_json: bool, *, introduce: bool = False) -> None:
    try:
        listing = workspace.listing(name)
        corpus = listing.corpus
        if introduce and corpus:
            read = f"{corpus.name} ({corpus.saved_as}) is read as {corpus.scheme}"
            output.remark(
                f"{read}: {corpus.tokens:,} tokens, vocabulary {corpus.vocabulary:,}.", *corpus.remarks
            )
        if not detach:
            conclude(follow(workspace, name), as_json)
            return
    except KeyboardInterrupt:
        output.remark(f"Pausing {name}…")
        workspace.stop(name)
        conclude(workspace.wait(name), as_json)
        raise
    if as_json:
        output.emit(record(listing))
    output.remark(still_training(name))
