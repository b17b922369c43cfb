"""The process that checks one submission. It writes each result down at once, since it may be killed."""

import gc
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.base.errors import EXPECTED, UserError, describe
from engine.base.messages import Message
from engine.base.progress import silent
from engine.base.records import to_json
from engine.corpus.corpus import read_corpus
from engine.corpus.files.named import STARTER
from engine.corpus.reading import Reading
from engine.machine import processes
from engine.plugins import guard
from engine.plugins.check import LESSONS_CLASSES, RUNS, check_one, homework_classes, names_of_checks
from engine.plugins.findings import Finding, Setting
from engine.plugins.functions import SIGNATURES, Function, functions_in
from engine.plugins.plugin import Plugin, plugins_in
from engine.plugins.source import keep_as_far_as_it_ran, module_of

#: The parts of the homework by their names in the lesson, each with the kind of checks that it gets.
PARTS = {name: shape for shape, name in LESSONS_CLASSES.items()} | {name: name for name in SIGNATURES}

_ONE_CALLS_SHARE = 1 / 4  # of the time limit, so that an endless loop in one part leaves time for the others
#: Seconds after twice the limit, by when whoever started it must have died. That one's count runs slow.
_GRACE = 30


@dataclass(frozen=True)
class Entry:
    """A line of the results. The first has only `checks`, and is written before the submission is run."""

    #: The names of each part's checks.
    checks: dict[str, list[str]] | None = None
    #: The parts that the file has.
    parts: list[str] | None = None
    #: The part whose checks begin now.
    begins: str | None = None
    #: Its `model` is the part's name.
    finding: Finding | None = None
    #: A crash or a time-out.
    problem: Message | None = None
    is_last: bool = False


def _entries(path: Path, seconds: float, begun: Sequence[str]) -> Iterator[Entry]:
    """`begun` are the parts that an earlier process has checked, or has died in."""
    import torch

    torch.optim.AdamW([torch.zeros(1)])  # its first use imports for a second, which is not the student's time
    setting = Setting(read_corpus([STARTER], Reading(), Path(), None, silent), silent, is_homework=True)
    yield Entry(checks={part: names_of_checks(kind) for part, kind in PARTS.items()})
    processes.die_after(2 * seconds + _GRACE)
    try:
        module_of(path)
    except EXPECTED as error:
        yield Entry(problem=describe(error).with_flags())
        # A stray last line does not cost the parts above it.
        if not (keep_as_far_as_it_ran(path) and any(hasattr(module_of(path), part) for part in PARTS)):
            return

    subjects, misfits = _parts_in(path)
    yield Entry(parts=[*subjects, *misfits])
    for part, reason in misfits.items():
        yield Entry(finding=Finding(part, RUNS, False, reason))
    for part in (part for part in subjects if part not in begun):
        yield Entry(begins=part)
        for each in check_one(subjects[part], setting):
            if isinstance(each, Finding):
                yield Entry(
                    finding=replace(each, model=part), problem=each.detail if each.has_timed_out else None
                )


def _parts_in(path: Path) -> tuple[dict[str, Plugin | Function], dict[str, Message]]:
    """Those that can be checked, and why each class that has the lesson's name cannot."""
    try:
        classes, misfits = homework_classes(path), plugins_in(path)[1]
    except UserError as error:
        return {}, {name: error.cause for name in LESSONS_CLASSES.values() if hasattr(module_of(path), name)}
    subjects = {LESSONS_CLASSES[shape]: plugin for shape, plugin in classes.items()} | functions_in(path)
    return subjects, {
        each.name: each.reason for each in misfits if each.name in PARTS.keys() - subjects.keys()
    }


def main() -> None:
    path, results, seconds = Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3])
    begun = sys.argv[4:]
    os.environ.setdefault(guard.LIMIT_VARIABLE, str(seconds * _ONE_CALLS_SHARE))
    gc.set_threshold(50_000)  # importing torch is most of the work, and makes no garbage
    del sys.argv[1:]  # a submission may parse them
    with results.open("a", buffering=1, encoding="ascii") as file:
        for entry in _entries(path, seconds, begun):
            file.write(json.dumps(to_json(entry)) + "\n")
        file.write(json.dumps(to_json(Entry(is_last=True))) + "\n")
    processes.exit_at_once()


if __name__ == "__main__":
    main()
