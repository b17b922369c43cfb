"""A model's own account of one prediction, as a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExplanationRow:
    label: str
    detail: str
    weight: float | None
    amount: float


@dataclass(frozen=True)
class Explanation:
    title: str
    about: str
    #: What to call a row's label, detail, weight and amount.
    headings: tuple[str, str, str, str]
    rows: tuple[ExplanationRow, ...]
    #: The probability that the amounts add up to, or None if they are effects, in bits.
    total: float | None
