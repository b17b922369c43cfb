"""A PDF file that has text, read by PDFium. It knows only lines, so the paragraphs are found here."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing
from statistics import median_low

import pypdfium2

from engine.corpus import layout
from engine.corpus.decode import check_size
from engine.corpus.formats.content import Content, Tally, clean
from engine.corpus.units import unwrap
from engine.errors import UserError
from engine.progress import Progress

Page = list[str]

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe on two threads
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_BREAK_IN_A_WORD = re.compile("[\x02\ufffe](?:\r\n)?")  # how PDFium gives a hyphen at a line's end
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
_LEADS_TO_A_PAGE = re.compile(r"(?:\. ?){5}\s*\d+$")  # in a table of contents
_EDGE_LINES = 2  # so many at the top and the foot of a page may be a running head
_FEWEST_HEADS = 3  # pages on which it must stand
_FULL_LINE = 0.75  # of the width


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
    text = "\n".join(line for page in body for line in page)
    is_prose = layout.runs_on(layout.sample([text]))  # and not a list, or verse, whose lines are meant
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
                    text = text_page.get_text_range()
                size += len(text)
                check_size(name, size)
                pages.append(_lines(text))
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise UserError(
                f"{name} is locked with a password.", "Save a copy with none, and open that."
            ) from None
        raise UserError(f"{name} is a PDF file that is damaged or cut short.", "Get a new copy.") from None
    return pages


def _lines(text: str) -> Page:
    text = _LIGATURE.sub(
        lambda found: unicodedata.normalize("NFKC", found[0]), _BREAK_IN_A_WORD.sub("", text)
    )
    lines = map(str.strip, clean(text).split("\n"))
    return [line for line in lines if line]


def _without_running_heads(pages: list[Page]) -> list[Page]:
    """They are the lines at a page's edge that other pages have too, but for their numbers."""
    pages_with = Counter(shape for page in pages for shape in {*map(_shape, _edges(page).values())})

    def is_running(line: str) -> bool:
        is_number_alone = _shape(line).strip("-–—[]() /") == "#"
        return is_number_alone or pages_with[_shape(line)] >= _FEWEST_HEADS

    body = []
    for page in pages:
        running = {place for place, line in _edges(page).items() if is_running(line)}
        running |= {place for place, line in enumerate(page) if _LEADS_TO_A_PAGE.search(line[-40:])}
        body.append([line for place, line in enumerate(page) if place not in running])
    return body


def _edges(page: Page) -> dict[int, str]:
    """By their places."""
    return {
        place: line for place, line in enumerate(page) if not _EDGE_LINES <= place < len(page) - _EDGE_LINES
    }


def _shape(line: str) -> str:
    return _NUMBER.sub("#", line)


def _paragraphs(pages: list[Page]) -> list[str]:
    """A line that stops short of its page's margin ends one, unless the next goes on in small letters."""
    paragraphs: list[list[str]] = []
    goes_on = False
    for page in filter(None, pages):
        full = _FULL_LINE * _margin(page)
        for line in page:
            if not paragraphs or not (goes_on or line[0].islower()):
                paragraphs.append([])
            paragraphs[-1].append(line)
            goes_on = len(line) >= full
    return [unwrap("\n".join(lines)) for lines in paragraphs]


def _margin(page: Page) -> int:
    """The length of the line that a character is typically in."""
    return median_low(len(line) for line in page for _ in range(len(line) // 10 + 1))
