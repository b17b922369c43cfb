"""Scores several models on one text, and works out which of them can be ranked against each other.

Perplexities compare only between models with the same tokens. Bits per character compare between any models
that pay for the same characters, which `spelling.py` sees to. A model is not ranked if it was trained on the
text, or if most of the text is out of its vocabulary.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.base.formatting import show_perplexity
from engine.base.hints import Fix, Hint
from engine.base.messages import Message, _, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion
from engine.book.perplexity import bits_per_character
from engine.corpus.codec import Codec, Encoded, quotes_note
from engine.corpus.split.repeats import was_trained_on
from engine.corpus.split.spans import sequence_starts
from engine.corpus.summary import Summary
from engine.corpus.tokenisers.quotes import straighten
from engine.corpus.tokenisers.spacing import without_gaps
from engine.corpus.vocabulary import Vocabulary
from engine.evaluation.intervals import Losses
from engine.evaluation.perplexity import (
    check_has_tokens,
    few_tokens_notes,
    may_have_seen_note,
    perplexity,
    seen_in_training_notes,
)
from engine.lab.conditions import Conditions, held_out, no_held_out, reread
from engine.lab.spelling import count_printed, log_probs_of_corrections, log_probs_of_unknowns, printed_sizes
from engine.library.saved import SavedModel


@dataclass(eq=False)
class Scored:
    """One model's reading of the text, and its log-probability for each token."""

    model: SavedModel
    text: Encoded
    log_probs: Floats
    seen_share: float | None
    #: The positions that any model with the same tokens knows.
    counted: Mask
    #: Only if it pays for every character of the text, and how much of that is for what `spelling.py` adds.
    bits_per_character: float | None = None
    spelling_bits: float | None = None
    #: Those bits, where in the text they are paid.
    character_losses: Losses | None = None

    @property
    def trained_on(self) -> bool:
        return was_trained_on(self.seen_share)

    @property
    def knows_too_little(self) -> bool:
        return self.model.codec.knows_too_little(self.text) or not self.text.known.any()

    @property
    def is_fairly_tested(self) -> bool:
        return not self.trained_on and not self.knows_too_little

    @property
    def unknown_tokens(self) -> int:
        return int(np.count_nonzero(~self.text.known))

    @property
    def perplexity(self) -> float | None:
        if self.knows_too_little:
            return None
        return perplexity(self.log_probs[self.counted])

    @property
    def token_losses(self) -> Losses:
        """In nats, of the tokens that its perplexity counts."""
        starts = sequence_starts(self.text.ids, self.model.codec.end)
        return Losses(np.where(self.counted, -self.log_probs, 0), self.counted.astype(int), starts)

    def why_no_score(self) -> Message:
        """Of a model that knows too little."""
        return _(
            "{share:.0%} of the text is unknown to it, so a score would rest on very little.",
            share=self.model.codec.unknown_share(self.text),
        )


@dataclass(frozen=True)
class Comparison:
    scored: list[Scored]
    #: The largest sets whose perplexities, and whose bits per character, compare with each other.
    same_tokens: list[Scored]
    same_characters: list[Scored]
    tested_on: Message
    #: The corpus that the text was held out of, if it was.
    held_out_of: Summary | None
    #: On how the text was read.
    notes: list[Note]

    @property
    def by_characters(self) -> bool:
        return len(self.same_characters) > max(len(self.same_tokens), 1)

    @property
    def ranked(self) -> list[Scored]:
        """The larger of the two sets, best first; empty if no two models compare."""
        if self.by_characters:
            return sorted(self.same_characters, key=lambda scored: scored.bits_per_character or 0)
        if len(self.same_tokens) > 1:
            return sorted(self.same_tokens, key=lambda scored: scored.perplexity or 0)
        return []

    @property
    def warnings(self) -> list[Note]:
        ranked = self.ranked
        warnings = list(self.notes)
        for scored in self.scored:
            warnings += scored.model.code_changes
            if scored in ranked or len(self.scored) == 1:
                warnings += seen_in_training_notes(scored.seen_share, scored.model.name)
                if scored.seen_share is None and scored.model.manifest.corpus is None:
                    warnings.append(may_have_seen_note(scored.model.name))
            else:
                warnings.append(self._why_not_ranked(scored))
        counts = [int(scored.counted.sum()) for scored in self.scored if not scored.knows_too_little]
        return warnings + few_tokens_notes(min(counts, default=0))

    def _why_not_ranked(self, scored: Scored) -> Note:
        hint = None
        if scored.knows_too_little:
            reason = scored.why_no_score()
        elif scored.trained_on:
            reason, hint = self._why_trained_on(scored.model), Hint(Fix.GIVE_UNSEEN_TEXT)
        elif not any(other.is_fairly_tested for other in self.scored if other is not scored):
            reason = _(
                "No other model is fairly tested by this text. Its own perplexity is {perplexity}.",
                perplexity=show_perplexity(scored.perplexity),
            )
        else:
            reason = _(
                "Its tokens ({tokens}) are not the others'. Bits per character do not help, as it reads "
                "other characters from this text. Its own perplexity is {perplexity}, on another scale.",
                tokens=scored.model.codec.segmentation.label,
                perplexity=show_perplexity(scored.perplexity),
            )
        return Note(sentences(_("{model} is not ranked.", model=scored.model.name), reason), hint)

    def _why_trained_on(self, model: SavedModel) -> Message:
        corpus, owner = model.manifest.corpus, self.held_out_of
        if corpus and owner and corpus.name == owner.name and corpus.scheme.unit != owner.scheme.unit:
            return _(
                "With the unit “{unit}” it held out other parts of the corpus, and was trained on this text. "
                "You could train it with the unit “{other_unit}”.",
                unit=corpus.scheme.unit,
                other_unit=owner.scheme.unit,
            )
        if corpus and corpus.may_hold_out_repeats:  # a new split would keep the repeats out
            return _("It was trained on this text. You could train it again.")
        return _("It was trained on this text.")


def score_together(models: Sequence[SavedModel], conditions: Conditions, progress: Progress) -> Comparison:
    texts, tested_on, held_out_of, notes = _read_by_each(models, conditions)
    several_vocabularies = len({model.codec.fingerprint for model in models}) > 1
    all_scored = []
    for index, (model, text) in enumerate(zip(models, texts, strict=True)):
        check_has_tokens(text)
        if text.respelled:
            notes.append(quotes_note(model.name))
        if several_vocabularies and isinstance(model.codec, Vocabulary):
            # The model whose reading the others took has its quotes adapted word by word, as theirs are.
            text = model.codec.translate(text.spelled(model.codec.tokens))
        log_probs = model.language_model.score(text.ids, progress=portion(progress, index, len(models)))
        all_scored.append(Scored(model, text, log_probs, model.seen_share(text, held_out_of), text.known))

    fair = [scored for scored in all_scored if scored.is_fairly_tested]
    same_characters = _put_on_one_scale(sorted(fair, key=lambda scored: _what_it_loses(scored.model)))
    token_groups = _group_by_tokens(fair)
    for group in token_groups:
        _put_on_one_vocabulary(group)
    same_tokens = max(token_groups, key=len, default=[])
    return Comparison(all_scored, same_tokens, same_characters, tested_on, held_out_of, notes)


def _group_by_tokens(fair: list[Scored]) -> list[list[Scored]]:
    groups: dict[tuple[str, ...], list[Scored]] = {}
    for scored in fair:
        tokens = tuple(
            straighten(without_gaps(token)) for token in scored.text.spelled(scored.model.codec.tokens)
        )
        groups.setdefault(tokens, []).append(scored)
    return list(groups.values())


def _put_on_one_scale(fair: list[Scored]) -> list[Scored]:
    """Give bits per character to the most models that can be made to pay for one text, and return those.

    The text is what one model's tokens spell. The earlier a model is, the more of the original it has kept.
    """
    pieces = {each: each.model.codec.pieces(each.text.ids.tolist(), each.text.spellings) for each in fair}
    written = {each: "".join(pieces[each]) for each in fair}
    text = ""
    corrections: dict[Scored, Floats] = {}
    for candidate in filter(count_printed, dict.fromkeys(written.values())):
        prices = {each: log_probs_of_corrections(written[each], candidate) for each in fair}
        payable = {each: price for each, price in prices.items() if price is not None}
        if len(payable) > len(corrections):
            text, corrections = candidate, payable
    if not corrections:
        return []

    # The models share no tokens, so their losses are set side by side at the printed characters.
    sizes = printed_sizes(text)
    printed_so_far = {each: np.cumsum(list(map(count_printed, pieces[each]))) for each in corrections}
    starts = max((_printed_sequence_starts(each, printed_so_far[each]) for each in corrections), key=len)
    for scored, of_corrections in corrections.items():
        places = (printed_so_far[scored] - 1).clip(min=0)  # a token is paid for at its last character
        own = np.bincount(places, np.where(scored.text.known, scored.log_probs, 0)).astype(float)
        unsaid = np.bincount(places, log_probs_of_unknowns(scored.model.codec, scored.text)) + of_corrections
        scored.spelling_bits = abs(bits_per_character(unsaid, len(text)))
        scored.bits_per_character = bits_per_character(own, len(text)) + scored.spelling_bits
        scored.character_losses = Losses(-(own + unsaid) / math.log(2), sizes, starts)
    return list(corrections)


def _printed_sequence_starts(scored: Scored, printed_so_far: Ids) -> Ids:
    """The printed character at which each of the model's sequences begins."""
    after_ends = printed_so_far[scored.text.ids == scored.model.codec.end]
    return np.unique([0, *after_ends[after_ends < printed_so_far[-1]]])


def _put_on_one_vocabulary(group: list[Scored]) -> None:
    """Score every word that any of these models knows, so that none gains by a smaller vocabulary.

    A model shares P(<unk>) evenly among the words that only the others know, and one more for all the rest.
    """
    known_to_any = np.logical_or.reduce([scored.text.known for scored in group])
    every_word = {token for scored in group for token in scored.model.codec.tokens}
    for scored in group:
        sharers = len(every_word - set(scored.model.codec.tokens)) + 1
        shared = scored.log_probs - math.log(sharers)
        scored.log_probs = np.where(scored.text.known, scored.log_probs, shared)
        scored.counted = known_to_any


class _Readings(NamedTuple):
    """A text in each model's tokens."""

    texts: list[Encoded]
    name: Message
    held_out_of: Summary | None
    notes: list[Note]


def _read_by_each(models: Sequence[SavedModel], conditions: Conditions) -> _Readings:
    given = conditions.given
    # The models that can read the text first, for others to take their reading.
    readers = [
        model for model in models if isinstance(model.codec, Vocabulary) and (given or model.has_held_out)
    ]
    readers.sort(key=_what_it_loses)
    if given:
        documents = given.read([*readers, *models][0].codec.selection)
        return _Readings(_read_given(models, readers, documents.texts), given.name, None, documents.notes)
    corpus = readers[0].corpus if readers else None
    if corpus is None:
        raise no_held_out(models[0])
    text, name = held_out(corpus, ["test"])
    notes: list[Note] = []
    any_reads_capitals = any(not model.codec.segmentation.lowercase for model in models)
    if readers[0].codec.segmentation.lowercase and any_reads_capitals:
        in_lower_case = _(
            "{model} kept its held-out text in lower case, which is harder for a model of capitals.",
            model=readers[0].name,
        )
        notes.append(Note(in_lower_case))
    return _Readings([reread(text, readers[0], model) for model in models], name, corpus.summary, notes)


def _what_it_loses(model: SavedModel) -> tuple[bool, bool, bool]:
    """Sorts first the readings that keep most. Others can be had from those, but not the reverse."""
    codec = model.codec
    keeps_spacing = codec.lossless or (isinstance(codec, Vocabulary) and codec.holds_spacing)
    return codec.segmentation.lowercase, not codec.lossless, not keeps_spacing


def _read_given(
    models: Sequence[SavedModel], readers: list[SavedModel], texts: Sequence[str]
) -> list[Encoded]:
    """Models that tokenise alike share one reading of it, and a pretrained model takes the fullest."""
    read: dict[SavedModel, Encoded] = {}
    for model in dict.fromkeys([*readers, *models]):
        leaders = [other for other in read if other.codec.segmentation == model.codec.segmentation]
        if readers and model not in readers:
            read[model] = model.codec.encode([_with_its_capitals(readers[0].codec, texts)])
        elif leaders and model in readers:
            read[model] = reread(read[leaders[0]], leaders[0], model)
        else:
            read[model] = model.codec.encode(texts)
    return [read[model] for model in models]


def _with_its_capitals(codec: Codec, texts: Sequence[str]) -> str:
    """The texts as this codec would write them, with wrapped lines joined, but never in lower case."""
    if isinstance(codec, Vocabulary) and codec.scheme.lowercase:
        codec = Vocabulary(codec.tokens, replace(codec.scheme, lowercase=False), codec.learned)
    read = codec.encode(texts)
    return codec.decode(read.ids.tolist(), read.spellings)
