"""The fast twins of the book's smoothers. Each turns one order's counts into probabilities and weights.

Below, h is a context, w the token after it, c(h w) a count, and c(h) = Σ_w c(h w). `lower` is
P(w | h without its first token), from the order below. Under the unigrams lies the uniform
distribution, 1 / V. A token never seen after h gets backoff(h) × lower.

An equation is worked out for many n-grams at once. Some arrays have a value for each n-gram, and
some a value for each context:

    n-grams                                the cat   the dog   a cat
    ngrams.count                              2         1        4
    ngrams.context                            2         2        3     if "the" is row 2, and "a" row 3
    total = ngrams.sum(ngrams.count)               3             4     c(h): total[2] and total[3]
    total[ngrams.context]                     3         3        4     c(h), for each n-gram
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.book import smoothing as book


@dataclass(frozen=True)
class Ngrams:
    """The n-grams of one order that follow some contexts. Only a unigram can have a count of 0."""

    count: Ids
    #: Which of those contexts it follows, from 0.
    context: Ids
    #: Whether the model has no n-gram with a token before this one. That is so at the top order, and of
    #: any that begins with <s>, which nothing can precede.
    is_longest: Mask
    #: The count of a longest n-gram. Of any other, how many distinct tokens were seen just before it.
    adjusted_count: Ids
    lower: Floats
    contexts: int  # how many there are
    #: Of the whole order, by the counts and by the adjusted ones.
    counts_of_counts: Counter[int]
    counts_of_adjusted: Counter[int]
    vocabulary_size: int
    alpha: float

    def sum(self, values: Floats | Ids | Mask) -> Floats:
        """Σ_w of the values, for each context."""
        return np.bincount(self.context, values, self.contexts).astype(np.float64, copy=False)


class Estimate(NamedTuple):
    prob: Floats  # for each n-gram
    backoff: Floats  # for each context
    used_fallback: bool = False


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, or 1 where that is 0 / 0. So a context that was never seen passes everything down."""
    ratio: Floats = np.divide(top, bottom, out=np.ones(len(bottom)), where=bottom > 0)
    return ratio


def mle(ngrams: Ngrams) -> Estimate:
    """P(w | h) = c(h w) / c(h). Nothing is kept back for what was not seen."""
    total = ngrams.sum(ngrams.count)
    backoff = np.where(total == 0, 1.0, 0.0)  # only a context that was never seen passes anything down
    return Estimate(ngrams.count / total[ngrams.context], backoff)


def add_alpha(ngrams: Ngrams) -> Estimate:
    """P(w | h) = (c(h w) + α) / (c(h) + αV)."""
    # It uses no shorter contexts. With their counts set to 0, they give α / αV, so `lower` is always 1 / V.
    count = np.where(ngrams.is_longest, ngrams.count, 0)
    total = ngrams.sum(count) + ngrams.alpha * ngrams.vocabulary_size
    prob = (count + ngrams.alpha) / total[ngrams.context]
    backoff = ngrams.alpha * ngrams.vocabulary_size / total  # times 1 / V, an unseen token gets α / total
    return Estimate(prob, backoff)


def katz(ngrams: Ngrams) -> Estimate:
    """P(w | h) = (c(h w) − D) / c(h), if h w was seen.

    backoff(h) = (the probability that D sets free) / (Σ lower, over the tokens never seen after h)
    """
    seen = ngrams.count > 0
    estimated = book.absolute_discount(ngrams.counts_of_counts)
    discount = estimated or book.FALLBACK_DISCOUNTS[0]
    total = ngrams.sum(ngrams.count)
    types = ngrams.sum(seen)
    has_unseen = types < ngrams.vocabulary_size
    discounts = np.where(has_unseen, discount, 0)  # with none unseen, set nothing free
    set_free = _ratio(discounts * types, total)
    lower_of_seen = ngrams.sum(np.where(seen, ngrams.lower, 0))
    lower_of_unseen = np.where(has_unseen, 1 - lower_of_seen, 0)
    backoff = _ratio(set_free, lower_of_unseen)
    discounted = (ngrams.count - discounts[ngrams.context]) / total[ngrams.context]
    prob = np.where(seen, discounted, backoff[ngrams.context] * ngrams.lower)
    return Estimate(prob, backoff, estimated is None)


def witten_bell(ngrams: Ngrams) -> Estimate:
    """P(w | h) = (c(h w) + T(h) · lower) / (c(h) + T(h)), where T counts the types seen after h."""
    types = ngrams.sum(ngrams.count > 0)
    total = ngrams.sum(ngrams.count) + types
    prob = (ngrams.count + types[ngrams.context] * ngrams.lower) / total[ngrams.context]
    return Estimate(prob, _ratio(types, total))


def kneser_ney(ngrams: Ngrams) -> Estimate:
    """P(w | h) = (a(h w) − D(a(h w))) / a(h) + backoff(h) · lower, where a is the adjusted count.

    backoff(h) = Σ_w D(a(h w)) / a(h), with a(h) = Σ_w a(h w)
    """
    adjusted = ngrams.adjusted_count
    discounts = book.modified_discounts(ngrams.counts_of_adjusted)
    discount_for_count = np.array([0, *(discounts or book.FALLBACK_DISCOUNTS)])  # for 0, 1, 2, and 3 or more
    discount = discount_for_count[np.minimum(adjusted, 3)]
    total = ngrams.sum(adjusted)
    backoff = _ratio(ngrams.sum(discount), total)
    prob = (adjusted - discount) / total[ngrams.context] + backoff[ngrams.context] * ngrams.lower
    return Estimate(prob, backoff, discounts is None)


class Smoother(NamedTuple):
    """One of the book's equations, and its fast twin."""

    equation: book.Smoother
    estimate: Callable[[Ngrams], Estimate]
    abbreviation: str
    # Only explanations need the rest.
    #: Whether a seen n-gram's probability includes backoff(h) · lower.
    interpolates: bool = True
    #: For a smoother with discounts, the book's function for its weight on the order below, γ.
    weight: Callable[..., float] | None = None
    #: Whether `equation` takes Kneser-Ney's adjusted counts.
    adjusts_counts: bool = False


SMOOTHERS = {
    "kneser-ney": Smoother(
        book.kneser_ney, kneser_ney, "kn", weight=book.kneser_ney_weight, adjusts_counts=True
    ),
    "witten-bell": Smoother(book.witten_bell, witten_bell, "wb"),
    "backoff": Smoother(book.katz, katz, "katz", interpolates=False, weight=book.katz_weight),
    "add": Smoother(book.add_alpha, add_alpha, "add"),
    "mle": Smoother(book.mle, mle, "mle"),
}


@dataclass(frozen=True)
class Smoothing:
    """A smoother's name, and the α that only `add` uses."""

    smoothing: str
    alpha: float
