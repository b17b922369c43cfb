"""Cuts what Project Gutenberg adds to a book."""

import re
from itertools import pairwise

from engine.base.formatting import listed
from engine.base.messages import Message, _

SIGNS = ("Project Gutenberg", "PROJECT GUTENBERG")  # not a message
_HEADER_END = re.compile(
    r"^[ \t]*(?:\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*{3}"
    r"|\*END\*? ?THE SMALL PRINT!).*$",
    re.MULTILINE | re.IGNORECASE,
)
_FOOTER_START = re.compile(
    r"\n[ \t]*(?:\*{3} ?END OF TH(?:E|IS) PROJECT GUTENBERG|End of (?:the |this )?Project Gutenberg)",
    re.IGNORECASE,
)
_FIRST_PARAGRAPH = re.compile(r"\s*((?:[ \t]*\S.*(?:\n|\Z))+)")
_CREDIT = re.compile(
    r"\A(?:produced|transcribed|prepared|scanned|digiti[sz]ed) (?:by|from)\b|\Acredits:"
    r"|\be-?(?:text|book) (?:was )?(?:prepared|produced)|anonymous volunteer"
    r"|distributed proofread|project gutenberg",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(r"(?im)^.*(?:gutenberg|newsletter to hear about new ebooks).*$")
_LONGEST_CREDIT = 600  # characters
_LONGEST_QUIET = 6000  # characters; no licence goes on for this long without naming the project
_EMPHASIS = re.compile(r"(?<!_)_(?!\s)([^_]{1,2000})_(?!_)")


def cut(text: str) -> tuple[str, list[Message]]:
    """The book alone, and what was cut from around it. Any other text is left as it is."""
    if not any(sign in text for sign in SIGNS):
        return text, []
    header = _HEADER_END.search(text)
    if not header and not _FOOTER_START.search(text):
        return text, []

    kept: list[str] = []
    cuts: set[str] = set()
    position = 0
    # Each turn takes one book, since `cat` may have put several in one file, and other texts too.
    while True:
        start = 0  # only the first book can be without a header
        if header:
            cuts.add("header")
            start = header.end()
        footer = _FOOTER_START.search(text, start)
        stop = len(text)
        if footer:
            cuts.add("footer")
            stop = footer.start()
        kept += _other_texts(text[position:start])
        while (first := _FIRST_PARAGRAPH.match(text, start, stop)) and _is_credit(first[1]):
            cuts.add("credits")
            start = first.end()
        kept.append(text[start:stop])
        position = stop
        header = _HEADER_END.search(text, position)
        if not header:
            break
    kept += _other_texts(text[position:])

    text, emphases = _EMPHASIS.subn(r"\1", "\n\n".join(kept))
    labels = {"header": _("header"), "credits": _("credits"), "footer": _("footer")}
    parts = listed([label for part, label in labels.items() if part in cuts])
    # Translators: this names what was cut from a book, such as "Project Gutenberg header, footer".
    described = [_("Project Gutenberg {parts}", parts=parts)]
    if emphases:
        described.append(_("_emphasis_ marks"))
    return text, described


def _is_credit(paragraph: str) -> bool:
    return len(paragraph) < _LONGEST_CREDIT and bool(_CREDIT.search(paragraph))


def _other_texts(licence: str) -> list[str]:
    """The parts of a header or a licence that are really some other text."""
    edges = [None, *_BOILERPLATE.finditer(licence), None]
    found = []
    for before, after in pairwise(edges):
        start = before.end() if before else 0
        stop = after.start() if after else len(licence)
        stretch = licence[start:stop]
        ahead_of_title = not before and after is not None and "***" not in after[0]
        past_last_line = before is not None and "newsletter" in before[0]
        if ahead_of_title or past_last_line or len(stretch) > _LONGEST_QUIET:
            found.append(stretch)
    return found
