"""The command that shows how a text is read."""

from dataclasses import asdict
from typing import Any

import click

from engine.base.messages import _
from engine.corpus.reading import Reading
from engine.corpus.summary import Summary
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import ABOUT_CORPUS, examples, flags, json_flag, paragraphs, paths

_PREVIEW_LINES = 6


@click.command(
    "corpus",
    help=paragraphs(_("Show how a text is read and tokenised."), ABOUT_CORPUS),
    epilog=examples(r"""
        nextword corpus book.txt
        nextword corpus poems/ --tokens char --unit line
        nextword corpus chat.txt --speaker Ann --units
        nextword corpus paper.txt --strip '\[\d+\]' --dropped
    """),  # not a message
)
@paths("sources", "CORPUS...")
@click.option(
    "--units",
    is_flag=True,
    help=_("Print each sequence, such as each sentence, as a model would generate it."),
)
@click.option("--dropped", is_flag=True, help=_("Print all that is left out: notices, hidden text, tags."))
@flags(Reading)
@json_flag
def corpus_command(
    sources: tuple[str, ...], units: bool, dropped: bool, as_json: bool, **reading: Any
) -> None:
    if units and dropped:
        raise click.UsageError(_("Give --units or --dropped, not both."))
    if dropped:
        _print_dropped(sources, as_json, reading)
    elif units:
        _print_sequences(sources, as_json, reading)
    else:
        _print_summary(sources, as_json, reading)


def _print_summary(sources: tuple[str, ...], as_json: bool, reading: dict[str, Any]) -> None:
    with output.progress_bar() as progress:
        summary = Workspace().read(*sources, progress=progress, **reading).summary
    if as_json:
        output.emit(_record(summary))
        output.note(*summary.damage, *summary.skipped_notes)
        return
    from tui.corpus.drawing import facts, gap_legend, preview
    from tui.style import MUTED, line

    notes = [line((str(note), MUTED)) for note in summary.remarks]
    if legend := gap_legend(summary.preview):
        notes.append(line((legend, MUTED)))
    output.draw(*facts(summary), *notes, "", *preview(summary, output.console().width, _PREVIEW_LINES))


def _print_sequences(sources: tuple[str, ...], as_json: bool, reading: dict[str, Any]) -> None:
    with output.progress_bar() as progress:
        sequences = Workspace().units(*sources, progress=progress, **reading)
    output.note(*sequences.remarks)
    if as_json:
        for text in sequences.texts:
            output.emit({"text": text})
    else:
        has_many_lines = any("\n" in text for text in sequences.texts)
        between = "\n\n" if has_many_lines else "\n"  # so that it shows where a sequence ends
        output.write(between.join(sequences.texts).removesuffix("\n"))


def _print_dropped(sources: tuple[str, ...], as_json: bool, reading: dict[str, Any]) -> None:
    with output.progress_bar() as progress:
        dropped = Workspace().dropped(*sources, progress=progress, **reading)
    if as_json:
        for each in dropped:
            output.emit(each._asdict())
    else:
        from tui.corpus.drawing import dropped_rows

        output.write("\n".join(text for text, _ in dropped_rows(dropped)))


def _record(summary: Summary) -> dict[str, Any]:
    record = asdict(summary)
    for internal in ("reading", "scheme", "read_at", "valid_source", "split_fingerprint"):
        del record[internal]
    settings = asdict(summary.scheme)
    del settings["edition"], settings["annotation"]
    # `tokens` is the count.
    return settings | {"token_kind": settings["tokens"], "settings": settings} | record
