"""Scores several models on one text, and works out which of their figures can be compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.corpus.codec import Encoded
from engine.corpus.quotes import straighten
from engine.corpus.repeats import was_trained_on
from engine.corpus.summary import Summary
from engine.corpus.vocabulary import Vocabulary
from engine.errors import UserError
from engine.evaluation.perplexity import bits_per_character, few_tokens, flattered, perplexity
from engine.evaluation.result import show_perplexity
from engine.evaluation.trial import Trial, has_held_out, held_out, no_held_out, reread, spelled_tokens
from engine.models.loading import SavedModel
from engine.progress import Progress, portion


@dataclass(eq=False)
class Entry:
    model: SavedModel
    text: Encoded
    scores: Floats
    seen_share: float | None
    #: The positions that any model with the same tokens knows.
    counted: Mask
    #: Only if it pays for every character of the text.
    bits_per_character: float | None = None

    @property
    def trained_on(self) -> bool:
        return was_trained_on(self.seen_share)

    @property
    def knows_too_little(self) -> bool:
        return self.model.codec.knows_too_little(self.text) or not self.text.known.any()

    @property
    def perplexity(self) -> float | None:
        return None if self.knows_too_little else perplexity(self.scores[self.counted])


@dataclass(frozen=True)
class Contest:
    entries: list[Entry]
    #: The largest sets whose perplexities, and whose bits per character, compare with each other.
    same_tokens: list[Entry]
    same_characters: list[Entry]
    tested_on: str
    remarks: list[str]

    @property
    def by_characters(self) -> bool:
        return len(self.same_characters) > max(len(self.same_tokens), 1)

    @property
    def ranked(self) -> list[Entry]:
        """The larger of the two sets, best first; empty if no two models compare."""
        if self.by_characters:
            return sorted(self.same_characters, key=lambda entry: entry.bits_per_character or 0)
        if len(self.same_tokens) > 1:
            return sorted(self.same_tokens, key=lambda entry: entry.perplexity or 0)
        return []

    @property
    def cautions(self) -> list[str]:
        ranked, cautions = self.ranked, list(self.remarks)
        for entry in self.entries:
            if entry not in ranked and len(self.entries) > 1:
                cautions.append(f"{entry.model.name} is not ranked: {self._why_not(entry)}.")
            else:
                cautions.append(flattered(entry.seen_share, entry.model.name))
        counts = [int(entry.counted.sum()) for entry in self.entries if not entry.knows_too_little]
        cautions.append(few_tokens(min(counts, default=0)))
        return list(filter(None, cautions))

    def _why_not(self, entry: Entry) -> str:
        codec = entry.model.codec
        if entry.knows_too_little:
            return too_unknown(entry)
        if entry.trained_on:
            corpus = entry.model.manifest.corpus
            again = "train it again, or " if corpus and corpus.may_hold_out_repeats else ""
            return f"it was trained on this text; {again}give one that no model has seen with --text FILE"
        own = f"Its own perplexity is {show_perplexity(entry.perplexity)}"
        if all(other.trained_on or other.knows_too_little for other in self.entries if other is not entry):
            return f"no other model is fairly tested by this text. {own}"
        if not codec.lossless:
            shortfall = "it does not pay for spacing or for spelling unknown words"
        elif unknown := int(np.count_nonzero(~entry.text.known)):
            shortfall = f"it does not pay for characters that it has never seen ({unknown:,} here)"
        else:
            shortfall = "the others do not pay for just the same characters"
        return (
            f"its tokens ({codec.segmentation}) are not the others', and bits per character do not help, "
            f"as {shortfall}. {own}, on another scale"
        )


def too_unknown(entry: Entry) -> str:
    share = entry.model.codec.unknown_share(entry.text)
    return f"{share:.0%} of the text is unknown to it, so a figure would rest on a sliver"


def hold_contest(models: Sequence[SavedModel], trial: Trial, progress: Progress) -> Contest:
    texts, tested_on, held_out_of = _read_by_each(models, trial)
    several_vocabularies = len({model.codec.fingerprint for model in models}) > 1
    entries, remarks = [], list(trial.given.remarks if trial.given else ())
    for index, (model, text) in enumerate(zip(models, texts, strict=True)):
        if not len(text.ids):
            raise UserError("The text has no tokens to score.", "Choose another file.")
        remarks += [f"{model.name}: {remark}" for remark in text.quote_remarks()]
        if several_vocabularies and isinstance(model.codec, Vocabulary):
            # The model whose reading the others took has its quotes adapted word by word, as theirs are.
            text = model.codec.translate(spelled_tokens(text, model))
        scores = model.language_model.score(text.ids, progress=portion(progress, index, len(models)))
        entries.append(Entry(model, text, scores, model.seen_share(text, held_out_of), text.known))

    by_tokens: dict[tuple[str, ...], list[Entry]] = {}
    by_characters: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.trained_on or entry.knows_too_little:
            continue
        tokens = spelled_tokens(entry.text, entry.model)
        by_tokens.setdefault(tuple(map(straighten, tokens)), []).append(entry)
        if entry.model.codec.lossless and entry.text.known.all():
            spelled = entry.model.codec.decode(entry.text.ids.tolist())
            entry.bits_per_character = bits_per_character(entry.scores, len(spelled))
            by_characters.setdefault(straighten(spelled.rstrip()), []).append(entry)
    for group in by_tokens.values():
        _put_on_one_vocabulary(group)
    same_tokens = max(by_tokens.values(), key=len, default=[])
    same_characters = max(by_characters.values(), key=len, default=[])
    return Contest(entries, same_tokens, same_characters, tested_on, remarks)


def _put_on_one_vocabulary(group: list[Entry]) -> None:
    """Score every word that any of these models knows, so that none gains by knowing fewer.

    A model shares P(<unk>) evenly among the words that only the others know, and one more for all the rest.
    """
    known_to_any = np.logical_or.reduce([entry.text.known for entry in group])
    vocabularies = [set(entry.model.codec.tokens) for entry in group]
    union = set[str]().union(*vocabularies)
    for entry, vocabulary in zip(group, vocabularies, strict=True):
        sharers = len(union - vocabulary) + 1
        entry.scores = np.where(entry.text.known, entry.scores, entry.scores - math.log(sharers))
        entry.counted = known_to_any


def _read_by_each(models: Sequence[SavedModel], trial: Trial) -> tuple[list[Encoded], str, Summary | None]:
    """The text in each model's tokens, its name, and the corpus that it was held out of, if any."""
    # Where bits per character can be compared, a character model's reading sets the text.
    hosts = [m for m in models if isinstance(m.codec, Vocabulary) and (trial.given or has_held_out(m))]
    if sum(model.codec.lossless for model in models) > 1:
        hosts.sort(key=lambda model: not model.codec.lossless)
    if trial.given:
        return _read_given(models, hosts, trial.given.texts), trial.given.name, None
    if not hosts or not (corpus := hosts[0].corpus):
        raise no_held_out(models[0])
    text, name = held_out(corpus, ["test"])
    return [reread(text, hosts[0], model) for model in models], name, corpus.summary


def _read_given(models: Sequence[SavedModel], hosts: list[SavedModel], texts: Sequence[str]) -> list[Encoded]:
    """Models that cut text alike share one reading of it, and a Transformer takes a character model's."""
    read: dict[SavedModel, Encoded] = {}
    for model in dict.fromkeys([*hosts, *models]):
        leaders = [other for other in read if other.codec.segmentation == model.codec.segmentation]
        if model not in hosts:
            leaders = [host for host in hosts if host.codec.lossless]
        read[model] = reread(read[leaders[0]], leaders[0], model) if leaders else model.codec.encode(texts)
    return [read[model] for model in models]
