"""Cuts what Project Gutenberg adds to a book."""

import re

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
_EMPHASIS = re.compile(r"(?<!_)_(?!\s)([^_]{1,2000})_(?!_)")


def cut(text: str) -> tuple[str, list[str]]:
    """The book alone, and what was cut from around it. Any other text is left as it is."""
    if "Project Gutenberg" not in text and "PROJECT GUTENBERG" not in text:
        return text, []
    books, cuts, position = list[str](), set[str](), 0
    # Each turn takes one book, since `cat` may have put several in one file.
    while True:
        header = _HEADER_END.search(text, position)
        footer = _FOOTER_START.search(text, header.end() if header else position)
        if books and not header:
            break
        if not header and not footer:
            return text, []
        start, position = header.end() if header else 0, footer.start() if footer else len(text)
        cuts |= {name for name, found in (("header", header), ("footer", footer)) if found}
        while (first := _FIRST_PARAGRAPH.match(text, start, position)) and _is_credit(first[1]):
            start = first.end()
            cuts.add("credits")
        books.append(text[start:position])
    text, marks = _EMPHASIS.subn(r"\1", "\n\n".join(books))
    parts = ", ".join(name for name in ("header", "credits", "footer") if name in cuts)
    return text, [f"Project Gutenberg {parts}", *(["_emphasis_ marks"] if marks else [])]


def _is_credit(paragraph: str) -> bool:
    return len(paragraph) < 600 and bool(_CREDIT.search(paragraph))
