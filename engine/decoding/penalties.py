"""The links that look at the text so far: the prompt, and what has been generated.

They come first in the sampler's chain, so their logits are still the model's log-probabilities.
They draw nothing, so beam search applies them too.
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.base.arrays import Floats
from engine.decoding.bans import Ban
from engine.decoding.history import History


def ban(logits: Floats, history: History, bans: Sequence[Ban]) -> Floats:
    """Cut each token that would complete a banned word or phrase."""
    new_logits = logits.copy()
    for each in bans:
        new_logits[each.completed_by(history)] = -np.inf
    return new_logits


def no_repeat(logits: Floats, history: History, n: int) -> Floats:
    """Cut each token that would complete an n-gram which the text already has."""
    tokens = history.tokens()
    if len(tokens) < n:
        return logits
    ngrams = np.lib.stride_tricks.sliding_window_view(tokens, n)
    contexts, followers = ngrams[:, :-1], ngrams[:, -1]
    present_context = tokens[len(tokens) - (n - 1) :]
    came_after_it = followers[(contexts == present_context).all(axis=1)]
    new_logits = logits.copy()
    new_logits[came_after_it] = -np.inf
    return new_logits


def repetition_penalty(logits: Floats, history: History, r: float) -> Floats:
    """log P′(w) = r × log P(w), for each w that the text already has (Keskar and others, 2019).

    How often it has it makes no difference. A log-probability is negative, so r above 1 lowers it.
    """
    used = history.tokens()
    new_logits = logits.copy()
    new_logits[used] = r * logits[used]
    return new_logits


#: In the order applied, each under the name of the setting that switches it on.
RESTRAINTS: dict[str, Callable[..., Floats]] = {
    "ban": ban,
    "no_repeat": no_repeat,
    "repetition_penalty": repetition_penalty,
}
