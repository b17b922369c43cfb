"""A model's perplexity on a text, with notes on why it may mislead. The measures are the book's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.formatting import show_perplexity
from engine.base.messages import _, ngettext
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.book import perplexity as book
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.corpus.split.repeats import was_trained_on
from engine.models.protocol import LanguageModel

_NOTABLE = 0.1  # the share of a text, out of vocabulary or seen in training, that is worth a note
_ENOUGH_TOKENS = 1000


def perplexity(log_probs: Floats) -> float | None:
    """The book's, for any text: None if it has no tokens, and infinite if too large for a float."""
    if len(log_probs) == 0:
        return None
    try:
        return book.perplexity(log_probs)
    except OverflowError:
        return math.inf


@dataclass(frozen=True, repr=False)
class Evaluation(Tabular):
    tokens: int
    unknown: int
    perplexity: float | None
    #: Leaving out the out-of-vocabulary words. None where those are most of the text.
    perplexity_known: float | None
    #: Only where the model predicts every character.
    bits_per_character: float | None
    #: Whether `perplexity` is mostly that of <unk>, which is lower the fewer words a model knows.
    mostly_unknown: bool
    #: The first token that had a probability of 0.
    impossible: str | None
    _remarks: tuple[Note, ...]
    _find_seen_share: Callable[[], float] | None = field(compare=False)

    @cached_property
    def seen_share(self) -> float | None:
        """The share of the text that repeats the training text, all of which is searched when asked."""
        return self._find_seen_share() if self._find_seen_share else None

    @property
    def trained_on(self) -> bool:
        return was_trained_on(self.seen_share)

    @property
    def remarks(self) -> tuple[Note, ...]:
        return (*self._remarks, *seen_in_training_notes(self.seen_share))

    @property
    def notes(self) -> tuple[str, ...]:
        """The remarks as plain text."""
        return tuple(map(str, self.remarks))

    def table(self) -> Table:
        headings = _("tokens"), _("unknown"), _("perplexity"), _("on known words"), _("bits/char")
        headline = None if self.mostly_unknown else self.perplexity
        metrics = (headline, self.perplexity_known, self.bits_per_character)
        row = (
            f"{self.tokens:,}",
            f"{self.unknown:,}",
            *(show_perplexity(each, places=2) for each in metrics),
        )
        return Table(headings, [row], numeric=headings, footer="\n".join(self.notes))


def evaluate(
    model: LanguageModel,
    text: Encoded,
    trained_on: Corpus | None = None,
    notes: Sequence[Note] = (),
    *,
    reset: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    check_has_tokens(text)
    codec = model.codec
    log_probs = model.score(text.ids, reset=reset, progress=progress)
    mostly_unknown = codec.knows_too_little(text) and not model.lacks_unknown
    bits = None
    if codec.lossless and text.known.all():
        bits = book.bits_per_character(log_probs, codec.characters(text.ids))

    notes = [*notes, *([] if mostly_unknown else few_tokens_notes(len(log_probs)))]
    notes += _out_of_vocabulary_notes(model, text)
    impossible = None
    if np.isneginf(log_probs).any():
        position = int(np.isneginf(log_probs).argmax())
        impossible = text.spellings.get(position, codec.tokens[text.ids[position]])
        notes.append(_impossible_token_note(position, impossible))
    notes += text.text_notes()
    return Evaluation(
        tokens=len(log_probs),
        unknown=int(np.count_nonzero(~text.known)),
        perplexity=perplexity(log_probs),
        perplexity_known=None if mostly_unknown else perplexity(log_probs[text.known]),
        bits_per_character=bits,
        mostly_unknown=mostly_unknown,
        impossible=impossible,
        _remarks=tuple(notes),
        _find_seen_share=partial(trained_on.seen_share, text) if trained_on else None,
    )


def check_has_tokens(text: Encoded) -> None:
    if len(text.ids) == 0:
        raise UserError(_("The text has no tokens to score."), _("Choose another file."))


def few_tokens_notes(count: int) -> list[Note]:
    """A note if a perplexity over so many tokens is rough, or else none."""
    if not 0 < count < _ENOUGH_TOKENS:
        return []
    text = ngettext(
        "This perplexity rests on only {count:,} token, so it is rough.",
        "This perplexity rests on only {count:,} tokens, so it is rough.",
        count,
    )
    return [Note(text)]


def seen_in_training_notes(share: float | None, model: str | None = None) -> list[Note]:
    """A note if this share of a text, which was in the training text too, matters, or else none."""
    if share is None or share < _NOTABLE:
        return []
    if model and was_trained_on(share):
        text = _(
            "{model} was trained on this text ({share:.0%} of it), so the perplexity flatters it.",
            model=model,
            share=share,
        )
    elif model:
        text = _(
            "{model} saw {share:.0%} of this text in training, which lowers the perplexity.",
            model=model,
            share=share,
        )
    elif was_trained_on(share):
        text = _(
            "The model was trained on this text ({share:.0%} of it), so the perplexity flatters it.",
            share=share,
        )
    else:
        text = _(
            "The model saw {share:.0%} of this text in training, which lowers the perplexity.", share=share
        )
    return [Note(text)]


def may_have_seen_note(model: str) -> Note:
    text = _(
        "{model} came without its training text. If that included this text, its perplexity is too low.",
        model=model,
    )
    return Note(text)


def code_changed_note(model: str, plugin: str) -> Note:
    text = _(
        "{model} was trained with other code for {plugin}, and is measured with the present code. "
        "Delete it and train it again; or, to compare two versions of a class, give each its own name.",
        model=model,
        plugin=plugin,
    )
    return Note(text)


def _impossible_token_note(position: int, token: str) -> Note:
    text = _(
        "The perplexity is infinite: token {position:,}, “{token}”, has probability 0 in its context. "
        "Any smoothing but mle avoids that.",
        position=position + 1,
        token=token,
    )
    return Note(text)


def _out_of_vocabulary_notes(model: LanguageModel, text: Encoded) -> list[Note]:
    share = model.codec.unknown_share(text)
    if share > 0 and model.lacks_unknown:
        warning = _(
            "This model lists no <unk>, so each out-of-vocabulary word has a probability of 1e-100, as in "
            "KenLM, and that swamps the perplexity. The perplexity on known words leaves them out."
        )
    elif model.codec.knows_too_little(text):
        warning = _(
            "{share:.0%} of this text is unknown to the model, so a perplexity would say nothing of it. "
            "Use a model of text in the same language, or one of characters.",
            share=share,
        )
    elif share >= _NOTABLE:
        warning = _(
            "{share:.0%} of this text is unknown to the model, and is scored as one token, <unk>. "
            "A model with a smaller vocabulary, or one that expects more <unk>, has an easier task. "
            "So compare models with `nextword compare --text`, and not by these perplexities.",
            share=share,
        )
    else:
        return []
    return [Note(warning)]
