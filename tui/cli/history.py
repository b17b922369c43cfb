"""The command that lists a run's checkpoints, and plots its curves or lays them over other runs'."""

from collections.abc import Sequence
from pathlib import Path

import click

from engine.base.errors import UserError
from engine.base.formatting import file_size
from engine.base.messages import _, sentences
from engine.base.wrapping import cell_width
from engine.library.curves import Baselines, gradient_curve, learning_curves
from engine.library.history import CheckpointRow, caveat, tabulate_history, verdict
from engine.library.listing import Listing, looks_of
from engine.library.overlay import AXES, overlay
from engine.plots.plot import Plot
from engine.plots.saving import check_picture_path, save_plots
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import examples, json_flag, model_names, path_flag

_KEYS = ["model", "step", "epoch", "seconds", "train_perplexity", "valid_perplexity", "gradient_norm"]
_KEYS += ["sample", "best", "kept", "copied"]
_NARROWEST_SAMPLE = 40  # cells; with fewer left, each sample has a line of its own


@click.command(
    "history",
    help=_("List a run's checkpoints, each with its perplexities and a sample."),
    epilog=examples("""
        nextword history lstm
        nextword generate lstm --at 0
        nextword history tuned plain --plot runs.png --by seconds
    """),  # not a message
)
@model_names
@path_flag("--plot", _("Save the curves as a .png or .svg. Several runs are laid over each other."))
@click.option(
    "--by", type=click.Choice(list(AXES)), default="step", show_default=True, help=_("The plot's x axis.")
)
@click.option("--force", is_flag=True, help=_("Overwrite the file if it exists."))
@click.option("--drop", is_flag=True, help=_("Delete the weights of every checkpoint but the best."))
@json_flag
def history_command(
    names: tuple[str, ...], plot: str | None, by: str, force: bool, drop: bool, as_json: bool
) -> None:
    workspace = Workspace()
    listings = [Listing.of(workspace.home.folder(name)) for name in dict.fromkeys(names)]
    if plot is not None:
        path = Path(plot).expanduser()
        check_picture_path(path, force, _("Choose another name, or give --force."))
        notes = save_plots(_plots(workspace, listings, by), path, overwrite=force)
        output.note(_("Wrote {file}.", file=plot), *notes)
    for listing in listings:
        if drop:
            freed = file_size(workspace.drop_checkpoints(listing.name))
            output.note(
                _("Freed {size} of {model}. Its best checkpoint stays.", size=freed, model=listing.name)
            )
        rows = workspace.history(listing.name)
        if as_json:
            for row in rows:
                output.emit({key: getattr(row, key) for key in _KEYS})
        elif rows and listing.learns_in_steps and not drop:
            _draw(listing, rows)
        if words := caveat(listing):
            output.note(words)


def _plots(workspace: Workspace, runs: Sequence[Listing], by: str) -> list[Plot]:
    for each in runs:
        if not any(point.step for point in each.run.curve):
            raise UserError(
                _("{model} has taken no steps, so it has no curve.", model=each.name), _("Name a network.")
            )
        if getattr(each.run.curve[-1], by) is None:
            cause = _("{model} was trained by a version that logged only its steps.", model=each.name)
            raise UserError(cause, _("Leave out {flag}.", flag="--by"))
    listings = workspace.models()
    looks, (first, *others) = looks_of(listings), runs
    if others or by != "step":
        return overlay(runs, looks, by)
    curves = learning_curves(first.name, first.run, Baselines(workspace.home).of(first, listings), looks)
    return [each for each in (curves, gradient_curve(first.name, first.run, looks)) if each]


def _draw(listing: Listing, rows: Sequence[CheckpointRow]) -> None:
    from tui.style import MUTED, fit, line

    table = tabulate_history(rows)
    numbers = type(table)(table.headings[:-1], [cells[:-1] for cells in table.rows], table.numeric)
    heading, *lines = numbers.as_text().splitlines()
    width, used = output.console().width, max(map(cell_width, lines)) + 2
    drawn = [
        line((sentences(_("{model}:", model=listing.name), verdict(listing.run)), "bold")),
        line((heading, "bold")),
    ]
    for words, cells in zip(lines, table.rows, strict=True):
        if width - used >= _NARROWEST_SAMPLE:
            drawn.append(line(fit(words, used), fit(cells[-1], width - used, MUTED)))
        else:
            drawn += [line(words), line("      ", fit(cells[-1], width - 6, MUTED))]
    output.draw(
        *drawn,
        line(
            (
                _("training and validation are perplexities. ‖gradient‖ is its mean since the row above."),
                MUTED,
            )
        ),
    )
