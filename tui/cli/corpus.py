"""The command that shows how a text is read."""

from dataclasses import asdict
from typing import Any

import click

from engine.corpus.reading import Reading
from engine.corpus.remarks import Skipped
from engine.corpus.summary import Summary
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import flags, json_flag, paths

_PREVIEW_LINES = 6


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
        output.emit(_record(summary))
        output.remark(*summary.damage, *map(Skipped, summary.skipped))
        return
    from tui.drawing.corpus import facts, preview
    from tui.drawing.style import MUTED, line

    remarks = [line((str(remark), MUTED)) for remark in summary.remarks]
    output.draw(*facts(summary), *remarks, "", *preview(summary, output.console().width, _PREVIEW_LINES))


def _record(summary: Summary) -> dict[str, Any]:
    record = asdict(summary)
    for internal in ("reading", "scheme", "read_at", "valid_source", "split_fingerprint"):
        del record[internal]
    scheme = asdict(summary.scheme)
    record["token_kind"] = scheme.pop("tokens")  # `tokens` is the count
    return record | scheme | {"settings": asdict(summary.scheme)}
