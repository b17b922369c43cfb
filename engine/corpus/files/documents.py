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
from engine.base.messages import Message, _, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.corpus.files.sources import File, Finder, Piped, Source, address, text_name, why_skipped
from engine.corpus.formats import readers
from engine.corpus.formats.content import Content, reading_stage, require_memory_to_read
from engine.corpus.formats.encoding import decode
from engine.corpus.plain_text import with_newlines
from engine.corpus.reading import Reading, Selection
from engine.corpus.tally import added_up, skipped_notes, taken_and_left_notes

if TYPE_CHECKING:
    from engine.corpus.formats.records import Table

_MEMORY_PER_BYTE = 12  # the text in a few forms, and its ids
_UNCLEAR_TOLD = 3  # files; the rest are only named
_ARPA = re.compile(r"^\\data\\\s+ngram\s+1\s*=", re.MULTILINE)


class _Opened(NamedTuple):
    found: "Content | Table"
    encoding: str
    size: int
    damage: list[Message]


@dataclass(frozen=True)
class Document:
    name: str
    content: Content
    #: Empty for a format that settles its own.
    encoding: str
    size: int
    damage: list[Message]


@dataclass(frozen=True)
class Documents:
    """The documents that some sources hold, and why any file in a folder was passed over."""

    found: list[Document]
    skipped: list[Message]

    @property
    def texts(self) -> list[str]:
        return [document.content.text for document in self.found]

    def without_texts(self) -> "Documents":
        emptied = [replace(each, content=replace(each.content, text="")) for each in self.found]
        return replace(self, found=emptied)

    @property
    def damage(self) -> list[Message]:
        return [sentence for document in self.found for sentence in document.damage]

    @property
    def taken(self) -> list[Message]:
        return added_up(tally for document in self.found for tally in document.content.taken)

    @property
    def left(self) -> list[Message]:
        return added_up(item for document in self.found for item in document.content.left)

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(name for document in self.found for name in document.content.speakers))

    @property
    def notes(self) -> list[Note]:
        """All that was not read as it stands."""
        account = taken_and_left_notes(self.taken, self.speakers, self.left)
        return [*map(Note, self.damage), *account, *skipped_notes(self.skipped)]


def read_sources(
    sources: Sequence[Source],
    encoding: str | None,
    selection: Selection,
    downloads: Path,
    progress: Progress = silent,
) -> Documents:
    """Read every source. A bad file is refused if it was named, and skipped if in a folder or a zip file."""
    _check_sources(sources)
    # Translators: this stands for the name of a text that has none, as in "The input holds no text".
    whole = str(sources[0]) if len(sources) == 1 and not isinstance(sources[0], Piped) else _("The input")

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
            progress(index / len(files), reading_stage(file.name))
            with unless_bad(file):
                opened.append((file, _open(file, encoding, selection, portion(progress, index, len(files)))))
                total += opened[-1][1].size
                check_corpus_size(whole, total)

    documents: list[Document] = []
    if tables := [each.found for _file, each in opened if not isinstance(each.found, Content)]:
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
        cause = sentences(_("{name} holds no text that can be read.", name=whole), *finder.skipped[:3])
        raise UserError(cause, _("Choose another folder or file."))

    named = {file.name for file in files if file.is_named}
    guessed = [document.name for document in _side_tables(documents) if document.name not in named]
    skipped = finder.skipped + _why_unclear(unclear)
    if guessed:
        skipped.append(
            _("{names}: unlike the other tables, no column there is named as text.", names=listed(guessed))
        )
    return Documents([document for document in documents if document.name not in guessed], skipped)


def _check_sources(sources: Sequence[Source]) -> None:
    hint = _("Give a file, a folder or a corpus's name.")
    if not sources:
        raise UserError(_("No text was named."), hint)
    for source in sources:
        if not isinstance(source, Source):
            raise UserError(_("{value!r:.60} is not a path.", value=source), hint)


def _side_tables(documents: list[Document]) -> list[Document]:
    """The tables to leave out of an export, which has its messages in some files and its logs in others."""
    if any(each.content.column is not None and not each.content.is_guessed for each in documents):
        return [document for document in documents if document.content.is_guessed]
    return []


def _why_unclear(unclear: dict[str, UserError]) -> list[Message]:
    causes = [error.cause for error in unclear.values()]
    if len(causes) <= _UNCLEAR_TOLD:
        return causes
    # Translators: this follows "Skipped:", after the reasons for which some other files were skipped.
    the_rest = _("for like reasons, {names}.", names=listed(list(unclear)[_UNCLEAR_TOLD:]))
    return [*causes[:_UNCLEAR_TOLD], the_rest]


def _lacks_speaker(error: Exception) -> bool:
    """Of several chats, a person need be in only one."""
    return isinstance(error, Undecided) and error.problem.hint == Hint(Fix.CHOOSE_SPEAKER)


def _check_room(name: str, size: int) -> None:
    check_corpus_size(name, size)
    require_memory_to_read(name, size * _MEMORY_PER_BYTE)


def _open(file: File, encoding: str | None, selection: Selection, progress: Progress) -> _Opened:
    name, data = file.name, file.read()
    _check_room(name, len(data))
    if content := readers.read_bytes(name, data, encoding, selection, progress):
        return _Opened(content, "", max(content.unpacked, len(data)), [])
    text, encoding, damage = decode(name, data, encoding, repair=not (encoding or selection.plain))
    if not text or text.isspace():
        raise UserError(_("{name} is empty.", name=name), _("Choose a file with some text in it."))
    if _ARPA.search(text, 0, 2000):
        raise UserError(
            _("{name} is an ARPA model, not a text.", name=name), _("Use `nextword import` on it.")
        )
    return _Opened(readers.read_text(name, text, selection, progress), encoding, len(data), damage)


def _check_content(name: str, content: Content, selection: Selection) -> None:
    if not content.text or content.text.isspace():
        cause = _("{name} has no text left once it is read as {format}.", name=name, format=content.format)
        raise UserError(cause, Hint(Fix.TRY_RAW))
    if not selection.insists:
        return
    if selection.column is not None and content.column is None:
        raise NotThere(
            _("{name} is no table, so it has no column {column}.", name=name, column=selection.column),
            _("Give no column."),
        )
    if selection.speaker is not None and not content.speakers:
        raise NotThere(
            _(
                "{name} does not say who wrote what, so it has no {speaker}.",
                name=name,
                speaker=selection.speaker,
            ),
            _("Give no speaker."),
        )


def read_later(
    sources: Sequence[Source],
    opening: Reading,
    usual: Selection,
    downloads: Path,
    progress: Progress = silent,
) -> Documents:
    """Reads a text for a trained model, by its `usual` selection unless `opening` chooses another."""
    is_chosen = opening.column is not None or opening.speaker is not None
    return read_sources(
        sources, opening.encoding, opening.selection if is_chosen else usual, downloads, progress
    )


def read_lines(
    source: Source, encoding: str | None, usual: Selection, downloads: Path
) -> tuple[list[str], list[Note]]:
    """One file's lines as an editor numbers them, whatever its format, and notes of any damage."""
    with Finder(downloads, silent) as finder:
        files = finder.find([source])
        if len(files) != 1:
            raise UserError(
                _("{name} is not one file of text.", name=text_name(address(source))),
                _("Name a text file, or - for standard input."),
            )
        name, data = files[0].name, files[0].read()
    _check_room(name, len(data))
    repair = not (encoding or usual.plain)
    text, _encoding, damage = decode(name, data, encoding, repair=repair, tidy=with_newlines)
    text = text.removeprefix("\ufeff")  # a byte-order mark
    return text.removesuffix("\n").split("\n") if text else [], [*map(Note, damage)]


def refuse_without_file(opening: Reading) -> None:
    if opening.changed():
        flag = opening.flags()[0]
        raise UserError(_("{flag} was given, and no file to read with it.", flag=flag), _("Leave it out."))


class GivenText:
    """A text that the user gives to measure models on, in the place of their validation or test set.

    It is read when a model asks for it, since models differ in what they take from a file.
    """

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
    def name(self) -> Message:
        return text_name(self.source)

    def flags(self, flag: str) -> list[str]:
        """The command-line words that give it again."""
        return [flag, self.source, *self._opening.flags()]
