"""How a model explains one prediction: a table, or a formula worked out."""

from dataclasses import dataclass

from engine.base.formatting import decimal, show
from engine.base.messages import _
from engine.base.tables import Table, Tabular


@dataclass(frozen=True)
class ExplanationRow:
    label: str
    detail: str
    weight: float | None
    amount: float


@dataclass(frozen=True, repr=False)
class Explanation(Tabular):
    title: str
    about: str
    #: What to call a row's label, detail, weight and amount.
    headings: tuple[str, str, str, str]
    rows: tuple[ExplanationRow, ...]
    #: The probability that the amounts add up to, or None if they are effects, in bits.
    total: float | None

    def table(self) -> Table:
        rows = [
            (row.label, row.detail, show(row.weight, ".4g"), show(row.amount, ".4g")) for row in self.rows
        ]
        return Table(self.headings, rows, numeric=self.headings[1:], title=self.title, footer=self.about)


class TokenEffects(Explanation):
    """A row for each earlier token, the nearest first. Its weight is the probability without that token."""


@dataclass(frozen=True)
class Sum:
    """Such as γ = 0.75 × 2 / 5 = 0.3. A value that is simply taken over has no arithmetic."""

    symbol: str
    arithmetic: str
    value: float

    def __str__(self) -> str:
        return " = ".join(filter(None, [self.symbol, self.arithmetic, decimal(self.value)]))


@dataclass(frozen=True)
class DerivationStep:
    #: Such as P(mat | on the), and where its numbers come from.
    heading: str
    facts: str
    sums: tuple[Sum, ...]


@dataclass(frozen=True, repr=False)
class Derivation(Tabular):
    """A formula, and then the same with one token's numbers put in. The last sum is its probability."""

    title: str
    formula: tuple[str, ...]
    steps: tuple[DerivationStep, ...]

    def table(self) -> Table:
        rows = []
        for step in self.steps:
            rows.append((step.heading, step.facts))
            rows += [("", str(each)) for each in step.sums]
        return Table((_("probability"), _("working")), rows, title=self.title, footer="\n".join(self.formula))


Account = Explanation | Derivation
