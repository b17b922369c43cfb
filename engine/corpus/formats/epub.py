"""EPUB: a zip file of web pages, with a list of them in reading order."""

import posixpath
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from engine.base.errors import UserError
from engine.base.messages import _, ngettext
from engine.base.progress import Progress, portion
from engine.corpus.formats import packages, web_page
from engine.corpus.formats.content import GET_A_NEW_COPY, Content, of_document
from engine.corpus.formats.encoding import decode
from engine.corpus.tally import Category, Item, Tally

_ENCRYPTED_PARTS = "META-INF/encryption.xml"
_SHORTEST_CHAPTER = 200  # characters, with the tags
_SECTIONS = Category(
    "section of the book, in order",  # not a message
    lambda n: ngettext(
        "{count:,} section of the book, in order", "{count:,} sections of the book, in order", n
    ),
)
_CONTENTS = Category(
    "page of contents",  # not a message
    lambda n: ngettext("{count:,} page of contents", "{count:,} pages of contents", n),
)


def read(name: str, book: ZipFile, progress: Progress) -> Content:
    chapters, tables_of_contents = _reading_order(name, book)
    if not _encrypted(name, book).isdisjoint(chapters):  # an open book may have its fonts scrambled
        raise UserError(
            _("{name} is locked by its seller (DRM).", name=name), _("Open a book that is not locked.")
        )
    size = packages.unpacked_size(name, book, chapters)
    paragraphs, sections = [], 0
    left: list[Item] = [_("tags, styles and pictures")]
    for index, path in enumerate(chapters):
        with packages.open_part(name, book, path) as part:
            page = decode(name, part.read(), None).text
        shown, hidden = web_page.paragraphs(name, page, portion(progress, index, len(chapters)))
        is_mostly_links = page.count("href=") >= len(shown) / 2 or len(page) < _SHORTEST_CHAPTER
        if path in tables_of_contents and is_mostly_links:  # it may share its page with a chapter
            left.append(Tally(_CONTENTS, 1, [*shown, *hidden.texts]))
        else:
            paragraphs += shown
            sections += 1
            left.append(hidden)
    return of_document("epub", paragraphs, _SECTIONS.counted(sections), left, size)


def _reading_order(name: str, book: ZipFile) -> tuple[list[str], set[str]]:
    """The path of each page in the "spine", and those that EPUB 3 or EPUB 2 names as a table of contents."""
    root_file = packages.read_xml(name, book, packages.EPUB_INDEX).find(".//{*}rootfile[@full-path]")
    if root_file is None:
        cause = _("{name} is damaged: it does not say where its contents are.", name=name)
        raise UserError(cause, _(GET_A_NEW_COPY))
    contents_path = root_file.attrib["full-path"]
    contents = packages.read_xml(name, book, contents_path)

    def path_of(element: Element) -> str:
        address = unquote(element.attrib["href"].partition("#")[0])
        return posixpath.normpath(posixpath.join(posixpath.dirname(contents_path), address))

    items = contents.findall(".//{*}item[@id][@href]")
    pages = {item.get("id"): path_of(item) for item in items if "html" in item.get("media-type", "html")}
    spine = [entry.get("idref") for entry in contents.iterfind(".//{*}itemref")]
    tables = [item for item in items if "nav" in item.get("properties", "").split()]
    tables += contents.iterfind(".//{*}reference[@type='toc'][@href]")
    return list(dict.fromkeys(pages[page] for page in spine if page in pages)), set(map(path_of, tables))


def _encrypted(name: str, book: ZipFile) -> set[str]:
    if _ENCRYPTED_PARTS not in book.namelist():
        return set()
    references = packages.read_xml(name, book, _ENCRYPTED_PARTS).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}
