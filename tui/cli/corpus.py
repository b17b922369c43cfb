"""The command that shows how a text is read."""

from dataclasses import asdict
from typing import Any

import click

from engine.corpus.reading import Reading
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import flags, json_flag, paths


@click.command("corpus")
@paths("sources", "CORPUS...")
@flags(Reading)
@json_flag
def corpus_command(sources: tuple[str, ...], as_json: bool, **reading: Any) -> None:
    """Show how a text is read.

    A CORPUS is a file, a folder, a corpus's name, or - for standard input.

    \b
      nextword corpus book.txt
      nextword corpus poems/ --tokens char --unit line
    """
    with output.progress_bar() as progress:
        summary = Workspace().read(*sources, progress=progress, **reading).summary
    if as_json:
        figures, scheme = asdict(summary), summary.scheme
        for internal in ("reading", "scheme", "read_at", "valid_source", "split_fingerprint"):
            del figures[internal]
        chosen = asdict(scheme)
        output.emit(figures | {"token_kind": chosen.pop("tokens"), **chosen, "settings": asdict(scheme)})
        output.remark(*summary.damage, *(f"Skipped: {reason}" for reason in summary.skipped))
        return
    from tui.drawing.corpus import facts, preview
    from tui.drawing.ink import MUTED, line

    remarks = (line((remark, MUTED)) for remark in summary.remarks)
    output.draw(*facts(summary), *remarks, "", *preview(summary, output.console().width, 6))
