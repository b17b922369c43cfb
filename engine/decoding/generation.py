"""Generation by sampling, for the app, the command line and the lab alike.

One sequence runs the loop of `book/generate.py`. Several run its fast twin, since a network reads all its
weights for each call, however few sequences it is given.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.base.formatting import clamp
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.book import generate as book
from engine.decoding.rules import DeadEnd, History
from engine.decoding.sampler import Distribution, LogitsProcessors
from engine.models.protocol import LanguageModel, State

SMALLEST_BATCH, _LARGEST_BATCH = 32, 128  # sequences in one call of a model
_LOGITS_AT_ONCE = 2**20


def batch_size_for(model: LanguageModel) -> int:
    """A larger batch makes a network's products quicker, as long as its logits stay in the CPU's cache."""
    return int(clamp(_LOGITS_AT_ONCE // len(model.codec.tokens), SMALLEST_BATCH, _LARGEST_BATCH))


class Prompt(NamedTuple):
    """Some tokens, and the model's state after them. They are read once, however many samples follow."""

    tokens: Sequence[int]
    state: State

    @classmethod
    def read(cls, model: LanguageModel, tokens: Sequence[int]) -> "Prompt":
        return cls(tokens, model.read(tokens))


class Step(NamedTuple):
    """One turn of the loop."""

    #: None at a dead end, where the sampler leaves no token and the sequence stops.
    token: int | None
    #: The model's prediction, and what the sampler made of it.
    log_probs: Floats
    distribution: Distribution


@dataclass
class Continuation:
    """What was generated after a prompt."""

    tokens: list[int] = field(default_factory=list)
    #: Each token's, under the model and before the sampler.
    log_probs: list[float] = field(default_factory=list)
    #: Why it stops short, if it does.
    dead_end: DeadEnd | None = None
    #: Whether any step had a choice of tokens. If none did, every other draw gives this text too.
    is_random: bool = False

    def add(self, step: Step) -> None:
        if step.token is None:
            self.dead_end = step.distribution.dead_end
        else:
            self.append(step.token, step.log_probs, had_choice=len(step.distribution.tokens) > 1)

    def append(self, token: int, log_probs: Floats, had_choice: bool) -> None:
        self.tokens.append(token)
        self.log_probs.append(float(log_probs[token]))
        self.is_random |= had_choice


def generate_steps(
    model: LanguageModel,
    prompt: Prompt,
    processors: LogitsProcessors,
    rng: np.random.Generator,
    max_tokens: int,
    *,
    stop_at_end: bool = True,
) -> Iterator[Step]:
    """Continue one prompt by the book's loop, a token at a time."""
    state = prompt.state
    generated: list[int] = []
    step: Step

    def next_log_probs(ids: list[int]) -> Any:
        """The state stands for the prompt and all but the newest of these tokens."""
        nonlocal state
        if ids:
            [state] = model.advance([state], ids[-1:])
        return model.log_probs([state])[0]

    def choose(log_probs: Floats) -> int:
        nonlocal step
        step = _sample(log_probs, History(prompt.tokens, generated), processors, rng)
        return model.codec.end if step.token is None else step.token

    end = model.codec.end if stop_at_end else None
    for token in book.generate(next_log_probs, [], end, max_tokens, choose):
        yield step
        if step.distribution.dead_end:
            return
        generated.append(token)


def generate_batch(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    processors: LogitsProcessors,
    rngs: Sequence[np.random.Generator],
    max_tokens: int,
    *,
    stop_at_end: bool = True,
    progress: Progress = silent,
) -> list[Continuation]:
    """Continue each prompt with its own generator, as `generate_steps` would."""
    continuations = [Continuation() for prompt in prompts]
    stage = _("generating")
    if len(prompts) == 1:
        steps = generate_steps(model, prompts[0], processors, rngs[0], max_tokens, stop_at_end=stop_at_end)
        for done, step in enumerate(steps):
            progress(done / max_tokens, stage)
            continuations[0].add(step)
        return continuations

    states = {index: prompt.state for index, prompt in enumerate(prompts)}  # of those that are unfinished
    for done in range(max_tokens):
        predictions = model.log_probs(list(states.values()))  # (unfinished, V)
        for index, log_probs in zip(list(states), predictions, strict=True):
            history = History(prompts[index].tokens, continuations[index].tokens)
            continuation = continuations[index]
            if drawn := processors.draw(log_probs, history, rngs[index]):
                token, had_choice = drawn
                continuation.append(token, log_probs, had_choice)
            else:
                continuation.dead_end = processors.apply(log_probs, history).dead_end
            if continuation.dead_end or (stop_at_end and continuation.tokens[-1] == model.codec.end):
                del states[index]
        progress(done / max_tokens, stage)
        if not states or done + 1 == max_tokens:
            break
        last_tokens = [continuations[index].tokens[-1] for index in states]
        states = dict(zip(states, model.advance(list(states.values()), last_tokens), strict=True))
    return continuations


def _sample(
    log_probs: Floats, history: History, processors: LogitsProcessors, rng: np.random.Generator
) -> Step:
    distribution = processors.apply(log_probs, history)
    token = None if distribution.dead_end else distribution.draw(rng)
    return Step(token, log_probs, distribution)
