"""EPUB: a zip file of web pages, with a list of them in reading order."""

import posixpath
from urllib.parse import unquote
from zipfile import ZipFile

from engine.corpus.decode import decode
from engine.corpus.formats import packages, web_page
from engine.corpus.formats.content import Content, Tally, from_paragraphs
from engine.errors import UserError
from engine.progress import Progress, portion

_ENCRYPTED_PARTS = "META-INF/encryption.xml"


def read(name: str, book: ZipFile, progress: Progress) -> Content:
    chapters = _reading_order(name, book)
    if not _encrypted(name, book).isdisjoint(chapters):  # an open book may have its fonts scrambled
        raise UserError(f"{name} is locked by its seller (DRM).", "Open a book that is not locked.")
    size = packages.unpacked_size(name, book, chapters)
    paragraphs = []
    for index, path in enumerate(chapters):
        data = packages.read_part(name, book, path)
        encoding = (
            "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
        )  # EPUB allows no other
        page = decode(name, data, encoding).text
        paragraphs += web_page.paragraphs(name, page, portion(progress, index, len(chapters)))
    taken = Tally(len(chapters), "section", "of the book, in reading order")
    left = ["tags, styles, pictures and the table of contents"]
    return Content("epub", from_paragraphs(paragraphs), [taken], left, in_paragraphs=True, unpacked=size)


def _reading_order(name: str, book: ZipFile) -> list[str]:
    """The path of each page in the "spine"."""
    root_file = packages.read_xml(name, book, packages.EPUB_INDEX).find(".//{*}rootfile[@full-path]")
    if root_file is None:
        raise UserError(f"{name} is damaged: it does not say where its contents are.", "Get a new copy.")
    contents_path = root_file.attrib["full-path"]
    contents = packages.read_xml(name, book, contents_path)
    pages = {}
    for item in contents.iterfind(".//{*}item[@id][@href]"):
        is_table_of_contents = "nav" in item.get("properties", "").split()
        if "html" in item.get("media-type", "html") and not is_table_of_contents:
            path = posixpath.join(posixpath.dirname(contents_path), unquote(item.attrib["href"]))
            pages[item.get("id")] = posixpath.normpath(path)
    spine = [entry.get("idref") for entry in contents.iterfind(".//{*}itemref")]
    return list(dict.fromkeys(pages[page] for page in spine if page in pages))


def _encrypted(name: str, book: ZipFile) -> set[str]:
    if _ENCRYPTED_PARTS not in book.namelist():
        return set()
    references = packages.read_xml(name, book, _ENCRYPTED_PARTS).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}
