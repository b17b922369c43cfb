"""Whole samples from a prompt: by sampling, by beam search, or constrained by a pattern."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.base.errors import UserError
from engine.base.messages import Message, _, ngettext
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Codec, Encoded
from engine.corpus.corpus import Corpus
from engine.decoding.beam import beam_search
from engine.decoding.generation import SMALLEST_BATCH, Prompt, batch_size_for, generate_batch
from engine.decoding.ngram_batches import NgramBatches
from engine.decoding.rules import DeadEndError, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Request, Sampler
from engine.models.protocol import LanguageModel

if TYPE_CHECKING:  # few commands have a pattern, so that package is imported when one does
    from engine.decoding.patterns.pattern import Pattern

_ATTEMPTS_PER_SAMPLE = 50
_LARGEST_TO_SMALLEST = 16  # of the batches; the steps of a still smaller one would take nearly as long
_MAX_DEAD_ENDS = 1000  # in a row


class _Attempt(NamedTuple):
    """A generated text, which becomes a sample unless `novel` throws it away."""

    ids: tuple[int, ...]
    log_prob: float
    #: How many texts were dropped at a dead end since the attempt before.
    dead_ends: int = 0


@dataclass(frozen=True)
class Sample:
    #: What was generated, without the prompt. It begins with the rest of any word that the prompt began.
    text: str
    #: These three include any end tokens.
    tokens: tuple[str, ...]
    ids: tuple[int, ...]
    log_prob: float
    #: The prompt as it was typed, and the space after it. `lead + text` is the whole text.
    lead: str
    #: How many samples `novel` threw away since the one before.
    discarded: int = 0
    #: Whether the model's text has it, or a long stretch of it. None unless `mark` asked.
    copied: bool | None = None
    #: How many texts were dropped at a dead end since the sample before.
    dead_ends: int = 0

    @property
    def mark(self) -> Message:
        if self.copied is None:
            return Message()
        return _("copied") if self.copied else _("new")


def samples(
    model: LanguageModel,
    prompt: Encoded,
    sampler: Sampler,
    request: Request,
    corpus: Corpus | None = None,
    progress: Progress = silent,
) -> Iterator[Sample]:
    """Yield `request.samples` samples, or fewer if no more can be found.

    `corpus` is the model's text, which only a request that `needs_corpus` needs.
    """
    _check(sampler, request, corpus)
    context, codec = prompt.ids.tolist(), model.codec
    if request.beam:
        attempts = _by_beam_search(model, prompt, request.beam, sampler, request, progress)
    elif request.has_pattern:
        attempts = _by_pattern(model, corpus, prompt, sampler, request, progress)
    else:
        attempts = _by_sampling(model, prompt, sampler, request, progress)

    seen_bodies: set[tuple[int, ...]] = set()
    yielded = discarded = dead_ends = 0
    for ids, log_prob, dropped in attempts:
        dead_ends += dropped
        body = ids[:-1] if ids[-1] == codec.end else ids  # without the end token
        if request.novel and corpus:
            if (
                not body
                or body in seen_bodies
                or corpus.all_copies.has_sequence([*context, *body], len(context))
            ):
                discarded += 1
                continue
            seen_bodies.add(body)
        lead, text = _as_text(codec, prompt, body, in_lines=request.acrostic is not None)
        tokens = tuple(map(codec.tokens.__getitem__, ids))
        copied = None
        if request.mark and corpus:
            copied = bool(corpus.all_copies.mark([*context, *ids])[len(context) :].any())
        yield Sample(text, tokens, ids, log_prob, lead, discarded, copied, dead_ends)
        yielded += 1
        discarded = dead_ends = 0
        if yielded == request.samples:
            return


def pattern_for(request: Request, codec: Codec, corpus: Corpus | None, prompt: Encoded) -> "Pattern":
    from engine.decoding.patterns.acrostic import acrostic
    from engine.decoding.patterns.pattern import parse

    if request.acrostic is not None:
        return acrostic(request.acrostic, request.line_length, codec, corpus, prompt.partial)
    return parse(request.pattern or "", codec, prompt.ids.tolist(), prompt.partial)


def max_attempts(request: Request) -> int:
    if request.novel:
        return request.samples * _ATTEMPTS_PER_SAMPLE
    return request.samples


def _check(sampler: Sampler, request: Request, corpus: Corpus | None) -> None:
    if request.min_tokens > request.max_tokens:
        cause = _(
            "min-tokens is {least}, more than max-tokens at {most}.",
            least=request.min_tokens,
            most=request.max_tokens,
        )
        raise UserError(cause, _("Raise --max-tokens."))
    if request.beam and sampler != sampler.penalties:
        hint = _("Beside --beam, give only --ban, --no-repeat or --repetition-penalty.")
        raise UserError(_("Beam search does not sample."), hint)
    if request.acrostic is not None and (request.pattern or request.beam or request.no_stop):
        hint = _("Leave out --pattern, --beam and --no-stop.")
        raise UserError(_("An acrostic is sampled to a pattern of its own."), hint)
    if request.line_length and request.acrostic is None:
        raise UserError(_("A line length is for an acrostic."), _("Give --acrostic TEXT with it."))
    if request.pattern and request.beam:
        raise UserError(_("A pattern is met by sampling."), _("Give --pattern or --beam, not both."))
    if request.pattern and request.no_stop:
        raise UserError(_("A pattern says where its text ends."), _("Leave out --no-stop."))
    if request.length_penalty and not request.beam:
        raise UserError(_("A length penalty is for beam search."), _("Give --beam WIDTH with it."))
    if (request.novel or request.mark) and corpus is None:
        raise UserError(
            _("This model was trained elsewhere, so nothing can tell which samples are new."),
            _("Leave out --novel.") if request.novel else _("Leave out --mark."),
        )


def _by_beam_search(
    model: LanguageModel, prompt: Encoded, width: int, sampler: Sampler, request: Request, progress: Progress
) -> Iterator[_Attempt]:
    hypotheses = beam_search(
        model,
        prompt.ids.tolist(),
        width,
        request.max_tokens,
        wanted=max_attempts(request),
        length_penalty=request.length_penalty,
        min_tokens=request.min_tokens,
        stop_at_end=not request.no_stop,
        penalties=sampler,
        partial=prompt.partial,
        progress=progress,
    )
    for hypothesis in hypotheses:
        yield _Attempt(hypothesis.tokens, sum(hypothesis.log_probs))


def _by_sampling(
    model: LanguageModel, encoded: Encoded, sampler: Sampler, request: Request, progress: Progress
) -> Iterator[_Attempt]:
    """A text that reaches a dead end is dropped, and another is drawn in its place."""
    prompt = Prompt.read(model, encoded.ids.tolist())
    processors = LogitsProcessors.of(sampler, Rules(model.codec, request.min_tokens, encoded.partial))
    wanted = max_attempts(request)
    quicker = NgramBatches.if_quicker(model, prompt, processors, sampler, request)
    batch_size = min(request.samples, quicker.batch_size if quicker else batch_size_for(model))
    batches = math.ceil(request.samples / batch_size)
    # Each sample has its own generator, so asking for more samples leaves the first ones the same.
    parent_rng = np.random.default_rng(request.seed)
    attempts = dead_ends = 0
    while attempts < wanted:
        size = _next_batch_size(request.samples, attempts, batch_size)
        rngs = parent_rng.spawn(min(size, wanted - attempts))
        # The bar starts again when the attempts outnumber the samples asked for.
        own_progress = portion(progress, attempts // batch_size % batches, batches)
        if quicker:
            texts = quicker.generate(rngs, own_progress)
        else:
            texts = generate_batch(
                model,
                [prompt] * len(rngs),
                processors,
                rngs,
                request.max_tokens,
                stop_at_end=not request.no_stop,
                progress=own_progress,
            )
        for text in texts:
            if text.dead_end is None:
                yield _Attempt(tuple(text.tokens), sum(text.log_probs), dead_ends)
                attempts, dead_ends = attempts + 1, 0
                continue
            dead_ends += 1
            if not text.is_random:
                summary = _("The only possible text reached a dead end.")
                raise DeadEndError(summary, text.dead_end, _("Change the prompt or the sampler."))
            if dead_ends == _MAX_DEAD_ENDS:
                summary = ngettext(
                    "{count:,} text in a row reached a dead end.",
                    "{count:,} texts in a row reached a dead end.",
                    dead_ends,
                )
                raise DeadEndError(summary, text.dead_end, _("Ask for less text."))


def _next_batch_size(samples: int, attempts: int, largest: int) -> int:
    """Past the samples that were asked for, few more may be needed, so the batches begin small and double."""
    needed = samples - attempts if attempts < samples else attempts - samples
    smallest = max(largest // _LARGEST_TO_SMALLEST, SMALLEST_BATCH)
    return min(max(needed, smallest), largest)


def _by_pattern(
    model: LanguageModel,
    corpus: Corpus | None,
    encoded: Encoded,
    sampler: Sampler,
    request: Request,
    progress: Progress,
) -> Iterator[_Attempt]:
    from engine.decoding.patterns.sampler import PatternSampler

    processors = LogitsProcessors.of(sampler, Rules(model.codec, request.min_tokens, encoded.partial))
    prompt = Prompt.read(model, encoded.ids.tolist())
    pattern = pattern_for(request, model.codec, corpus, encoded)
    max_tokens = request.max_tokens if request.acrostic is None else len(pattern.slots)
    pattern_sampler = PatternSampler(model, corpus, pattern, prompt, processors, max_tokens)
    parent_rng = np.random.default_rng(request.seed)
    for attempt in range(max_attempts(request)):
        [rng] = parent_rng.spawn(1)
        if text := pattern_sampler.draw(rng, portion(progress, attempt % request.samples, request.samples)):
            yield _Attempt(text.tokens, text.log_prob)


def _as_text(codec: Codec, prompt: Encoded, generated: Sequence[int], in_lines: bool) -> tuple[str, str]:
    """The prompt with the space after it, and the generated text. `in_lines` gives each sentence a line."""
    ids = [*prompt.ids.tolist(), *generated]
    pieces = codec.pieces(ids, prompt.spellings)
    if in_lines:
        pieces = [
            "\n" if (token, piece) == (codec.end, " ") else piece
            for token, piece in zip(ids, pieces, strict=True)
        ]
    lead = "".join(prompt.as_typed or pieces[: len(prompt.ids)])
    if prompt.partial:
        rest_of_word = prompt.partial.endings[generated[0]]
        return lead + prompt.partial.typed, rest_of_word + "".join(pieces[len(prompt.ids) + 1 :])
    text = "".join(pieces[len(prompt.ids) :])
    if not codec.lossless and text.startswith(" "):
        return lead + " ", text[1:]
    return lead, text
