"""The commands that set the homework, and mark it."""

import shlex
from typing import Any

import click

from engine.base.messages import _, sentences
from engine.homework.limits import Limits
from engine.homework.marks import tabulate_marks
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import examples, flags, json_flag, paragraphs, path, path_flag


@click.command(
    "homework",
    help=paragraphs(
        _("Write the file to start the homework from."),
        _("It has the three exercises, and the classes and functions to fill in. Nothing is overwritten."),
    ),
    epilog=examples("nextword homework my-homework"),  # not a message
)
@path("folder", "FOLDER")
@json_flag
def homework_command(folder: str, as_json: bool) -> None:
    file = Workspace().homework(folder)
    if as_json:
        output.emit({"path": str(file)})
    else:
        command = shlex.join(["nextword", "check", str(file)])
        output.write(
            sentences(_("Wrote {file}.", file=file), _("Fill it in, and run `{command}`.", command=command))
        )


@click.command(
    "grade",
    help=paragraphs(
        _("Mark a folder of homework: each .py file in it, or in a folder inside it."),
        _("The submissions are programs, and run with all your rights. The manual says how to contain them."),
    ),
    epilog=examples("nextword grade class --csv marks.csv"),  # not a message
)
@path("folder", "FOLDER")
@path_flag("--csv", _("Save the marks and the feedback in this file too, for a spreadsheet."))
@click.option("--force", is_flag=True, help=_("Overwrite that file if it exists."))
@flags(Limits)
@json_flag
def grade_command(folder: str, as_json: bool, **options: Any) -> None:
    with output.progress_bar() as bar:
        marks = Workspace().grade(folder, progress=output.or_in_lines(bar), **options)
    if as_json:
        for mark in marks:
            output.emit(mark.to_json())
    else:
        table = tabulate_marks(marks)
        output.draw_table(table)
        if table.footer:
            output.write("\n" + table.footer)
    saved = _("Saved the marks, with each mistake, in {file}.", file=options["csv"])
    advice = _("--csv saves each mistake too, and `nextword check FILE.py` shows those of one.")
    output.note(*marks.notes, saved if options["csv"] else advice)
