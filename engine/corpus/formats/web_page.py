"""HTML: the text that a browser would show, without its menus. selectolax parses it as the standard says."""

import html
import re
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import Content, of_document, reading_stage, require_memory_to_read
from engine.corpus.languages import is_unspaced
from engine.corpus.reading import Selection
from engine.corpus.tally import Category, Tally

_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*){0,5}<(?:!doctype html|html|head|body)\b", re.I | re.S
)
_BLOCKS = """
    address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu ol p pre section summary table
    td th tr ul
""".split()  # noqa: SIM905  # not a message
#: `rt` and `rp` hold the readings that are set above Japanese characters.
_NOT_TEXT = """
    head title script style template noscript noembed svg select datalist iframe audio video rt rp
""".split()  # noqa: SIM905  # not a message
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_HIDES = re.compile(rf"{_HIDDEN_STYLE.pattern}|\shidden(?:=|$)", re.I)
_ASIDE = re.compile(r"\b(?:navigation|pagebreak|pagenum|noteref)\b")
_COLLAPSED = re.compile(r"[ \t\n]+")  # a no-break space is kept
_LINE_BREAK = re.compile(r"(?<=(\S))[ \t]*\n\s*(?=(\S))")

_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)([^<>]*+)>|<!\[CDATA\[((?:[^\]<]|<(?!!)|\](?!\]>))*+)\]\]>")
#: These hold no other tags, or are nested only by their tables.
_NEVER_NESTED = """
    area base br col embed hr img input link meta param source track wbr script style title textarea
    td th tr tbody thead
""".split()  # noqa: SIM905  # not a message
_FORMATTING = ("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_DEEPEST = 100  # elements inside each other; see `limit_nesting`
_LONGEST_ATTRIBUTES = 10_000  # characters in one tag
_REPORT_EVERY = 10_000  # nodes
_MEMORY_PER_TAG = 600  # bytes

_VISIBLE = Category(
    "paragraph of visible text",  # not a message
    lambda n: ngettext("{count:,} paragraph of visible text", "{count:,} paragraphs of visible text", n),
)
_HIDDEN = Category(
    "piece of menus, page numbers and hidden text",  # not a message
    lambda n: ngettext(
        "{count:,} piece of menus, page numbers and hidden text",
        "{count:,} pieces of menus, page numbers and hidden text",
        n,
    ),
)


def looks_like(text: str, selection: Selection) -> bool:
    return bool(_START.match(text[:5000]))


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    found, hidden = paragraphs(name, text, progress)
    taken = _VISIBLE.counted(sum(map(bool, found)))
    return of_document("html", found, taken, [_("tags, scripts and styles"), hidden])


def paragraphs(name: str, page: str, progress: Progress) -> tuple[list[str], Tally]:
    """The paragraphs that are shown, and an account of the text that is not."""
    tags = page.count("<")
    require_memory_to_read(name, tags * _MEMORY_PER_TAG)
    root = LexborHTMLParser(limit_nesting(page), options=LexborDocumentOptions.WO_EVENTS).root
    found: list[str] = []
    hidden: list[str] = []
    lines: list[list[str]] = [[]]
    open_pres = 0
    for step, (node, is_start) in enumerate(_walk(root, hidden)):
        if step % _REPORT_EVERY == 0:
            progress(min(step / (2 * tags + 1), 1), reading_stage(name))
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
    return found, _HIDDEN.dropped(hidden)


def limit_nesting(page: str) -> str:
    """The page with end tags added where it is nested deeply, and after XHTML's <empty/> elements.

    The standard's algorithm looks through all the open elements at each tag, and opens each different
    formatting one again in each paragraph. Where tags are never closed, that takes quadratic time and memory.
    """
    unclosed: list[str] = []

    def rewritten(tag: re.Match[str]) -> str:
        end, name, attributes, character_data = tag.groups()
        if character_data is not None:
            return html.escape(character_data)
        name = name.lower()
        if name in ("frameset", "noframes"):  # the frames are other files, and this text stands in for them
            return ""
        if attributes.endswith("/") and attributes[-2:-1] in " \"'" and name != "br":
            return f"{tag[0]}</{name}>"
        if end:
            _close(unclosed, name)
            return tag[0]
        added = ""
        if len(unclosed) > (_DEEPEST if name in _BLOCKS else 2 * _DEEPEST):  # between paragraphs if it can be
            added = "".join(f"</{each}>" for each in reversed(unclosed[_DEEPEST // 2 :]) if each != "table")
            del unclosed[_DEEPEST // 2 :]
        if name not in _NEVER_NESTED and not (name in ("p", "li") and unclosed[-1:] == [name]):
            unclosed.append(name)
        if name in _FORMATTING or len(attributes) > _LONGEST_ATTRIBUTES:
            return f"{added}<{name}{' hidden' if _HIDES.search(attributes) else ''}>"
        return added + tag[0]

    return _TAG.sub(rewritten, page)


def _close(unclosed: list[str], name: str) -> None:
    """As in the standard, the end of a block closes all inside it, and no other end closes a block."""
    if name not in unclosed:
        return
    for place in reversed(range(len(unclosed))):
        if unclosed[place] == name:
            del unclosed[place:]
            return
        if unclosed[place] in _BLOCKS and name not in _BLOCKS:
            return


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
    """The paragraph in a list, if it has text or is an empty line that was meant."""
    is_meant = len(lines) > 1 or "\xa0" in lines[0]
    if not is_preformatted:
        lines = [_COLLAPSED.sub(" ", _LINE_BREAK.sub(_space_between, line)).strip() for line in lines]
    text = "\n".join(lines).strip()
    return [text] if text or is_meant else []


def _space_between(line_break: re.Match[str]) -> str:
    """Between Chinese characters, a line break in the source is no space."""
    return "" if is_unspaced(line_break[1]) and is_unspaced(line_break[2]) else " "
