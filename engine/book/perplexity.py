r"""Perplexity: how well a model predicts a test text, which it was not trained on.

From here on, a *model* is any function from the ids so far to the log-probability of each of the V next
tokens. Logs are used because a long product of probabilities is too small for a float, and a sum of their
logs is not. They are natural logs, in *nats*. Divided by ln 2, they are in *bits*.

For a text of N tokens, counting each </s> and no <s>:

    cross-entropy   H = −(1/N) × Σ ln P(token | the tokens before it)
    perplexity      exp(H), which is P(text)^(−1/N)

A model that chooses evenly among four tokens is surprised by 2 bits each time, and has a perplexity of 4:

>>> def uniform(ids):
...     return [math.log(1 / 4)] * 4
>>> log_probs = score(uniform, [2, 3, 0])
>>> round(surprisal(log_probs[0]), 6), round(perplexity(log_probs), 6)
(2.0, 4.0)

Here is a Kneser-Ney bigram model, from a training text to its perplexity on a test text:

>>> from engine.book.ngram import Counts, count_ngrams
>>> from engine.book.smoothing import adjusted_counts, kneser_ney
>>> from engine.book.tokens import build_vocabulary, encode, tokenise
>>> sentences = tokenise("the cat sat\nthe dog sat\nthe cat ran")
>>> vocabulary = build_vocabulary(sentences)
>>> adjusted = Counts(adjusted_counts(count_ngrams(sentences, order=2), order=2), len(vocabulary))
>>> model = ngram_model(lambda w, h: kneser_ney(adjusted, w, h), vocabulary, order=2)
>>> round(perplexity(score(model, encode(tokenise("the dog ran"), vocabulary))), 2)
5.33
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from engine.book.ngram import Tokens, markov_context
from engine.book.tokens import END, decode

#: A model: next_log_probs(ids)[w] is ln P(w | ids).
NextLogProbs = Callable[[list[int]], Sequence[float]]


def ngram_model(
    probability: Callable[[str, Tokens], float], vocabulary: list[str], order: int
) -> NextLogProbs:
    """An n-gram model as such a function. `probability(w, h)` is a smoother with its counts filled in."""

    def next_log_probs(ids: list[int]) -> list[float]:
        so_far = decode(ids, vocabulary)
        while END in so_far:  # only the last sentence matters
            so_far = so_far[so_far.index(END) + 1 :]
        h = markov_context(so_far, order)
        probs = [probability(w, h) for w in vocabulary]
        return [math.log(p) if p > 0 else -math.inf for p in probs]

    return next_log_probs


def score(next_log_probs: NextLogProbs, ids: list[int]) -> list[float]:
    """ln P(token | the tokens before it), for each token. By the chain rule, their sum is ln P(text)."""
    return [next_log_probs(ids[:position])[token] for position, token in enumerate(ids)]


def surprisal(log_prob: float) -> float:
    """−log₂ P, in bits, from ln P. It is 1 for a probability of a half, and 2 for a quarter."""
    return abs(log_prob) / math.log(2)


def cross_entropy(log_probs: ArrayLike) -> float:
    """H = −(1/N) × Σ ln P, over the N tokens of a text: their mean surprisal, in nats."""
    return -float(np.mean(np.asarray(log_probs)))


def perplexity(log_probs: ArrayLike) -> float:
    """exp(H), where H is the cross-entropy. The model is as unsure as if it chose evenly among so many.

    Lower is better, and one token of probability 0 makes it infinite. It depends on what a token is, so it
    compares only models that have the same vocabulary.
    """
    return math.exp(cross_entropy(log_probs))


def bits_per_character(log_probs: ArrayLike, characters: int) -> float:
    """The whole text's surprisal over its length in characters, which does not depend on what a token is.

    So it compares any models that can spell all of the text, with no <unk>.
    """
    log_prob_of_text = float(np.sum(log_probs))
    return -log_prob_of_text / math.log(2) / characters


def entropy(prediction: ArrayLike) -> float:
    """−Σ_w P(w) × log₂ P(w), given ln P(w) for every next token w: the surprisal to expect, in bits.

    It needs no test text. It says how unsure one prediction is, whether or not that prediction is right.
    """
    log_probs = np.asarray(prediction)  # (V,)
    finite_log_probs = np.where(log_probs == -math.inf, 0, log_probs)  # so that 0 × ln 0 counts as 0
    return surprisal(float(np.exp(log_probs) @ finite_log_probs))
