"""The commands that ask a model for candidates, for text, or for a score."""

import sys
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

import click

from engine.corpus.reading import Reading
from engine.decoding.samples import most_tries
from engine.decoding.settings import Request, Sampler
from engine.progress import silent
from engine.visible import label
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import flags, json_flag, model_name, paths

_prompt_flag = click.option("--prompt", default="", help="The text to continue.")


@click.command("next")
@model_name
@_prompt_flag
@click.option(
    "--top", type=click.IntRange(0), default=10, show_default=True, help="How many to list; 0 is all."
)
@flags(Sampler)
@json_flag
def next_command(name: str, prompt: str, top: int, as_json: bool, **sampler: Any) -> None:
    """List the candidates for the next token.

    \b
      nextword next kn --prompt "The cat sat on the" --top-p 0.9
    """
    Sampler(**sampler)  # a bad setting is refused before a slow load
    model = Workspace().load(name)
    read = model.codec.encode_prompt(prompt)
    output.remark(*read.remarks())
    candidates = model.next(prompt, top, **sampler)
    if as_json:
        listed = [{"token": c.token, "p": c.p, "p_sampled": c.p_sampled, "cut": c.cut} for c in candidates]
        output.emit({"candidates": listed, "unknown": list(read.spellings.values())})
        return
    from tui.drawing.ink import ACCENT, MUTED, bar, line
    from tui.drawing.words import percent

    table = output.table("next", ">model", "", ">sampled", "")
    for c in candidates:
        length = bar(c.p / (candidates[0].p or 1), 20, ACCENT if c.p_sampled else MUTED)
        cut = "" if not c.cut else c.cut if " " in c.cut else f"cut by {c.cut}"
        table.add_row(
            line(label(c.token)), percent(c.p), length, percent(c.p_sampled or None), line((cut, MUTED))
        )
    output.draw(table)


@click.command("generate")
@model_name
@_prompt_flag
@flags(Request, Sampler)
@json_flag
def generate_command(name: str, prompt: str, as_json: bool, **options: Any) -> None:
    """Generate text, by sampling or by beam search.

    \b
      nextword generate lstm --prompt "The cat" --temperature 0.8 --top-p 0.9
      nextword generate names --novel --samples 20
      nextword generate kn --beam 8 --length-penalty 1
    """
    request, _ = Request.take(dict(options)), Sampler.take(dict(options))
    model = Workspace().load(name)
    read = model.codec.encode_prompt(prompt)
    output.remark(*read.remarks())
    given = discarded = written = 0
    spaced = False
    # A bar would be drawn over samples that arrive on the same terminal.
    with nullcontext(silent) if sys.stdout.isatty() else output.progress_bar() as progress:
        for given, sample in enumerate(model.stream(prompt, progress, **options), 1):
            discarded, written = discarded + sample.discarded, written + len(sample.text)
            if as_json:
                figures = {"text": sample.text, "tokens": sample.tokens, "log_prob": sample.log_prob}
                output.emit(
                    figures | {"length": len(sample.tokens), "unknown": list(read.spellings.values())}
                )
            else:
                text = (sample.lead + sample.text).rstrip()
                spaced |= "\n" in text  # a blank line shows where one sample of many lines ends
                output.write("\n" * (spaced and given > 1) + text)
    if given and not written:
        output.remark("The model ended the text at once. --min-tokens or --no-stop makes it go on.")
    if given < request.samples:
        tried = (
            ""
            if request.beam
            else f", and threw away the other {most_tries(request) - given:,} that were tried"
        )
        remedy = "Widen the beam." if request.beam else "Raise the temperature, or use a lower order."
        output.remark(f"Found only {given} of the {request.samples} samples{tried}. {remedy}")
    elif request.novel:
        output.remark(f"Threw away {discarded:,} that were in the model's text, or repeats.")


@click.command("eval")
@model_name
@paths("files", "FILE...")
@click.option("--reset", is_flag=True, help="Start each unit from the start state.")
@flags(Reading, only=("encoding",))
@json_flag
def eval_command(name: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Measure a model's perplexity on a text, read as its corpus was.

    \b
      nextword eval kn other-book.txt
    """
    with output.progress_bar() as progress:
        result = Workspace().load(name).evaluate(*files, progress=progress, **options)
    if as_json:
        output.emit(asdict(result))
    else:
        from engine.evaluation.result import show_perplexity

        table = output.table(">tokens", ">unknown", ">perplexity", ">on known words", ">bits/char")
        headline = None if result.mostly_unknown else result.perplexity
        figures = (headline, result.perplexity_known, result.bits_per_character)
        shown = [show_perplexity(value, places=2) for value in figures]
        table.add_row(f"{result.tokens:,}", f"{result.unknown:,}", *shown)
        output.draw(table)
    output.remark(*result.notes)
