"""Each smoother's formula with one token's numbers put in, as one would work it out by hand.

These sums are made from the counts, and not read from the table. A test holds the two together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.formatting import counted, decimal
from engine.models.explanation import Sum
from engine.models.ngram.smoothing import (
    FALLBACK_DISCOUNTS,
    absolute_discount,
    counts_of_counts,
    modified_discounts,
)


@dataclass(frozen=True)
class Terms:
    """For a token w after a context h. The counts are those that the smoother uses."""

    #: Of h w, of h with each token that has followed it, and of every n-gram of this order.
    count: int
    after_context: Ids
    of_order: Ids
    are_continuation_counts: bool
    #: From the order below: the probability of w, and of each token that has followed h.
    lower: float
    lower_of_followers: Floats
    vocabulary_size: int
    alpha: float

    @property
    def total(self) -> int:
        return int(self.after_context.sum())

    @property
    def types(self) -> int:
        return len(self.after_context)


class Worked(NamedTuple):
    facts: str
    sums: list[Sum]


def mle(terms: Terms) -> Worked:
    count, total = terms.count, terms.total
    return Worked(f"c(h w) = {count}, c(h) = {total}", [Sum("P", f"{count} / {total}", count / total)])


def add(terms: Terms) -> Worked:
    count, total, alpha, size = terms.count, terms.total, terms.alpha, terms.vocabulary_size
    facts = f"c(h w) = {count}, c(h) = {total}, α = {decimal(alpha)}, V = {size}"
    arithmetic = f"({count} + {decimal(alpha)}) / ({total} + {decimal(alpha)} × {size})"
    return Worked(facts, [Sum("P", arithmetic, (count + alpha) / (total + alpha * size))])


def witten_bell(terms: Terms) -> Worked:
    count, total, types, lower = terms.count, terms.total, terms.types, terms.lower
    facts = f"c(h w) = {count}, c(h) = {total}, T(h) = {types}"
    arithmetic = f"({count} + {types} × {decimal(lower)}) / ({total} + {types})"
    return Worked(facts, [Sum("P", arithmetic, (count + types * lower) / (total + types))])


def katz(terms: Terms) -> Worked:
    count, total, types, lower = terms.count, terms.total, terms.types, terms.lower
    discount = absolute_discount(counts_of_counts(terms.of_order)) or FALLBACK_DISCOUNTS[0]
    if types == terms.vocabulary_size:  # with none unseen, nothing is set free
        discount = 0
    facts = f"c(h w) = {count}, c(h) = {total}, T(h) = {types}, D = {decimal(discount)}"
    if count:
        return Worked(
            facts, [Sum("P", f"({count} − {decimal(discount)}) / {total}", (count - discount) / total)]
        )
    unseen = 1 - float(terms.lower_of_followers.sum())
    backoff = discount * types / total / unseen
    return Worked(
        f"{facts}, U = {decimal(unseen)}",
        [
            Sum("γ", f"{decimal(discount)} × {types} / {total} / {decimal(unseen)}", backoff),
            Sum("P", f"{decimal(backoff)} × {decimal(lower)}", backoff * lower),
        ],
    )


def kneser_ney(terms: Terms) -> Worked:
    count, total, lower = terms.count, terms.total, terms.lower
    discounts = modified_discounts(counts_of_counts(terms.of_order)) or FALLBACK_DISCOUNTS
    discount = [0, *discounts][min(count, 3)]
    _, *with_count = np.bincount(np.minimum(terms.after_context, 3), minlength=4).tolist()  # N₁, N₂ and N₃
    pairs = list(zip(discounts, with_count, strict=True))
    backoff = sum(each * number for each, number in pairs) / total
    set_free = " + ".join(f"{decimal(each)} × {number}" for each, number in pairs)
    if terms.are_continuation_counts:
        facts = f"continuation counts: a(h w) = {count}, as it came after {counted(count, 'different token')}"
    else:
        facts = f"plain counts: a(h w) = {count}"
    own = f"({count} − {decimal(discount)}) / {total}"
    return Worked(
        f"{facts}; a(h) = {total}",
        [
            Sum("γ", f"({set_free}) / {total}", backoff),
            Sum(
                "P",
                f"{own} + {decimal(backoff)} × {decimal(lower)}",
                (count - discount) / total + backoff * lower,
            ),
        ],
    )


class Formula(NamedTuple):
    name: str
    work_out: Callable[[Terms], Worked]
    #: The equations, and what their letters mean.
    lines: tuple[str, ...]
    #: Whether each order builds on the one below.
    uses_lower: bool = True
    #: Whether it leaves a context that was never seen to the order below.
    backs_off: bool = True
    #: Whether it takes continuation counts in the place of counts, below the top order.
    adjusts_counts: bool = False


_LOWER = "P′ is the probability from the order below. Under the lowest lies 1 / V."

#: Under the names of `SMOOTHERS`.
FORMULAS = {
    "kneser-ney": Formula(
        "Kneser-Ney",
        kneser_ney,
        (
            "P(w | h) = (a(h w) − D) / a(h) + γ × P′",
            "γ = (D₁ × N₁ + D₂ × N₂ + D₃ × N₃) / a(h)",
            "The discount D is D₁, D₂ or D₃ as a(h w) is 1, 2 or more, and N₁, N₂ and N₃ are how many tokens "
            f"after h have such counts. a(h) is the sum of their counts. {_LOWER}",
        ),
        adjusts_counts=True,
    ),
    "witten-bell": Formula(
        "Witten-Bell",
        witten_bell,
        (
            "P(w | h) = (c(h w) + T(h) × P′) / (c(h) + T(h))",
            f"T(h) is how many different tokens came after h. {_LOWER}",
        ),
    ),
    "backoff": Formula(
        "Katz's back-off",
        katz,
        (
            "P(w | h) = (c(h w) − D) / c(h) if h w was seen, and otherwise γ × P′",
            "γ = D × T(h) / c(h) / U",
            f"T(h) is how many different tokens came after h, and U the sum of P′ for the rest. {_LOWER}",
        ),
    ),
    "add": Formula(
        "Add-α", add, ("P(w | h) = (c(h w) + α) / (c(h) + α × V)",), uses_lower=False, backs_off=False
    ),
    "mle": Formula("Maximum likelihood", mle, ("P(w | h) = c(h w) / c(h)",), uses_lower=False),
}
