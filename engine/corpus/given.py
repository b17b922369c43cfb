"""A text that the user gives to measure models on, in the place of their held-out text."""

from collections.abc import Sequence
from pathlib import Path

from engine.base.errors import UserError
from engine.base.progress import Progress, silent
from engine.corpus.files.documents import Documents, read_sources
from engine.corpus.files.sources import Piped, Source, address
from engine.corpus.reading import Reading, Selection
from engine.corpus.summary import text_name


def read_later(
    sources: Sequence[Source],
    opening: Reading,
    usual: Selection,
    downloads: Path,
    progress: Progress = silent,
) -> Documents:
    """For a model that `usual`ly takes this from a file. A column or speaker in `opening` comes first."""
    is_chosen = opening.column is not None or opening.speaker is not None
    return read_sources(
        sources, opening.encoding, opening.selection if is_chosen else usual, downloads, progress
    )


def refuse_without_file(opening: Reading) -> None:
    if opening.changed():
        flag = opening.flags()[0]
        raise UserError(f"{flag} was given, and no file to read with it.", "Leave it out.")


class GivenText:
    """It is read when a model asks for it, since models differ in what they take from a file."""

    def __init__(self, source: Source, opening: Reading, downloads: Path) -> None:
        #: As a command would name it from any folder.
        self.source = address(source)
        self._file = Piped.stdin() if source == "-" else source
        self._opening, self._downloads = opening, downloads
        self._read: dict[Selection, Documents] = {}

    def read(self, selection: Selection) -> Documents:
        if selection not in self._read:
            self._read[selection] = read_later([self._file], self._opening, selection, self._downloads)
        return self._read[selection]

    @property
    def name(self) -> str:
        return text_name(self.source)

    def flags(self, flag: str) -> list[str]:
        """The command-line words that give it again."""
        return [flag, self.source, *self._opening.flags()]
