"""The smoothers. Each turns one order's counts into probabilities and back-off weights.

Below, h is a context, w the token after it, c a count, and `lower` is P(w | h without its first
token). Under the unigrams lies the uniform distribution, 1 / V. A token never seen after h gets
backoff(h) × lower.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ids, Mask

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True)
class Order:
    """One order's entries, as a smoother sees them. Each array has a value for each entry."""

    count: Ids
    #: The number of the entry's context, below `contexts`.
    context: Ids
    #: How many distinct tokens were seen just before the entry.
    left_neighbours: Ids
    #: Whether the model has no longer context to use: at the top order, or at a unit's start.
    longest: Mask
    lower: Floats
    contexts: int
    vocabulary_size: int  # V
    alpha: float

    def sum(self, values: Floats | Ids | Mask) -> Floats:
        """Σ over w, for each context."""
        return np.bincount(self.context, values, self.contexts).astype(np.float64, copy=False)


class Estimate(NamedTuple):
    prob: Floats  # for each entry
    backoff: Floats  # for each context
    used_fallback: bool = False


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, or 1 for a context that was never seen: it passes everything down."""
    ratio: Floats = np.divide(top, bottom, out=np.ones(len(bottom)), where=bottom > 0)
    return ratio


def mle(order: Order) -> Estimate:
    """P(w | h) = c(h w) / c(h). Nothing is kept back for what was not seen."""
    total = order.sum(order.count)
    backoff = np.where(total == 0, 1.0, 0.0)  # only a context that was never seen passes anything down
    return Estimate(order.count / total[order.context], backoff)


def add(order: Order) -> Estimate:
    """P(w | h) = (c(h w) + α) / (c(h) + αV), with no lower orders: they stay uniform."""
    count = np.where(order.longest, order.count, 0)
    total = order.sum(count) + order.alpha * order.vocabulary_size
    prob = (count + order.alpha) / total[order.context]
    backoff = order.alpha * order.vocabulary_size / total  # times a `lower` of 1 / V, that is α / total
    return Estimate(prob, backoff)


def katz(order: Order) -> Estimate:
    """P(w | h) = (c(h w) − D) / c(h) if h w was seen. The unseen share what D sets free.

    D = n(1) / (n(1) + 2 n(2)), where n(k) is the number of n-grams with count k.
    """
    seen = order.count > 0
    once, twice = (int(np.count_nonzero(order.count == times)) for times in (1, 2))
    estimated = once > 0 and twice > 0
    discount = once / (once + 2 * twice) if estimated else FALLBACK_DISCOUNTS[0]
    total = order.sum(order.count)
    types = order.sum(seen)
    has_unseen = types < order.vocabulary_size
    discounts = np.where(has_unseen, discount, 0)  # with none unseen, set nothing free
    set_free = _ratio(discounts * types, total)
    lower_of_seen = order.sum(np.where(seen, order.lower, 0))
    lower_of_unseen = np.where(has_unseen, 1 - lower_of_seen, 0)
    backoff = _ratio(set_free, lower_of_unseen)
    prob = np.where(
        seen,
        (order.count - discounts[order.context]) / total[order.context],
        backoff[order.context] * order.lower,
    )
    return Estimate(prob, backoff, not estimated)


def witten_bell(order: Order) -> Estimate:
    """P(w | h) = (c(h w) + T(h) · lower) / (c(h) + T(h)), where T counts the types seen after h."""
    types = order.sum(order.count > 0)
    total = order.sum(order.count) + types
    prob = (order.count + types[order.context] * order.lower) / total[order.context]
    return Estimate(prob, _ratio(types, total))


def kneser_ney(order: Order) -> Estimate:
    """P(w | h) = (a(h w) − D(a)) / a(h) + backoff(h) · lower, with backoff(h) = Σ D(a) / a(h).

    a is the count where the context is the longest, and below that the number of left neighbours:
    "Francisco" is common, but follows few words, so it is a poor guess after a new one.
    """
    adjusted = np.where(order.longest, order.count, order.left_neighbours)
    discounts = _modified_discounts(adjusted)
    discount_for_count = np.array([0, *(discounts or FALLBACK_DISCOUNTS)])  # for 0, 1, 2, and 3 or more
    discount = discount_for_count[np.minimum(adjusted, 3)]
    total = order.sum(adjusted)
    backoff = _ratio(order.sum(discount), total)
    prob = (adjusted - discount) / total[order.context] + backoff[order.context] * order.lower
    return Estimate(prob, backoff, discounts is None)


def _modified_discounts(counts: Ids) -> list[float] | None:
    """Chen and Goodman's D(k) = k − (k + 1) · Y · n(k + 1) / n(k) for k = 1, 2 and 3 or more.

    n(k) is the number of n-grams with count k, and Y = n(1) / (n(1) + 2 n(2)).
    """
    n = {k: int(np.count_nonzero(counts == k)) for k in (1, 2, 3, 4)}
    if not (n[1] and n[2] and n[3]):
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
    return discounts if min(discounts) > 0 else None


class Smoother(NamedTuple):
    estimate: Callable[[Order], Estimate]
    #: Whether a seen n-gram's probability includes its share of the lower orders.
    interpolates: bool
    abbreviation: str


SMOOTHERS = {
    "kneser-ney": Smoother(kneser_ney, True, "kn"),
    "witten-bell": Smoother(witten_bell, True, "wb"),
    "backoff": Smoother(katz, False, "katz"),
    "add": Smoother(add, True, "add"),
    "mle": Smoother(mle, True, "mle"),
}
