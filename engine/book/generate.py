"""Autoregressive generation: predict the next token, choose one, add it to the text, and go round again.

    w_t ~ P(w | w_1 … w_(t−1))

Any language model can generate in this way. As for perplexity, a model is a function, `next_log_probs`. It
takes the ids of the tokens so far, and returns the log-probability of each of the V tokens that could follow.

This toy model is a bigram table over three tokens, of which 0 is the end token:

>>> from engine.book.sampling import draw, softmax, top_k
>>> table = np.log([[0.1, 0.6, 0.3], [0.2, 0.1, 0.7], [0.8, 0.1, 0.1]])
>>> def next_log_probs(ids):
...     return table[ids[-1]]
>>> list(generate(next_log_probs, start=[0], end=0, max_tokens=10, choose=lambda row: int(row.argmax())))
[1, 2, 0]
>>> rng = np.random.default_rng(4)
>>> def top_2_sampling(log_probs):
...     return draw(softmax(top_k(log_probs, 2)), rng)
>>> list(generate(next_log_probs, start=[0], end=0, max_tokens=10, choose=top_2_sampling))
[2, 0]
"""

from collections.abc import Callable, Iterator

import numpy as np

from engine.book.perplexity import NextLogProbs


def generate(
    next_log_probs: NextLogProbs,
    start: list[int],
    end: int | None,
    max_tokens: int,
    choose: Callable[[np.ndarray], int],
) -> Iterator[int]:
    """Yield the tokens that follow the prompt `start`, up to the token `end` or to `max_tokens` of them.

    `encode_prompt` in `tokens.py` makes a prompt from a text. An empty prompt begins a new sentence.
    `choose` picks a token from the model's prediction: the most probable one, or one drawn at random.
    """
    ids = list(start)
    for _ in range(max_tokens):
        log_probs = np.asarray(next_log_probs(ids))  # (V,)
        token = choose(log_probs)
        yield token
        if token == end:
            return
        ids.append(token)  # the model's output becomes its next input
