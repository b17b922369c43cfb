"""Perplexity: exp of the mean negative log-probability, each token scored exactly once."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ids, Mask
from engine.corpus.codec import Encoded
from engine.corpus.repeats import was_trained_on
from engine.corpus.split import unit_starts
from engine.errors import UserError
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent
from engine.store.events import perplexity_of

FEW_TOKENS = 1000
_NOTABLE = 0.1  # the share of a text, unknown or seen in training, that is worth a remark
_RESAMPLES, _MOST_BLOCKS = 1000, 2000


def perplexity(log_probs: Floats) -> float | None:
    """None if there is no token to go on, and infinite if any was impossible."""
    if not len(log_probs):
        return None
    return perplexity_of(loss=-float(np.mean(log_probs)))


def few_tokens(count: int) -> str:
    """A warning for a figure that rests on little text, or nothing."""
    if not 0 < count < FEW_TOKENS:
        return ""
    return f"This figure rests on only {count:,} token{'s' * (count > 1)}, so it is rough."


def flattered(seen_share: float | None, model: str = "The model") -> str:
    """A warning for a figure from text that training saw, in whole or in part, or nothing."""
    if seen_share is None or seen_share < _NOTABLE:
        return ""
    if was_trained_on(seen_share):
        return f"{model} was trained on this text ({seen_share:.0%} of it), so the figure flatters it."
    return f"{model} saw {seen_share:.0%} of this text in training, which lowers the figure."


def bits_per_character(log_probs: Floats, characters: int) -> float:
    return -float(log_probs.sum()) / math.log(2) / characters


@dataclass(frozen=True)
class Evaluation:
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
    notes: tuple[str, ...]


def evaluate(
    model: LanguageModel,
    text: Encoded,
    seen_share: float | None = None,
    *,
    reset: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    if not len(text.ids):
        raise UserError("The text has no tokens to score.", "Choose another file.")
    scores, codec = model.score(text.ids, reset=reset, progress=progress), model.codec
    sliver = codec.knows_too_little(text) and not model.lacks_unknown
    notes = ["" if sliver else few_tokens(len(scores)), _about_unknowns(model, text)]
    impossible = None
    if len(zeros := np.flatnonzero(np.isneginf(scores))):
        place = int(zeros[0])
        impossible = text.spellings.get(place, codec.tokens[text.ids[place]])
        notes.append(
            f"The perplexity is infinite: token {place + 1:,}, “{impossible}”, has probability 0 "
            "in its context. Any smoothing but mle avoids that."
        )
    notes += [flattered(seen_share), *text.quote_remarks()]
    bits = None
    if codec.lossless and text.known.all():
        bits = bits_per_character(scores, codec.characters(text.ids))
    return Evaluation(
        tokens=len(scores),
        unknown=int(np.count_nonzero(~text.known)),
        perplexity=perplexity(scores),
        perplexity_known=None if sliver else perplexity(scores[text.known]),
        bits_per_character=bits,
        seen_share=seen_share,
        trained_on=was_trained_on(seen_share),
        mostly_unknown=sliver,
        impossible=impossible,
        notes=tuple(filter(None, notes)),
    )


def _about_unknowns(model: LanguageModel, text: Encoded) -> str:
    share = model.codec.unknown_share(text)
    if share and model.lacks_unknown:
        return (
            "This model lists no <unk>, so each unknown word has a probability of 1e-100, as in KenLM, "
            "and that swamps the perplexity. The figure on known words leaves them out."
        )
    if model.codec.knows_too_little(text):
        return (
            f"{share:.0%} of this text is unknown to the model, so a perplexity would say nothing of it. "
            "Use a model of text in the same language, or one of characters."
        )
    if share >= _NOTABLE:
        return (
            f"{share:.0%} of this text is unknown to the model, and is scored as one token, <unk>. "
            "A model that knows fewer words, or expects more <unk>, has an easier task, so set models "
            "side by side with `nextword compare --text`, not by these figures."
        )
    return ""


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
