"""A PDF file that has text, read by PDFium. It knows only lines, so the paragraphs are found here."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import pypdfium2

from engine.corpus import layout, measures
from engine.corpus.decode import check_size, clean
from engine.corpus.formats.content import Content, Tally
from engine.corpus.units import unwrap
from engine.errors import UserError
from engine.progress import Progress


class Line(NamedTuple):
    text: str
    #: Whether there is more room above it than between the lines of a paragraph.
    is_set_apart: bool


Page = list[Line]

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe on two threads
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_BREAK_IN_A_WORD = re.compile("[\x02\ufffe]")  # how PDFium gives a hyphen at a line's end
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
_LEADS_TO_A_PAGE = re.compile(r"(?:\. ?){5}\s*\d+$")  # in a table of contents
_EDGE_LINES = 2  # so many at the top and the foot of a page may be a running head
_FEWEST_HEADS = 3  # pages on which it must stand
_FULL_LINE = 0.75  # of the width
_APART = 1.3  # times the usual distance between lines
_ROW = re.compile(r"\S[^\r\n]*")


def read(name: str, data: bytes, progress: Progress) -> Content:
    pages = _pages(name, data, progress)
    body = _without_running_heads(pages)
    blank = sum(not page for page in pages)
    if blank == len(pages):
        raise UserError(
            f"{name} has no text: its pages are pictures, as a scanner makes them.",
            "Have its text recognised, with OCRmyPDF for example, and open the result.",
        )
    removed = sum(map(len, pages)) - sum(map(len, body))
    left = [
        Tally(removed, "line", "of running heads, page numbers and contents"),
        Tally(blank, "page", "with no text, perhaps scanned"),
    ]
    text = "\n".join("\n" + line.text if line.is_set_apart else line.text for page in body for line in page)
    sample = measures.sample([text])
    is_prose = measures.runs_on(sample) and layout.detect(sample) not in ("play", "recipes")
    if is_prose:
        text = "\n\n".join(_paragraphs(body))
    taken = Tally(len(pages) - blank, "page")
    return Content("pdf", text, [taken], left, in_paragraphs=is_prose, unpacked=len(text.encode()))


def _pages(name: str, data: bytes, progress: Progress) -> list[Page]:
    pages = []
    size = 0
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
            for index in range(len(document)):
                progress(index / len(document), f"reading {name}")
                with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                    pages.append(_lines(text_page))
                size += sum(len(line.text) for line in pages[-1])
                check_size(name, size)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise UserError(
                f"{name} is locked with a password.", "Save a copy with none, and open that."
            ) from None
        raise UserError(f"{name} is a PDF file that is damaged or cut short.", "Get a new copy.") from None
    return pages


def _lines(text_page: pypdfium2.PdfTextPage) -> Page:
    text = text_page.get_text_range()
    rows = list(_ROW.finditer(text))
    drops = [0.0] * len(rows)
    if len(text) == text_page.count_chars():  # or else a place in the text is not a character's number
        for number, (above, row) in enumerate(pairwise(rows), 1):
            last_above = above.start() + len(above[0].rstrip()) - 1
            _, foot_above, _, _ = text_page.get_charbox(last_above, loose=True)
            _, foot, _, _ = text_page.get_charbox(row.start(), loose=True)
            drops[number] = foot_above - foot
    # Most lines follow at the usual distance, but in a play half of them do not.
    downwards = sorted(drop for drop in drops if drop > 0)
    usual = downwards[len(downwards) // 4] if downwards else 0
    lines = [Line(_plain(row[0]), drop > _APART * usual) for row, drop in zip(rows, drops, strict=True)]
    return [line for line in lines if line.text]


def _plain(row: str) -> str:
    whole_words = _BREAK_IN_A_WORD.sub("", row)
    return clean(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), whole_words)).strip()


def _without_running_heads(pages: list[Page]) -> list[Page]:
    """They stand at the edge of several pages, the same but for their numbers, and never inside one."""
    at_edges = Counter(shape for page in pages for shape in {_shape(line.text) for line in _edges(page)})
    inside = {_shape(line.text) for page in pages for line in page[_EDGE_LINES:-_EDGE_LINES]}

    def is_running(line: Line) -> bool:
        shape = _shape(line.text)
        is_number_alone = shape.strip("-–—[]() /") == "#"
        is_repeated = at_edges[shape] >= _FEWEST_HEADS and shape not in inside
        return is_number_alone or (is_repeated and not measures.ENDS_SENTENCE.search(line.text))

    body = []
    for page in pages:
        heads = set(filter(is_running, _edges(page)))
        middle = range(_EDGE_LINES, len(page) - _EDGE_LINES)
        kept = [line for place, line in enumerate(page) if place in middle or line not in heads]
        body.append([line for line in kept if not _LEADS_TO_A_PAGE.search(line.text[-40:])])
    return body if any(body) else pages


def _edges(page: Page) -> Page:
    return page[:_EDGE_LINES] + page[-_EDGE_LINES:]


def _shape(line: str) -> str:
    return _NUMBER.sub("#", line)


def _paragraphs(pages: list[Page]) -> list[str]:
    """One ends at a gap, or at a line that stops short of the margin, unless small letters follow."""
    paragraphs: list[list[str]] = []
    goes_on = False
    for page in filter(None, pages):
        full = _FULL_LINE * _margin(page)
        for line in page:
            if not paragraphs or not (line.text[0].islower() or (goes_on and not line.is_set_apart)):
                paragraphs.append([])
            paragraphs[-1].append(line.text)
            goes_on = len(line.text) >= full
    return [unwrap("\n".join(lines)) for lines in paragraphs]


def _margin(page: Page) -> int:
    """The length of the line that a character is typically in."""
    return median_low(len(line.text) for line in page for _ in range(len(line.text) // 10 + 1))
