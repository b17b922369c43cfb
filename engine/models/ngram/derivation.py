"""Works out one token's probability as a student would by hand, by running the book's smoother.

The formula is the one in the book's docstring. The arithmetic is what the book's code does: it is given a
view of the table's counts, as numbers that remember each operation on them.
"""

import inspect
import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial, partialmethod
from itertools import pairwise
from typing import Any, NamedTuple, SupportsInt

import numpy as np

from engine.base.arrays import Ids
from engine.base.formatting import decimal
from engine.base.messages import N_, _, ngettext, sentences
from engine.base.visible import label
from engine.book import smoothing as book
from engine.book.ngram import Counts, Tokens
from engine.book.tokens import START
from engine.models.explanation import Derivation, DerivationStep, Sum
from engine.models.ngram.counting import adjusted_counts, counts_of_counts, recount
from engine.models.ngram.smoothing import SMOOTHERS, Smoothing
from engine.models.ngram.table import EMPTY_CONTEXT, MISSING, Contexts, Table, last_token_of

_EQUATION = re.compile(r"^    (\S.* = .*)$", re.MULTILINE)  # as it is set off in a docstring
_SUM, _PRODUCT, _NUMBER = range(3)  # how tightly each binds
_OPERATIONS = {
    "+": (operator.add, _SUM),
    "−": (operator.sub, _SUM),
    "×": (operator.mul, _PRODUCT),
    "/": (operator.truediv, _PRODUCT),
}


class _Wording(NamedTuple):
    """What is shown around the book's equations."""

    title: str
    #: What the letters mean.
    legend: str | None = None
    #: Whether each order builds on the one below, so that all of them are shown.
    uses_lower: bool = True


#: Under the names of `SMOOTHERS`. One that is not here is shown as a table without its counts is.
_WORDINGS = {
    "kneser-ney": _Wording(
        N_("Kneser-Ney, worked out"),
        N_(
            "The discount D is D₁, D₂ or D₃ as a(h w) is 1, 2, or 3 or more, and N₁, N₂ and N₃ are how many "
            "tokens after h have such counts. a(h) is the sum of their counts."
        ),
    ),
    "witten-bell": _Wording(
        N_("Witten-Bell, worked out"), N_("T(h) is how many different tokens came after h.")
    ),
    "backoff": _Wording(
        N_("Katz's back-off, worked out"),
        N_("T(h) is how many different tokens came after h, and U the sum of P′ for the rest."),
    ),
    "add": _Wording(N_("Add-α, worked out"), uses_lower=False),
    "mle": _Wording(N_("Maximum likelihood, worked out"), uses_lower=False),
}


class Derivations:
    """Below, `h` is the tokens before the one in question, and `contexts` the rows of its endings."""

    def __init__(self, table: Table, tokens: Sequence[str], smoothing: Smoothing | None) -> None:
        self._table, self._tokens = table, tokens
        self._counted = _Counted(table, smoothing) if smoothing and smoothing.smoothing in _WORDINGS else None

    @property
    def continuation_counts(self) -> Sequence[Ids]:
        """For each level but the highest, if the smoother uses them."""
        return self._counted.continuation_counts if self._counted else ()

    def of(self, contexts: Contexts, h: Sequence[str], token: int) -> Derivation:
        rows = {tuple(h[len(h) - k :]): row for k, row in enumerate((EMPTY_CONTEXT, *contexts))}
        if self._counted:
            return self._counted.derive(rows, token, self._tokens[token])
        return self._as_listed(rows, token)

    def _as_listed(self, rows: dict[Tokens, int], token: int) -> Derivation:
        """For a table that came without its counts."""
        steps = []
        p = 1 / self._table.vocabulary_size
        for h, context in rows.items():
            [row] = self._table.rows(len(h), context, [token])
            if row != MISSING:
                facts, p = _("h w is listed"), math.exp(self._table.levels[len(h)].log_prob[row])
            else:
                facts, p = _("h w is not listed"), _traced(self._table.backoff(len(h), context)) * float(p)
            steps.append(DerivationStep(_heading(self._tokens[token], h), facts, (_sum("P", p),)))
        formula = (
            _("P(w | h) = the table's entry for h w if it has one, and otherwise γ × P′"),
            _("γ is the table's back-off weight for h, and P′ the probability from the order below."),
        )
        return Derivation(_("The table, worked out"), formula, tuple(steps))


class _Counted:
    """For a table that has its counts. It runs the book's smoother at each order, from the unigrams up.

    The book's `w` is a token's id here, which its equations only pass on.
    """

    def __init__(self, table: Table, smoothing: Smoothing) -> None:
        self._table, self._alpha = table, smoothing.alpha
        self._smoother, self._wording = SMOOTHERS[smoothing.smoothing], _WORDINGS[smoothing.smoothing]
        #: For each level, the counts that the smoother uses. The table does not keep the adjusted ones.
        self._counts = [level.count for level in table.levels]
        self.continuation_counts: list[Ids] = []
        if self._smoother.adjusts_counts:
            orders = pairwise(recount(table.levels, table.vocabulary_size))
            self.continuation_counts = [adjusted_counts(own, longer) for own, longer in orders]
            self._counts[:-1] = self.continuation_counts
        self._counts_of_counts = {}
        if self._smoother.weight:  # they take a pass over the whole table, and only discounts need them
            self._counts_of_counts = {n: counts_of_counts(each) for n, each in enumerate(self._counts, 1)}
        self._unigrams = self._followers(0, EMPTY_CONTEXT)

    def derive(self, rows: dict[Tokens, int], w: Any, name: str) -> Derivation:
        after = {h: self._followers(len(h), context) if h else self._unigrams for h, context in rows.items()}
        steps: list[DerivationStep] = []
        for h in rows:
            counts = _CountsView(after, self._counts_of_counts, self._table.vocabulary_size, traced=h)
            if sums := self._sums(counts, w, h):
                step = DerivationStep(_heading(name, h), self._facts(counts, w, h), sums)
                steps = [*steps, step] if self._wording.uses_lower else [step]
            else:
                facts, lower = _("h was never seen, so the order below stands"), steps[-1].sums[-1].value
                steps.append(DerivationStep(_heading(name, h), facts, (Sum("P", "", lower),)))
        return Derivation(_(self._wording.title), self._formula(), tuple(steps))

    def _followers(self, k: int, context: int) -> "_Followers":
        rows = self._table.followers(k, context)
        counts = self._counts[k][rows]
        was_seen = counts > 0  # only a unigram may not have been
        ids = last_token_of(self._table.levels[k].key[rows][was_seen], self._table.vocabulary_size)
        return _Followers(ids, counts[was_seen])

    def _formula(self) -> tuple[str, ...]:
        functions: list[Callable[..., float] | None] = [self._smoother.equation, self._smoother.weight]
        lines = [line for each in functions if each for line in _EQUATION.findall(inspect.getdoc(each) or "")]
        if self._wording.legend:
            lower = _("P′ is the probability from the order below. Under the lowest lies 1 / V.")
            lines.append(sentences(_(self._wording.legend), lower))
        return tuple(lines)

    def _sums(self, counts: Counts, w: Any, h: Tokens) -> tuple[Sum, ...]:
        """Empty, if the smoother made no use of the counts after h."""
        smoother, equation = self._smoother, self._smoother.equation
        if equation is book.add_alpha:
            equation = partial(book.add_alpha, alpha=_traced(self._alpha))
        p = _sum("P", equation(counts, w, h))
        if not p.arithmetic:
            return ()
        if smoother.weight and (smoother.interpolates or counts.count(h, w) == 0):
            weight = _sum("γ", smoother.weight(counts, h))
            return weight, Sum("P", p.arithmetic.replace(weight.arithmetic, decimal(weight.value)), p.value)
        return (p,)

    def _facts(self, counts: Counts, w: Any, h: Tokens) -> str:
        """The numbers that went in, by their letters."""
        equation = self._smoother.equation
        count, total = int(counts.count(h, w)), int(counts.total(h))
        if self._smoother.adjusts_counts:
            if len(h) + 1 == len(self._counts) or h[:1] == (START,):
                return _("plain counts: a(h w) = {count}; a(h) = {total}", count=count, total=total)
            return ngettext(
                "continuation counts: a(h w) = {count}, as it came after {count:,} different token; "
                "a(h) = {total}",
                "continuation counts: a(h w) = {count}, as it came after {count:,} different tokens; "
                "a(h) = {total}",
                count,
                total=total,
            )
        facts: dict[str, float] = {"c(h w)": count, "c(h)": total}
        if equation is book.add_alpha:
            facts |= {"α": self._alpha, "V": counts.vocabulary_size}
        if equation in (book.witten_bell, book.katz):
            facts["T(h)"] = counts.types(h)
        if equation is book.katz:
            facts["D"] = book.katz_discount(counts, h)
            if count == 0:
                facts["U"] = book.unseen_mass(counts, h)
        return ", ".join(f"{letter} = {_traced(value).arithmetic}" for letter, value in facts.items())


class _Followers:
    """The tokens seen after one context, and their counts."""

    def __init__(self, ids: Ids, counts: Ids) -> None:
        self.ids, self.counts, self.total = ids, counts, int(counts.sum())

    @cached_property
    def counter(self) -> Counter[Any]:
        return Counter(dict(zip(self.ids.tolist(), self.counts.tolist(), strict=True)))


class _CountsView(Counts):
    """Answers the book's questions about h and its endings from the table's arrays.

    Only the counts after one context are traced. So P′, which is made from the others, shows as one number.
    """

    def __init__(
        self,
        followers: dict[Tokens, _Followers],
        counts_of_counts: dict[int, Counter[int]],
        vocabulary_size: int,
        traced: Tokens,
    ) -> None:
        super().__init__(Counter(), vocabulary_size)
        self._followers, self.counts_of_counts, self._traced = followers, counts_of_counts, traced

    def after(self, h: Tokens) -> Counter[str]:
        return self._followers[h].counter

    def count(self, h: Tokens, w: str) -> Any:
        return self._trace(h, self._followers[h].counts[self._followers[h].ids == w].sum())

    def total(self, h: Tokens) -> Any:
        return self._trace(h, self._followers[h].total)

    def types(self, h: Tokens) -> Any:
        return self._trace(h, len(self._followers[h].ids))

    def types_by_count(self, h: Tokens) -> Any:
        counts = self._followers[h].counts
        return [self._trace(h, np.count_nonzero(each)) for each in (counts == 1, counts == 2, counts > 2)]

    def _trace(self, h: Tokens, count: SupportsInt) -> Any:
        return _traced(int(count)) if h == self._traced else int(count)


class _Traced(float):
    """A number that remembers the arithmetic that made it, such as "(2 − 0.5) / 3"."""

    arithmetic: str
    binding: int

    def _combine(self, sign: str, other: float, *, reflected: bool = False) -> "_Traced":
        left, right = (_traced(other), self) if reflected else (self, _traced(other))
        operation, binding = _OPERATIONS[sign]
        first = f"({left.arithmetic})" if left.binding < binding else left.arithmetic
        second = f"({right.arithmetic})" if right.binding <= binding else right.arithmetic
        result = _Traced(operation(float(left), float(right)))
        result.arithmetic, result.binding = f"{first} {sign} {second}", binding
        return result

    __add__: Any = partialmethod(_combine, "+")
    __sub__: Any = partialmethod(_combine, "−")
    __mul__: Any = partialmethod(_combine, "×")
    __truediv__: Any = partialmethod(_combine, "/")
    __radd__: Any = partialmethod(_combine, "+", reflected=True)
    __rsub__: Any = partialmethod(_combine, "−", reflected=True)
    __rmul__: Any = partialmethod(_combine, "×", reflected=True)
    __rtruediv__: Any = partialmethod(_combine, "/", reflected=True)


def _traced(value: float) -> Any:
    """A plain number as the start of some arithmetic."""
    if isinstance(value, _Traced):
        return value
    number = _Traced(value)
    number.arithmetic, number.binding = str(value) if isinstance(value, int) else decimal(value), _NUMBER
    return number


def _sum(symbol: str, value: float) -> Sum:
    return Sum(symbol, value.arithmetic if isinstance(value, _Traced) else "", float(value))


def _heading(w: str, h: Tokens) -> str:
    given = " | " + " ".join(map(label, h)) if h else ""
    return f"P({label(w)}{given})"
