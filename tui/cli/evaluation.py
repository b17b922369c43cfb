"""The commands that measure a model and look into it: perplexity, probabilities, counts and neighbours."""

from dataclasses import asdict
from typing import Any

import click

from engine.base.messages import _
from engine.base.visible import label
from engine.corpus.codec import respelled_note
from engine.corpus.reading import OPENING, Reading
from engine.evaluation.counts import ORDER, after_markers
from engine.evaluation.neighbours import find_token
from engine.model import tabulate_counts
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import at_flag, examples, flags, flags_for, json_flag, model_name, paths, top_flag

_BAR_WIDTH = 20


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
        record = asdict(result)
        del record["remarks"]
        output.emit(record | {"notes": result.remarks})
    else:
        output.draw_table(result.table())
    output.note(*result.remarks)


@click.command(
    "score",
    help=_("Give a sentence's probability, token by token."),
    epilog=examples('nextword score bigram "The cat sat on the mat."'),  # not a message
)
@model_name
@at_flag
@click.argument("text")
@json_flag
def score_command(name: str, at: str, text: str, as_json: bool) -> None:
    with output.bar_while_waiting() as bar:
        scored = Workspace().load(name, at).score(text, bar.progress)
    output.note(*scored.remarks)
    if as_json:
        steps = [{"token": step.token, "p": step.p} for step in scored.steps]
        unknown = [step.spelling for step in scored.steps if step.spelling is not None]
        output.emit(
            {"log_prob": scored.log_prob, "perplexity": scored.perplexity, "steps": steps, "unknown": unknown}
        )
    else:
        table = scored.table()
        output.draw_table(table)
        output.write(table.footer)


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
