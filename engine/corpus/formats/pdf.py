"""A PDF file that has text, read by PDFium. It knows only lines, so the paragraphs are found here."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing

import pypdfium2

from engine.corpus.decode import check_size
from engine.corpus.formats.content import Content, Tally, clean
from engine.errors import UserError
from engine.progress import Progress

Page = list[str]

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe on two threads
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_BREAK_IN_A_WORD = re.compile("[\x02\ufffe](?:\r\n)?")  # how PDFium gives a hyphen at a line's end
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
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
        Tally(sum(map(len, pages)) - sum(map(len, body)), "line", "of running heads and page numbers"),
        Tally(blank, "page", "with no text, perhaps scanned"),
    ]
    text = _in_paragraphs([line for page in body for line in page])
    return Content("pdf", text, [Tally(len(pages) - blank, "page")], left, unpacked=len(text.encode()))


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
    return list(filter(None, map(str.strip, clean(text).split("\n"))))


def _without_running_heads(pages: list[Page]) -> list[Page]:
    """They are the lines at a page's edge that other pages have too, but for their numbers."""
    pages_with = Counter(shape for page in pages for shape in {*map(_shape, _edges(page).values())})

    def is_running(line: str) -> bool:
        is_number_alone = _shape(line).strip("-–—[]() /") == "#"
        return is_number_alone or pages_with[_shape(line)] >= _FEWEST_HEADS

    body = []
    for page in pages:
        running = {place for place, line in _edges(page).items() if is_running(line)}
        body.append([line for place, line in enumerate(page) if place not in running])
    return body


def _edges(page: Page) -> dict[int, str]:
    """By their places."""
    return {
        place: line for place, line in enumerate(page) if not _EDGE_LINES <= place < len(page) - _EDGE_LINES
    }


def _shape(line: str) -> str:
    return _NUMBER.sub("#", line)


def _in_paragraphs(lines: list[str]) -> str:
    """Where most lines reach the margin, one that stops short of it ends a paragraph."""
    lengths = sorted(map(len, lines))
    full = _FULL_LINE * lengths[len(lengths) * 4 // 5]
    in_full_lines = sum(length for length in lengths if length >= full)
    if in_full_lines < sum(lengths) / 2 or full < 30:
        return "\n".join(lines)
    following = [*lines[1:], ""]
    ends = (
        "\n" if len(line) >= full or after[:1].islower() else "\n\n"
        for line, after in zip(lines, following, strict=True)
    )
    return "".join(line + end for line, end in zip(lines, ends, strict=True))
