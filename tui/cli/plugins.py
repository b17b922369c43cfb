"""The command that checks a student's own models."""

import itertools
from collections.abc import Sequence
from typing import Any

import click

from engine.base.messages import _, ngettext, sentences
from engine.corpus.reading import Reading
from engine.kinds import PluginSettings
from engine.plugins.findings import Finding, left_out
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import examples, flags, json_flag, paragraphs, paths


@click.command(
    "check",
    help=paragraphs(
        _("Run your own models and homework, and look for the usual mistakes."),
        _("Every .py file is checked. The other arguments are the text to check them on."),
    ),
    epilog=examples("""
        nextword check mine.py
        nextword check *.py
        nextword check mine.py book.txt
        nextword check model.py --set rnn_type=LSTM
    """),  # not a message
)
@paths("files", "FILE.py... [CORPUS]...")
@flags(PluginSettings, Reading)
@json_flag
def check_command(files: tuple[str, ...], as_json: bool, **options: Any) -> int:
    with output.progress_bar() as progress:
        findings = Workspace().check(*files, progress=progress, **options)
    if as_json:
        for finding in findings:
            output.emit(finding.to_json())
    else:
        _draw_findings(findings)
    failures = sum(not finding.holds for finding in findings)
    not_checked = left_out(findings)
    if failures:
        unwritten = sum(finding.is_unwritten for finding in findings)
        wrong = ngettext("{count:,} check failed.", "{count:,} checks failed.", failures - unwritten)
        to_write = ngettext(
            "{count} part is not written yet.", "{count} parts are not written yet.", unwritten
        )
        verdict = sentences(wrong if failures > unwritten else None, to_write if unwritten else None)
    elif not_checked:
        held = ngettext(
            "The {count:,} check that was run holds.",
            "The {count:,} checks that were run hold.",
            len(findings),
        )
        verdict = sentences(held, _("The code listed above was not checked."))
    else:
        verdict = _("All checks hold.")
    output.note(*not_checked, verdict)
    return 1 if failures else 0


def _draw_findings(findings: Sequence[Finding]) -> None:
    from tui.style import BAD, GOOD, MUTED, line

    for (file, model), its_findings in itertools.groupby(findings, lambda each: (each.file, each.model)):
        table = output.table("", "", "")
        table.show_header = False
        for each in its_findings:
            sign = ("✓", GOOD) if each.holds else ("✗", f"bold {BAD}")  # not a message
            table.add_row(line(sign), line(each.label), line((each.detail, MUTED if each.holds else "")))
        output.draw(line((model, "bold"), ("" if file == model else f" ({file})", MUTED)), table)
