"""What a session keeps for the next start, beside its trees."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.playground.sheet import Sheet
from engine.records import Share, checked
from engine.store import files

_CHOICES, _SHEET = "session.json", "sheet.json"


@dataclass(frozen=True)
class Choices:
    model: str | None = None
    sampler: Sampler = DEFAULT_SAMPLER
    #: Whatever the screen wants kept, such as its pace.
    preferences: dict[str, Any] = field(default_factory=dict)
    #: Of a mixture's parts, if they were turned by hand.
    weights: dict[str, Share] = field(default_factory=dict)


class Kept:
    """What is on disk. A file that cannot be read counts as none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.choices, self.sheet = Choices(), Sheet()
        with suppress(files.Damaged, OSError, ValueError):
            self.choices = checked(files.read_json(folder / _CHOICES), Choices)
        with suppress(files.Damaged, OSError, ValueError):
            self.sheet = checked(files.read_json(folder / _SHEET), Sheet)

    def update(self, choices: Choices, sheet: Sheet) -> None:
        """Write whichever has changed."""
        if choices != self.choices:
            self._write(_CHOICES, asdict(choices))
            self.choices = choices
        if sheet is not self.sheet:
            self._write(_SHEET, asdict(sheet))
            self.sheet = sheet

    def _write(self, name: str, content: dict[str, Any]) -> None:
        files.write_json(files.make_private(self.folder) / name, content, durable=False)
