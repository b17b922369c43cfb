"""Beam search: looks for the most probable whole sequence, where greedy decoding looks one token ahead.

By the chain rule, a sequence's log-probability is the sum of its tokens':

    total(w_1 … w_N) = Σ_t log P(w_t | w_1 … w_(t−1))

There are too many sequences to try them all. So at each step the search extends each sequence that it has
kept by every token, and keeps the best few of the results. Those are the *beam*, and each is a *hypothesis*.
A beam of width 1 is greedy decoding.

Every token lowers a total, so short sequences tend to win. The usual cure is a *length penalty*, which ranks
the finished hypotheses by total / length^A. With A = 0 there is no penalty. With A = 1 it ranks by the mean.

In this bigram table, where 0 is the end token, the best first token leads to a poor second one:

>>> table = [[0.1, 0.5, 0.4], [0.4, 0.3, 0.3], [0.9, 0.05, 0.05]]
>>> def next_log_probs(ids):
...     return [math.log(p) for p in table[ids[-1]]]
>>> beam_search(next_log_probs, start=[0], end=0, width=1, max_tokens=5)  # 0.5 × 0.4 = 0.20
[1, 0]
>>> beam_search(next_log_probs, start=[0], end=0, width=2, max_tokens=5)  # 0.4 × 0.9 = 0.36
[2, 0]
"""

import math
from typing import NamedTuple

from engine.book.perplexity import NextLogProbs


class Hypothesis(NamedTuple):
    ids: list[int]  # the new tokens, without the prompt
    total: float  # the sum of their log-probabilities


def beam_search(
    next_log_probs: NextLogProbs,
    start: list[int],
    end: int,
    width: int,
    max_tokens: int,
    length_penalty: float = 0,
) -> list[int]:
    """The most probable tokens that the search finds after the prompt `start`.

    `next_log_probs(ids)` gives the log-probability of each of the V tokens that could follow `ids`.
    The result ends with the token `end`, unless it was cut off at `max_tokens`.
    """
    beam = [Hypothesis([], 0.0)]
    finished = []
    for length in range(1, max_tokens + 1):
        # total(ids + token) = total(ids) + log P(token | prompt + ids)
        extensions = [
            Hypothesis([*ids, token], total + log_prob)
            for ids, total in beam
            for token, log_prob in enumerate(next_log_probs([*start, *ids]))
            if log_prob > -math.inf
        ]
        extensions.sort(key=lambda hypothesis: hypothesis.total, reverse=True)

        # A finished hypothesis leaves the beam. J&M then narrow the beam by one.
        # Here the next step fills it to its full width again.
        beam = []
        for hypothesis in extensions[:width]:
            if hypothesis.ids[-1] == end or length == max_tokens:
                finished.append(hypothesis)
            else:
                beam.append(hypothesis)

    if not finished:  # the model gave probability 0 to every continuation
        return []
    return max(finished, key=lambda hypothesis: hypothesis.total / len(hypothesis.ids) ** length_penalty).ids
