"""Tells a file's format by its signature, its name or its first lines, and hands it to that reader."""

import importlib
import io
import re
from pathlib import PurePath
from types import ModuleType

from engine.corpus.formats.content import Content
from engine.corpus.reading import Selection
from engine.errors import UserError
from engine.progress import Progress

ZIP, PDF = (b"PK\x03\x04", b"PK\x05\x06"), b"%PDF-"
PLAIN = "text"

#: Each reader of text is a module with a `read`. It is imported only when it is needed.
_BY_SUFFIX = {
    "delimited": (".csv", ".tsv"),
    "json_records": (".json", ".jsonl", ".ndjson"),
    "subtitles": (".srt", ".vtt"),
    "web_page": (".html", ".htm", ".xhtml"),
    "molecules": (".smi", ".smiles"),
}
#: These have a `looks_like` too. Each is asked only about a text that begins with a sign of its format.
_BY_SIGNS = {
    "json_records": r"[{\[]|window\.",
    "web_page": r"<",
    "whatsapp": r"(?:.*\n){0,2}\W{0,3}\d",
    "subtitles": r"WEBVTT|(?:.*\n){0,2}.*-->",
    "delimited": r".*(?:\t|[;|,]\S)",
}
_START = 2000  # characters


def read_packed(name: str, data: bytes, progress: Progress) -> Content | None:
    """None unless it is a PDF file, an EPUB book or a Word document."""
    if data[:1024].lstrip().startswith(PDF):
        from engine.corpus.formats import pdf

        return pdf.read(name, data, progress)
    if not data.startswith(ZIP):
        return None
    from engine.corpus.formats import docx, epub, packages

    with packages.opened(name, io.BytesIO(data)) as package:
        if not packages.is_document(package):
            raise UserError(f"{name} is a zip file inside another.", "Unpack it, and open that.")
        if packages.DOCX_TEXT in package.namelist():
            return docx.read(name, package, progress)
        return epub.read(name, package, progress)


def read_text(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    reader = None if selection.plain else _reader_for(name, text, selection)
    if reader is None:
        return Content(PLAIN, text)
    content: Content = _module(reader).read(name, text, selection, progress)
    return content


def _reader_for(name: str, text: str, selection: Selection) -> str | None:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    for reader, suffixes in _BY_SUFFIX.items():
        if suffix in suffixes:
            return reader
    start = text[:_START].lstrip()
    for reader, sign in _BY_SIGNS.items():
        if re.match(sign, start) and _module(reader).looks_like(text):
            return reader
    has_separator = re.match(r".*[\t;|,]", start)
    if selection.column is not None and selection.insists and has_separator:
        return "delimited"
    return None


def _module(reader: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{reader}")
