"""Whole samples from a prompt, by sampling or by beam search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.corpus.codec import Codec, Encoded
from engine.corpus.copies import Copies
from engine.decoding.beam import beam_search
from engine.decoding.chain import Chain
from engine.decoding.continuations import collect
from engine.decoding.generation import Prompt, generate
from engine.decoding.history import Rules
from engine.decoding.settings import Request, Sampler
from engine.errors import UserError
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

#: Some generated ids, and their log-probability.
_Attempt = tuple[tuple[int, ...], float]

_BATCH_SIZE = 32
_TRIES_PER_SAMPLE = 50


@dataclass(frozen=True)
class Sample:
    #: What was generated, without the prompt.
    text: str
    #: These three include any end tokens.
    tokens: tuple[str, ...]
    ids: tuple[int, ...]
    log_prob: float
    #: The prompt as it was typed, and the space after it. `lead + text` is the whole text.
    lead: str
    #: How many samples `novel` threw away since the one before.
    discarded: int = 0


def samples(
    model: LanguageModel,
    prompt: Encoded,
    sampler: Sampler,
    request: Request,
    copies: Copies | None = None,
    progress: Progress = silent,
) -> Iterator[Sample]:
    """Yield `request.samples` samples, or fewer if no more new ones can be found."""
    _check(sampler, request, copies)
    context, codec = prompt.ids.tolist(), model.codec
    if request.beam:
        attempts = _searched(model, context, request.beam, request, progress)
    else:
        attempts = _drawn(model, context, sampler, request, progress)

    given_bodies: set[tuple[int, ...]] = set()
    given = discarded = 0
    for ids, log_prob in attempts:
        body = ids[:-1] if ids[-1] == codec.end else ids
        if request.novel and copies:
            if not body or body in given_bodies or copies.has_unit([*context, *body], len(context)):
                discarded += 1
                continue
            given_bodies.add(body)
        lead, text = _written(codec, prompt, body)
        tokens = tuple(codec.tokens[token] for token in ids)
        yield Sample(text, tokens, ids, log_prob, lead, discarded)
        given += 1
        discarded = 0
        if given == request.samples:
            return


def most_tries(request: Request) -> int:
    if request.novel:
        return request.samples * _TRIES_PER_SAMPLE
    return request.samples


def _check(sampler: Sampler, request: Request, copies: Copies | None) -> None:
    if request.min_tokens > request.max_tokens:
        raise UserError(
            f"min-tokens is {request.min_tokens}, more than max-tokens at {request.max_tokens}.",
            "Raise --max-tokens.",
        )
    if request.beam and sampler.changed():
        raise UserError("Beam search does not sample.", "Give --beam or sampler settings, not both.")
    if request.length_penalty and not request.beam:
        raise UserError("A length penalty is for beam search.", "Give --beam WIDTH with it.")
    if request.novel and copies is None:
        raise UserError(
            "This model was trained elsewhere, so nothing can tell which samples are new.",
            "Leave out --novel.",
        )


def _searched(
    model: LanguageModel, context: list[int], width: int, request: Request, progress: Progress
) -> Iterator[_Attempt]:
    hypotheses = beam_search(
        model,
        context,
        width,
        request.max_tokens,
        wanted=most_tries(request),
        length_penalty=request.length_penalty,
        min_tokens=request.min_tokens,
        stop_at_end=not request.no_stop,
        progress=progress,
    )
    for hypothesis in hypotheses:
        yield hypothesis.tokens, hypothesis.total


def _drawn(
    model: LanguageModel, context: list[int], sampler: Sampler, request: Request, progress: Progress
) -> Iterator[_Attempt]:
    prompt = Prompt.read(model, context)
    chain = Chain.of(sampler, Rules(model.codec, request.min_tokens))
    tries = most_tries(request)
    batch_size = min(request.samples, _BATCH_SIZE)
    # Each sample has its own generator, so asking for more samples leaves the first ones the same.
    parent_rng = np.random.default_rng(request.seed)
    for tried in range(0, tries, batch_size):
        progress(min(tried / request.samples, 1), "generating")
        rngs = parent_rng.spawn(min(batch_size, tries - tried))
        prompts = [prompt] * len(rngs)
        turns = generate(model, prompts, chain, rngs, request.max_tokens, stop_at_end=not request.no_stop)
        for continuation in collect(turns):
            yield tuple(continuation.tokens), sum(continuation.log_probs)


def _written(codec: Codec, prompt: Encoded, generated: Sequence[int]) -> tuple[str, str]:
    """The prompt with the space after it, and the generated text."""
    pieces = codec.pieces([*prompt.ids.tolist(), *generated], prompt.spellings)
    lead = "".join(prompt.as_typed or pieces[: len(prompt.ids)])
    text = "".join(pieces[len(prompt.ids) :])
    if not codec.lossless and text.startswith(" "):
        return lead + " ", text[1:]
    return lead, text
