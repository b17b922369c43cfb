"""Finds the files that a user means, and reads each as a document."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from engine.corpus.decode import decode, too_large, unpack
from engine.corpus.named import NAMED, fetch
from engine.corpus.remarks import Skipped
from engine.errors import UserError
from engine.limits import MAX_CORPUS_BYTES
from engine.memory import require_memory
from engine.progress import Progress, silent
from engine.remarks import Remark, Worded

_MEMORY_PER_BYTE = 12  # the text in a few forms, and its ids
_LARGE_FILE, _BLOCK = 1_000_000, 2**20  # bytes
_TEXT_WITH_ZEROS = (b"\x1f\x8b", b"\xff\xfe", b"\xfe\xff")  # how gzip and UTF-16 begin
_ARPA = re.compile(r"^\\data\\\s+ngram\s+1\s*=", re.MULTILINE)


@dataclass(frozen=True)
class Piped:
    """Bytes that are in no file, such as standard input."""

    data: bytes = field(repr=False)
    name: str = "standard input"

    @classmethod
    def stdin(cls) -> "Piped":
        return cls(_read_bounded(sys.stdin.buffer) if sys.stdin else b"")


#: A file, a folder, a corpus's name, "-" for standard input, or bytes already in hand.
Source = str | Path | Piped


@dataclass(frozen=True)
class Document:
    name: str
    text: str = field(repr=False)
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
        return [document.text for document in self.found]

    @property
    def damage(self) -> list[str]:
        return [sentence for document in self.found for sentence in document.damage]

    @property
    def remarks(self) -> list[Remark]:
        """All that was not read as it stands."""
        return [*map(Worded, self.damage), *map(Skipped, self.skipped)]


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


def read_sources(
    sources: Sequence[Source], encoding: str | None, downloads: Path, progress: Progress = silent
) -> Documents:
    """Read every source. A bad file is refused if it was named, and skipped if in a folder."""
    if not sources:
        raise UserError("No text was named.", "Give a file, a folder or a corpus's name.")
    for source in sources:
        if not isinstance(source, Source):
            raise UserError(f"{source!r:.60} is not a path.", "Give a file, a folder or a corpus's name.")
    skipped: list[str] = []
    found = [item for source in sources for item in _locate(source, downloads, skipped, progress)]
    whole = str(sources[0]) if len(sources) == 1 and not isinstance(sources[0], Piped) else "This"
    _check_size(whole, sum(_size(item) for item, _, named in found if named or _may_be_text(item)))

    documents: list[Document] = []
    total = 0
    for index, (item, name, named) in enumerate(found):
        progress(index / len(found), f"reading {name}")
        try:
            documents.append(_read(item, name, encoding, named))
        except (UserError, OSError) as error:
            if named:
                raise
            skipped.append(error.cause if isinstance(error, UserError) else f"{name} is unreadable.")
            continue
        total += documents[-1].size
        if total > MAX_CORPUS_BYTES:
            raise too_large(whole)
    if not documents:
        cause = " ".join([f"{whole} holds no plain text file.", *skipped[:3]])
        raise UserError(cause, "Choose another folder or file.")
    return Documents(documents, skipped)


def _is_special(source: str | Path) -> bool:
    """Whether this is "-" or a corpus's name. A file or folder of the same name comes first."""
    return source == "-" or (source in NAMED and not os.path.exists(source))


def _locate(
    source: Source, downloads: Path, skipped: list[str], progress: Progress
) -> Iterator[tuple[Path | Piped, str, bool]]:
    """Each file of a source, with its name, and whether the user named it."""
    path = Path() if isinstance(source, Piped) else Path(os.path.expanduser(source))
    if isinstance(source, Piped) or source == "-":
        piped = source if isinstance(source, Piped) else Piped.stdin()
        yield piped, piped.name, True
    elif _is_special(source):
        yield fetch(str(source), downloads, progress), str(source), True
    elif not source or not os.path.exists(path):
        raise UserError(
            f"There is no file or folder called {source}.",
            f"Check the path, or name a corpus: {', '.join(NAMED)}.",
        )
    elif path.is_dir():
        for file in _walk(path, skipped):
            progress(0, f"listing {path.name}")
            yield file, str(file.relative_to(path)), False
    else:
        yield path, path.name, True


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


def _size(item: Path | Piped) -> int:
    return len(item.data) if isinstance(item, Piped) else item.stat().st_size


def _may_be_text(item: Path | Piped) -> bool:
    """A look at the start of a large file, so that a film in a folder is skipped unread."""
    if isinstance(item, Piped) or _size(item) < _LARGE_FILE or not os.access(item, os.R_OK):
        return True
    with item.open("rb") as file:
        start = file.read(8192)
    return start.startswith(_TEXT_WITH_ZEROS) or b"\0\0" not in start


def _check_size(name: str, size: int) -> None:
    if size > MAX_CORPUS_BYTES:
        raise too_large(name)
    require_memory(size * _MEMORY_PER_BYTE, f"Reading {name}", "Use a part of the text.")


def _read_bounded(file: BinaryIO) -> bytes:
    """Read to the end or to just past the limit, as a pipe may never end."""
    blocks: list[bytes] = []
    while len(blocks) * _BLOCK <= MAX_CORPUS_BYTES and (block := file.read(_BLOCK)):
        blocks.append(block)
    return b"".join(blocks)


def _read(item: Path | Piped, name: str, encoding: str | None, named: bool) -> Document:
    if isinstance(item, Piped):
        data = item.data
    elif named or _may_be_text(item):
        with item.open("rb") as file:
            data = _read_bounded(file)
    else:
        raise UserError(f"{name} is a binary file, not plain text.")
    data = unpack(name, data)
    _check_size(name, len(data))
    text, encoding, damage = decode(name, data, encoding)
    if not text or text.isspace():
        raise UserError(f"{name} is empty.", "Choose a file with some text in it.")
    if _ARPA.search(text, 0, 2000):
        raise UserError(f"{name} is an ARPA model, not a text.", "Use `nextword import` on it.")
    return Document(name, text, encoding, len(data), damage)
