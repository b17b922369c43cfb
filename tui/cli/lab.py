"""The commands that run the lab's experiments, and write its report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from engine.corpus.reading import Reading
from engine.evaluation.lab import EXPERIMENTS
from engine.evaluation.report import DEFAULT_PATH, report
from engine.evaluation.result import Result
from engine.evaluation.trial import Effort, Trial
from engine.store.files import check_unused, write_new
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import F, flags, json_flag, model_names, path_flag
from tui.drawing.ink import MUTED, line, wrap
from tui.drawing.plot import draw_plot
from tui.drawing.results import result_table, side_by_side

T = TypeVar("T")


def _text_flag(command: F) -> F:
    command = flags(Reading, only=("encoding",))(command)
    return path_flag("--text", "Test on this instead of the held-out text.")(command)


@click.command("compare")
@model_names
@_text_flag
@flags(Effort)
@json_flag
def compare_command(as_json: bool, **options: Any) -> None:
    """Rank models on one test text, and show their samples side by side.

    \b
      nextword compare bigram kn lstm
    """
    _show(_run(EXPERIMENTS["compare"].run, **options), as_json)


@click.command("lab")
@click.argument("experiment", type=click.Choice(list(EXPERIMENTS)))
@model_names
@_text_flag
@flags(Effort)
@json_flag
def lab_command(experiment: str, as_json: bool, **options: Any) -> None:
    """Run an experiment.

    \b
      nextword lab decoding lstm        greedy, beam and sampling against real text
      nextword lab sparsity kn          n-grams of orders 1 to 8 on its corpus
      nextword lab memory kn rnn lstm   how much context each one uses
    """
    _show(_run(EXPERIMENTS[experiment].run, **options), as_json)


@click.command("report")
@model_names
@path_flag("--out", "Where to write it.", default=DEFAULT_PATH, show_default=True)
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@_text_flag
@flags(Effort)
@json_flag
def report_command(out: str, force: bool, as_json: bool, **options: Any) -> None:
    """Write a Markdown report that ends with a recommendation."""
    if not force:
        check_unused(Path(out), "Name another with --out, or give --force.")
    write_new(Path(out), _run(report, **options), overwrite=force)
    if as_json:
        output.emit({"path": out})
    else:
        output.write(f"Wrote {out}.")


def _run(
    experiment: Callable[..., T],
    names: tuple[str, ...],
    text: str | None,
    encoding: str | None,
    **effort: Any,
) -> T:
    workspace = Workspace()
    trial = Trial(Effort(**effort), workspace.given_text(text, encoding))
    with output.progress_bar() as progress:
        return experiment([workspace.load(name) for name in dict.fromkeys(names)], trial, progress)


def _show(results: list[Result], as_json: bool) -> None:
    for result in results:
        if as_json:
            for row in result.rows:
                output.emit(row | {"conclusion": result.conclusion, "tested_on": result.tested_on})
            output.remark(*result.notes)
            continue
        width = output.console().width
        plots = [each for plot in result.plots for each in (line(), *draw_plot(plot, min(width, 80), 14))]
        samples = side_by_side(result, width) if "name" in result.rows[0] else []
        notes = [each for note in result.notes for each in wrap(note, width, MUTED)]
        table = result_table(result, width)
        output.draw(
            line((result.title, "bold")),
            "",
            *table,
            *plots,
            "",
            *samples,
            *notes,
            *wrap(result.conclusion, width, "bold"),
        )
