"""Sampling: how one token is chosen from a model's prediction.

A prediction is an array of *logits*, one score for each of the V tokens in the vocabulary. The softmax
turns logits into probabilities, and a token is drawn at random by those:

    P(w) = exp(logit(w)) / Σ_v exp(logit(v))

Log-probabilities will do as logits, since exp undoes the log: pass `np.array(model(ids))`. The many
improbable tokens add up to a good deal of probability, so it is usual to reshape the logits before the draw.
Temperature sharpens or flattens them. Greedy decoding, top-k, top-p and min-p cut tokens, by setting their
logits to −∞: exp(−∞) = 0.

>>> logits = np.log([0.5, 0.3, 0.2])
>>> softmax(temperature(logits, 0.5)).round(2).tolist()
[0.66, 0.24, 0.11]
>>> softmax(top_p(logits, 0.8)).round(3).tolist()
[0.625, 0.375, 0.0]
>>> draw(softmax(greedy(logits)), np.random.default_rng())
0
"""

import math

import numpy as np

#: Allowed for in comparisons, so that 0.5 + 0.25 reaches 0.75 though each has been through a log and back.
ROUNDING = 1e-6


def softmax(logits: np.ndarray) -> np.ndarray:
    """P(w) = exp(logit(w)) / Σ_v exp(logit(v))"""
    # Subtracting the largest logit changes no probability, and keeps exp from overflowing.
    weights = np.exp(logits - logits.max())  # (V,)
    probs: np.ndarray = weights / weights.sum()
    return probs


def draw(probs: np.ndarray, rng: np.random.Generator) -> int:
    """Lay the probabilities end to end, and return the index of the one on which a random point falls."""
    cumulative = np.cumsum(probs)
    point = rng.random() * cumulative[-1]  # the total is 1, but for rounding
    index = int(np.searchsorted(cumulative, point, side="right"))  # the first sum beyond the point
    return min(index, len(probs) - 1)


def temperature(logits: np.ndarray, t: float) -> np.ndarray:
    """Divide each logit by t, so that the new probability of w is proportional to P(w)^(1/t).

    A temperature below 1 sharpens the distribution, and one above 1 flattens it.
    """
    new_logits: np.ndarray = logits * (1 / t)
    return new_logits


def keep_only(logits: np.ndarray, tokens: np.ndarray | int) -> np.ndarray:
    """Cut every token but these. The softmax then shares all the probability among those that are kept."""
    new_logits = np.full_like(logits, -np.inf)
    new_logits[tokens] = logits[tokens]
    return new_logits


def greedy(logits: np.ndarray) -> np.ndarray:
    """Keep only the most probable token. It is where the temperature leads as it falls to 0."""
    return keep_only(logits, int(logits.argmax()))


def top_k(logits: np.ndarray, k: int) -> np.ndarray:
    """Keep the k most probable tokens."""
    ranked = np.argsort(-logits, kind="stable")  # token ids, best first; a tie goes to the lower id
    return keep_only(logits, ranked[:k])


def top_p(logits: np.ndarray, p: float) -> np.ndarray:
    """Nucleus sampling: keep the fewest tokens for which Σ P(w) ≥ p (Holtzman and others, 2020).

    Unlike top-k, it keeps few tokens where the model is sure, and many where it is not.
    """
    largest_first = np.sort(softmax(logits))[::-1]
    has_reached_p = np.cumsum(largest_first) >= p - ROUNDING
    nucleus_size = int(has_reached_p.argmax()) + 1  # argmax finds the first True
    return top_k(logits, nucleus_size)


def min_p(logits: np.ndarray, p: float) -> np.ndarray:
    """Keep the tokens with P(w) ≥ p × P(best token). In logs: logit(w) ≥ logit(best token) + log p"""
    floor = logits.max() + math.log(p) - ROUNDING
    return np.where(logits >= floor, logits, -np.inf)
