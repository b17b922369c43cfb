"""A check of a user's model, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.tables import Table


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
    #: As it was named. None for a class that was given itself.
    file: str | None = None
    #: A sentence for each thing in that file which no finding is about.
    not_checked: tuple[str, ...] = ()

    @staticmethod
    def tabulate(findings: Sequence["Finding"]) -> Table:
        has_several = len({each.file for each in findings}) > 1
        rows = [
            (
                (each.file or "") if has_several else "",
                each.model,
                each.check,
                "yes" if each.holds else "NO",
                each.detail,
            )
            for each in findings
        ]
        footer = "\n".join(left_out(findings))
        return Table(("file", "model", "check", "holds", "detail"), rows, footer=footer)


def left_out(findings: Sequence[Finding]) -> list[str]:
    """A line for each thing that was not checked."""
    lines = (
        f"Not checked in {each.file}: {sentence}" if each.file else f"Not checked: {sentence}"
        for each in findings
        for sentence in each.not_checked
    )
    return list(dict.fromkeys(lines))
