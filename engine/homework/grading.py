"""Marks a folder of submissions, each in a process of its own, under limits of time and memory."""

import json
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.progress import Progress
from engine.base.records import checked
from engine.homework import marker, starter
from engine.homework.limits import Limits
from engine.homework.marker import PARTS, Entry
from engine.homework.marks import Mark, Marks, PartMark
from engine.machine.memory import free_memory
from engine.machine.processes import WatchedProcess
from engine.machine.threads import usable_cores
from engine.plugins.source import defines_a_part, files_imported_by, student_in

_POLL = 0.05  # seconds
_START_UP = 300  # seconds, in which a process imports torch, even from a cold disk
#: Each has one core, and no GPU.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
    "MPLBACKEND": "agg",
}
_NOT_SUBMISSIONS = ("__MACOSX", "__pycache__", "site-packages")
#: What is handed in beside the code, or the marks themselves.
_BESIDE_THE_CODE = (".md", ".png", ".svg", ".csv", ".pyc")


class _Marking:
    """One submission while it is being checked. It runs in an empty folder, and what it prints is dropped."""

    def __init__(self, path: Path, limits: Limits, cleanup: ExitStack) -> None:
        self.path, self._limits, self._cleanup = path, limits, cleanup
        self._seconds_left = limits.seconds
        self._earlier: list[Entry] = []
        self._start()

    def _start(self) -> None:
        scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self._results, folder = scratch / "results.jsonl", scratch / "work"
        self._results.touch()
        folder.mkdir()
        arguments = [str(self.path.absolute()), str(self._results), str(self._limits.seconds)]
        self._process = self._cleanup.enter_context(
            WatchedProcess(marker.__name__, [*arguments, *_begun(self._earlier)], folder, _ENVIRONMENT)
        )
        self._start_up_left = float(_START_UP)

    def outcome(self, waited: float) -> list[Entry] | None:
        """None while it is still at work. If one part ends its process, a new one goes on with the others."""
        if self._results.stat().st_size:
            self._seconds_left -= waited
        else:
            self._start_up_left -= waited
        is_overdue = min(self._seconds_left, self._start_up_left) < 0
        status = self._process.status()
        if status is not None:
            problem = _(
                "It ended the process that was checking it, with exit status {status}.", status=status
            )
        elif self._process.memory() > self._limits.memory * 1e6:
            problem = _("It took more than {limit:,} MB of memory.", limit=self._limits.memory)
        elif is_overdue:
            problem = _("It had not finished after {seconds:,g} s.", seconds=self._limits.seconds)
        else:
            return None
        self._process.kill()
        entries = list(self._entries())
        if not (entries or self._earlier):
            cause = _("The process that checks a submission could not start.")
            raise UserError(cause, _("Try `nextword check` on one of them, or raise --memory."))
        self._earlier += entries
        if entries and entries[-1].is_last:
            return self._earlier
        if begun := _begun(entries):
            problem = _("{name}: {problem}", name=begun[-1], problem=problem)
        self._earlier.append(Entry(problem=problem))
        if is_overdue or not begun:
            return self._earlier
        self._start()
        return None

    def _entries(self) -> Iterator[Entry]:
        with suppress(OSError, ValueError):  # the last line may have been cut short
            for line in self._results.read_bytes().splitlines():
                yield checked(json.loads(line), Entry)


def _begun(entries: Sequence[Entry]) -> list[str]:
    return [entry.begins for entry in entries if entry.begins]


def grade(folder: Path, limits: Limits, progress: Progress) -> Marks:
    paths, others = _submissions_in(folder)
    outcomes = dict(_mark_all(paths, limits, progress))
    entries = [entry for each in outcomes.values() for entry in each]
    checks = next(entry.checks for entry in entries if entry.checks)
    # A teacher need not set every part. But one that any student has is counted for all.
    handed_in = {part for each in outcomes.values() for part in _written(each) or ()} or PARTS
    checks = {part: names for part, names in checks.items() if part in handed_in}
    marks = [_mark(path, folder, outcomes[path], checks) for path in paths]
    return Marks(marks, [path.relative_to(folder).as_posix() for path in others])


def _submissions_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The Python files; and any other file that is in no submission's folder, and may be someone's work."""
    if not folder.is_dir():
        raise UserError(_("There is no folder called {path}.", path=folder), _("Name a folder of .py files."))
    paths, others = [], []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not (name.startswith(".") or name in _NOT_SUBMISSIONS)]
        files = [Path(parent, name) for name in names if not name.startswith(".")]
        code = [file for file in files if file.suffix.lower() == ".py"]
        is_a_students = Path(parent) != folder
        if is_a_students:
            code = _without_helpers(code)
            if starter.FILE in names:  # any folders are what that file imports
                folders[:] = []
        paths += code
        if not (is_a_students and code):
            others += [
                file for file in files if file not in code and file.suffix.lower() not in _BESIDE_THE_CODE
            ]
    if not paths:
        hint = _("Unpack any zip, and save any notebook as a Python file.")
        raise UserError(_("{path} has no .py file in it.", path=folder), hint)
    return sorted(paths), sorted(others)


def _without_helpers(code: list[Path]) -> list[Path]:
    """Of the Python files in one folder. A second version of the homework is marked too."""
    with suppress(OSError, UserError):  # the marking of a file that cannot be read will say so
        imported = {helper for file in code for helper in files_imported_by(file)}
        if main := [file for file in code if file.name == starter.FILE]:
            return main + [file for file in set(code) - {*main, *imported} if defines_a_part(file)]
        return [file for file in code if file not in imported or student_in(file)] or code
    return code


def _mark_all(
    paths: Sequence[Path], limits: Limits, progress: Progress
) -> Iterator[tuple[Path, list[Entry]]]:
    """As many at once as there are cores and memory for. However this ends, it leaves no process."""
    at_once = max(min(usable_cores(), int(free_memory() / (limits.memory * 1e6))), 1)
    waiting, running = list(paths), dict[_Marking, ExitStack]()
    with ExitStack() as cleanup:
        while waiting or running:
            while waiting and len(running) < at_once:
                own_cleanup = cleanup.enter_context(ExitStack())
                running[_Marking(waiting.pop(0), limits, own_cleanup)] = own_cleanup
            done = len(paths) - len(waiting) - len(running)
            progress(done / len(paths), _("{done} of {total} marked", done=done, total=len(paths)))
            time.sleep(_POLL)  # the waits are counted, since a clock would run on while a laptop sleeps
            for marking in list(running):
                if (entries := marking.outcome(_POLL)) is not None:
                    running.pop(marking).close()
                    yield marking.path, entries


def _written(entries: Sequence[Entry]) -> set[str] | None:
    """The parts that a file has, less those that are still the starter's. None if it could not be run."""
    parts = next((entry.parts for entry in entries if entry.parts is not None), None)
    unwritten = {entry.finding.model for entry in entries if entry.finding and entry.finding.is_unwritten}
    return None if parts is None else set(parts) - unwritten


def _mark(path: Path, folder: Path, entries: Sequence[Entry], checks: dict[str, list[str]]) -> Mark:
    found = {(each.model, each.check): each for entry in entries if (each := entry.finding)}
    held, written = {key for key, each in found.items() if each.holds}, _written(entries)
    parts = {
        part: PartMark(
            total=len(names),
            failed=[name for name in names if (part, name) not in held],
            mistakes=[
                each
                for each in found.values()
                if each.model == part and not (each.holds or each.is_unwritten)
            ],
            is_missing=written is not None and part not in written,
        )
        for part, names in checks.items()
    }
    problem = next((entry.problem for entry in entries if entry.problem), None)
    return Mark(path.relative_to(folder).as_posix(), student_in(path), parts, problem)
