"""A text that the user gives to measure models on, in the place of their held-out text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.corpus.reading import Reading
from engine.corpus.sources import Source, address, read_sources
from engine.corpus.summary import text_name


@dataclass(frozen=True)
class GivenText:
    texts: Sequence[str]
    #: As a command would name it from any folder.
    source: str = "-"
    encoding: str | None = None
    #: What in its files could not be read as it stands.
    remarks: Sequence[str] = ()

    @classmethod
    def read(cls, source: Source, encoding: str | None, downloads: Path) -> "GivenText":
        shelf = read_sources([source], Reading(encoding=encoding).encoding, downloads)
        return cls(shelf.texts, address(source), encoding, shelf.remarks)

    @property
    def name(self) -> str:
        return text_name(self.source)

    def flags(self, flag: str) -> list[str]:
        """The command-line words that give it again."""
        return [flag, self.source, *Reading(encoding=self.encoding).flags()]
