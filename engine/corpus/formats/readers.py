"""Tells a file's format by its signature, its name or its first lines, and hands it to that reader."""

import importlib
import io
import re
from pathlib import PurePath
from types import ModuleType
from typing import TYPE_CHECKING

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.progress import Progress
from engine.corpus.formats.content import Content
from engine.corpus.reading import Selection

if TYPE_CHECKING:
    from engine.corpus.formats.records import Table

ZIP, PDF = (b"PK\x03\x04", b"PK\x05\x06"), b"%PDF-"
PLAIN = "text"

#: Each reader of text is a module with a `read`. It is imported only when it is needed.
_BY_SUFFIX = {
    "delimited": (".csv", ".tsv"),
    "json_records": (".json", ".jsonl", ".ndjson"),
    "subtitles": (".srt", ".vtt", ".sbv", ".ass", ".ssa"),
    "web_page": (".html", ".htm", ".xhtml"),
    "molecules": (".smi", ".smiles"),
}
#: These have a `looks_like` too. Each is asked only about a text that begins with a sign of its format.
_BY_SIGNS = {
    "json_records": r"[{\[]|window\.",
    "web_page": r"<",
    "subtitles": r"WEBVTT|\[Script Info|(?i:<SAMI)|(?:.*\n){0,2}.*-->",
    "xml_records": r"<\?xml",
    "conll": r"(?:#.*\n)*(?:\S+[ \t].*\n+){3}",
    "delimited": r".*(?:\t|[;|,]\S)",
    "chats": r"(?s).*?\d(?:[:.h]| h )\d\d",
}
#: The header of a mail, or of a mailbox's first one.
_MAIL_HEADER = re.compile(rb"(?:From \S.*\n)?(?:[!-9;-~]+:.*\n(?:[ \t]+\S.*\n)*+)++")
_START, _LONGEST_HEADER = 2000, 50_000  # characters


def read_bytes(
    name: str, data: bytes, encoding: str | None, selection: Selection, progress: Progress
) -> Content | None:
    """None unless the format settles its own encoding: PDF, EPUB, DOCX or mail."""
    if data[:1024].lstrip().startswith(PDF):
        from engine.corpus.formats import pdf

        return pdf.read(name, data, progress)
    if _is_mail(name, data) and selection.knows_annotation and not selection.plain:
        from engine.corpus.formats import mail

        return mail.read(name, data, encoding, selection, progress)
    return _read_package(name, data, progress) if data.startswith(ZIP) else None


def _is_mail(name: str, data: bytes) -> bool:
    """A letter may begin with From: too, but has none of the headers that a program adds."""
    header = _MAIL_HEADER.match(data, 0, _LONGEST_HEADER)
    if not header or not re.search(rb"(?im)^From:", header[0]):
        return False
    by_a_program = re.search(rb"(?im)^(?:From |Message-ID:|MIME-Version:|Received:|Content-Type:)", header[0])
    return bool(by_a_program) or name.lower().endswith((".eml", ".mbox"))


def _read_package(name: str, data: bytes, progress: Progress) -> Content:
    from engine.corpus.formats import docx, epub, packages

    with packages.opened(name, io.BytesIO(data)) as package:
        if packages.EPUB_INDEX in package.namelist():
            return epub.read(name, package, progress)
        if main_part := packages.word_part(name, package):
            return docx.read(name, package, main_part, progress)
    raise UserError(_("{name} is a zip file inside another.", name=name), _("Unpack it, and open that."))


def read_text(name: str, text: str, selection: Selection, progress: Progress) -> "Content | Table":
    reader = None if selection.plain else _reader_for(name, text, selection)
    if reader is None:
        return Content(PLAIN, text)
    found: Content | Table = _module(reader).read(name, text, selection, progress)
    return found


def _reader_for(name: str, text: str, selection: Selection) -> str | None:
    suffix = PurePath(re.sub(r"\.(?:gz|bz2|xz)$", "", name.lower())).suffix
    start = text[:_START].lstrip()
    for reader, suffixes in _BY_SUFFIX.items():
        if suffix in suffixes and not start.upper().startswith("<SAMI"):  # subtitles, which are .smi too
            return reader
    for reader, sign in _BY_SIGNS.items():
        if re.match(sign, start) and _module(reader).looks_like(text, selection):
            return reader
    if suffix == ".xml" and start.startswith("<") and selection.knows_annotation:
        return "xml_records"
    has_separator = re.match(r".*[\t;|,]", start)
    if selection.column is not None and selection.insists and has_separator:
        return "delimited"
    return None


def _module(reader: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{reader}")
