"""Perplexity: exp of the mean negative log-probability, each token scored exactly once."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ids, Mask
from engine.corpus.codec import Encoded
from engine.corpus.copies import Copies
from engine.corpus.split import unit_starts
from engine.errors import UserError
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

FEW_TOKENS = 1000
_RESAMPLES, _MOST_BLOCKS = 1000, 2000


def perplexity(log_probs: Floats) -> float | None:
    """None if there is no token to go on, and infinite if any was impossible."""
    if not len(log_probs):
        return None
    loss = -float(np.mean(log_probs))
    return math.exp(loss) if loss < 700 else math.inf


def few_tokens(count: int) -> str:
    """A warning for a figure that rests on little text, or nothing."""
    return f"This figure rests on only {count:,} token{'s' * (count > 1)}, so it is rough." * (
        0 < count < FEW_TOKENS
    )


def seen_share(copies: Copies | None, ids: Ids) -> float | None:
    """The share of a text that is copied from the training text, if that is at hand."""
    if copies is None:
        return None
    blocks = np.array_split(ids, -(-len(ids) // 100_000))
    return float(np.concatenate([copies.mark(b) for b in blocks[:: -(-len(blocks) // 10)]]).mean())


def was_trained_on(share: float | None) -> bool:
    return share is not None and share > 0.5


def cautions(copies: Copies | None, text: Encoded, *, given: bool) -> list[str]:
    """Why a figure from this text may mislead. Text that the user has `given` may not be unseen."""
    seen = given and copies is not None and copies.overlaps(text.ids)
    flattered = "The model was trained on this text, so the figures flatter it." * seen
    return list(filter(None, [few_tokens(len(text.ids)), flattered]))


@dataclass(frozen=True)
class Evaluation:
    tokens: int
    unknown: int
    perplexity: float | None
    #: Leaving out the unknown words.
    perplexity_known: float | None
    #: Only where the model pays for every character.
    bits_per_character: float | None
    #: The share of the text that is copied from the training text.
    seen_share: float | None
    trained_on: bool
    #: The first token that had no probability at all.
    impossible: str | None
    notes: tuple[str, ...]


def evaluate(
    model: LanguageModel,
    text: Encoded,
    copies: Copies | None = None,
    *,
    reset: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    if not len(text.ids):
        raise UserError("The text has no tokens to score.", "Choose another file.")
    scores, codec = model.score(text.ids, reset=reset, progress=progress), model.codec
    share, impossible = seen_share(copies, text.ids), None
    notes = [few_tokens(len(scores))]
    if len(zeros := np.flatnonzero(np.isneginf(scores))):
        place = int(zeros[0])
        impossible = text.spellings.get(place, codec.tokens[text.ids[place]])
        notes.append(
            f"The perplexity is infinite: token {place + 1:,}, “{impossible}”, has probability 0 "
            "in its context. Any smoothing but mle avoids that."
        )
    if was_trained_on(share):
        notes.append(f"The model was trained on this text ({share:.0%} of it), so the figure flatters it.")
    bits = None
    if codec.lossless and text.known.all():
        bits = -float(scores.sum()) / math.log(2) / codec.characters(text.ids)
    return Evaluation(
        tokens=len(scores),
        unknown=int(np.count_nonzero(~text.known)),
        perplexity=perplexity(scores),
        perplexity_known=perplexity(scores[text.known]),
        bits_per_character=bits,
        seen_share=share,
        trained_on=was_trained_on(share),
        impossible=impossible,
        notes=tuple(filter(None, notes)),
    )


def bootstrap(log_probs: Floats, counted: Mask, ids: Ids, end: int) -> tuple[float, float]:
    """A 95% interval for the mean of the counted log-probabilities.

    Tokens of one unit are not independent, so whole units are resampled, or blocks of 50 tokens
    where there are few units. The seed is fixed, so an interval does not change between runs.
    """
    starts = unit_starts(ids, end)
    if len(starts) < 20:
        starts = np.arange(0, len(ids), min(50, max(len(ids) // 10, 1)))
    starts = starts[:: -(-len(starts) // _MOST_BLOCKS)]
    sums = np.add.reduceat(np.where(counted, log_probs, 0), starts)
    counts = np.add.reduceat(counted.astype(int), starts)
    picks = np.random.default_rng(0).integers(len(starts), size=(_RESAMPLES, len(starts)))
    means = sums[picks].sum(axis=1) / counts[picks].sum(axis=1).clip(min=1)
    low, high = np.quantile(means, [0.025, 0.975], method="nearest")
    return float(low), float(high)
