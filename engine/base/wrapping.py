"""Breaks text into lines, in any script.

Chinese has no spaces, so a line may break between any two of its characters. But no line begins with closing
punctuation, or ends with opening punctuation. Rich, click and textwrap all break only at spaces.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

# The characters that are two cells wide, roughly: ideographs, kana and full-width forms.
_WIDE = "\u3001-\u9fff\uf900-\ufaff\uff01-\uff60\U00020000-\U000323af"
_OPENING, _CLOSING = "“‘（《〈「『【([", "”’）》〉」』】，。、：；？！…—)\\],.:;?!%"


def cell_width(text: str) -> int:
    """In a terminal's cells, of which a Chinese character takes two."""
    letters = [character for character in text if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def wrapped(paragraph: str, width: int) -> list[str]:
    edges = [0, *line_breaks(paragraph, width), len(paragraph)]
    return [paragraph[start:stop].rstrip() for start, stop in pairwise(edges)]


def line_breaks(paragraph: str, width: int, measure: Callable[[str], int] = cell_width) -> list[int]:
    """Where each line but the first begins. White space at the end of a line takes no room."""
    breaks = []
    position = used = 0
    for word in _words(paragraph):
        pieces = [word]
        if measure(word.rstrip()) > width:  # it begins a line, and is broken wherever a line is full
            pieces = re.findall(r"\s*\S\s*", word)
            if used:
                breaks.append(position)
                used = 0
        for piece in pieces:
            if used and used + measure(piece.rstrip()) > width:
                breaks.append(position)
                used = 0
            position += len(piece)
            used += measure(piece)
    return breaks


def _words(paragraph: str) -> Iterator[str]:
    """What stays together on a line, with the white space after it."""
    for stretch in re.findall(r"\s*\S+\s*", paragraph):
        yield from [stretch] if stretch.isascii() else _break_opportunity().split(stretch)


@functools.cache
def _break_opportunity() -> re.Pattern[str]:
    """Compiled when it is first needed, since such wide ranges would hold up the first frame."""
    beside_wide = f"(?:(?<=[{_WIDE}])|(?=[{_WIDE}]))"
    return re.compile(f"(?<=[^\\s{_OPENING}]){beside_wide}(?=[^\\s{_CLOSING}])")
