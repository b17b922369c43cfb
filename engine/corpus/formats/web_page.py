"""HTML: the text that a browser would show, without its menus."""

import re
from html.parser import HTMLParser

from engine.corpus.formats.content import Content, Tally, from_paragraphs
from engine.corpus.reading import Selection
from engine.corpus.scripts import is_unspaced
from engine.progress import Progress

_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*){0,5}<(?:!doctype html|html|head|body)\b", re.I | re.S
)
_BLOCKS = """
    address article aside blockquote body caption dd details div dl dt figcaption figure footer form h1 h2 h3
    h4 h5 h6 header hr li main ol p pre section summary table td th tr ul
""".split()  # noqa: SIM905
#: `rt` and `rp` hold the readings that are set above Japanese characters.
_UNSHOWN = ("title", "script", "style", "template", "noscript", "svg", "nav", "select", "iframe", "rt", "rp")
_EMPTY = (
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "track",
    "wbr",
)
_CLOSED_BY_THE_NEXT = ("p", "li", "dt", "dd", "td", "th", "tr", "option", "rt", "rp")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_COLLAPSED = re.compile(r"[ \t\n]+")  # a no-break space is kept
_LINE_BREAK = re.compile(r"(?<=(\S))[ \t]*\n\s*(?=(\S))")
_DEEPEST = 500  # elements; a page that never closes its tags is taken as flat below this
_CHUNK = 1_000_000  # characters


def looks_like(text: str) -> bool:
    return bool(_START.match(text[:5000]))


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    found = paragraphs(name, text, progress)
    taken = Tally(sum(map(bool, found)), "paragraph", "of visible text")
    return Content(
        "html", from_paragraphs(found), [taken], ["tags, scripts, styles and menus"], in_paragraphs=True
    )


def paragraphs(name: str, page: str, progress: Progress) -> list[str]:
    parser = _Parser()
    for start in range(0, len(page), _CHUNK):
        progress(start / len(page), f"reading {name}")
        parser.feed(page[start : start + _CHUNK])
    parser.close()
    parser.end_paragraph()
    return parser.paragraphs


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[str] = []
        self._lines: list[list[str]] = [[]]
        #: The elements that are open, and how many of them lie outside the outermost that is not shown.
        self._open: list[str] = []
        self._hidden_from: int | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _CLOSED_BY_THE_NEXT and self._open[-1:] == [tag]:
            self.handle_endtag(tag)
        if tag in _BLOCKS:
            self.end_paragraph()
        elif tag == "br" and self._hidden_from is None:
            self._lines.append([])
        if tag in _EMPTY or len(self._open) > _DEEPEST:
            return
        if self._hidden_from is None and _is_hidden(tag, dict(attrs)):
            self._hidden_from = len(self._open)
        self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.end_paragraph()
        if tag in self._open:
            while self._open.pop() != tag:  # and any inside it that were left open
                pass
        if self._hidden_from is not None and len(self._open) <= self._hidden_from:
            self._hidden_from = None

    def handle_data(self, data: str) -> None:
        if self._hidden_from is None:
            self._lines[-1].append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Some versions of Python raise at a stray `<![`. A browser takes it for a comment."""
        return self.parse_bogus_comment(i)

    def end_paragraph(self) -> None:
        lines = ["".join(line) for line in self._lines]
        if "pre" not in self._open:
            lines = [_COLLAPSED.sub(" ", _LINE_BREAK.sub(_space_between, line)).strip() for line in lines]
        text = "\n".join(lines).strip()
        if (
            text or len(lines) > 1 or any("\xa0" in part for part in self._lines[0])
        ):  # or an empty line, as meant
            self.paragraphs.append(text)
        self._lines = [[]]


def _is_hidden(tag: str, attributes: dict[str, str | None]) -> bool:
    if tag in ("html", "body"):  # a script would show them
        return False
    is_menu = attributes.get("role") == "navigation"
    return (
        tag in _UNSHOWN
        or is_menu
        or "hidden" in attributes
        or bool(_HIDDEN_STYLE.search(attributes.get("style") or ""))
    )


def _space_between(line_break: re.Match[str]) -> str:
    """Between Chinese characters, a line break in the source is no space."""
    return "" if is_unspaced(line_break[1]) and is_unspaced(line_break[2]) else " "
