"""Opens zip files, which EPUB and DOCX are too. What is unpacked counts towards the limit."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO
from xml.etree import ElementTree

from engine.corpus.decode import check_size
from engine.errors import UserError, first_line
from engine.remedies import SAVE_AS_TEXT

EPUB_INDEX, DOCX_TEXT = "META-INF/container.xml", "word/document.xml"
_NOT_TEXTS = {
    "xl/workbook.xml": ("an Excel workbook", "Save the sheet as CSV, and open that."),
    "[Content_Types].xml": ("an office document", SAVE_AS_TEXT),
    "META-INF/manifest.xml": ("an office document", "Save it as DOCX, CSV or plain text, and open that."),
    "weights.safetensors": ("a model, not a text", "Use `nextword import` on it."),
}
_LOCKED = 1  # the flag of a member that needs a password
# Python would unpack a block of the other methods whole, however large it turns out to be.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns what a broken zip file raises into a message."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        NotImplementedError,
        OverflowError,
    ) as error:
        raise UserError(f"{name} is damaged or cut short ({first_line(error)}).", "Get a new copy.") from None


def opened(name: str, file: IO[bytes]) -> zipfile.ZipFile:
    with explained(name):
        package = zipfile.ZipFile(file)
    if any(member.flag_bits & _LOCKED for member in package.infolist()):
        raise UserError(f"{name} is locked with a password.", "Unpack it, and open the files inside.")
    if not is_document(package):
        for sign, (what, remedy) in _NOT_TEXTS.items():
            if sign in package.namelist():
                raise UserError(f"{name} is {what}.", remedy)
    return package


def is_document(package: zipfile.ZipFile) -> bool:
    return not {EPUB_INDEX, DOCX_TEXT}.isdisjoint(package.namelist())


def open_member(name: str, package: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in _METHODS:
        raise UserError(f"{name} is packed by an unusual method.", "Unpack it, and open the files inside.")
    return package.open(member)


def unpacked_size(name: str, package: zipfile.ZipFile, paths: Sequence[str]) -> int:
    """Refuses parts that are missing or too large, before any is unpacked. None gives more than it states."""
    size = 0
    for path in paths:
        try:
            size += package.getinfo(path).file_size
        except KeyError:
            raise UserError(f"{name} is damaged: it lacks {path}.", "Get a new copy.") from None
    check_size(name, size)
    return size


def read_part(name: str, package: zipfile.ZipFile, path: str) -> bytes:
    size = unpacked_size(name, package, [path])
    with explained(name), open_member(name, package, package.getinfo(path)) as part:
        return part.read(size + 1)


def read_xml(name: str, package: zipfile.ZipFile, path: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_part(name, package, path))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UserError(f"{name} is damaged: {path} is not sound XML ({error}).", "Get a new copy.") from None
