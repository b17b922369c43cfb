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
from engine.corpus.decode import check_size
from engine.corpus.formats.content import Content, Tally, clean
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
    blank = sum(not page for page in body)
    if blank == len(pages):
        raise UserError(
            f"{name} has no text: its pages are pictures, as a scanner makes them.",
            "Have its text recognised, with OCRmyPDF for example, and open the result.",
        )
    left = [
        Tally(
            sum(map(len, pages)) - sum(map(len, body)), "line", "of running heads, page numbers and contents"
        ),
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
            _, foot_above, _, _ = text_page.get_charbox(
                above.start() + len(above[0].rstrip()) - 1, loose=True
            )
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
    """They are the lines at a page's edge that other pages have too, but for their numbers."""
    pages_with = Counter(shape for page in pages for shape in {*map(_shape, _edges(page).values())})

    def is_running(line: str) -> bool:
        is_number_alone = _shape(line).strip("-–—[]() /") == "#"
        return is_number_alone or pages_with[_shape(line)] >= _FEWEST_HEADS

    body = []
    for page in pages:
        running = {place for place, line in _edges(page).items() if is_running(line)}
        running |= {place for place, line in enumerate(page) if _LEADS_TO_A_PAGE.search(line.text[-40:])}
        body.append([line for place, line in enumerate(page) if place not in running])
    return body


def _edges(page: Page) -> dict[int, str]:
    """By their places."""
    return {
        place: line.text
        for place, line in enumerate(page)
        if not _EDGE_LINES <= place < len(page) - _EDGE_LINES
    }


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
