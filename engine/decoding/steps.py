"""Generates token by token. Each step is a record, which the screen, JSON and the lab all read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.corpus.codec import Codec
from engine.decoding.sampler import Odds, apply, best_first
from engine.decoding.settings import Sampler
from engine.models.protocol import LanguageModel

BANNED = "never generated"


@dataclass(frozen=True)
class Candidate:
    id: int
    token: str
    #: Its probability under the model, and after the sampler.
    p: float
    p_sampled: float
    #: What removed it, if anything did.
    cut: str | None


@dataclass(frozen=True)
class Step:
    token: int
    #: Under the model, before the sampler.
    log_prob: float
    candidates: tuple[Candidate, ...]


def candidates(log_probs: Floats, odds: Odds, codec: Codec, top: int) -> tuple[Candidate, ...]:
    """The `top` likeliest tokens under the model, best first."""
    tokens = best_first(log_probs, top)
    probs, sampled = np.exp(log_probs[tokens]).tolist(), odds.of(tokens).tolist()
    found, rank = [], 0
    for token, p, p_sampled in zip(tokens.tolist(), probs, sampled, strict=True):
        if token in odds.banned:
            cut: str | None = BANNED
        else:
            rank += 1
            cut = None if p_sampled else next((name for name, kept in odds.cuts if rank > kept), None)
        found.append(Candidate(token, codec.tokens[token], p, p_sampled, cut))
    return tuple(found)


def last_token(context: Sequence[int], codec: Codec) -> int:
    """A text begins as if a unit had just ended."""
    return context[-1] if context else codec.end


def banned_at(codec: Codec, last: int, generated: int, min_tokens: int) -> tuple[int, ...]:
    banned = codec.banned_after(last)
    return (*banned, codec.end) if generated < min_tokens else banned


def generate(
    model: LanguageModel,
    contexts: Sequence[Sequence[int]],
    sampler: Sampler,
    rngs: Sequence[np.random.Generator],
    max_tokens: int,
    *,
    min_tokens: int = 0,
    stop: bool = True,
    top: int = 0,
) -> Iterator[dict[int, Step]]:
    """Continue several contexts in step. Yields the step of each that is still going, by its index."""
    states = {context: model.read(context) for context in set(map(tuple, contexts))}
    going = {index: states[tuple(context)] for index, context in enumerate(contexts)}
    last = [last_token(context, model.codec) for context in contexts]
    for generated in range(max_tokens):
        steps = {}
        for index, log_probs in zip(going, model.log_probs(list(going.values())), strict=True):
            odds = apply(sampler, log_probs, banned_at(model.codec, last[index], generated, min_tokens))
            token = last[index] = odds.draw(rngs[index])
            listed = candidates(log_probs, odds, model.codec, top) if top else ()
            steps[index] = Step(token, float(log_probs[token]), listed)
        yield steps
        rows = [index for index in going if not (stop and steps[index].token == model.codec.end)]
        if not rows:
            return
        moved = model.advance([going[index] for index in rows], [steps[i].token for i in rows])
        going = dict(zip(rows, moved, strict=True))


def gather(steps: Iterator[dict[int, Step]], count: int) -> list[list[Step]]:
    """All the steps of each of the `count` sequences that `generate` continues."""
    sequences: list[list[Step]] = [[] for _ in range(count)]
    for batch in steps:
        for index, step in batch.items():
            sequences[index].append(step)
    return sequences
