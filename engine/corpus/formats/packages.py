"""Opens zip files, which EPUB and DOCX are too. What is unpacked counts towards the limit."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from engine.base.errors import UserError, first_line
from engine.base.hints import SAVE_AS_TEXT
from engine.base.limits import check_corpus_size
from engine.base.messages import N_, _
from engine.corpus.formats.content import GET_A_NEW_COPY, require_memory_to_read

EPUB_INDEX, _OFFICE_INDEX, _USUAL_WORD_PART = "META-INF/container.xml", "_rels/.rels", "word/document.xml"
_MEMORY_PER_BYTE = 50  # of XML that is made a tree
_UNPACK_IT = N_("Unpack it, and open the files inside.")
_OFFICE_DOCUMENT = N_("{name} is an office document.")
#: What to say of a zip file that has this member, and what to do about it.
_NOT_TEXTS = {
    "xl/workbook.xml": (N_("{name} is an Excel workbook."), N_("Save the sheet as CSV, and open that.")),
    "[Content_Types].xml": (_OFFICE_DOCUMENT, SAVE_AS_TEXT),
    "META-INF/manifest.xml": (_OFFICE_DOCUMENT, N_("Save it as DOCX, CSV or plain text, and open that.")),
    "weights.safetensors": (N_("{name} is a model, not a text."), N_("Use `nextword import` on it.")),
}
_LOCKED = 1  # the flag of a member that needs a password
# Python would unpack a block of the other methods whole, however large it turns out to be.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@contextmanager
def _explained(name: str) -> Iterator[None]:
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
        cause = _("{name} is damaged or cut short ({error}).", name=name, error=first_line(error))
        raise UserError(cause, _(GET_A_NEW_COPY)) from None


def opened(name: str, file: IO[bytes]) -> zipfile.ZipFile:
    with _explained(name):
        try:  # many programs write names in UTF-8 without the flag that says so
            package = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            package = zipfile.ZipFile(file)
    if any(member.flag_bits & _LOCKED for member in package.infolist()):
        raise UserError(_("{name} is locked with a password.", name=name), _(_UNPACK_IT))
    if not is_document(name, package):
        for sign, (cause, hint) in _NOT_TEXTS.items():
            if sign in package.namelist():
                raise UserError(_(cause, name=name), _(hint))
    return package


def is_document(name: str, package: zipfile.ZipFile) -> bool:
    return EPUB_INDEX in package.namelist() or word_part(name, package) is not None


def word_part(name: str, package: zipfile.ZipFile) -> str | None:
    """The part that holds a Word document's text. The package's relationships name it."""
    if _OFFICE_INDEX in package.namelist():
        for relationship in read_xml(name, package, _OFFICE_INDEX):
            path = relationship.get("Target", "").lstrip("/")
            if relationship.get("Type", "").endswith("/officeDocument"):
                return None if path.startswith(("xl/", "ppt/")) else path
    return _USUAL_WORD_PART if _USUAL_WORD_PART in package.namelist() else None


@contextmanager
def open_part(name: str, package: zipfile.ZipFile, path: str) -> Iterator[IO[bytes]]:
    """What a broken part raises, or a parser of its XML, becomes a message."""
    if package.getinfo(path).compress_type not in _METHODS:
        raise UserError(_("{name} is packed by an unusual method.", name=name), _(_UNPACK_IT))
    try:
        with _explained(name), package.open(path) as part:
            yield part
    except (ElementTree.ParseError, ExpatError, LookupError) as error:
        cause = _(
            "{name} is damaged: {part} is not sound XML ({error}).", name=name, part=path, error=str(error)
        )
        raise UserError(cause, _(GET_A_NEW_COPY)) from None


def unpacked_size(name: str, package: zipfile.ZipFile, paths: Sequence[str]) -> int:
    """Refuses parts that are missing or too large, before any is unpacked. None gives more than it states."""
    size = 0
    for path in paths:
        try:
            size += package.getinfo(path).file_size
        except KeyError:
            cause = _("{name} is damaged: it lacks {part}.", name=name, part=path)
            raise UserError(cause, _(GET_A_NEW_COPY)) from None
    check_corpus_size(name, size)
    return size


def read_xml(name: str, package: zipfile.ZipFile, path: str) -> ElementTree.Element:
    require_memory_to_read(name, unpacked_size(name, package, [path]) * _MEMORY_PER_BYTE, _(GET_A_NEW_COPY))
    with open_part(name, package, path) as part:
        return ElementTree.parse(part).getroot()
