"""The commands that run the lab's experiments, and write its report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from engine.base.messages import _, sentences
from engine.corpus.reading import OPENING, Reading
from engine.lab.experiments import EXPERIMENTS
from engine.lab.result import Result
from engine.lab.settings import DEFAULT_REPORT, LabSettings, ReportSettings
from engine.lab.tasks.definitions import TaskSettings
from engine.lab.tasks.experiment import TaskRow, tasks
from engine.plots.saving import check_picture_path, save_plots
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.help_page import Group
from tui.cli.options import F, examples, explained_examples, flags, json_flag, model_names, path_flag
from tui.lab.chart import draw_bars
from tui.lab.drawing import result_table, side_by_side
from tui.style import MUTED, fit, line, wrap
from tui.widgets.plot import draw_plot

_PLOT_WIDTH, _PLOT_HEIGHT = 80, 16
_EXAMPLES = {  # not a message
    "nextword lab decoding lstm": _("greedy, beam search and sampling against real text"),
    "nextword lab sparsity kn": _("n-grams of orders 1 to 8 on its corpus"),
    "nextword lab memory kn rnn lstm": _("how much context each one uses"),
    "nextword lab units lstm": _("the neurons that track quotes, or the place in a line"),
    "nextword lab tasks --task copy": _("train a small model of each kind to copy"),
}


def _text_flag(command: F) -> F:
    command = flags(Reading, only=OPENING)(command)
    return path_flag("--text", _("Use this text as the test set."))(command)


def _plot_flags(command: F) -> F:
    command = click.option("--force", is_flag=True, help=_("Overwrite that file if it exists."))(command)
    return path_flag("--plot", _("Save the plots in this .svg or .png file too."))(command)


@click.command(
    "compare",
    help=_("Rank models on one test set. Their samples are shown side by side."),
    epilog=examples("nextword compare bigram kn lstm"),  # not a message
)
@model_names
@_text_flag
@flags(LabSettings)
@_plot_flags
@json_flag
def compare_command(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    _run("compare", names, options, as_json)


lab_command = Group("lab", help=_("Run an experiment."), epilog=explained_examples(_EXAMPLES))


def _experiment_command(name: str) -> click.Command:
    @click.command(name, help=_(EXPERIMENTS[name].question))
    @model_names
    @_text_flag
    @flags(LabSettings)
    @_plot_flags
    @json_flag
    def command(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
        _run(name, names, options, as_json)

    return command


for _name in EXPERIMENTS:
    lab_command.add_command(_experiment_command(_name))
_word_flag = click.option(
    "--word",
    multiple=True,
    help=_("Also find a neuron that responds to this word or punctuation mark. May be repeated."),
)
_word_flag(lab_command.commands["units"])


@lab_command.command(
    "tasks", help=_("What can each kind of model learn to do? With no --task, all three are run.")
)
@flags(TaskSettings)
@_plot_flags
@json_flag
def tasks_command(as_json: bool, **options: Any) -> None:
    save_plots_of = _plot_saver(options)
    settings = TaskSettings(**options)
    with output.live() as (progress, show_above):
        results = tasks(settings, progress, lambda result: show_above(_table_and_plots(result)))
    for result in results:
        if as_json:
            _emit(result)
        else:
            _draw(result, more=_every_answer(result))
            output.write("")
    save_plots_of(results)


@click.command(
    "report", help=_("Write a Markdown report to hand in, with plots beside it and questions to answer.")
)
@model_names
@path_flag("--out", _("Where to write it."), default=DEFAULT_REPORT, show_default=True)
@click.option(
    "--force", is_flag=True, help=_("Write it and its plots again if they exist. Your answers are kept.")
)
@flags(ReportSettings)
@_text_flag
@flags(LabSettings)
@json_flag
def report_command(names: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    cautions: list[str] = []
    with output.progress_bar() as progress:
        Workspace().report(names, out=out, progress=progress, warn=cautions.append, **options)
    output.note(*cautions)
    if as_json:
        output.emit({"path": out})
    else:
        wrote = _("Wrote {file}, with its plots beside it.", file=out)
        output.write(sentences(wrote, _("Open it in an editor to answer its three questions.")))


def _run(experiment: str, names: tuple[str, ...], options: dict[str, Any], as_json: bool) -> None:
    save_plots_of = _plot_saver(options)
    with output.progress_bar() as progress:
        results = Workspace().lab(experiment, names, progress=progress, **options)
    for result in results:
        if as_json:
            _emit(result)
        else:
            _draw(result)
    save_plots_of(results)


def _plot_saver(options: dict[str, Any]) -> Callable[[Sequence[Result[Any]]], None]:
    """It takes --plot and --force out of the options. A file that will not do is refused before any work."""
    name, force = options.pop("plot"), options.pop("force")
    if name is None:
        return lambda results: None
    path = Path(name).expanduser()
    check_picture_path(path, force, _("Name another, or give --force."))

    def save(results: Sequence[Result[Any]]) -> None:
        plots = [plot for result in results for plot in result.plots]
        output.note(*save_plots(plots, path, overwrite=force), _("Saved the plot in {file}.", file=name))

    return save


def _emit(result: Result[Any]) -> None:
    for row in result.json_rows():
        output.emit(row)
    output.note(*result.notes)


def _draw(result: Result[Any], more: Sequence[Text] = ()) -> None:
    width = output.console().width
    parts: list[Text | Table] = [*_table_and_plots(result), Text(), *more]
    if result.samples_side_by_side:
        parts += side_by_side(result, width)
    for note in result.notes:
        parts += wrap(str(note), width, MUTED)
    parts += wrap(str(result.conclusion), width, "bold")
    output.draw(*parts)


def _table_and_plots(result: Result[Any]) -> list[Text]:
    width = output.console().width
    plot_width = min(width, _PLOT_WIDTH)
    lines = [line((result.title, "bold")), Text(), *result_table(result, width)]
    for plot in result.plots:
        if result.chart and not plot.y_axis:
            lines += [Text(), *draw_bars(result.chart, plot_width)]
        else:
            lines += [Text(), *draw_plot(plot, plot_width, _PLOT_HEIGHT)]
    return lines


def _every_answer(result: Result[TaskRow]) -> list[Text]:
    """The example, with the right answer over each model's."""
    first = result.rows[0]
    rows: list[tuple[str, str]] = [(_("input"), first.question), (_("target"), first.answer)]
    rows += {row.model: row.said for row in result.rows}.items()
    width = max(cell_len(row[0]) for row in rows) + 2
    return [*(line(fit(name, width, MUTED), text) for name, text in rows), Text()]
