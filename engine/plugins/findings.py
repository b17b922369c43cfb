"""A check of a user's model, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.tables import Table


class Verdict(NamedTuple):
    holds: bool
    #: What was found and, if it does not hold, what to look at.
    detail: str


class Check(NamedTuple):
    name: str
    run: Callable[[], Verdict]
    #: Whether the later checks would only fail for the same reason.
    is_vital: bool = False


@dataclass(frozen=True)
class Finding:
    model: str
    check: str
    holds: bool
    detail: str

    @staticmethod
    def tabulate(findings: Sequence["Finding"]) -> Table:
        rows = [(each.model, each.check, "yes" if each.holds else "NO", each.detail) for each in findings]
        return Table(("model", "check", "holds", "detail"), rows)
