"""Finds the files that a user means: those named, those in a folder, and those in a zip or tar file."""

import importlib
import io
import mimetypes
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from engine.base.errors import TooLarge, UserError, first_line
from engine.base.formatting import listed_in_full
from engine.base.limits import MAX_CORPUS_BYTES, check_corpus_size
from engine.base.messages import Message, _, ngettext
from engine.base.progress import Progress
from engine.corpus.files.named import NAMED, fetch
from engine.corpus.formats.content import GET_A_NEW_COPY
from engine.corpus.formats.readers import PDF, ZIP

_LARGE_FILE, _BLOCK, _START = 1_000_000, 2**20, 8192  # bytes
#: The module that unpacks each kind of compressed file, by its signature.
_COMPRESSED = {rb"\x1f\x8b": "gzip", rb"BZh[1-9](?:1AY&SY|\x17rE8P)": "bz2", rb"\xfd7zXZ\0": "lzma"}
_TAR = re.compile(rb"(?s).{257}ustar[\0 ]")
_READ_DESPITE_ZEROS = (b"\xff\xfe", b"\xfe\xff", PDF, *ZIP)  # the first two: UTF-16
_MEDIA = ("image/", "audio/", "video/")
_MEDIA_NAMED = 10  # more than this many are only counted
#: The folder in which a browser saves a page's scripts, styles and frames, in several languages.
_PARTS_OF_A_PAGE = re.compile(r"(.+?)[_.-](?:files|Dateien|fichiers|archivos|arquivos|bestanden|pliki)/")


@dataclass(frozen=True)
class Piped:
    """Bytes that are in no file, such as standard input."""

    data: bytes = field(repr=False)
    name: str = field(default_factory=lambda: text_name("-"))

    @classmethod
    def stdin(cls) -> "Piped":
        return cls(read_bounded(sys.stdin.buffer) if sys.stdin else b"")


#: A file, a folder, a corpus's name, "-" for standard input, or bytes already in hand.
Source = str | Path | Piped


@dataclass(frozen=True)
class File:
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    #: A bad file is refused if the user named it, and skipped if it only lay in a folder.
    is_named: bool

    def read(self, most: int | None = None) -> bytes:
        """Its start or all of it, unpacked if it is compressed."""
        with self.open() as stream:
            start = stream.read(10)
            stream.seek(0)
            module = next((module for sign, module in _COMPRESSED.items() if re.match(sign, start)), None)
            if module is None:
                return stream.read(most) if most else read_bounded(stream)
            try:
                with importlib.import_module(module).open(stream) as unpacked:
                    return unpacked.read(most) if most else read_bounded(unpacked)
            except MemoryError:
                raise
            except Exception as error:  # each module has errors of its own
                cause = _(
                    "{name} is a damaged {format} file ({error}).",
                    name=self.name,
                    format=module,
                    error=first_line(error),
                )
                raise UserError(cause, _(GET_A_NEW_COPY)) from None


def address(source: Source) -> str:
    """The source as a command would name it from any folder."""
    if isinstance(source, Piped):
        return "-"
    return str(source) if _is_special(source) else os.path.abspath(os.path.expanduser(source))


def text_name(address: str) -> Message:
    """What to call the text at an address, in a sentence."""
    return _("standard input") if address == "-" else Message(Path(address).name)


def last_change(addresses: Sequence[str]) -> float:
    """When any file at these addresses was last written."""
    files: list[Path] = []
    for path in map(Path, filter(os.path.isabs, addresses)):
        files += _walk(path, skipped=[]) if path.is_dir() else [path]
    return max((file.stat().st_mtime for file in files if file.is_file()), default=0.0)


def read_bounded(file: IO[bytes]) -> bytes:
    """Read to the end or to just past the limit, as a pipe may never end."""
    blocks: list[bytes] = []
    while len(blocks) * _BLOCK <= MAX_CORPUS_BYTES and (block := file.read(_BLOCK)):
        blocks.append(block)
    return b"".join(blocks)


def why_skipped(name: str, error: UserError | OSError) -> Message:
    return error.cause if isinstance(error, UserError) else _("{name} is unreadable.", name=name)


class Finder(ExitStack):
    """The files that it finds can be opened until it is closed."""

    def __init__(self, downloads: Path, progress: Progress) -> None:
        super().__init__()
        self._downloads, self._progress = downloads, progress
        #: Why each file that was passed over was.
        self.skipped: list[Message] = []

    def find(self, sources: Sequence[Source]) -> list[File]:
        """The files that may hold text."""
        files = [file for source in sources for file in self._locate(source)]
        files = self._only_texts(files)
        files = [inner for file in files for inner in self._unless_bad(file, self._unpacked)]
        files = self._only_texts(files)
        return [same for file in files for same in self._unless_bad(file, _unless_binary)]

    def _locate(self, source: Source) -> Iterator[File]:
        if isinstance(source, Piped):
            yield _in_hand(source)
            return
        path = Path(os.path.expanduser(source))
        if source == "-":
            yield _in_hand(Piped.stdin())
        elif _is_special(source):
            yield _on_disk(fetch(str(source), self._downloads, self._progress), str(source), is_named=True)
        elif not source or not os.path.exists(path):
            raise UserError(
                _("There is no file or folder called {path}.", path=source),
                _("Check the path, or name a corpus: {names}.", names=listed_in_full([*NAMED])),
            )
        elif path.is_dir():
            for file in _walk(path, self.skipped):
                self._progress(0, _("listing {folder}", folder=path.name))
                yield _on_disk(file, str(file.relative_to(path)), is_named=False)
        elif path.is_file():
            yield _on_disk(path, path.name, is_named=True)
        else:  # a pipe can be read only once
            with path.open("rb") as pipe:
                yield _in_hand(Piped(read_bounded(pipe), path.name))

    def _unless_bad(self, file: File, look: Callable[[File], list[File]]) -> list[File]:
        self._progress(0, _("looking at {name}", name=file.name))
        try:
            return look(file)
        except (UserError, OSError) as error:
            if file.is_named or isinstance(error, TooLarge):
                raise
            self.skipped.append(why_skipped(file.name, error))
            return []

    def _only_texts(self, files: list[File]) -> list[File]:
        """A chat's export may have thousands of pictures, which count towards no limit."""
        pages = {os.path.splitext(file.name)[0] for file in files if file.name.endswith((".html", ".htm"))}
        kept, media = [], []
        for file in files:
            kind = mimetypes.types_map.get(PurePosixPath(file.name).suffix.lower(), "")
            folder = _PARTS_OF_A_PAGE.match(file.name)
            if folder and folder[1] in pages:
                self.skipped.append(
                    _("{name} is a script, a style or another part of a saved page.", name=file.name)
                )
            elif file.is_named or not kind.startswith(_MEDIA):
                kept.append(file)
            else:
                media.append(file.name)
        if len(media) > _MEDIA_NAMED:
            self.skipped.append(
                ngettext(
                    "{count:,} file of pictures, sound or video.",
                    "{count:,} files of pictures, sound or video.",
                    len(media),
                )
            )
        else:
            self.skipped += [_("{name} is a picture, a sound or a video.", name=name) for name in media]
        return kept

    def _unpacked(self, file: File) -> list[File]:
        """A zip or tar file is read as a folder is."""
        start = file.read(_START)
        members = None
        if start.startswith(ZIP):
            members = self._of_zip(file)
        elif _TAR.match(start):
            members = _of_tar(file)
        if members is None:
            return [file]
        files = []
        for member in sorted(members, key=lambda member: _in_natural_order(member.name)):
            parts = PurePosixPath(member.name).parts
            name = "/".join([file.name, *parts])
            if "__MACOSX" in parts:
                continue
            if any(part.startswith(".") for part in parts):
                self.skipped.append(_("{name} is hidden.", name=name))
            else:
                files.append(File(name, member.size, member.open, is_named=False))
        return files

    def _of_zip(self, file: File) -> list[File] | None:
        """None for a book or a Word document."""
        from engine.corpus.formats import packages

        with ExitStack() as own:
            package = packages.opened(file.name, own.enter_context(file.open()))
            if packages.is_document(file.name, package):
                return None
            self.enter_context(own.pop_all())
        sizes = {member.filename: member.file_size for member in package.infolist() if not member.is_dir()}
        return [
            File(
                path, size, partial(packages.open_part, f"{file.name}/{path}", package, path), is_named=False
            )
            for path, size in sizes.items()
        ]


def _of_tar(file: File) -> list[File]:
    """It is unpacked whole, since a compressed one can be read only from its start."""
    import tarfile

    data = file.read()
    check_corpus_size(file.name, len(data))
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            members = [member for member in archive if member.isfile() and not member.issparse()]
    except tarfile.TarError as error:
        cause = _("{name} is damaged or cut short ({error}).", name=file.name, error=str(error))
        raise UserError(cause, _(GET_A_NEW_COPY)) from None
    return [
        _in_hand(Piped(data[each.offset_data : each.offset_data + each.size], each.name)) for each in members
    ]


def _in_hand(piped: Piped) -> File:
    return File(piped.name, len(piped.data), partial(io.BytesIO, piped.data), is_named=True)


def _on_disk(path: Path, name: str, is_named: bool) -> File:
    return File(name, path.stat().st_size, lambda: path.open("rb"), is_named)


def _unless_binary(file: File) -> list[File]:
    """A look at the start of a large file, so that a program in a folder is skipped unread."""
    if not file.is_named and file.size >= _LARGE_FILE:
        start = file.read(_START)
        if b"\0\0" in start and not start.startswith(_READ_DESPITE_ZEROS):
            raise UserError(_("{name} is a binary file, which cannot be read.", name=file.name))
    return [file]


def _is_special(source: str | Path) -> bool:
    """Whether this is "-" or a corpus's name. A file or folder of the same name comes first."""
    return source == "-" or (source in NAMED and not os.path.exists(source))


def _in_natural_order(path: str) -> list[tuple[str, str]]:
    """ch2 comes before ch10."""
    return [(re.sub(r"[0-9]+", lambda found: found[0].zfill(20), name), name) for name in path.split("/")]


def _walk(folder: Path, skipped: list[Message]) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: _in_natural_order(path.name)):
        if path.name.startswith("."):
            skipped.append(_("{name} is hidden.", name=path.name))
        elif path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK):
            yield from _walk(path, skipped)
        else:
            skipped.append(_("{name} is not a file or folder that can be read.", name=path.name))
