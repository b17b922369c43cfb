"""Whole samples from a prompt, by sampling or by beam search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.copies import Copies
from engine.decoding.beam import beam_search
from engine.decoding.settings import Request, Sampler
from engine.decoding.steps import gather, generate
from engine.errors import UserError
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

_BATCH = 32
_TRIES_PER_SAMPLE = 50


@dataclass(frozen=True)
class Sample:
    #: What was generated, without the prompt.
    text: str
    #: These three include any end tokens.
    tokens: tuple[str, ...]
    ids: tuple[int, ...]
    log_prob: float
    #: The prompt as it was read, and the space after it. `lead + text` is the whole text.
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

    context, codec = prompt.ids.tolist(), model.codec
    seen: set[tuple[int, ...]] = set()
    given = discarded = 0
    for ids, log_prob in _attempts(model, context, sampler, request, progress):
        body = ids[:-1] if ids[-1] == codec.end else ids
        if request.novel and copies:
            if not body or tuple(body) in seen or copies.has_unit(context + body, len(context)):
                discarded += 1
                continue
            seen.add(tuple(body))
        pieces = codec.pieces(context + body, prompt.spellings)
        lead, text = "".join(pieces[: len(context)]), "".join(pieces[len(context) :])
        if not codec.lossless and text.startswith(" "):
            lead, text = lead + " ", text[1:]
        tokens = tuple(codec.tokens[token] for token in ids)
        yield Sample(text, tokens, tuple(ids), log_prob, lead, discarded)
        given, discarded = given + 1, 0
        if given == request.samples:
            return


def most_tries(request: Request) -> int:
    return request.samples * (_TRIES_PER_SAMPLE if request.novel else 1)


def _attempts(
    model: LanguageModel, context: list[int], sampler: Sampler, request: Request, progress: Progress
) -> Iterator[tuple[list[int], float]]:
    tries = most_tries(request)
    least, most, stop = request.min_tokens, request.max_tokens, not request.no_stop
    if request.beam:
        found = beam_search(
            model, context, request.beam, most, best=tries, length_penalty=request.length_penalty,
            min_tokens=least, stop=stop, progress=progress,
        )  # fmt: skip
        yield from ((hypothesis.tokens, hypothesis.log_prob) for hypothesis in found)
        return
    # Each sample has its own generator, so asking for more samples leaves the first ones the same.
    seeds, batch = np.random.default_rng(request.seed), min(request.samples, _BATCH)
    for done in range(0, tries, batch):
        progress(min(done / request.samples, 1), "generating")
        rngs = seeds.spawn(min(batch, tries - done))
        steps = generate(model, [context] * len(rngs), sampler, rngs, most, min_tokens=least, stop=stop)
        for sequence in gather(steps, len(rngs)):
            yield [step.token for step in sequence], sum(step.log_prob for step in sequence)
