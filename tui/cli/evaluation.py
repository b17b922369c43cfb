"""The commands that measure a model and look into it: perplexity, probabilities, counts and neighbours."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from engine.base.messages import _
from engine.base.visible import label
from engine.base.wrapping import cell_width
from engine.corpus.codec import respelled_note
from engine.corpus.files.documents import read_lines, refuse_without_file
from engine.corpus.reading import OPENING, Reading
from engine.evaluation.counts import ORDER, after_markers
from engine.evaluation.neighbours import find_token
from engine.evaluation.sentence import SentenceScore
from engine.model import Model, tabulate_counts
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import (
    at_flag,
    examples,
    flags,
    flags_for,
    json_flag,
    model_name,
    path_flag,
    paths,
    top_flag,
)

_BAR_WIDTH = 20
_EVALUATION_KEYS: tuple[str, ...] = (
    "tokens",
    "unknown",
    "perplexity",
    "perplexity_known",
    "bits_per_character",
)
_EVALUATION_KEYS += ("seen_share", "trained_on", "mostly_unknown", "impossible")
_COLUMN = 12  # cells, for each number of a line's score


@click.command(
    "eval",
    help=_("Measure a model's perplexity on a test set. The text is tokenised as its corpus was."),
    epilog=examples("nextword eval kn other-book.txt"),  # not a message
)
@model_name
@at_flag
@paths("files", "FILE...")
@click.option("--reset", is_flag=True, help=_("Reset the model's state at the start of each sequence."))
@flags(Reading, only=OPENING)
@json_flag
def eval_command(name: str, at: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    with output.progress_bar() as progress:
        result = Workspace().load(name, at).evaluate(*files, progress=progress, **options)
    if as_json:
        output.emit({key: getattr(result, key) for key in _EVALUATION_KEYS} | {"notes": result.remarks})
    else:
        output.draw_table(result.table())
    output.note(*result.remarks)


@click.command(
    "score",
    help=_("Give a sentence's probability, token by token, or that of each line of a file."),
    epilog=examples("""
        nextword score bigram "The cat sat on the mat."
        nextword score kn --lines candidates.txt | sort -gr | head
    """),  # not a message
)
@model_name
@at_flag
@click.argument("text", required=False)
@path_flag("--lines", _("Score each line of this file on its own. - is standard input."))
@flags(Reading, only=("encoding",))
@json_flag
def score_command(
    name: str, at: str, text: str | None, lines: str | None, encoding: str | None, as_json: bool
) -> None:
    if (text is None) == (lines is None):
        raise click.UsageError(_("Give either a sentence or --lines FILE."))
    if lines is not None:
        _score_lines(Workspace().load(name, at), lines, encoding, as_json)
        return
    refuse_without_file(Reading(encoding=encoding))
    with output.bar_while_waiting() as bar:
        scored = Workspace().load(name, at).score(text or "", bar.progress)
    output.note(*scored.remarks)
    if os.path.isfile(text or ""):
        output.note(_("That scored the file's name. To score its lines, put --lines before it."))
    if as_json:
        steps = [{"token": step.token, "p": step.p} for step in scored.steps]
        totals = {"log_prob": scored.log_prob, "perplexity": scored.perplexity}
        output.emit(totals | {"steps": steps, "unknown": scored.unknown})
    else:
        table = scored.table()
        output.draw_table(table)
        output.write(table.footer)


class _LineRecord(msgspec.Struct):
    log_prob: float
    perplexity: float | None
    tokens: int
    unknown: tuple[str, ...]


def _score_lines(model: Model, file: str, encoding: str | None, as_json: bool) -> None:
    lines, notes = read_lines(file, encoding, model.codec.selection, model.downloads)
    output.note(*model.code_changes, *notes)
    if lines and not as_json and sys.stdout.isatty():
        output.write(_aligned((_("ln p"), _("perplexity"), _("tokens"), _("unknown"), _("text"))))
    texts = iter(lines)
    with output.bar_while_waiting() as bar:
        for scores in model.scores_in_batches(lines, bar.progress):
            bar.clear()
            if as_json:
                output.emit_many([_LineRecord(s.log_prob, s.perplexity, s.tokens, s.unknown) for s in scores])
            else:
                join = _aligned if sys.stdout.isatty() else "\t".join
                output.write("\n".join(map(join, map(_line_cells, scores, texts))))


def _line_cells(score: SentenceScore, text: str) -> tuple[str, ...]:
    if not score.tokens:  # a blank line has no numbers, since `sort` would take a 0 for the best ln P
        return "", "", "", "", text
    perplexity = f"{score.perplexity:.2f}"
    return f"{score.log_prob:.4f}", perplexity, str(score.tokens), str(len(score.unknown)), text


def _aligned(cells: Sequence[str]) -> str:
    *numbers, text = cells
    return "".join(" " * max(_COLUMN - cell_width(cell), 1) + cell for cell in numbers) + f"  {text}"


@click.command(
    "counts",
    help=_("List the n-grams of a model's training set. The most frequent come first."),
    epilog=examples("""
        nextword counts kn --order 2
        nextword counts kn --prompt "on the"
    """),  # not a message
)
@model_name
@click.option(
    "--prompt", default="", help=_("List only those that begin so. <s> is the start of a sequence.")
)
@flags_for([ORDER])
@top_flag
@json_flag
def counts_command(name: str, prompt: str, order: int | None, top: int, as_json: bool) -> None:
    model = Workspace().load(name)
    counts = model.counts(prompt, order, top)
    output.note(*model.codec.encode_prompt(after_markers(prompt)).prompt_notes())
    if not counts:
        output.note(_("The training set has no such n-gram."))
    elif as_json:
        for each in counts:
            output.emit({"tokens": each.tokens, "count": each.count})
    else:
        output.draw_table(tabulate_counts(counts))
    if model.corpus and model.corpus.summary.test_tokens:
        output.note(
            _("These counts are of the training set. To count a whole text, train on it with --valid.")
        )


@click.command(
    "neighbours",
    help=_("List the tokens whose embeddings are nearest to one token's."),
    epilog=examples("nextword neighbours lstm king"),  # not a message
)
@model_name
@click.argument("token")
@top_flag
@json_flag
def neighbours_command(name: str, token: str, top: int, as_json: bool) -> None:
    from tui.style import ACCENT, bar, line

    model = Workspace().load(name)
    neighbours = model.neighbours(token, top)
    read = model.codec.tokens[find_token(token, model.codec)]
    if token not in (read, label(read)):
        output.note(respelled_note(token, label(read)))
    if as_json:
        for neighbour in neighbours:
            output.emit(neighbour._asdict())
        return
    heading = _("similarity")
    table = output.table(_("token"), heading, "", numeric=(heading,))
    for other, similarity in neighbours:
        table.add_row(line(label(other)), f"{similarity:.2f}", bar(similarity, _BAR_WIDTH, ACCENT))
    output.draw(table)
