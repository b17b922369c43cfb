"""The commands that ask a model for candidates, for text, for a score, or for a token's neighbours."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from engine.base.formatting import counted, percent
from engine.base.visible import label
from engine.corpus.codec import Codec, Encoded
from engine.corpus.reading import OPENING, Reading
from engine.corpus.remarks import Respelled
from engine.decoding.candidates import Candidate
from engine.decoding.patterns.parsing import parse
from engine.decoding.samples import Sample, most_tries
from engine.decoding.settings import Request, Sampler
from engine.evaluation.neighbours import find_token
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import flags, json_flag, model_name, paths, prompt_flag, top_flag

_CANDIDATE_KEYS = ("token", "p", "p_sampled", "cut")
_BAR_WIDTH, _MARK_WIDTH = 20, 8


@click.command("next")
@model_name
@prompt_flag
@top_flag
@flags(Sampler)
@json_flag
def next_command(name: str, prompt: str, top: int, as_json: bool, **sampler: Any) -> None:
    """List the candidates for the next token.

    \b
      nextword next kn --prompt "The cat sat on the" --top-p 0.9
    """
    Sampler(**sampler)  # a bad setting is refused before a slow load
    model = Workspace().load(name)
    read = model.codec.encode_for_generation(prompt)
    output.remark(*read.prompt_remarks())
    _remark_on_bans(sampler["ban"], model.codec)
    with output.bar_while_waiting():
        candidates = model.next(prompt, top, **sampler)
    if as_json:
        listed = [{key: getattr(candidate, key) for key in _CANDIDATE_KEYS} for candidate in candidates]
        output.emit({"candidates": listed, "unknown": list(read.spellings.values())})
    else:
        _draw_candidates(candidates)


def _remark_on_bans(phrases: Sequence[str], codec: Codec) -> None:
    for phrase in phrases:
        if codec.encode_prompt(phrase).spellings:
            output.remark(f"The ban on “{phrase}” has a word that the model does not know.")


def _draw_candidates(candidates: Sequence[Candidate]) -> None:
    from tui.style import ACCENT, MUTED, bar, line

    table = output.table("next", "model", "", "sampled", "", numeric=("model", "sampled"))
    best_p = candidates[0].p or 1
    for candidate in candidates:
        table.add_row(
            line(label(candidate.token)),
            percent(candidate.p),
            bar(candidate.p / best_p, _BAR_WIDTH, ACCENT if candidate.p_sampled else MUTED),
            percent(candidate.p_sampled or None),
            line((candidate.fate, MUTED)),
        )
    output.draw(table)


@click.command("generate")
@model_name
@prompt_flag
@flags(Request, Sampler)
@json_flag
def generate_command(name: str, prompt: str, as_json: bool, **options: Any) -> None:
    """Generate text, by sampling, by beam search, or to fit a pattern.

    \b
      nextword generate lstm --prompt "The cat" --temperature 0.8 --top-p 0.9
      nextword generate names --novel --samples 20
      nextword generate names --pattern 'ka*a' --samples 10 --mark
      nextword generate kn --beam 8 --length-penalty 1 --no-repeat 2 --ban the
    """
    request = Request.take(dict(options))
    Sampler.take(dict(options))  # a bad setting is refused before a slow load
    model = Workspace().load(name)
    read = model.codec.encode_for_generation(prompt)
    output.remark(*read.prompt_remarks())
    _remark_on_bans(options["ban"], model.codec)
    if request.pattern:
        output.remark(*parse(request.pattern, model.codec).remarks)
    given = discarded = dead_ends = 0
    wrote_any = has_many_lines = False
    with output.bar_while_waiting() as bar:
        for sample in model.stream(prompt, bar.progress, **options):
            bar.clear()
            if as_json:
                output.emit(_sample_record(sample, read))
            else:
                text = (sample.lead + sample.text).rstrip()
                has_many_lines = has_many_lines or "\n" in text
                if has_many_lines and given > 0:
                    output.write("")  # so that it shows where one sample ends
                output.write(f"{sample.mark:<{_MARK_WIDTH}}{text}" if request.mark else text)
            given += 1
            discarded += sample.discarded
            dead_ends += sample.dead_ends
            wrote_any = wrote_any or bool(sample.text)
    if given and not wrote_any:
        output.remark("The model ended the text at once. --min-tokens or --no-stop makes it go on.")
    if dead_ends:
        output.remark(
            f"Dropped {counted(dead_ends, 'text')} at a dead end, where no token was allowed, and drew again."
        )
    if given < request.samples:
        output.remark(_too_few(given, request))
    elif request.novel:
        output.remark(f"Threw away {discarded:,} that were in the model's text, or repeats.")


def _sample_record(sample: Sample, prompt: Encoded) -> dict[str, Any]:
    record = {
        "text": sample.text,
        "tokens": sample.tokens,
        "log_prob": sample.log_prob,
        "length": len(sample.tokens),
        "unknown": list(prompt.spellings.values()),
    }
    return record if sample.copied is None else record | {"copied": sample.copied}


def _too_few(given: int, request: Request) -> str:
    found = f"Found only {given} of the {request.samples} samples"
    if request.beam:
        return f"{found}. Widen the beam."
    if not request.novel:
        return (
            f"{found}: texts that fit the pattern are hard to find. Loosen it, or use a model with smoothing."
        )
    return (
        f"{found}, and threw away the other {most_tries(request) - given:,} that were tried. "
        "Raise the temperature, or use a lower order."
    )


@click.command("eval")
@model_name
@paths("files", "FILE...")
@click.option("--reset", is_flag=True, help="Start each unit from the start state.")
@flags(Reading, only=OPENING)
@json_flag
def eval_command(name: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Measure a model's perplexity on a text, read as its corpus was.

    \b
      nextword eval kn other-book.txt
    """
    with output.progress_bar() as progress:
        result = Workspace().load(name).evaluate(*files, progress=progress, **options)
    if as_json:
        record = asdict(result)
        del record["remarks"]
        output.emit(record | {"notes": result.notes})
    else:
        output.draw_table(result.table())
    output.remark(*result.remarks)


@click.command("neighbours")
@model_name
@click.argument("token")
@top_flag
@json_flag
def neighbours_command(name: str, token: str, top: int, as_json: bool) -> None:
    """List the tokens nearest to one in a network's embedding.

    \b
      nextword neighbours lstm king
    """
    from tui.style import ACCENT, bar, line

    model = Workspace().load(name)
    neighbours = model.neighbours(token, top)
    read = model.codec.tokens[find_token(token, model.codec)]
    if token not in (read, label(read)):
        output.remark(Respelled(token, label(read)))
    if as_json:
        for neighbour in neighbours:
            output.emit(neighbour._asdict())
        return
    table = output.table("token", "similarity", "", numeric=("similarity",))
    for other, similarity in neighbours:
        table.add_row(line(label(other)), f"{similarity:.2f}", bar(similarity, _BAR_WIDTH, ACCENT))
    output.draw(table)
