"""The commands that list a model's candidates for the next token, and generate text."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from engine.base.formatting import percent
from engine.base.messages import Message, _, ngettext, sentences
from engine.base.visible import label
from engine.base.wrapping import cell_width
from engine.corpus.codec import Codec, Encoded
from engine.decoding.candidates import Candidate
from engine.decoding.samples import Sample, max_attempts, pattern_for
from engine.decoding.settings import Request, Sampler
from engine.workspace import Workspace
from tui.cli import output
from tui.cli.options import at_flag, examples, flags, json_flag, model_name, prompt_flag, top_flag

_CANDIDATE_KEYS = ("token", "p", "p_sampled", "cut")
_BAR_WIDTH, _MARK_WIDTH = 20, 8


@click.command(
    "next",
    help=_("List the probabilities of the next token."),
    epilog=examples('nextword next kn --prompt "The cat sat on the" --top-p 0.9'),  # not a message
)
@model_name
@at_flag
@prompt_flag
@top_flag
@flags(Sampler)
@json_flag
def next_command(name: str, at: str, prompt: str, top: int, as_json: bool, **sampler: Any) -> None:
    Sampler(**sampler)  # a bad setting is refused before a slow load
    model = Workspace().load(name, at)
    read = _read_with_notes(prompt, sampler["ban"], model.codec)
    with output.bar_while_waiting():
        candidates = model.next(prompt, top, **sampler)
    if as_json:
        listed = [{key: getattr(candidate, key) for key in _CANDIDATE_KEYS} for candidate in candidates]
        output.emit({"candidates": listed, "unknown": read.unknown_words})
    else:
        _draw_candidates(candidates)


def _read_with_notes(prompt: str, bans: Sequence[str], codec: Codec) -> Encoded:
    """The prompt as the model reads it, once the user has been told of unknown words in it or in a ban."""
    read = codec.encode_for_generation(prompt)
    output.note(*read.prompt_notes())
    for phrase in bans:
        if codec.encode_prompt(phrase).spellings:
            output.note(_("The ban on “{phrase}” has a word that the model does not know.", phrase=phrase))
    return read


def _draw_candidates(candidates: Sequence[Candidate]) -> None:
    from tui.style import ACCENT, MUTED, bar, line

    probability, sampled = _("probability"), _("sampled")
    table = output.table(_("next"), probability, "", sampled, "", numeric=(probability, sampled))
    best_p = candidates[0].p or 1
    for candidate in candidates:
        table.add_row(
            line(label(candidate.token)),
            percent(candidate.p),
            bar(candidate.p / best_p, _BAR_WIDTH, ACCENT if candidate.p_sampled else MUTED),
            percent(candidate.p_sampled or None),
            line((candidate.sampler_effect, MUTED)),
        )
    output.draw(table)


@click.command(
    "generate",
    help=_("Generate text by sampling or beam search. A pattern or bans may constrain it."),
    epilog=examples("""
        nextword generate lstm --prompt "The cat" --temperature 0.8 --top-p 0.9
        nextword generate names --novel --samples 20
        nextword generate names --pattern 'ka*a' --samples 10 --mark
        nextword generate tang --acrostic 春夏秋冬 --line-length 7
        nextword generate kn --beam 8 --length-penalty 1 --no-repeat 2 --ban the
    """),  # not a message
)
@model_name
@at_flag
@prompt_flag
@flags(Request, Sampler)
@json_flag
def generate_command(name: str, at: str, prompt: str, as_json: bool, **options: Any) -> None:
    request = Request.take(dict(options))
    Sampler.take(dict(options))  # a bad setting is refused before a slow load
    model = Workspace().load(name, at)
    read = _read_with_notes(prompt, options["ban"], model.codec)
    if request.has_pattern:
        output.note(*pattern_for(request, model.codec, model.corpus, read).notes)
    given = discarded = dead_ends = 0
    generated_any = has_many_lines = False
    with output.bar_while_waiting() as bar:
        for sample in model.stream(prompt, bar.progress, **options):
            bar.clear()
            if as_json:
                output.emit(_sample_record(sample, read))
            else:
                text = (sample.lead + sample.text).rstrip()
                if request.acrostic and not prompt and sys.stdout.isatty():  # so that the initials line up
                    from engine.decoding.patterns.acrostic import lines_of

                    text = "\n".join(lines_of(text))
                has_many_lines = has_many_lines or "\n" in text
                if has_many_lines and given > 0:
                    output.write("")  # so that it shows where one sample ends
                gap = " " * (_MARK_WIDTH - cell_width(sample.mark))
                output.write(f"{sample.mark}{gap}{text}" if request.mark else text)
            given += 1
            discarded += sample.discarded
            dead_ends += sample.dead_ends
            generated_any = generated_any or bool(sample.text)
    if given and not generated_any:
        output.note(_("The model ended the text at once. --min-tokens or --no-stop makes it continue."))
    if dead_ends:
        output.note(
            ngettext(
                "Dropped {count:,} text at a dead end, where no token was allowed, and sampled again.",
                "Dropped {count:,} texts at a dead end, where no token was allowed, and sampled again.",
                dead_ends,
            )
        )
    if given < request.samples:
        output.note(_too_few(given, request))
    elif request.novel:
        output.note(
            ngettext(
                "Threw away {count:,} sample that was in the model's text, or a repeat.",
                "Threw away {count:,} samples that were in the model's text, or repeats.",
                discarded,
            )
        )


def _sample_record(sample: Sample, prompt: Encoded) -> dict[str, Any]:
    record = {
        "text": sample.text,
        "tokens": sample.tokens,
        "log_prob": sample.log_prob,
        "length": len(sample.tokens),
        "unknown": prompt.unknown_words,
    }
    return record if sample.copied is None else record | {"copied": sample.copied}


def _too_few(given: int, request: Request) -> Message:
    found = ngettext(
        "Found only {given} of the {count} sample.",
        "Found only {given} of the {count} samples.",
        request.samples,
        given=given,
    )
    if request.beam:
        return sentences(found, _("Widen the beam."))
    if not request.novel:
        hint = _("Texts that fit the pattern are hard to find. Loosen it, or use a model with smoothing.")
        return sentences(found, hint)
    discarded = ngettext(
        "Threw away the {count:,} other that was tried.",
        "Threw away the other {count:,} that were tried.",
        max_attempts(request) - given,
    )
    return sentences(found, discarded, _("Raise the temperature, or use a lower order."))
