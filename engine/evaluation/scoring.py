"""Scores one model on one text, and says what to make of the figures."""

from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.formatting import show_perplexity
from engine.base.notes import Note
from engine.base.progress import Progress, silent
from engine.base.tables import Table, Tabular
from engine.corpus.codec import Codec, Encoded
from engine.corpus.split.repeats import was_trained_on
from engine.evaluation.perplexity import bits_per_character, perplexity
from engine.evaluation.remarks import (
    NOTABLE,
    FewTokens,
    ImpossibleToken,
    MostlyUnknown,
    NoUnknownToken,
    PartlyUnknown,
    SeenInTraining,
)
from engine.models.protocol import LanguageModel


@dataclass(frozen=True, repr=False)
class Evaluation(Tabular):
    tokens: int
    unknown: int
    perplexity: float | None
    #: Leaving out the unknown words. None where those are most of the text.
    perplexity_known: float | None
    #: Only where the model pays for every character.
    bits_per_character: float | None
    #: The share of the text that repeats the training text.
    seen_share: float | None
    trained_on: bool
    #: Whether `perplexity` is mostly the price of <unk>, which is lower the fewer words a model knows.
    mostly_unknown: bool
    #: The first token that had no probability at all.
    impossible: str | None
    remarks: tuple[Note, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """The remarks in words."""
        return tuple(map(str, self.remarks))

    def table(self) -> Table:
        headings = ("tokens", "unknown", "perplexity", "on known words", "bits/char")
        headline = None if self.mostly_unknown else self.perplexity
        figures = (headline, self.perplexity_known, self.bits_per_character)
        row = (
            f"{self.tokens:,}",
            f"{self.unknown:,}",
            *(show_perplexity(each, places=2) for each in figures),
        )
        return Table(headings, [row], numeric=headings, footer="\n".join(self.notes))


def evaluate(
    model: LanguageModel,
    text: Encoded,
    seen_share: float | None = None,
    *,
    reset: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    check_has_tokens(text)
    codec = model.codec
    log_probs = model.score(text.ids, reset=reset, progress=progress)
    mostly_unknown = codec.knows_too_little(text) and not model.lacks_unknown
    impossible = _first_impossible(log_probs, text, codec)
    bits = None
    if codec.lossless and text.known.all():
        bits = bits_per_character(log_probs, codec.characters(text.ids))

    remarks = [] if mostly_unknown else FewTokens.if_so(len(log_probs))
    remarks += _about_unknown_words(model, text)
    if impossible:
        remarks.append(impossible)
    remarks += SeenInTraining.if_so(seen_share)
    remarks += text.text_remarks()
    return Evaluation(
        tokens=len(log_probs),
        unknown=int(np.count_nonzero(~text.known)),
        perplexity=perplexity(log_probs),
        perplexity_known=None if mostly_unknown else perplexity(log_probs[text.known]),
        bits_per_character=bits,
        seen_share=seen_share,
        trained_on=was_trained_on(seen_share),
        mostly_unknown=mostly_unknown,
        impossible=impossible.token if impossible else None,
        remarks=tuple(remarks),
    )


def check_has_tokens(text: Encoded) -> None:
    if len(text.ids) == 0:
        raise UserError("The text has no tokens to score.", "Choose another file.")


def _first_impossible(log_probs: Floats, text: Encoded, codec: Codec) -> ImpossibleToken | None:
    positions = np.flatnonzero(np.isneginf(log_probs))
    if len(positions) == 0:
        return None
    position = int(positions[0])
    token = codec.tokens[text.ids[position]]
    return ImpossibleToken(position, text.spellings.get(position, token))


def _about_unknown_words(model: LanguageModel, text: Encoded) -> list[Note]:
    share = model.codec.unknown_share(text)
    if share > 0 and model.lacks_unknown:
        return [NoUnknownToken()]
    if model.codec.knows_too_little(text):
        return [MostlyUnknown(share)]
    if share >= NOTABLE:
        return [PartlyUnknown(share)]
    return []
