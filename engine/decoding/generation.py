"""The one loop that generates text, for the app, the command line and the lab alike.

Predict, reshape, draw, feed the token back in, and go round again.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.decoding.distribution import Distribution
from engine.decoding.history import History
from engine.decoding.sampler import Chain
from engine.models.protocol import LanguageModel, State


class Prompt(NamedTuple):
    """Some tokens, and the model's state after them. Reading is done once, however many texts follow."""

    tokens: Sequence[int]
    state: State

    @classmethod
    def read(cls, model: LanguageModel, tokens: Sequence[int]) -> "Prompt":
        return cls(tokens, model.read(tokens))


class Step(NamedTuple):
    token: int
    #: The model's prediction, and what the sampler made of it.
    log_probs: Floats
    distribution: Distribution


def generate(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    chain: Chain,
    rngs: Sequence[np.random.Generator],
    max_tokens: int,
    *,
    stop_at_end: bool = True,
) -> Iterator[dict[int, Step]]:
    """Continue several prompts side by side, each with a generator of random numbers of its own.

    At each turn it yields a step for every text that is still going, by the index of its prompt.
    """
    generated: list[list[int]] = [[] for _ in prompts]
    going = list(range(len(prompts)))
    states = [prompt.state for prompt in prompts]
    for length in range(1, max_tokens + 1):
        steps = {}
        for index, log_probs in zip(going, model.log_probs(states), strict=True):
            history = History(prompts[index].tokens, generated[index])
            distribution = chain.apply(log_probs, history)
            token = distribution.draw(rngs[index])
            generated[index].append(token)
            steps[index] = Step(token, log_probs, distribution)
        yield steps

        state_of = dict(zip(going, states, strict=True))
        if stop_at_end:
            going = [index for index in going if steps[index].token != model.codec.end]
        if not going or length == max_tokens:
            return
        states = model.advance([state_of[index] for index in going], [steps[index].token for index in going])


@dataclass(frozen=True)
class Continuation:
    tokens: list[int] = field(default_factory=list)
    #: Each token's, under the model and before the sampler.
    log_probs: list[float] = field(default_factory=list)


def collect(turns: Iterable[dict[int, Step]]) -> list[Continuation]:
    """Run `generate` to its end, and give what it wrote after each prompt."""
    continuations: dict[int, Continuation] = {}
    for steps in turns:
        for index, step in steps.items():
            continuation = continuations.setdefault(index, Continuation())
            continuation.tokens.append(step.token)
            continuation.log_probs.append(float(step.log_probs[step.token]))
    return list(continuations.values())
