"""Cuts what Project Gutenberg adds to a book."""

import re
from itertools import pairwise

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
_LONGEST_QUIET = 6000  # characters; no licence goes on for this long without naming the project
_EMPHASIS = re.compile(r"(?<!_)_(?!\s)([^_]{1,2000})_(?!_)")


def cut(text: str) -> tuple[str, list[str]]:
    """The book alone, and what was cut from around it. Any other text is left as it is."""
    if "Project Gutenberg" not in text and "PROJECT GUTENBERG" not in text:
        return text, []
    kept, cuts, position = list[str](), set[str](), 0
    # Each turn takes one book, since `cat` may have put several in one file, and other texts too.
    while True:
        header = _HEADER_END.search(text, position)
        footer = _FOOTER_START.search(text, header.end() if header else position)
        if not header and not cuts and not footer:
            return text, []
        if not header and cuts:
            break
        start = header.end() if header else 0
        kept += _strangers(text[position:start])
        position = footer.start() if footer else len(text)
        cuts |= {name for name, found in (("header", header), ("footer", footer)) if found}
        while (first := _FIRST_PARAGRAPH.match(text, start, position)) and _is_credit(first[1]):
            start = first.end()
            cuts.add("credits")
        kept.append(text[start:position])
    text, marks = _EMPHASIS.subn(r"\1", "\n\n".join([*kept, *_strangers(text[position:])]))
    parts = ", ".join(name for name in ("header", "credits", "footer") if name in cuts)
    return text, [f"Project Gutenberg {parts}", *(["_emphasis_ marks"] if marks else [])]


def _is_credit(paragraph: str) -> bool:
    return len(paragraph) < 600 and bool(_CREDIT.search(paragraph))


def _strangers(licence: str) -> list[str]:
    """The parts of a header or a licence that are really some other text."""
    edges = [None, *_BOILERPLATE.finditer(licence), None]
    found = []
    for before, after in pairwise(edges):
        stretch = licence[before.end() if before else 0 : after.start() if after else None]
        ahead_of_title = not before and after is not None and "***" not in after[0]
        past_last_line = before is not None and "newsletter" in before[0]
        if ahead_of_title or past_last_line or len(stretch) > _LONGEST_QUIET:
            found.append(stretch)
    return found
