"""The one loop that generates text, for the app, the command line and the lab alike.

Predict, reshape, draw, feed the token back in, and go round again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.decoding.chain import Chain
from engine.decoding.distribution import Distribution
from engine.decoding.history import History
from engine.models.protocol import LanguageModel, State


class Prompt(NamedTuple):
    """Some tokens, and the model's state after them. Reading is done once, however many texts follow."""

    tokens: Sequence[int]
    state: State

    @classmethod
    def read(cls, model: LanguageModel, tokens: Sequence[int]) -> "Prompt":
        return cls(tokens, model.read(tokens))


class Step(NamedTuple):
    #: None at a dead end, where the sampler leaves no token and the text stops.
    token: int | None
    #: The model's prediction, and what the sampler made of it.
    log_probs: Floats
    distribution: Distribution


@dataclass
class _Text:
    index: int
    rng: np.random.Generator
    state: State
    prompt: Sequence[int]
    generated: list[int] = field(default_factory=list)


def generate(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    chain: Chain,
    rngs: Sequence[np.random.Generator],
    max_tokens: int,
    *,
    stop_at_end: bool = True,
) -> Iterator[dict[int, Step]]:
    """Continue several prompts side by side, since a model is quicker on a batch.

    At each turn it yields a step for every text that is still going, by the index of its prompt.
    """
    texts = [_Text(index, rngs[index], prompt.state, prompt.tokens) for index, prompt in enumerate(prompts)]
    for length in range(1, max_tokens + 1):
        predictions = model.log_probs([text.state for text in texts])
        steps = {}
        for text, log_probs in zip(texts, predictions, strict=True):
            # The chain rules out <unk> and an empty unit, and then applies the links of `sampler.py`.
            distribution = chain.apply(log_probs, History(text.prompt, text.generated))
            token = None
            if not distribution.dead_end:
                token = distribution.draw(text.rng)  # by `sampler.draw`, among the tokens that are left
                text.generated.append(token)
            steps[text.index] = Step(token, log_probs, distribution)
        yield steps

        stops = (None, model.codec.end) if stop_at_end else (None,)
        texts = [text for text in texts if steps[text.index].token not in stops]
        if not texts or length == max_tokens:
            return
        new_states = model.advance([text.state for text in texts], [text.generated[-1] for text in texts])
        for text, state in zip(texts, new_states, strict=True):
            text.state = state
