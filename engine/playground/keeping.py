"""What a session keeps for the next start, beside its trees.

Several apps may share one home. So none writes all that it holds: under a lock, it reads the file again and
writes in only what it has itself changed.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from engine.base.records import Share, checked
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.playground.samples import Sheet
from engine.store import files

T = TypeVar("T")

_CHOICES, _SHEET, _LOCK = "session.json", "sheet.json", "lock"


@dataclass(frozen=True)
class Choices:
    model: str | None = None
    sampler: Sampler = DEFAULT_SAMPLER
    #: Whatever the screen wants kept, such as its pace.
    preferences: dict[str, Any] = field(default_factory=dict)
    #: Of a mixture's parts, if they were turned by hand.
    weights: dict[str, Share] = field(default_factory=dict)
    #: Each corpus's prompt, under the keys that `opening.py` gives it.
    prompts: dict[str, str] = field(default_factory=dict)

    def merged(self, before: "Choices", stored: "Choices") -> "Choices":
        """What is `stored`, with the changes that led from `before` to these."""
        has_switched = (self.model, self.weights) != (before.model, before.weights)
        settings = _changes(asdict(before.sampler), asdict(self.sampler))
        return Choices(
            model=self.model if has_switched else stored.model,
            weights=self.weights if has_switched else stored.weights,
            sampler=replace(stored.sampler, **settings),
            preferences=stored.preferences | _changes(before.preferences, self.preferences),
            prompts=stored.prompts | _changes(before.prompts, self.prompts),
        )


def _changes(before: dict[str, T], after: dict[str, T]) -> dict[str, T]:
    return {key: value for key, value in after.items() if key not in before or before[key] != value}


class Kept:
    """What this session last read or wrote. A file that cannot be read counts as none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.choices = self._read(_CHOICES, Choices())
        self.sheet = self._read(_SHEET, Sheet())

    def update(self, choices: Choices, sheet: Sheet) -> None:
        """Write whichever has changed."""
        if choices != self.choices:
            with self._locked():
                self._write(_CHOICES, choices.merged(self.choices, self._read(_CHOICES, self.choices)))
            self.choices = choices
        if sheet is not self.sheet:
            with self._locked():
                self._write(_SHEET, sheet.merged(self.sheet, self._read(_SHEET, self.sheet)))
            self.sheet = sheet

    def refreshed_prompts(self, prompts: dict[str, str]) -> dict[str, str]:
        """The prompts, with those that other apps have been given meanwhile."""
        stored = self._read(_CHOICES, self.choices).prompts
        merged = stored | _changes(self.choices.prompts, prompts)
        self.choices = replace(self.choices, prompts=stored)
        return merged

    def refreshed_sheet(self, sheet: Sheet) -> Sheet:
        """The sheet, with what other apps have kept or let go meanwhile."""
        stored = self._read(_SHEET, self.sheet)
        merged = sheet.merged(self.sheet, stored)
        self.sheet = stored
        return merged

    def _read(self, name: str, default: T) -> T:
        try:
            return checked(files.read_json(self.folder / name), type(default))
        except (files.Damaged, OSError, ValueError):
            return default

    def _write(self, name: str, content: Choices | Sheet) -> None:
        files.write_json(self.folder / name, asdict(content), durable=False)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        handle = os.open(files.make_private(self.folder) / _LOCK, os.O_RDWR | os.O_CREAT, 0o600)
        with os.fdopen(handle, "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
