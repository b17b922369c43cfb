"""Fits a mixture's weights, and its cache's sharpness, on validation text."""

from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Floats
from engine.base.messages import _
from engine.base.progress import Progress, portion
from engine.corpus.codec import Encoded
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.perplexity import perplexity
from engine.models.cache import Cache, Encoder
from engine.models.mixture import Component, Mixture, interpolate

CACHE_NAME = "cache"

# Tokens that a cache holds. One that can recognise similar contexts gains from holding more.
_NEURAL_WINDOW, _PLAIN_WINDOW = 1000, 500
_SHARPNESSES = (3.0, 5.0, 7.0, 9.0, 11.0, 14.0, 20.0)  # those that are tried
_MOST_ITERATIONS = 2000
_CONVERGED = 1e-6


def fit_weights(log_probs: Floats) -> Floats:
    """The maximum-likelihood weights, given a text's log-probabilities (components, tokens), by EM.

    Each iteration sets a component's weight to its mean share of the tokens' probability.
    """
    probs = np.exp(log_probs)
    probs = probs[:, probs.sum(axis=0) > 0]  # a token that all find impossible says nothing
    weights = np.full(len(probs), 1 / len(probs))
    if probs.size == 0:
        return weights
    for _iteration in range(_MOST_ITERATIONS):
        mixed_probs = weights @ probs
        new_weights = weights * (probs / mixed_probs).mean(axis=1)
        change = np.abs(new_weights - weights).max()
        weights = new_weights
        if change < _CONVERGED:
            break
    return weights


def unfitted_mixture(
    vocabulary: Vocabulary, components: Sequence[Component], cache: bool, weights: Sequence[float]
) -> Mixture:
    """For when there is no text to fit on."""
    if cache:
        components = [*components, Component(CACHE_NAME, Cache(vocabulary, None, _PLAIN_WINDOW))]
    return Mixture(components, weights)


def fit_mixture(
    vocabulary: Vocabulary,
    components: Sequence[Component],
    cache: bool,
    valid: Encoded,
    progress: Progress,
    given_weights: Sequence[float] | None = None,
) -> tuple[Mixture, float | None]:
    """The mixture and its validation perplexity."""
    passes = len(components) + 1 if cache else len(components)
    scores = []
    for index, (name, model) in enumerate(components):
        log_probs = model.score(
            valid.ids, progress=portion(progress, index, passes, _("scoring {model}", model=name))
        )
        scores.append(log_probs[valid.known])
    if cache:
        empty = _empty_cache(vocabulary, components, scores)
        fitted, cache_scores = _fit_sharpness(empty, scores, valid, portion(progress, passes - 1, passes))
        components = [*components, Component(CACHE_NAME, fitted)]
        scores.append(cache_scores)

    stacked = np.stack(scores)
    weights = fit_weights(stacked) if given_weights is None else np.array(given_weights)
    return Mixture(components, weights.tolist()), perplexity(interpolate(stacked, weights))


def _empty_cache(vocabulary: Vocabulary, components: Sequence[Component], scores: list[Floats]) -> Cache:
    """A neural cache on the best component that can serve one, or else a plain cache."""
    best_first = np.argsort([-log_probs.mean() for log_probs in scores], kind="stable")
    for index in best_first:
        model = components[index].model
        if isinstance(model, Encoder):
            return Cache(vocabulary, model, _NEURAL_WINDOW)
    return Cache(vocabulary, None, _PLAIN_WINDOW)


def _fit_sharpness(
    cache: Cache, other_scores: list[Floats], valid: Encoded, progress: Progress
) -> tuple[Cache, Floats]:
    """The cache that makes the best mixture with the others, and its log-probabilities."""
    sharpnesses = _SHARPNESSES if cache.encoder else (0.0,)
    scores_at_each = cache.score_each(valid.ids, sharpnesses, progress=progress)[:, valid.known]
    mean_log_probs = []
    for cache_scores in scores_at_each:
        stacked = np.stack([*other_scores, cache_scores])
        mean_log_probs.append(interpolate(stacked, fit_weights(stacked)).mean())
    best = int(np.argmax(mean_log_probs))
    return Cache(cache.codec, cache.encoder, cache.window, sharpnesses[best]), scores_at_each[best]
