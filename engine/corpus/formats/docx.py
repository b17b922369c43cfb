"""A Word document: its visible paragraphs, in tables and text boxes too, with tracked changes accepted.

The XML is streamed, since its tree would take fifty times the memory of the file.
"""

from xml.parsers import expat
from zipfile import ZipFile

from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats import packages
from engine.corpus.formats.content import Content, of_document, reading_stage
from engine.corpus.tally import Category

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
#: Settings, what was deleted or moved away, a box's second copy, and a character's reading.
_NOT_TEXT = ("pPr", "rPrChange", "del", "moveFrom", "Fallback", "rt")
BLOCK = 2**18  # bytes that are parsed at once
_PARAGRAPHS = Category("paragraph", lambda n: ngettext("{count:,} paragraph", "{count:,} paragraphs", n))
_HIDDEN = Category(
    "piece of hidden text",  # not a message
    lambda n: ngettext("{count:,} piece of hidden text", "{count:,} pieces of hidden text", n),
)


def read(name: str, document: ZipFile, main_part: str, progress: Progress) -> Content:
    size = packages.unpacked_size(name, document, [main_part])
    reader = _Reader()
    with packages.open_part(name, document, main_part) as part:
        while block := part.read(BLOCK):
            progress(part.tell() / size, reading_stage(name))
            reader.parser.Parse(block)
        reader.parser.Parse(b"", True)
    paragraphs = ["".join(paragraph).strip() for paragraph in reader.paragraphs]
    taken = _PARAGRAPHS.counted(sum(map(bool, paragraphs)))
    left = _("any headers, footers, notes and comments"), _HIDDEN.dropped(reader.hidden)
    return of_document("docx", paragraphs, taken, left, size)


class _Reader:
    def __init__(self) -> None:
        self.paragraphs: list[list[str]] = []
        self.hidden: list[str] = []
        self._open: list[list[str]] = [[]]  # a text box's paragraphs lie inside another
        self._depth_in_skipped = 0
        self._is_in_text = self._is_run_hidden = False
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.CharacterDataHandler = self._text

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if self._depth_in_skipped or tag in _NOT_TEXT:
            self._depth_in_skipped += 1
        elif tag == "p":
            self._open.append([])
            self.paragraphs.append(self._open[-1])
        elif tag == "t":
            self._is_in_text = True
        elif tag == "vanish":
            self._is_run_hidden = {"0", "false", "off"}.isdisjoint(attributes.values())
        elif tag in _CHARACTERS and not self._is_run_hidden:
            self._open[-1].append(_CHARACTERS[tag])

    def _end(self, name: str) -> None:
        tag = name.rpartition(":")[2]
        self._is_in_text = False
        if self._depth_in_skipped:
            self._depth_in_skipped -= 1
        elif tag == "r":
            self._is_run_hidden = False
        elif tag == "p":
            ended = self._open.pop()
            if not ended and self.paragraphs[-2:] == [[], []]:
                self.paragraphs.pop()  # one empty paragraph says as much as many

    def _text(self, text: str) -> None:
        if self._is_in_text:
            (self.hidden if self._is_run_hidden else self._open[-1]).append(text)
