"""Builds a mixture, with its weights fitted on validation text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.evaluation.perplexity import perplexity
from engine.models.cache import NEURAL_WINDOW, PLAIN_WINDOW, SHARPNESSES, Cache
from engine.models.loading import SavedModel
from engine.models.mixture import Mixture, Part, blend, fit_weights
from engine.models.ngram.model import Ngram
from engine.progress import Progress, portion


def mix(
    models: Sequence[SavedModel], valid: Encoded | None, cache: bool, progress: Progress
) -> tuple[Mixture, float | None]:
    """The mixture and its validation perplexity. With no text to fit on, the weights are equal."""
    first, codec = models[0], models[0].codec
    if not isinstance(codec, Vocabulary):
        raise UserError(f"{first.name} is a pretrained model, which cannot be mixed.", "Leave it out.")
    if odd := [model for model in models if model.codec.fingerprint != codec.fingerprint]:
        raise UserError(
            f"{first.name} and {odd[0].name} have different vocabularies, so they cannot be mixed.",
            "Mix models that were trained on one corpus, read the same way.",
        )
    parts: list[Part] = []
    for model in models:  # a mixture among them gives its own parts
        inner = model.language_model
        parts += inner.parts if isinstance(inner, Mixture) else [Part(model.name, inner)]
    cache = cache or any(isinstance(part.model, Cache) for part in parts)
    parts = [part for part in parts if not isinstance(part.model, Cache)]
    for index, (name, inner) in enumerate(parts):  # a part may have outlived the model of its name
        if name in ("cache", *(earlier.name for earlier in parts[:index])):
            parts[index] = Part(f"{name}#{index + 1}", inner)
    if len(parts) + cache < 2:
        raise UserError("A mixture needs two parts.", "Name another model, or give --cache.")

    if valid is None or not valid.known.any():
        parts += [Part("cache", Cache(codec, None, PLAIN_WINDOW))] * cache
        return Mixture(parts, [1 / len(parts)] * len(parts)), None
    steps = len(parts) + cache
    scores = [
        part.model.score(valid.ids, progress=portion(progress, k, steps, f"scoring {part.name}"))[valid.known]
        for k, part in enumerate(parts)
    ]
    if cache:
        recent = _empty_cache(codec, parts, [float(s.mean()) for s in scores])
        tried = SHARPNESSES if recent.encoder else (0.0,)
        each = recent.score_each(valid.ids, tried, progress=portion(progress, steps - 1, steps))
        stacks = [np.stack([*scores, own[valid.known]]) for own in each]
        best = int(np.argmax([blend(stack, fit_weights(stack)).mean() for stack in stacks]))
        recent.sharpness = tried[best]
        parts.append(Part("cache", recent))
        scores.append(stacks[best][-1])
    weights = fit_weights(np.stack(scores))
    return Mixture(parts, weights.tolist()), perplexity(blend(np.stack(scores), weights))


def _empty_cache(codec: Vocabulary, parts: list[Part], merits: list[float]) -> Cache:
    """A neural cache on the best recurrent part, or a plain one if there is none."""
    networks = [(m, p.model) for m, p in zip(merits, parts, strict=True) if not isinstance(p.model, Ngram)]
    if not networks:
        return Cache(codec, None, PLAIN_WINDOW)
    encoder: Any = max(networks, key=lambda pair: pair[0])[1]
    return Cache(codec, encoder, NEURAL_WINDOW)
