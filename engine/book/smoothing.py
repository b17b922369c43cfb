r"""Smoothing: keeping some probability for the n-grams that training never saw.

A ratio of counts gives 0 to an unseen n-gram, and so to any sentence that has one. A *smoother* takes a
little probability from what was seen, and shares it among the rest. The better smoothers share it as the
order below would, so their equations are recursive. Each smoother here gives P(w | h), and writes

    P′ = P(w | h without its first token), or 1 / V if h is already empty

A smoother that always mixes P′ in *interpolates*. One that uses P′ only for an unseen h w *backs off*.
In both, the weight on P′ is written γ here. J&M write λ for the first, and α for the second.

>>> from engine.book.ngram import count_ngrams
>>> from engine.book.tokens import tokenise
>>> ngrams = count_ngrams(tokenise("the cat sat\nthe dog sat\nthe cat ran"), order=2)
>>> counts = Counts(ngrams, vocabulary_size=7)
>>> [round(smoother(counts, "ran", ("dog",)), 3) for smoother in (mle, add_alpha, witten_bell, katz)]
[0.0, 0.125, 0.052, 0.036]
>>> adjusted = Counts(adjusted_counts(ngrams, order=2), vocabulary_size=7)
>>> round(kneser_ney(adjusted, "ran", ("dog",)), 3)
0.074
"""

from collections import Counter
from collections.abc import Callable

from engine.book.ngram import Counts, Tokens
from engine.book.tokens import START

Smoother = Callable[[Counts, str, Tokens], float]

#: For counts of 1, 2, and 3 or more, where a text is too small to estimate discounts.
#: The KenLM toolkit uses the same.
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def lower_order(smoother: Smoother, counts: Counts, w: str, h: Tokens) -> float:
    """P′: the probability of w after a context that is one token shorter. Below the unigrams, it is 1 / V."""
    return smoother(counts, w, h[1:]) if h else 1 / counts.vocabulary_size


def mle(counts: Counts, w: str, h: Tokens) -> float:
    """Maximum likelihood, which is no smoothing: a token never seen after h has probability 0.

        P(w | h) = c(h w) / c(h)

    If h itself was never seen, that is 0 / 0, so the order below answers.
    """
    if counts.total(h) == 0:
        return lower_order(mle, counts, w, h)
    return counts.count(h, w) / counts.total(h)


def add_alpha(counts: Counts, w: str, h: Tokens, alpha: float = 1.0) -> float:
    """Add-α: pretend that each of the V tokens came after h another α times.

        P(w | h) = (c(h w) + α) / (c(h) + α × V)

    With α = 1 it is Laplace's add-one. V is large, so it gives far too much to what was never seen.
    """
    return (counts.count(h, w) + alpha) / (counts.total(h) + alpha * counts.vocabulary_size)


def witten_bell(counts: Counts, w: str, h: Tokens) -> float:
    """Witten-Bell: the more different tokens T(h) came after h, the likelier is yet another one.

        P(w | h) = (c(h w) + T(h) × P′) / (c(h) + T(h))

    So it interpolates with P′, the probability from the order below, which counts as T(h) observations.
    """
    lower = lower_order(witten_bell, counts, w, h)
    count, total, types = counts.count(h, w), counts.total(h), counts.types(h)
    if total == 0:
        return lower
    return (count + types * lower) / (total + types)


def katz(counts: Counts, w: str, h: Tokens) -> float:
    """Katz's back-off: take a *discount* D from each count, and share what that frees among unseen tokens.

        c(h w) > 0:  P(w | h) = (c(h w) − D) / c(h)
        c(h w) = 0:  P(w | h) = γ × P′

    P′ is the probability from the order below, and the *back-off weight* γ makes the probabilities sum to 1.
    Katz had a discount for each count (Good-Turing). Here one serves a whole order: *absolute discounting*.
    """
    count, total = counts.count(h, w), counts.total(h)
    if total == 0:
        return lower_order(katz, counts, w, h)
    if count > 0:
        return (count - katz_discount(counts, h)) / total
    return katz_weight(counts, h) * lower_order(katz, counts, w, h)


def katz_weight(counts: Counts, h: Tokens) -> float:
    """Katz's back-off weight: it scales the unseen tokens' P′ to add up to what the discount frees.

        γ = D × T(h) / c(h) / U

    Each of the T(h) tokens seen after h gave up D / c(h). U is the sum of P′ over all the other tokens.
    """
    return katz_discount(counts, h) * counts.types(h) / counts.total(h) / unseen_mass(counts, h)


def unseen_mass(counts: Counts, h: Tokens) -> float:
    """For Katz's back-off, U = 1 − Σ P′, where the sum is over the tokens that were seen after h.

    Each of those was seen after the shorter context h′ too. With D′ the discount there, its P′ is
    (c(h′ w) − D′) / c(h′), and

        Σ P′ = (Σ c(h′ w) − D′ × T(h)) / c(h′)
    """
    seen = counts.after(h)
    if not h:
        return 1 - len(seen) / counts.vocabulary_size
    shorter, discount = counts.after(h[1:]), katz_discount(counts, h[1:])
    return 1 - (sum(shorter[w] for w in seen) - discount * len(seen)) / counts.total(h[1:])


def katz_discount(counts: Counts, h: Tokens) -> float:
    """For Katz's back-off, the discount D that is taken from the count of each token seen after h."""
    if counts.types(h) == counts.vocabulary_size:  # no token is unseen, so nothing need be freed
        return 0
    return absolute_discount(counts.counts_of_counts[len(h) + 1]) or FALLBACK_DISCOUNTS[0]


def absolute_discount(n: Counter[int]) -> float | None:
    """Ney's estimate of a discount, where nₖ n-grams were seen k times. None if the text is too small.

    D = n₁ / (n₁ + 2 × n₂)
    """
    return n[1] / (n[1] + 2 * n[2]) if n[1] and n[2] else None


def adjusted_counts(ngrams: Counter[Tokens], order: int) -> Counter[Tokens]:
    """Kneser-Ney's counts, a(h w). Below the top order, each is a *continuation count*.

    That is how many different tokens came before the n-gram. "Francisco" is frequent, but follows little
    except "San", so it is a poor guess after a new context. Its continuation count is low, as it should be.
    """
    adjusted = Counter(ngram[1:] for ngram in ngrams if len(ngram) > 1)
    for ngram, count in ngrams.items():
        if len(ngram) == order or ngram[0] == START:  # no token was counted before these
            adjusted[ngram] = count
    return adjusted


def kneser_ney(adjusted: Counts, w: str, h: Tokens) -> float:
    """Modified Kneser-Ney: discount the *adjusted* counts, a(h w), and interpolate with the order below, P′.

        P(w | h) = (a(h w) − D) / a(h) + γ × P′

    The counts must come from `adjusted_counts`, or the result is wrong with no error.
    The discount D is D₁, D₂ or D₃ as a(h w) is 1, 2, or 3 or more. They are estimated from the training
    text, and poorly from a few sentences: on those, expect Witten-Bell to do better.
    """
    lower = lower_order(kneser_ney, adjusted, w, h)
    count, total = adjusted.count(h, w), adjusted.total(h)
    if total == 0:
        return lower
    d1, d2, d3 = modified_discounts(adjusted.counts_of_counts[len(h) + 1]) or FALLBACK_DISCOUNTS
    discount = {0: 0, 1: d1, 2: d2}.get(count, d3)
    return (count - discount) / total + kneser_ney_weight(adjusted, h) * lower


def kneser_ney_weight(adjusted: Counts, h: Tokens) -> float:
    """Kneser-Ney's weight on the order below: all the probability that the discounts free.

        γ = (D₁ × N₁ + D₂ × N₂ + D₃ × N₃) / a(h)

    N₁, N₂ and N₃ are how many tokens after h have an adjusted count of 1, 2, or 3 or more.
    """
    d1, d2, d3 = modified_discounts(adjusted.counts_of_counts[len(h) + 1]) or FALLBACK_DISCOUNTS
    once, twice, more = adjusted.types_by_count(h)
    return (d1 * once + d2 * twice + d3 * more) / adjusted.total(h)


def modified_discounts(n: Counter[int]) -> list[float] | None:
    """Chen and Goodman's D₁, D₂ and D₃, where nₖ n-grams have a count of k. None if the text is too small.

    Dₖ = k − (k + 1) × Y × nₖ₊₁ / nₖ, where Y = n₁ / (n₁ + 2 × n₂)

    nₖ is J&M's N_c. It is over all the n-grams of one order, unlike N₁, N₂ and N₃, which are of one context.
    The estimate needs a real corpus. In a few sentences n₄ may be 0, and then D₃ takes all of a count of 3.
    """
    if not (n[1] and n[2] and n[3]):
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
    return discounts if min(discounts) > 0 else None
