"""A sentence's probability, token by token. By the chain rule, it is the product of theirs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

import numpy as np

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.formatting import probability, show, show_perplexity
from engine.base.messages import _, ngettext
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.base.visible import label
from engine.book.perplexity import surprisal
from engine.corpus.codec import Encoded, EncodedTexts, unknown_words_note
from engine.corpus.plain_text import normalise
from engine.evaluation.perplexity import perplexity
from engine.machine.threads import two_at_a_time
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_TEXTS_AT_ONCE, _COUNTED_AT_ONCE = 500, 10_000  # by a network, and by an n-gram model


@dataclass(frozen=True)
class ScoredToken:
    token: str
    p: float
    log_prob: float
    #: How it was spelled, if it is out of vocabulary and so scored as <unk>.
    spelling: str | None


@dataclass(frozen=True)
class _Scored:
    """One text or several, end to end, with the log-probability of each token."""

    model: LanguageModel
    text: Encoded
    log_probs: Floats
    notes: tuple[Note, ...]


@dataclass(frozen=True, repr=False)
class SentenceScore(Tabular):
    #: The natural log of the whole text's probability, with its end token.
    log_prob: float
    perplexity: float | None
    tokens: int
    #: How each word that is out of vocabulary was spelled.
    unknown: tuple[str, ...]
    #: Where its tokens are. Most of a long list are never asked for theirs.
    _scored: _Scored = field(compare=False)
    _start: int = field(compare=False)

    @cached_property
    def steps(self) -> tuple[ScoredToken, ...]:
        names, spellings = self._scored.model.codec.tokens, self._scored.text.spellings
        log_probs = self._scored.log_probs[self._start : self._start + self.tokens].tolist()
        return tuple(
            ScoredToken(names[token], math.exp(log_prob), log_prob, spellings.get(position))
            for position, (token, log_prob) in enumerate(zip(self._ids, log_probs, strict=True), self._start)
        )

    @property
    def remarks(self) -> tuple[Note, ...]:
        return (*self._scored.notes, *([unknown_words_note(self.unknown)] if self.unknown else []))

    def table(self) -> Table:
        rows = []
        for step, evidence in zip(self.steps, self._evidence(), strict=True):
            name = label(step.token) if step.spelling is None else f"{step.token} ({label(step.spelling)})"
            bits = show(surprisal(step.log_prob), ".2f")
            rows.append((name, probability(step.log_prob), show(step.log_prob, ".4f"), bits, evidence))
        total = ngettext(
            "P = {p}, ln P = {log_p}, perplexity {perplexity} over {count:,} token.",
            "P = {p}, ln P = {log_p}, perplexity {perplexity} over {count:,} tokens.",
            len(rows),
            p=probability(self.log_prob),
            log_p=show(self.log_prob, ".4f"),
            perplexity=show_perplexity(self.perplexity, places=2),
        )
        numeric = "p", _("ln p"), _("bits")
        return Table((_("token"), *numeric, _("seen")), rows, numeric=numeric, footer=total)

    @property
    def _ids(self) -> list[int]:
        ids: list[int] = self._scored.text.ids[self._start : self._start + self.tokens].tolist()
        return ids

    def _evidence(self) -> Iterator[str]:
        """A few words on where each token's probability comes from."""
        model = self._scored.model
        state = model.start()
        for token in self._ids:
            yield from model.evidence(state, [token])
            [state] = model.advance([state], [token])


def score_sentence(
    model: LanguageModel, text: Encoded, notes: Sequence[Note] = (), progress: Progress = silent
) -> SentenceScore:
    if len(text.ids) == 0:
        raise UserError(_("The text has no tokens to score."), _("Give a sentence."))
    log_probs = model.score(text.ids, progress=progress)
    scored = _Scored(model, text, log_probs, (*notes, *text.text_notes()))
    unknown = tuple(text.unknown_words)
    return SentenceScore(float(log_probs.sum()), perplexity(log_probs), len(log_probs), unknown, scored, 0)


def score_in_batches(
    model: LanguageModel, texts: Sequence[str], notes: Sequence[Note] = (), progress: Progress = silent
) -> Iterator[list[SentenceScore]]:
    """Each text's score, some at a time and in order."""
    is_counted = isinstance(model, Ngram)
    at_once = _COUNTED_AT_ONCE if is_counted else _TEXTS_AT_ONCE

    def score(start: int) -> list[SentenceScore]:
        batch = texts[start : start + at_once]
        if normalise(joined := "\n".join(batch)) != joined:  # quicker than to ask of each
            batch = [normalise(text) for text in batch]
        return _score_each(model, model.codec.encode_each(batch), notes)

    starts = range(0, len(texts), at_once)
    # NumPy can search an n-gram table while Python tokenises the next batch. torch has threads of its own.
    batches = two_at_a_time(score, starts) if is_counted and len(starts) > 1 else map(score, starts)
    for start in starts:
        progress(start / len(texts), _("scoring"))
        yield next(batches)


def _score_each(model: LanguageModel, texts: EncodedTexts, notes: Sequence[Note]) -> list[SentenceScore]:
    """The fast twin of `score_sentence` on each. No sequence is empty, so a blank text has P = 0."""
    text, starts, lengths = texts.text, texts.edges[:-1], np.diff(texts.edges)
    log_probs = model.score_apart(text.ids, starts[lengths > 0]) if len(text.ids) else np.empty(0)
    scored = _Scored(model, text, log_probs, tuple(notes))

    text_of_token = np.repeat(np.arange(len(starts)), lengths)
    sums = np.bincount(text_of_token, log_probs, minlength=len(starts)).astype(float)
    sums[lengths == 0] = -np.inf
    with np.errstate(over="ignore"):
        perplexities = np.exp(-sums / lengths.clip(min=1))
    unknown: list[tuple[str, ...]] = [()] * len(starts)
    for index, word in zip(text_of_token[list(text.spellings)].tolist(), text.unknown_words, strict=True):
        unknown[index] += (word,)
    fields = sums.tolist(), perplexities.tolist(), lengths.tolist(), unknown, repeat(scored), starts.tolist()
    return list(map(SentenceScore, *fields))


def tabulate_scores(scores: Sequence[SentenceScore]) -> Table:
    """The first two headings are names of attributes."""
    numeric = "log_prob", "perplexity", _("tokens")
    rows = [
        (
            show(each.log_prob, ".4f"),
            show_perplexity(each.perplexity, places=2),
            f"{each.tokens:,}",
            " ".join(map(label, each.unknown)),
        )
        for each in scores
    ]
    return Table((*numeric, _("unknown")), rows, numeric=numeric)
