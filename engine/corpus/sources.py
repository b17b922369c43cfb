"""Finds the files that a user means: those named, those in a folder, and those in a zip file."""

import io
import mimetypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING

from engine.corpus.formats.recognising import PDF, ZIP
from engine.corpus.named import NAMED, fetch
from engine.errors import UserError
from engine.figures import counted
from engine.limits import MAX_CORPUS_BYTES
from engine.progress import Progress

if TYPE_CHECKING:
    from zipfile import ZipInfo

_LARGE_FILE, _BLOCK = 1_000_000, 2**20  # bytes
_READ_DESPITE_ZEROS = (b"\x1f\x8b", b"\xff\xfe", b"\xfe\xff", PDF, *ZIP)  # the first three: gzip and UTF-16
_MEDIA = ("image/", "audio/", "video/")
_MEDIA_NAMED = 10  # more than this many are only counted


@dataclass(frozen=True)
class Piped:
    """Bytes that are in no file, such as standard input."""

    data: bytes = field(repr=False)
    name: str = "standard input"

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

    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(8192)


def address(source: Source) -> str:
    """The source as a command would name it from any folder."""
    if isinstance(source, Piped):
        return "-"
    return str(source) if _is_special(source) else os.path.abspath(os.path.expanduser(source))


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


def why_skipped(name: str, error: UserError | OSError) -> str:
    return error.cause if isinstance(error, UserError) else f"{name} is unreadable."


class Finder(ExitStack):
    """The files that it finds can be opened until it is closed."""

    def __init__(self, downloads: Path, progress: Progress) -> None:
        super().__init__()
        self._downloads, self._progress = downloads, progress
        #: Why each file that was passed over was.
        self.skipped: list[str] = []

    def find(self, sources: Sequence[Source]) -> list[File]:
        """Those that may hold text."""
        files = [file for source in sources for file in self._locate(source)]
        files = self._without_media(files)
        files = [inner for file in files for inner in self._unless_bad(file, self._unzipped)]
        files = self._without_media(files)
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
                f"There is no file or folder called {source}.",
                f"Check the path, or name a corpus: {', '.join(NAMED)}.",
            )
        elif path.is_dir():
            for file in _walk(path, self.skipped):
                self._progress(0, f"listing {path.name}")
                yield _on_disk(file, str(file.relative_to(path)), is_named=False)
        elif path.is_file():
            yield _on_disk(path, path.name, is_named=True)
        else:  # a pipe can be read only once
            with path.open("rb") as pipe:
                yield _in_hand(Piped(read_bounded(pipe), path.name))

    def _unless_bad(self, file: File, look: Callable[[File], list[File]]) -> list[File]:
        self._progress(0, f"looking at {file.name}")
        try:
            return look(file)
        except (UserError, OSError) as error:
            if file.is_named:
                raise
            self.skipped.append(why_skipped(file.name, error))
            return []

    def _without_media(self, files: list[File]) -> list[File]:
        """A chat's export may have thousands of pictures, which count towards no limit."""
        kept, media = [], []
        for file in files:
            kind = mimetypes.types_map.get(PurePosixPath(file.name).suffix.lower(), "")
            if file.is_named or not kind.startswith(_MEDIA):
                kept.append(file)
            else:
                media.append(file.name)
        if len(media) > _MEDIA_NAMED:
            self.skipped.append(f"{counted(len(media), 'file')} of pictures, sound or video.")
        else:
            self.skipped += [f"{name} is a picture, a sound or a video." for name in media]
        return kept

    def _unzipped(self, file: File) -> list[File]:
        """A zip file is read as a folder is."""
        if not file.start().startswith(ZIP):
            return [file]
        from engine.corpus.formats import packages

        with ExitStack() as own:
            package = packages.opened(file.name, own.enter_context(file.open()))
            if packages.is_document(package):
                return [file]
            self.enter_context(own.pop_all())

        @contextmanager
        def open_member(name: str, member: "ZipInfo") -> Iterator[IO[bytes]]:
            with packages.explained(name), packages.open_member(name, package, member) as stream:
                yield stream

        files = []
        for member in sorted(package.infolist(), key=lambda member: member.filename.split("/")):
            parts = PurePosixPath(member.filename).parts
            name = f"{file.name}/{member.filename}"
            if member.filename.endswith("/") or "__MACOSX" in parts:
                continue
            if any(part.startswith(".") for part in parts):
                self.skipped.append(f"{name} is hidden.")
            else:
                files.append(File(name, member.file_size, partial(open_member, name, member), is_named=False))
        return files


def _in_hand(piped: Piped) -> File:
    return File(piped.name, len(piped.data), partial(io.BytesIO, piped.data), is_named=True)


def _on_disk(path: Path, name: str, is_named: bool) -> File:
    return File(name, path.stat().st_size, lambda: path.open("rb"), is_named)


def _unless_binary(file: File) -> list[File]:
    """A look at the start of a large file, so that a program in a folder is skipped unread."""
    if not file.is_named and file.size >= _LARGE_FILE:
        start = file.start()
        if b"\0\0" in start and not start.startswith(_READ_DESPITE_ZEROS):
            raise UserError(f"{file.name} is a binary file, which cannot be read.")
    return [file]


def _is_special(source: str | Path) -> bool:
    """Whether this is "-" or a corpus's name. A file or folder of the same name comes first."""
    return source == "-" or (source in NAMED and not os.path.exists(source))


def _walk(folder: Path, skipped: list[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            skipped.append(f"{path.name} is hidden.")
        elif path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK):
            yield from _walk(path, skipped)
        else:
            skipped.append(f"{path.name} is not a file or folder that can be read.")
