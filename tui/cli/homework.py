"""The commands that check a student's work: a probability, some counts, or a model of their own."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from engine import tabulating
from engine.base.formatting import counted
from engine.corpus.reading import Reading
from engine.evaluation.counts import ORDER, after_markers
from engine.plugins.findings import Finding, left_out
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import flags, flags_for, json_flag, model_name, paths, top_flag


@click.command("score")
@model_name
@click.argument("text")
@json_flag
def score_command(name: str, text: str, as_json: bool) -> None:
    """Give a sentence's probability, token by token.

    \b
      nextword score bigram "The cat sat on the mat."
    """
    with output.bar_while_waiting() as bar:
        scored = Workspace().load(name).score(text, bar.progress)
    output.remark(*scored.remarks)
    if as_json:
        steps = [{"token": step.token, "p": step.p} for step in scored.steps]
        unknown = [step.spelling for step in scored.steps if step.spelling is not None]
        output.emit(
            {"log_prob": scored.log_prob, "perplexity": scored.perplexity, "steps": steps, "unknown": unknown}
        )
    else:
        output.draw_table(scored.table())
        output.write(scored.table().footer)


@click.command("counts")
@model_name
@click.option("--prompt", default="", help="List only those that begin so. <s> is the start of a unit.")
@flags_for([ORDER])
@top_flag
@json_flag
def counts_command(name: str, prompt: str, order: int | None, top: int, as_json: bool) -> None:
    """List the n-grams of a model's training text, commonest first.

    \b
      nextword counts kn --order 2
      nextword counts kn --prompt "on the"
    """
    model = Workspace().load(name)
    counts = model.counts(prompt, order, top)
    output.remark(*model.codec.encode_prompt(after_markers(prompt)).prompt_remarks())
    if not counts:
        output.remark("The training text has no such n-gram.")
    elif as_json:
        for each in counts:
            output.emit({"tokens": each.tokens, "count": each.count})
    else:
        output.draw_table(tabulating.of_counts(counts))
    if model.corpus and model.corpus.summary.test_tokens:
        output.remark("These are of the training part. To count a whole text, train on it with --valid.")


@click.command("check")
@paths("files", "FILE.py... [CORPUS]...")
@flags(Reading)
@json_flag
def check_command(files: tuple[str, ...], as_json: bool, **reading: Any) -> int:
    """Run your own models, and look for the usual mistakes.

    Every .py file is checked. The other arguments are the text to check them on.

    \b
      nextword check mine.py
      nextword check *.py
      nextword check mine.py book.txt
    """
    with output.progress_bar() as progress:
        findings = Workspace().check(*files, progress=progress, **reading)
    if as_json:
        for finding in findings:
            output.emit(asdict(finding))
    else:
        _draw_findings(findings)
    failures = sum(not finding.holds for finding in findings)
    not_checked = left_out(findings)
    if failures:
        verdict = f"{counted(failures, 'check')} failed."
    elif not_checked:
        verdict = f"The {len(findings)} checks that were run hold. The code listed above was not checked."
    else:
        verdict = "All checks hold."
    output.remark(*not_checked, verdict)
    return 1 if failures else 0


def _draw_findings(findings: Sequence[Finding]) -> None:
    from tui.style import BAD, GOOD, MUTED, line

    for (file, model), its_findings in itertools.groupby(findings, lambda each: (each.file, each.model)):
        table = output.table("", "", "")
        table.show_header = False
        for each in its_findings:
            sign = ("✓", GOOD) if each.holds else ("✗", f"bold {BAD}")
            table.add_row(line(sign), line(each.check), line((each.detail, MUTED if each.holds else "")))
        output.draw(line((model, "bold"), ("" if file == model else f" in {file}", MUTED)), table)
