"""The commands that start, follow, pause and resume a run, and how they report on it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from engine.base.errors import UserError
from engine.base.formatting import at_least_one_percent
from engine.base.messages import N_, Message, _, ngettext, sentences
from engine.base.settings import specs
from engine.corpus.reading import Reading
from engine.corpus.summary import Summary
from engine.library.curves import Baselines, learning_curves
from engine.library.listing import Listing, looks_of
from engine.runs.request import training_specs
from engine.store.events import Checkpoint
from engine.training.job import CommonSettings
from engine.training.schedule import Budget
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import (
    ABOUT_CORPUS,
    examples,
    flags,
    flags_for,
    json_flag,
    model_name,
    only_given,
    paragraphs,
    path_flag,
    paths,
)
from tui.training.status import outcome, sizes, still_training

_detach_flag = click.option("--detach", is_flag=True, help=_("Return at once, and leave it training."))
_ABOUT_MODEL = sentences(
    training_specs()["model"].help, _("The default is ngram. A plug-in's class goes by its name.")
)


def _kinds(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [kind for kind in training_specs()["model"].choices if kind.startswith(typed)]


@click.command(
    "train",
    help=paragraphs(_("Train a model in the background, and follow it. Ctrl+c pauses it."), ABOUT_CORPUS),
    epilog=examples("""
        nextword train book.txt --name kn
        nextword train book.txt --name bigram --order 2 --smoothing add
        nextword train book.txt --name lstm --model lstm --seconds 120
        nextword train letters.txt --name mine --from lstm
    """),  # not a message
)
@paths("sources", "CORPUS...")
@click.option("--name", help=_("What to call the model."))
@click.option("--model", metavar="KIND", shell_complete=_kinds, help=_ABOUT_MODEL)
@click.option("--from", "from_", metavar="NAME", help=_("Fine-tune a copy of this network, the base model."))
@flags_for(spec for spec in training_specs().values() if spec.name != "model")
@flags(Budget, Reading)
@path_flag("--valid", _("Use this text as the validation set, and train on all of the corpus."))
@_detach_flag
@json_flag
def train_command(sources: tuple[str, ...], detach: bool, as_json: bool, **options: Any) -> None:
    workspace = Workspace()
    with output.progress_bar() as progress:
        name = workspace.start(*sources, progress=progress, **only_given(options))
    _attend(workspace, name, detach, as_json, introduce=True)


@click.command(
    "resume",
    help=_("Resume training from the last checkpoint. With a budget, train for that much longer."),
    epilog=examples("""
        nextword resume lstm
        nextword resume lstm --seconds 300
    """),  # not a message
)
@model_name
@flags(Budget)
@click.option(
    "--device",
    type=click.Choice(specs(CommonSettings)["device"].choices),
    help=_("Resume on another device, such as the CPU."),
)
@_detach_flag
@json_flag
def resume_command(name: str, detach: bool, as_json: bool, **options: Any) -> None:
    workspace = Workspace()
    resumed = workspace.resume(name, **options)
    if not resumed:
        hint = _("A network trains for longer with --seconds, --epochs or --steps.")
        output.note(sentences(_("{name} has already finished.", name=name), hint))
    _attend(workspace, name, detach and resumed, as_json)


@click.command("watch", help=_("Follow a model's training. Ctrl+c leaves it running."))
@model_name
@json_flag
def watch_command(name: str, as_json: bool) -> None:
    workspace = Workspace()
    try:
        report_outcome(_follow(workspace, name), as_json)
    except KeyboardInterrupt:
        output.note(still_training(name))


@click.command("stop", help=_("Save a checkpoint of a model in training, and pause it."))
@model_name
@json_flag
def stop_command(name: str, as_json: bool) -> None:
    workspace = Workspace()
    if workspace.stop(name):
        report_outcome(workspace.wait(name), as_json)
    elif as_json:
        output.emit(model_record(workspace.listing(name)))
    else:
        output.note(_("{name} is not training.", name=name))


def model_record(listing: Listing) -> dict[str, Any]:
    """A model as `--json` gives it."""
    return {
        "name": listing.name,
        "kind": listing.kind,
        "status": listing.status,
        "valid_perplexity": listing.run.valid_perplexity,
        "valid_text": listing.valid_text,
        "seconds": listing.seconds,
        "corpus": listing.corpus.name if listing.corpus else None,
        "sizes": listing.run.sizes,
        "problem": listing.problem,
        "notes": list(dict.fromkeys([*listing.run.notes, *listing.caveats])),
    }


def report_outcome(listing: Listing, as_json: bool) -> None:
    """Say how a run ended. One that failed is an error."""
    name = listing.name
    if listing.problem and not listing.needs_plugin:
        raise UserError(_("{name} failed.", name=name), listing.problem.with_flags())
    resume = _("`nextword resume {name}` continues from its last checkpoint.", name=name)
    if listing.status == "interrupted":
        raise UserError(
            _("The worker of {name} was killed, or ran out of memory or disk.", name=name), resume
        )
    headline, *notes = outcome(listing)
    if as_json:
        output.emit(model_record(listing))
        if listing.run.valid_perplexity is None or listing.warning:
            output.note(headline)
    elif listing.run.sizes and not listing.problem:
        output.write(_("{outcome} ({settings})", outcome=str(headline), settings=sizes(listing)))
    else:
        output.write(str(headline))
    output.note(*notes)
    if listing.status == "paused":
        output.note(resume)


def _attend(workspace: Workspace, name: str, detach: bool, as_json: bool, *, introduce: bool = False) -> None:
    """Follow a run that has just been started, or leave it training. Ctrl+c pauses it."""
    try:
        listing = workspace.listing(name)
        if introduce and listing.corpus:
            output.note(_introduction(listing.corpus), *listing.corpus.remarks)
        if not detach:
            report_outcome(_follow(workspace, name), as_json)
            return
    except KeyboardInterrupt:
        output.note(_("Pausing {name}…", name=name))
        workspace.stop(name)
        report_outcome(workspace.wait(name), as_json)
        raise
    if as_json:
        output.emit(model_record(listing))
    output.note(still_training(name))


def _introduction(corpus: Summary) -> Message:
    return ngettext(
        "{name} ({format}) is read as {segmentation}: {count:,} token, vocabulary {vocabulary:,}.",
        "{name} ({format}) is read as {segmentation}: {count:,} tokens, vocabulary {vocabulary:,}.",
        corpus.tokens,
        name=corpus.name,
        format=corpus.saved_as,
        segmentation=corpus.scheme.label,
        vocabulary=corpus.vocabulary,
    )


def _follow(workspace: Workspace, name: str) -> Listing:
    """Show the run until its worker has gone: live on a terminal, and otherwise as lines of a log."""
    workspace.listing(name)  # before anything is shown: msgspec can swallow a ctrl+c as it first meets a type
    display = _live_display(workspace, name) if sys.stderr.isatty() else _log_display(name)
    with display as show:
        for listing in workspace.follow(name):
            show(listing)
    return listing


@contextmanager
def _log_display(name: str) -> Iterator[Callable[[Listing], None]]:
    logged_steps: set[int] = set()

    def log(listing: Listing) -> None:
        for point in listing.run.curve:
            if point.train_loss is not None and point.step not in logged_steps:
                logged_steps.add(point.step)
                output.note(_losses(point))

    output.note(_("Waiting for {name}…", name=name))
    yield log


def _losses(point: Checkpoint) -> Message:
    if point.valid_loss is None:
        template = N_("step {step}: training loss {train:.3f}")
    elif point.valid_share == 1:
        template = N_("step {step}: training loss {train:.3f}, validation loss {valid:.3f}")
    else:
        template = N_(
            "step {step}: training loss {train:.3f}, "
            "validation loss {valid:.3f} on {share:.0%} of the validation set"
        )
    share = at_least_one_percent(point.valid_share)
    return _(template, step=point.step, train=point.train_loss, valid=point.valid_loss, share=share)


@contextmanager
def _live_display(workspace: Workspace, name: str) -> Iterator[Callable[[Listing], None]]:
    from rich.console import Group
    from rich.live import Live

    from tui.style import fit, line
    from tui.training import drawing
    from tui.widgets.plot import draw_plot

    screen = output.console(stderr=True)
    listings = workspace.models()
    baselines = Baselines(workspace.home)
    shown = None

    def draw(listing: Listing) -> None:
        nonlocal shown
        if listing.run == shown:
            return
        shown = listing.run
        width = min(screen.width, 80)
        plot_height = min(screen.height - 6, 14)
        curves = learning_curves(name, listing.run, baselines.of(listing, listings), looks_of(listings))
        lines = draw_plot(curves, width, plot_height) if curves else []
        lines.append(drawing.progress(listing, width))
        lines.append(line((f"{name}: ", "bold"), drawing.activity(listing)))
        curve = listing.run.curve
        if curve and curve[-1].step > 0:
            lines.append(fit(f"“{curve[-1].sample}”", width, "italic"))
        live.update(Group(*lines), refresh=True)

    with Live(console=screen, auto_refresh=False, transient=True) as live:
        yield draw
