"""Finds the markers that textbooks and training scripts put around each unit, such as <s> and </s>."""

import re

from engine.corpus.layout.measures import NEARLY_ALL
from engine.corpus.tokenisers.base import BREAK

_START = r"<s>|<S>|<bos>|<BOS>|<sos>|<SOS>|<\|startoftext\|>|<\|begin_of_text\|>"
_END = r"</s>|</S>|<eos>|<EOS>|<\|endoftext\|>|<\|end_of_text\|>"
_ANY = re.compile(f"{_START}|{_END}")
_AT_LINE_START = re.compile(rf"^[^\S\n]*(?:(?:{_START}|<\|endoftext\|>)[^\S\n]*)+", re.MULTILINE)
_AT_LINE_END = re.compile(rf"(?:(?:{_END})[^\S\n]*){{1,32}}$", re.MULTILINE)
_BETWEEN_UNITS = re.compile(rf"(?:{_END})[^\S\n]*(?:{_START})")
_ALONE = re.compile(rf"^[^\S\n]*(?:{_END})[^\S\n]*$", re.MULTILINE)
_FILLED_LINE = re.compile(r"\S.*")


def as_units(text: str) -> str | None:
    """The text without its markers, as records. None unless they stand at the edge of nearly every unit.

    A marker in the middle of a unit stays text.
    """
    markers = len(_ANY.findall(text)) if "<" in text and BREAK not in text else 0
    if markers < 2:
        return None
    cut = _AT_LINE_END.sub(BREAK, _AT_LINE_START.sub(BREAK, _BETWEEN_UNITS.sub(BREAK, text)))
    if len(_ANY.findall(cut)) > markers / 2:
        return None
    lines = _FILLED_LINE.findall(cut)
    if sum(BREAK in line for line in lines) >= NEARLY_ALL * len(lines):
        return cut.replace("\n", BREAK)
    if _parts_long_units(text):
        return cut + BREAK
    return None


def _parts_long_units(text: str) -> bool:
    """Whether the markers stand between units of several lines, and not around a few lines among many."""
    ends = len(re.findall(_END, text))
    if ends < 2:
        return False
    if len(_ALONE.findall(text)) >= NEARLY_ALL * ends:
        return True
    if re.search(_START, text):
        back_to_back = len(re.findall(rf"(?:{_END})\s*(?:{_START})", text))
        return back_to_back >= NEARLY_ALL * (ends - 1) and bool(_ANY.match(text.lstrip()))
    return bool(_AT_LINE_END.search(text.rstrip()[-40:].rpartition("\n")[2]))
