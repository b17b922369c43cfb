"""A PDF file that has text, read by PDFium. It knows only lines, so the paragraphs are found here."""

import math
import re
import threading
import unicodedata
from bisect import bisect_left
from collections import Counter
from contextlib import closing
from statistics import median_low
from typing import NamedTuple

import pypdfium2

from engine.base.errors import UserError
from engine.base.limits import check_corpus_size
from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import GET_A_NEW_COPY, Content, reading_stage
from engine.corpus.layout import layouts, measures
from engine.corpus.layout.sequences import unwrap
from engine.corpus.plain_text import clean
from engine.corpus.tally import Category


class Line(NamedTuple):
    text: str
    #: Whether there is more room above it than between the lines of a paragraph.
    is_set_apart: bool


Page = list[Line]

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe on two threads
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_WORD = re.compile(r"[\w\x02\ufffe]+")
_BREAK_IN_A_WORD = re.compile(r"(?<!\w)(\w*+)[\x02\ufffe](?=(\w*))")  # PDFium's hyphen at a line's end
_PAST_FFFF, _CONTROL = re.compile("[^\0-\uffff]"), re.compile("[\1\3-\b\16-\37]")
_MANY_BREAKS = 10  # broken words that stand whole elsewhere, to show that the typesetter breaks words
_GLYPH_NUMBERS = 0.1  # the share of control characters that no real text has
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NUMBER = re.compile(r"\d+|\b[ivxlc]+\b")
_LEADS_TO_A_PAGE = re.compile(r"(?:\. ?){5}\s*\d+$")  # in a table of contents
_EDGE_LINES = 2  # so many at the top and the foot of a page may be a running head
_FEWEST_HEADS = 3  # pages on which it must stand
_FULL_LINE = 0.75  # of the width
_APART = 1.3  # times the usual distance between lines
_ROW = re.compile(r"\S[^\r\n]*")


_PAGES = Category("page", lambda n: ngettext("{count:,} page", "{count:,} pages", n))
_UNREADABLE_PAGES = Category(
    "page with no text that can be read, perhaps scanned",  # not a message
    lambda n: ngettext(
        "{count:,} page with no text that can be read, perhaps scanned",
        "{count:,} pages with no text that can be read, perhaps scanned",
        n,
    ),
)
_RUNNING_HEADS = Category(
    "line of running heads, page numbers and contents",  # not a message
    lambda n: ngettext(
        "{count:,} line of running heads, page numbers and contents",
        "{count:,} lines of running heads, page numbers and contents",
        n,
    ),
)


def read(name: str, data: bytes, progress: Progress) -> Content:
    every_page = _pages(name, data, progress)
    pages = _with_whole_words([page for page in every_page if page and not _is_in_glyph_numbers(page)])
    if not pages:
        if any(every_page):
            cause = _("{name} has no text: its fonts do not say which letters they draw.", name=name)
        else:
            cause = _("{name} has no text: its pages are pictures.", name=name)
        raise UserError(cause, _("Have its text recognised, with OCRmyPDF for example, and open the result."))
    body = _without_running_heads(pages)
    removed = Counter(line.text for page in pages for line in page)
    removed.subtract(line.text for page in body for line in page)
    left = [
        _RUNNING_HEADS.dropped(list(removed.elements())),
        _UNREADABLE_PAGES.counted(len(every_page) - len(pages)),
    ]
    text = "\n".join("\n" + line.text if line.is_set_apart else line.text for page in body for line in page)
    sample = measures.sample([text])
    is_prose = measures.runs_on(sample) and layouts.detect(sample) not in ("play", "recipes")
    if is_prose:
        text = "\n\n".join(_paragraphs(body))
    taken = _PAGES.counted(len(pages))
    return Content("pdf", text, [taken], left, in_paragraphs=is_prose, unpacked=len(text.encode()))


def _pages(name: str, data: bytes, progress: Progress) -> list[Page]:
    pages = []
    size = 0
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
            for index in range(len(document)):
                progress(index / len(document), reading_stage(name))
                with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
                    pages.append(_lines(text_page))
                size += sum(len(line.text) for line in pages[-1])
                check_corpus_size(name, size)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise UserError(
                _("{name} is locked with a password.", name=name), _("Save a copy with none, and open that.")
            ) from None
        cause = _("{name} is a PDF file that is damaged or cut short.", name=name)
        raise UserError(cause, _(GET_A_NEW_COPY)) from None
    return pages


def _lines(text_page: pypdfium2.PdfTextPage) -> Page:
    text = text_page.get_text_range()
    rows = list(_ROW.finditer(text))
    # PDFium counts in UTF-16, where a character past U+FFFF takes two places.
    wide = [found.start() for found in _PAST_FFFF.finditer(text)]

    def foot(place: int) -> float:
        index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(text_page, place + bisect_left(wide, place))
        return float(text_page.get_charbox(index, loose=True)[1]) if index >= 0 else math.nan

    ends = [row.start() + len(row[0].rstrip()) - 1 for row in rows]
    drops = [0.0, *(foot(end) - foot(row.start()) for end, row in zip(ends, rows[1:], strict=False))]
    # Most lines follow at the usual distance, but in a play half of them do not.
    downwards = sorted(drop for drop in drops if drop > 0)
    usual = downwards[len(downwards) // 4] if downwards else 0
    lines = [Line(_plain(row[0]), drop > _APART * usual) for row, drop in zip(rows, drops, strict=False)]
    return [line for line in lines if line.text]


def _plain(row: str) -> str:
    return clean(_LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), row)).strip()


def _is_in_glyph_numbers(page: Page) -> bool:
    """PDFium gives those for a font with no map to Unicode. The commonest are control characters."""
    text = "".join(line.text for line in page)
    return len(_CONTROL.findall(text)) > _GLYPH_NUMBERS * len(text)


def _with_whole_words(pages: list[Page]) -> list[Page]:
    """A hyphen at a line's end stays, as in well-known, unless the document has the word without it.

    If it has many so, its typesetter breaks words, and a hyphen stays only between two that it has.
    """
    text = "\n".join(line.text for page in pages for line in page).lower()
    words = set(_WORD.findall(text))
    breaks = [first + second in words for first, second in _BREAK_IN_A_WORD.findall(text)]
    breaks_words = sum(breaks) >= max(_MANY_BREAKS, len(breaks) / 3)

    def joined(found: re.Match[str]) -> str:
        first, second = found[1].lower(), found[2].lower()
        is_one_word = first + second in words or (breaks_words and not {first, second} <= words)
        return found[1] if is_one_word else f"{found[1]}-"

    return [[line._replace(text=_BREAK_IN_A_WORD.sub(joined, line.text)) for line in page] for page in pages]


def _without_running_heads(pages: list[Page]) -> list[Page]:
    """A running head is at the edge of several pages, the same but for its numbers, and never inside one."""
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
    """A paragraph ends at a gap, or at a line that stops short of the margin, unless small letters follow."""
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
