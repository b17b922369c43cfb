"""Reads each of the user's files as a document: its text, and what was taken and left to get that."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from engine.base.errors import NoRoom, NotThere, TooLarge, Undecided, UserError
from engine.base.formatting import listed
from engine.base.hints import Fix, Hint
from engine.base.limits import check_corpus_size
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.corpus.files.decode import decode
from engine.corpus.files.sources import File, Finder, Piped, Source, why_skipped
from engine.corpus.formats import recognising
from engine.corpus.formats.content import Content, added_up
from engine.corpus.reading import Selection
from engine.corpus.remarks import LeftOut, Skipped, Taken
from engine.machine.memory import require_memory

if TYPE_CHECKING:
    from engine.corpus.formats.records import Table

_MEMORY_PER_BYTE = 12  # the text in a few forms, and its ids
_UNCLEAR_TOLD = 3  # files; the rest are only named
_ARPA = re.compile(r"^\\data\\\s+ngram\s+1\s*=", re.MULTILINE)


class _Opened(NamedTuple):
    found: "Content | Table"
    encoding: str
    size: int
    damage: list[str]


@dataclass(frozen=True)
class Document:
    name: str
    content: Content
    #: Empty for a format that settles its own.
    encoding: str
    size: int
    damage: list[str]


@dataclass(frozen=True)
class Documents:
    """The documents that some sources hold, and why any file in a folder was passed over."""

    found: list[Document]
    skipped: list[str]

    @property
    def texts(self) -> list[str]:
        return [document.content.text for document in self.found]

    def without_texts(self) -> "Documents":
        emptied = [replace(each, content=replace(each.content, text="")) for each in self.found]
        return replace(self, found=emptied)

    @property
    def damage(self) -> list[str]:
        return [sentence for document in self.found for sentence in document.damage]

    @property
    def taken(self) -> list[str]:
        return added_up(tally for document in self.found for tally in document.content.taken)

    @property
    def left(self) -> list[str]:
        return added_up(note for document in self.found for note in document.content.left)

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(name for document in self.found for name in document.content.speakers))

    @property
    def remarks(self) -> list[Note]:
        """All that was not read as it stands."""
        account = [*Taken.if_any(self.taken, self.speakers), *LeftOut.if_any(self.left)]
        return [*map(Note, self.damage), *account, *map(Skipped, self.skipped)]


def read_sources(
    sources: Sequence[Source],
    encoding: str | None,
    selection: Selection,
    downloads: Path,
    progress: Progress = silent,
) -> Documents:
    """Read every source. A bad file is refused if it was named, and skipped if in a folder or a zip file."""
    if not sources:
        raise UserError("No text was named.", "Give a file, a folder or a corpus's name.")
    for source in sources:
        if not isinstance(source, Source):
            raise UserError(f"{source!r:.60} is not a path.", "Give a file, a folder or a corpus's name.")
    whole = str(sources[0]) if len(sources) == 1 and not isinstance(sources[0], Piped) else "This"

    #: The files that could be read if the user chose otherwise, by their names.
    unclear: dict[str, UserError] = {}

    @contextmanager
    def unless_bad(file: File) -> Iterator[None]:
        try:
            yield
        except (TooLarge, NoRoom):
            raise
        except (UserError, OSError) as error:
            if file.is_named and not _lacks_speaker(error):
                raise
            if isinstance(error, Undecided | NotThere):
                unclear[file.name] = error
            else:
                finder.skipped.append(why_skipped(file.name, error))

    opened: list[tuple[File, _Opened]] = []
    total = 0
    with Finder(downloads, progress) as finder:
        files = finder.find(sources)
        _check_room(whole, sum(file.size for file in files))
        for index, file in enumerate(files):
            progress(index / len(files), f"reading {file.name}")
            with unless_bad(file):
                opened.append((file, _open(file, encoding, selection, portion(progress, index, len(files)))))
                total += opened[-1][1].size
                check_corpus_size(whole, total)

    documents: list[Document] = []
    if tables := [each.found for _, each in opened if not isinstance(each.found, Content)]:
        from engine.corpus.formats.records import common_column, from_table

        common = common_column(tables)
    for file, (found, its_encoding, size, damage) in opened:
        with unless_bad(file):
            content = found if isinstance(found, Content) else from_table(file.name, found, selection, common)
            _check_content(file.name, content, selection)
            documents.append(Document(file.name, content, its_encoding, size, damage))
    if not documents and unclear:
        questions = [error for error in unclear.values() if isinstance(error, Undecided)]
        raise [*questions, *unclear.values()][0]  # one that offers a choice, if there is one
    if not documents:
        cause = " ".join([f"{whole} holds no text that can be read.", *finder.skipped[:3]])
        raise UserError(cause, "Choose another folder or file.")

    named = {file.name for file in files if file.is_named}
    guessed = [document.name for document in _beside_the_point(documents) if document.name not in named]
    skipped = finder.skipped + _in_few_words(unclear)
    if guessed:
        skipped.append(f"{listed(guessed)}: unlike the other tables, no column there is named as text.")
    return Documents([document for document in documents if document.name not in guessed], skipped)


def _beside_the_point(documents: list[Document]) -> list[Document]:
    """An export has its messages in some files, and its settings and logs in others."""
    if any(each.content.column is not None and not each.content.is_guessed for each in documents):
        return [document for document in documents if document.content.is_guessed]
    return []


def _in_few_words(unclear: dict[str, UserError]) -> list[str]:
    causes = [error.cause for error in unclear.values()]
    if len(causes) <= _UNCLEAR_TOLD:
        return causes
    return [*causes[:_UNCLEAR_TOLD], f"for like reasons, {listed(list(unclear)[_UNCLEAR_TOLD:])}."]


def _lacks_speaker(error: Exception) -> bool:
    """Of several chats, a person need be in only one."""
    return isinstance(error, Undecided) and error.problem.hint == Hint(Fix.CHOOSE_SPEAKER)


def _check_room(name: str, size: int) -> None:
    check_corpus_size(name, size)
    require_memory(size * _MEMORY_PER_BYTE, f"Reading {name}", "Use a part of the text.")


def _open(file: File, encoding: str | None, selection: Selection, progress: Progress) -> _Opened:
    name, data = file.name, file.read()
    _check_room(name, len(data))
    if content := recognising.read_bytes(name, data, encoding, selection, progress):
        return _Opened(content, "", max(content.unpacked, len(data)), [])
    text, encoding, damage = decode(name, data, encoding, repair=not (encoding or selection.plain))
    if not text or text.isspace():
        raise UserError(f"{name} is empty.", "Choose a file with some text in it.")
    if _ARPA.search(text, 0, 2000):
        raise UserError(f"{name} is an ARPA model, not a text.", "Use `nextword import` on it.")
    return _Opened(recognising.read_text(name, text, selection, progress), encoding, len(data), damage)


def _check_content(name: str, content: Content, selection: Selection) -> None:
    if not content.text or content.text.isspace():
        raise UserError(f"{name} has no text left once it is read as {content.format}.", Hint(Fix.TRY_RAW))
    if not selection.insists:
        return
    if selection.column is not None and content.column is None:
        raise NotThere(f"{name} is no table, so it has no column {selection.column}.", "Give no column.")
    if selection.speaker is not None and not content.speakers:
        raise NotThere(
            f"{name} does not say who wrote what, so it has no {selection.speaker}.", "Give no speaker."
        )
