"""A text that the user gives to measure models on, in the place of their held-out text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.corpus.reading import Reading
from engine.corpus.sources import Source, address, read_sources
from engine.corpus.summary import text_name
from engine.errors import UserError
from engine.remarks import Remark


@dataclass(frozen=True)
class GivenText:
    texts: Sequence[str]
    #: As a command would name it from any folder.
    source: str = "-"
    encoding: str | None = None
    #: What in its files could not be read as it stands.
    remarks: Sequence[Remark] = ()

    @classmethod
    def read(cls, source: Source | None, encoding: str | None, downloads: Path) -> "GivenText | None":
        """None if no source is named."""
        if source is None:
            if encoding is not None:
                raise UserError(
                    "An encoding was given, and no file to read with it.", "Leave out --encoding."
                )
            return None
        documents = read_sources([source], Reading(encoding=encoding).encoding, downloads)
        return cls(documents.texts, address(source), encoding, documents.remarks)

    @property
    def name(self) -> str:
        return text_name(self.source)

    def flags(self, flag: str) -> list[str]:
        """The command-line words that give it again."""
        return [flag, self.source, *Reading(encoding=self.encoding).flags()]
