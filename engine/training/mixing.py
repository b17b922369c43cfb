"""Builds a mixture, with its weights fitted on validation text."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.given import GivenText
from engine.corpus.repeats import was_trained_on
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.evaluation.perplexity import flattered, perplexity
from engine.models.cache import NEURAL_WINDOW, PLAIN_WINDOW, SHARPNESSES, Cache
from engine.models.loading import SavedModel
from engine.models.mixture import Mixture, Part, blend, fit_weights
from engine.models.ngram.model import Ngram
from engine.progress import Progress, portion
from engine.store import recipes
from engine.store.events import Ended, Event, Noted, Planned
from engine.store.folder import WEIGHTS, Folder, Manifest


@dataclass(frozen=True)
class Mixed:
    """A mixture that is ready to be saved."""

    models: Sequence[SavedModel]
    mixture: Mixture
    corpus: Corpus | None
    #: Of the `mix` command, after the names.
    flags: list[str]
    events: list[Event]

    def fill(self, folder: Folder) -> None:
        if self.corpus:
            folder.write_corpus(self.corpus)
        else:
            folder.write_vocabulary(self.models[0].folder.read_vocabulary())
        folder.write(WEIGHTS, *self.mixture.save())
        commands = recipes.combine(model.manifest for model in self.models)
        commands.append(["mix", *(model.name for model in self.models), "--name", folder.name, *self.flags])
        repeatable = all(recipes.is_repeatable(model.manifest, model.run) for model in self.models)
        summary = self.corpus.summary if self.corpus else None
        folder.write_manifest(Manifest("mixture", summary, commands=commands, repeatable=repeatable))
        for event in self.events:
            folder.log(event)


def mix(models: Sequence[SavedModel], cache: bool, given: GivenText | None, progress: Progress) -> Mixed:
    """Fit the weights on the given text, or else on the validation text of the models' corpus."""
    began, codec = time.monotonic(), models[0].codec
    corpus = next((model.corpus for model in models if model.corpus), None)
    parts, cache = _parts(models, cache)
    valid, remarks = None, []
    if given:
        valid = codec.encode(given.texts)
        remarks = [*given.remarks, *valid.quote_remarks()]
        remarks += _check_fair(models, valid, given.name, held_out_of=None)
    elif corpus and corpus.validates:
        valid = corpus.valid
        remarks = _check_fair(models, valid, corpus.summary.valid_text, held_out_of=corpus.summary)
    else:
        remarks = ["With no validation text, the weights are equal; --valid gives one."]

    mixture, figure = _fit(parts, valid, cache, progress)
    weights = zip(mixture.parts, mixture.weights.tolist(), strict=True)
    seconds = (
        time.monotonic() - began + sum(model.run.ended.seconds or 0 for model in models if model.run.ended)
    )
    tokens = int(valid.known.sum()) if valid else 0
    events: list[Event] = [
        Planned({part.name: round(weight, 3) for part, weight in weights}),
        *map(Noted, remarks),
        Ended("done", "", seconds, figure, tokens, valid_source=given.source if given else None),
    ]
    flags = ["--cache"] if cache else []
    return Mixed(models, mixture, corpus, flags + (given.flags("--valid") if given else []), events)


def _check_fair(
    models: Sequence[SavedModel], text: Encoded, name: str, held_out_of: Summary | None
) -> list[str]:
    """On its own training text, the part that memorises best would take all the weight.

    Returns a remark for each model that has seen some of the text.
    """
    remedy = "Give --valid a text of the same kind that none of them has seen"
    if not held_out_of:
        remedy += ", or leave it out to use their held-out text"
    if not text.known.any() or models[0].codec.knows_too_little(text):
        raise UserError(
            f"These models know too few of the words in {name} to fit weights on it.", remedy + "."
        )
    remarks = []
    for model in models:
        share = model.seen_share(text, held_out_of)
        remarks.append(flattered(share, model.name))
        if was_trained_on(share):
            raise UserError(
                f"{model.name} was trained on {name}, so weights fitted on it would do badly on new text.",
                remedy + ".",
            )
    return list(filter(None, remarks))


def _parts(models: Sequence[SavedModel], cache: bool) -> tuple[list[Part], bool]:
    """The parts other than a cache, and whether there is to be one."""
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
    return parts, cache


def _fit(
    parts: list[Part], valid: Encoded | None, cache: bool, progress: Progress
) -> tuple[Mixture, float | None]:
    """The mixture and its validation perplexity. With no text to fit on, the weights are equal."""
    codec = parts[0].model.codec
    assert isinstance(codec, Vocabulary)
    if valid is None:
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
