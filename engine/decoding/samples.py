"""Whole samples from a prompt: by sampling, by beam search, or to fit a pattern."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.errors import UserError
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Codec, Encoded
from engine.corpus.corpus import Corpus
from engine.decoding.beam import beam_search
from engine.decoding.chain import Chain
from engine.decoding.continuations import collect
from engine.decoding.dead_ends import DeadEndError
from engine.decoding.generation import Prompt, generate
from engine.decoding.history import Rules
from engine.decoding.patterns.fitting import Fitter
from engine.decoding.patterns.parsing import parse
from engine.decoding.settings import Request, Sampler
from engine.models.protocol import LanguageModel

BATCH_SIZE = 32  # texts in one call of a model; more gain little, and a Transformer's states are large
_TRIES_PER_SAMPLE = 50
_MOST_DEAD_ENDS = 1000  # in a row


class _Attempt(NamedTuple):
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
    def mark(self) -> str:
        if self.copied is None:
            return ""
        return "copied" if self.copied else "new"


def samples(
    model: LanguageModel,
    prompt: Encoded,
    sampler: Sampler,
    request: Request,
    corpus: Corpus | None = None,
    progress: Progress = silent,
) -> Iterator[Sample]:
    """Yield `request.samples` samples, or fewer if no more can be found.

    `corpus` is the model's text, which only a request that `looks_at_text` needs.
    """
    _check(sampler, request, corpus)
    context, codec = prompt.ids.tolist(), model.codec
    if request.beam:
        attempts = _searched(model, prompt, request.beam, sampler, request, progress)
    elif request.pattern:
        attempts = _fitted(model, corpus, prompt, request.pattern, sampler, request, progress)
    else:
        attempts = _drawn(model, prompt, sampler, request, progress)

    given_bodies: set[tuple[int, ...]] = set()
    given = discarded = dead_ends = 0
    for ids, log_prob, dropped in attempts:
        dead_ends += dropped
        body = ids[:-1] if ids[-1] == codec.end else ids
        if request.novel and corpus:
            if (
                not body
                or body in given_bodies
                or corpus.all_copies.has_sequence([*context, *body], len(context))
            ):
                discarded += 1
                continue
            given_bodies.add(body)
        lead, text = _written(codec, prompt, body)
        tokens = tuple(codec.tokens[token] for token in ids)
        copied = None
        if request.mark and corpus:
            copied = bool(corpus.all_copies.mark([*context, *ids])[len(context) :].any())
        yield Sample(text, tokens, ids, log_prob, lead, discarded, copied, dead_ends)
        given += 1
        discarded = dead_ends = 0
        if given == request.samples:
            return


def most_tries(request: Request) -> int:
    if request.novel:
        return request.samples * _TRIES_PER_SAMPLE
    return request.samples


def _check(sampler: Sampler, request: Request, corpus: Corpus | None) -> None:
    if request.min_tokens > request.max_tokens:
        raise UserError(
            f"min-tokens is {request.min_tokens}, more than max-tokens at {request.max_tokens}.",
            "Raise --max-tokens.",
        )
    if request.beam and sampler != sampler.restraints:
        hint = "Beside --beam, give only --ban, --no-repeat or --repetition-penalty."
        raise UserError("Beam search does not sample.", hint)
    if request.pattern and request.beam:
        raise UserError("A pattern is met by sampling.", "Give --pattern or --beam, not both.")
    if request.pattern and request.no_stop:
        raise UserError("A pattern says where its text ends.", "Leave out --no-stop.")
    if request.length_penalty and not request.beam:
        raise UserError("A length penalty is for beam search.", "Give --beam WIDTH with it.")
    if (request.novel or request.mark) and corpus is None:
        raise UserError(
            "This model was trained elsewhere, so nothing can tell which samples are new.",
            "Leave out --novel." if request.novel else "Leave out --mark.",
        )


def _searched(
    model: LanguageModel, prompt: Encoded, width: int, sampler: Sampler, request: Request, progress: Progress
) -> Iterator[_Attempt]:
    hypotheses = beam_search(
        model,
        prompt.ids.tolist(),
        width,
        request.max_tokens,
        wanted=most_tries(request),
        length_penalty=request.length_penalty,
        min_tokens=request.min_tokens,
        stop_at_end=not request.no_stop,
        restraints=sampler,
        partial=prompt.partial,
        progress=progress,
    )
    for hypothesis in hypotheses:
        yield _Attempt(hypothesis.tokens, sum(hypothesis.log_probs))


def _drawn(
    model: LanguageModel, encoded: Encoded, sampler: Sampler, request: Request, progress: Progress
) -> Iterator[_Attempt]:
    """A text that reaches a dead end is dropped, and another is drawn in its place."""
    prompt = Prompt.read(model, encoded.ids.tolist())
    chain = Chain.of(sampler, Rules(model.codec, request.min_tokens, encoded.partial))
    tries = most_tries(request)
    batch_size = min(request.samples, BATCH_SIZE)
    batches = math.ceil(request.samples / batch_size)
    # Each sample has its own generator, so asking for more samples leaves the first ones the same.
    parent_rng = np.random.default_rng(request.seed)
    tried = dead_ends = 0
    while tried < tries:
        rngs = parent_rng.spawn(min(batch_size, tries - tried))
        prompts = [prompt] * len(rngs)
        turns = generate(model, prompts, chain, rngs, request.max_tokens, stop_at_end=not request.no_stop)
        batches_done = tried // batch_size
        # The bar starts again when tries go on past the samples asked for.
        of_batch = portion(progress, batches_done % batches, batches, "generating")
        for text in collect(turns, request.max_tokens, of_batch):
            if text.dead_end is None:
                yield _Attempt(tuple(text.tokens), sum(text.log_probs), dead_ends)
                tried, dead_ends = tried + 1, 0
                continue
            dead_ends += 1
            if not text.is_random:
                raise DeadEndError(
                    "The only possible text", text.dead_end, "Change the prompt or the sampler"
                )
            if dead_ends == _MOST_DEAD_ENDS:
                raise DeadEndError(
                    f"Each of {dead_ends:,} texts in a row", text.dead_end, "Ask for less text"
                )


def _fitted(
    model: LanguageModel,
    corpus: Corpus | None,
    encoded: Encoded,
    pattern: str,
    sampler: Sampler,
    request: Request,
    progress: Progress,
) -> Iterator[_Attempt]:
    chain = Chain.of(sampler, Rules(model.codec, request.min_tokens, encoded.partial))
    prompt = Prompt.read(model, encoded.ids.tolist())
    parsed = parse(pattern, model.codec, prompt.tokens, encoded.partial)
    fitter = Fitter(model, corpus, parsed, prompt, chain, request.max_tokens)
    parent_rng = np.random.default_rng(request.seed)
    for tried in range(most_tries(request)):
        [rng] = parent_rng.spawn(1)
        if text := fitter.draw(rng, portion(progress, tried % request.samples, request.samples)):
            yield _Attempt(text.tokens, text.log_prob)


def _written(codec: Codec, prompt: Encoded, generated: Sequence[int]) -> tuple[str, str]:
    """The prompt with the space after it, and the generated text."""
    pieces = codec.pieces([*prompt.ids.tolist(), *generated], prompt.spellings)
    lead = "".join(prompt.as_typed or pieces[: len(prompt.ids)])
    if prompt.partial:
        rest_of_word = prompt.partial.endings[generated[0]]
        return lead + prompt.partial.typed, rest_of_word + "".join(pieces[len(prompt.ids) + 1 :])
    text = "".join(pieces[len(prompt.ids) :])
    if not codec.lossless and text.startswith(" "):
        return lead + " ", text[1:]
    return lead, text
