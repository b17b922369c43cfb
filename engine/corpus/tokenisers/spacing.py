"""How `word` tokens hold a text's spacing, so that it is written back as it was.

Each token has a gap on either side: a space, no space, or some other white space. Where two tokens meet,
no space wins, and other white space wins over a plain space. A token's usual gaps follow from what it
is: a word has a space on both sides, a comma none on its left, an ideograph none at all.

Wherever a text departs from that, its tokens say so:

- Punctuation is spelled with its own two gaps. The first ** of `a **b** c` is ␣**‿, and the second ‿**␣.
- Where there is no punctuation to hold the gap, as between two ideographs, the gap is a token itself.

So the usual gaps decide only which tokens have the short spelling. No text depends on their being right.
"""

import functools
import re
import unicodedata
from typing import NamedTuple

from engine.base.visible import NO_SPACE
from engine.corpus.languages import is_unspaced, is_unspaced_letter
from engine.corpus.plain_text import BREAK

SPACE = " "
#: White space within a line, as a class of a regular expression.
BLANK = "[\t\x0b\x1c-\x1f \xa0\u1680\u2000-\u200a\u202f\u205f\u3000]"

_GAP = f"(?:{NO_SPACE}|{BLANK}+)"
_SPELLED_OUT = re.compile(f"({_GAP})([^\\s{NO_SPACE}]+)({_GAP})")
_ONLY_A_GAP = re.compile(_GAP)
_OPENING_CATEGORIES = ("Ps", "Pi", "Sc")  # brackets, quotes and currency signs
_CLOSING_CATEGORIES = ("Pe", "Pf")
_OPENING, _CLOSING = '"¿¡', "'.,:;!?…%،؛؟।॥។။၊"
_JOINING = ("—", "--", "/")


class Gaps(NamedTuple):
    """An empty one is no space."""

    left: str
    right: str


class Spelled(NamedTuple):
    """A token taken apart."""

    bare: str
    gaps: Gaps


def is_gap(token: str) -> bool:
    return bool(_ONLY_A_GAP.fullmatch(token))


def is_punctuation(bare: str) -> bool:
    """Whether it may be spelled with gaps of its own. Words may not, so that each stays one token."""
    return not bare[0].isalnum() and bare not in (BREAK, "\n")


@functools.lru_cache(maxsize=2**16)
def usual_gaps(bare: str) -> Gaps:
    first = bare[0]
    if bare in (BREAK, "\n") or is_unspaced(first) or is_unspaced_letter(first):
        return Gaps("", "")
    is_emoticon = first in ":;" and len(bare) > 1
    if is_emoticon or any(map(str.isalnum, bare)):
        return Gaps(SPACE, SPACE)
    category = unicodedata.category(first)
    if category in _OPENING_CATEGORIES or first in _OPENING:
        return Gaps(SPACE, "")
    if category in _CLOSING_CATEGORIES or first in _CLOSING:
        return Gaps("", SPACE)
    if bare.startswith(_JOINING):
        return Gaps("", "")
    return Gaps(SPACE, SPACE)


def between(right: str, left: str) -> str:
    """The gap between a token with this on its right, and one with that on its left."""
    if not right or not left:
        return ""
    return right if left == SPACE else left


def spell(bare: str, gaps: Gaps) -> str:
    if gaps == usual_gaps(bare):
        return bare
    return (gaps.left or NO_SPACE) + bare + (gaps.right or NO_SPACE)


def spell_gap(gap: str) -> str:
    return gap or NO_SPACE


@functools.lru_cache(maxsize=2**16)
def take_apart(token: str) -> Spelled:
    if is_gap(token):
        return Spelled(token.strip(NO_SPACE), Gaps("", ""))
    if found := _SPELLED_OUT.fullmatch(token):
        left, bare, right = found.groups()
        return Spelled(bare, Gaps(left.strip(NO_SPACE), right.strip(NO_SPACE)))
    return Spelled(token, usual_gaps(token))


def without_gaps(token: str) -> str:
    """Punctuation as it is written. Any other token is left as it is."""
    found = _SPELLED_OUT.fullmatch(token)
    return found[2] if found else token
