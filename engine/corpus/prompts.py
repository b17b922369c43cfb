"""A prompt is read as its corpus was, with its last unit left open, and is shown as it was typed."""

import re
from collections.abc import Sequence

from engine.corpus.layout.sequences import marked
from engine.corpus.reading import Scheme
from engine.corpus.tokenisers.base import BREAK, Tokeniser

_BLANK_LINE = re.compile(r"\n\s*\n")
_NOT_BLANK = re.compile(r"\s*\S")
_BLANKS = re.compile(r"\s*")


def open_tokens(text: str, scheme: Scheme, tokeniser: Tokeniser) -> list[str]:
    """The white space at either end is kept, and closes a unit if it would in a file."""
    body = text.strip()
    head = text[: len(text) - len(text.lstrip())]
    tail = text[len(head) + len(body) :]
    if scheme.unit == "record":  # a record may have several lines, so a blank one parts two
        body = _BLANK_LINE.sub(BREAK, body) + BREAK
    closed = "".join(marked(body, scheme))
    left_open = closed[:-1] if closed.endswith((BREAK, "\n")) else closed

    def edge(space: str) -> str:
        breaks_needed = 2 if scheme.unit in ("paragraph", "record") else 1
        closes = scheme.unit != "none" and space.count("\n") >= breaks_needed
        return BREAK if closes else space

    return tokeniser.split([edge(head) + left_open + edge(tail)]).tokens()


def as_typed(text: str, pieces: Sequence[str]) -> tuple[str, ...]:
    """Shares a text out among its tokens. `pieces` is what they write, which may differ in all but length.

    Each token takes as many characters as it writes, not counting white space, which goes to the token after
    it unless it is a token itself.
    """
    shares = []
    position = 0
    for index, piece in enumerate(pieces):
        start = position
        for _ in range(len("".join(piece.split()))):
            if found := _NOT_BLANK.match(text, position):
                position = found.end()
        if piece[-1:].isspace() and (blanks := _BLANKS.match(text, position)):
            next_has_its_own = index + 1 < len(pieces) and pieces[index + 1][:1].isspace()
            its_own = len(piece) - len(piece.rstrip())
            position = min(position + its_own, blanks.end()) if next_has_its_own else blanks.end()
        shares.append(text[start:position])
    if shares:
        shares[-1] += text[position:].rstrip()
    return tuple(shares)
