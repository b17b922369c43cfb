"""A Word document: its paragraphs, those in tables and text boxes too, with tracked changes accepted."""

from xml.etree.ElementTree import Element
from zipfile import ZipFile

from engine.corpus.formats import packages
from engine.corpus.formats.content import Content, Tally, from_paragraphs
from engine.progress import Progress

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
#: A paragraph's settings, what was deleted or moved away, a box's second copy, and a character's reading.
_NOT_TEXT = ("pPr", "del", "moveFrom", "Fallback", "rt")


def read(name: str, document: ZipFile, progress: Progress) -> Content:
    size = packages.unpacked_size(name, document, [packages.DOCX_TEXT])
    paragraphs = _paragraphs(packages.read_xml(name, document, packages.DOCX_TEXT))
    taken = Tally(sum(map(bool, paragraphs)), "paragraph")
    left = ["any headers, footers, notes and comments"]
    return Content("docx", from_paragraphs(paragraphs), [taken], left, in_paragraphs=True, unpacked=size)


def _paragraphs(root: Element) -> list[str]:
    paragraphs: list[list[str]] = []
    # Each element that is still to be visited, with the paragraph that it is in. A box's lie inside another.
    pending: list[tuple[Element, list[str]]] = [(root, [])]
    while pending:
        element, paragraph = pending.pop()
        tag = element.tag.rpartition("}")[2]
        if tag == "p":
            paragraph = []
            paragraphs.append(paragraph)
        elif tag == "t":
            paragraph.append(element.text or "")
        elif tag in _CHARACTERS:
            paragraph.append(_CHARACTERS[tag])
        if tag not in _NOT_TEXT:
            pending += [(child, paragraph) for child in reversed(element)]
    return ["".join(paragraph).strip() for paragraph in paragraphs]
