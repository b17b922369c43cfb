"""Scores several models on one text, and works out which of their figures can be compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.corpus.codec import Encoded
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.evaluation.perplexity import few_tokens, seen_share, was_trained_on
from engine.evaluation.trial import Trial, no_held_out
from engine.models.loading import SavedModel
from engine.progress import Progress, portion


@dataclass(eq=False)
class Entry:
    model: SavedModel
    text: Encoded
    scores: Floats
    trained_on: bool
    #: The positions that every model with the same tokens knows.
    counted: Mask
    #: Only if it pays for every character of the one text that such models share.
    bits_per_character: float | None = None

    @property
    def loss(self) -> float:
        return -float(self.scores[self.counted].mean()) if self.counted.any() else math.inf


@dataclass(frozen=True)
class Contest:
    entries: list[Entry]
    #: The largest set that can be compared, best first; empty if no two can.
    ranked: list[Entry]
    by_characters: bool
    about_text: str
    notes: list[str]


def hold_contest(models: Sequence[SavedModel], trial: Trial, progress: Progress) -> Contest:
    texts, about_text, own_test = _read_by_each(models, trial)
    entries = []
    for index, (model, text) in enumerate(zip(models, texts, strict=True)):
        if not len(text.ids):
            raise UserError("The text has no tokens to score.", "Choose another file.")
        scores = model.language_model.score(text.ids, progress=portion(progress, index, len(models)))
        seen = model not in own_test and was_trained_on(seen_share(model.copies, text.ids))
        entries.append(Entry(model, text, scores, seen, text.known))

    fair = [entry for entry in entries if not entry.trained_on]
    same_tokens: dict[tuple[str, ...], list[Entry]] = {}
    for entry in fair:
        same_tokens.setdefault(_words(entry.model, entry.text), []).append(entry)
    for group in same_tokens.values():
        known_to_all = np.logical_and.reduce([entry.text.known for entry in group])
        for entry in group:
            entry.counted = known_to_all

    paying: dict[str, list[Entry]] = {}
    for entry in fair:
        if entry.model.codec.lossless and entry.text.known.all():
            spelled = entry.model.codec.decode(entry.text.ids.tolist())
            entry.bits_per_character = -float(entry.scores.sum()) / math.log(2) / len(spelled)
            paying.setdefault(spelled.rstrip(), []).append(entry)

    by_tokens = max((g for g in same_tokens.values() if g[0].counted.any()), key=len, default=[])
    by_characters = max(paying.values(), key=len, default=[])
    if use_characters := len(by_characters) > len(by_tokens):
        ranked = sorted(by_characters, key=lambda entry: entry.bits_per_character or 0)
    else:
        ranked = sorted(by_tokens, key=lambda entry: entry.loss)
    if len(ranked) < 2:
        ranked = []
    notes = [
        _why_not(e, ranked, entries)
        for e in entries
        if e not in ranked and (len(entries) > 1 or e.trained_on)
    ]
    if ranked and use_characters:
        notes.append(
            "The ranking is by bits per character: perplexities over different tokens do not compare."
        )
    notes += filter(None, [few_tokens(min(int(entry.counted.sum()) for entry in entries))])
    return Contest(entries, ranked, use_characters, about_text, notes)


def _words(model: SavedModel, text: Encoded) -> tuple[str, ...]:
    tokens = model.codec.tokens
    return tuple(text.spellings.get(i, tokens[token]) for i, token in enumerate(text.ids.tolist()))


def _read_by_each(models: Sequence[SavedModel], trial: Trial) -> tuple[list[Encoded], str, list[SavedModel]]:
    """The text in each model's tokens, what it is, and the models for which it was held out."""
    # Where bits per character can be compared, a character model's reading sets the text.
    hosts = [m for m in models if isinstance(m.codec, Vocabulary) and (trial.texts or _held_out(m))]
    if sum(model.codec.lossless for model in models) > 1:
        hosts.sort(key=lambda model: not model.codec.lossless)
    if trial.texts:
        texts = [model.codec.encode(trial.texts) for model in models]
        if hosts and hosts[0].codec.lossless:
            spelled = _spell(hosts[0], texts[models.index(hosts[0])])
            texts = [
                text if isinstance(model.codec, Vocabulary) else model.codec.encode([spelled])
                for model, text in zip(models, texts, strict=True)
            ]
        return texts, "the given text", []
    if not hosts or not (corpus := hosts[0].corpus):
        raise no_held_out(models[0])

    host, part = hosts[0], "test" if len(corpus.test.ids) else "validation"
    test = corpus.test if len(corpus.test.ids) else corpus.valid
    words, spelled = _words(host, test), _spell(host, test)
    texts = [
        model.codec.translate(words)
        if isinstance(model.codec, Vocabulary) and model.codec.segmentation == host.codec.segmentation
        else model.codec.encode([spelled])
        for model in models
    ]
    split = corpus.summary.split_fingerprint
    own = [m for m in models if m.manifest.corpus and m.manifest.corpus.split_fingerprint == split]
    own *= not corpus.summary.valid_seen
    return texts, f"the {part} part of {corpus.summary.name}", own


def _held_out(model: SavedModel) -> bool:
    return bool(model.manifest.corpus and model.manifest.corpus.valid_tokens)


def _spell(model: SavedModel, text: Encoded) -> str:
    return model.codec.decode(text.ids.tolist(), text.spellings)


def _why_not(entry: Entry, ranked: list[Entry], entries: list[Entry]) -> str:
    codec = entry.model.codec
    if entry.trained_on:
        reason = "it was trained on this text; give one that no model has seen with --text"
    elif not ranked and all(other.trained_on for other in entries if other is not entry):
        reason = "no other model is fairly tested by this text"
    elif not entry.counted.any():
        reason = "there is no token that it and the others all know"
    else:
        if not codec.lossless:
            shortfall = "it does not pay for spacing or for spelling unknown words"
        elif unknown := int(np.count_nonzero(~entry.text.known)):
            shortfall = f"it does not pay for characters that it has never seen ({unknown:,} here)"
        else:
            shortfall = "no other model pays for just the same characters"
        reason = (
            f"its tokens ({codec.segmentation}) are not the others', so its perplexity is on "
            f"another scale, and bits per character do not help, as {shortfall}"
        )
    return f"{entry.model.name} is not ranked: {reason}."
