"""A check of a user's class or function, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.base.messages import Message, _, sentences
from engine.base.progress import Progress
from engine.base.tables import Table
from engine.corpus.corpus import Corpus
from engine.plugins.guard import Place


class Verdict(NamedTuple):
    holds: bool
    #: What was found and, if the check failed, what to look at.
    detail: Message
    #: Whether the later checks make allowance for this fault, so that it spoils none of them.
    is_slip: bool = False


def passed(*detail: Message) -> Verdict:
    return Verdict(True, sentences(*detail))


def failed(*detail: Message | None) -> Verdict:
    return Verdict(False, sentences(*detail))


def look_at(method: str, place: Place) -> Message:
    return _("Look at {method}, at {place}.", method=method, place=place.label)


class Check(NamedTuple):
    #: Scripts read it, so it is the English template, marked with `N_`.
    name: str
    #: A method of its file's `Checker`.
    run: Callable[[Any], Verdict]
    #: Whether all the later checks would only fail for the same reason.
    is_vital: bool = False
    #: The names of other checks, if it would only fail for the same reason as any of them.
    after: tuple[str, ...] = ()
    #: A template for the likely cause, if the user's code raises an exception here.
    if_it_raises: str = ""
    #: Whether it asks for the lesson's own model, and so is only for the homework.
    is_homeworks: bool = False


@dataclass(frozen=True)
class Setting:
    """What the checks are run with."""

    corpus: Corpus
    progress: Progress
    #: What `--set` gives.
    arguments: tuple[str, ...] = ()
    #: Whether a class must be the lesson's model, and a network have the layout that its `perplexity` needs.
    is_homework: bool = False


@dataclass(frozen=True)
class Finding:
    #: The name of the class or the function.
    model: str
    #: The check's name, which is the same in every language.
    check: str
    holds: bool
    detail: Message
    #: As it was named. None for a class that was given itself.
    file: str | None = None
    #: A sentence for each thing in that file which no finding is about.
    not_checked: tuple[Message, ...] = ()
    has_timed_out: bool = False
    #: Whether the code is still the starter's.
    is_unwritten: bool = False
    #: How many checks the class or function has, with those that a fault keeps from being run.
    out_of: int = 1

    @property
    def label(self) -> Message:
        """The check's name in the user's language."""
        return _(self.check)

    def to_json(self) -> dict[str, Any]:
        keys = ("model", "check", "holds", "detail", "file", "not_checked")
        return {key: getattr(self, key) for key in keys}

    @staticmethod
    def tabulate(findings: Sequence["Finding"]) -> Table:
        has_several = len({each.file for each in findings}) > 1
        rows = [
            (
                (each.file or "") if has_several else "",
                each.model,
                each.label,
                _("yes") if each.holds else _("NO"),
                each.detail,
            )
            for each in findings
        ]
        headings = (_("file"), _("model"), _("check"), _("holds"), _("detail"))
        return Table(headings, rows, footer="\n".join(left_out(findings)))


def left_out(findings: Sequence[Finding]) -> list[Message]:
    """A line for each thing that was not checked."""
    pairs = dict.fromkeys((each.file, reason) for each in findings for reason in each.not_checked)
    # Translators: the reason is a whole sentence.
    return [
        _("Not checked in {file}: {reason}", file=file, reason=reason)
        if file
        else _("Not checked: {reason}", reason=reason)
        for file, reason in pairs
    ]
