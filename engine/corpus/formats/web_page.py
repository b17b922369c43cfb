"""HTML: the text that a browser would show, without its menus. selectolax parses it as the standard says."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from engine.corpus.formats.content import Content, Tally, of_document
from engine.corpus.reading import Selection
from engine.corpus.scripts import is_unspaced
from engine.memory import require_memory
from engine.progress import Progress

_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*){0,5}<(?:!doctype html|html|head|body)\b", re.I | re.S
)
_BLOCKS = """
    address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu ol p pre section summary table
    td th tr ul
""".split()  # noqa: SIM905
#: `rt` and `rp` hold the readings that are set above Japanese characters.
_NOT_TEXT = """
    head title script style template noscript noembed noframes svg select datalist iframe audio video rt rp
""".split()  # noqa: SIM905
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_ASIDE = re.compile(r"\b(?:navigation|pagebreak|pagenum|noteref)\b")
_COLLAPSED = re.compile(r"[ \t\n]+")  # a no-break space is kept
_LINE_BREAK = re.compile(r"(?<=(\S))[ \t]*\n\s*(?=(\S))")

_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)([^<>]*+)>|<!\[CDATA\[((?:[^\]<]|<(?!!)|\](?!\]>))*+)\]\]>")
_NEVER_NESTED = """
    area base br col embed hr img input link meta param source track wbr p li dt dd td th tr tbody thead
    option rt rp script style title textarea
""".split()  # noqa: SIM905
_FORMATTING = (
    "a",
    "b",
    "big",
    "code",
    "em",
    "font",
    "i",
    "nobr",
    "s",
    "small",
    "strike",
    "strong",
    "tt",
    "u",
)
_DEEPEST, _DEEPEST_FORMATTING, _LONGEST_ATTRIBUTES = 100, 2, 10_000
_MEMORY_PER_TAG = 600  # bytes


def looks_like(text: str, selection: Selection) -> bool:
    return bool(_START.match(text[:5000]))


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    found, hidden = paragraphs(name, text, progress)
    taken = Tally(sum(map(bool, found)), "paragraph", "of visible text")
    return of_document("html", found, taken, ["tags, scripts and styles", hidden])


def paragraphs(name: str, page: str, progress: Progress) -> tuple[list[str], Tally]:
    """Those that are shown, and an account of the text that is not."""
    tags = page.count("<")
    require_memory(tags * _MEMORY_PER_TAG, f"Reading {name}", "Use a part of the text.")
    root = LexborHTMLParser(_shallow(page), options=LexborDocumentOptions.WO_EVENTS).root
    found: list[str] = []
    hidden: list[str] = []
    lines: list[list[str]] = [[]]
    open_pres = 0
    for step, (node, is_start) in enumerate(_walk(root, hidden)):
        if step % 10_000 == 0:
            progress(min(step / (2 * tags + 1), 1), f"reading {name}")
        if node.is_text_node:
            lines[-1].append(node.text_content or "")
        elif node.tag == "br" and is_start:
            lines.append([])
        elif node.tag in _BLOCKS:
            found += _paragraph(["".join(line) for line in lines], is_preformatted=open_pres > 0)
            lines = [[]]
            if node.tag == "pre":
                open_pres += 1 if is_start else -1
    hidden = [" ".join(text.split()) for text in hidden if text.strip()]
    return found, Tally.of(hidden, "piece", "of menus, page numbers and hidden text")


def _shallow(page: str) -> str:
    """The page with no element nested deeply in others of its kind, and with XHTML's <empty/> ones closed.

    The standard's algorithm looks through all the open elements at each tag, and opens the formatting ones
    again in each paragraph. Where tags are never closed, that would take quadratic time and memory.
    """
    depths: Counter[str] = Counter()

    def rewritten(tag: re.Match[str]) -> str:
        end, name, attributes, character_data = tag.groups()
        if character_data is not None:
            return html.escape(character_data)
        name = name.lower()
        if attributes.endswith("/") and attributes[-2:-1] in " \"'" and name != "br":
            return f"{tag[0]}</{name}>"
        if name not in _NEVER_NESTED:
            kind = name if name in _BLOCKS or name in _FORMATTING else "other"
            depth = depths[kind] if end else depths[kind] + 1
            depths[kind] = max(depth - 1, 0) if end else depth
            if depth > (_DEEPEST_FORMATTING if name in _FORMATTING else _DEEPEST) and name not in _NOT_TEXT:
                return "<hr>" if name in _BLOCKS else ""
        return tag[0] if len(attributes) < _LONGEST_ATTRIBUTES else f"<{end}{name}>"

    return _TAG.sub(rewritten, page)


def _walk(root: LexborNode | None, hidden: list[str]) -> Iterator[tuple[LexborNode, bool]]:
    """Each text that is shown, and each element at its start and at its end. Hidden text goes to `hidden`."""
    pending = [(root, True)] if root else []
    while pending:
        node, is_start = pending.pop()
        if is_start and (following := node.next):
            pending.append((following, True))
        if not is_start or node.is_text_node:
            yield node, is_start
        elif node.is_element_node and node.tag not in _NOT_TEXT:
            if _is_hidden(node):
                hidden.append(node.text(separator=" "))
                continue
            yield node, True
            pending.append((node, False))
            if child := node.first_child:
                pending.append((child, True))


def _is_hidden(element: LexborNode) -> bool:
    if element.tag in ("html", "body"):  # a script would show them
        return False
    attributes = element.attributes
    purpose = " ".join(attributes.get(name) or "" for name in ("role", "epub:type"))
    return (
        element.tag == "nav"
        or attributes.get("hidden", "until-found") != "until-found"
        or attributes.get("class") == "pagenum"
        or bool(_ASIDE.search(purpose) or _HIDDEN_STYLE.search(attributes.get("style") or ""))
    )


def _paragraph(lines: list[str], is_preformatted: bool) -> list[str]:
    """Itself, if it has text or is an empty line that was meant."""
    is_meant = len(lines) > 1 or "\xa0" in lines[0]
    if not is_preformatted:
        lines = [_COLLAPSED.sub(" ", _LINE_BREAK.sub(_space_between, line)).strip() for line in lines]
    text = "\n".join(lines).strip()
    return [text] if text or is_meant else []


def _space_between(line_break: re.Match[str]) -> str:
    """Between Chinese characters, a line break in the source is no space."""
    return "" if is_unspaced(line_break[1]) and is_unspaced(line_break[2]) else " "
