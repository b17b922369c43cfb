"""Tells from a sample of a text how it is laid out: as prose, a play, verse or a list.

Every test but those for plays and verse looks at the non-blank lines alone, so that blank lines
between units change nothing.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import mean, median
from typing import TypeVar

from engine.corpus.tokens import is_ideograph

T = TypeVar("T")

_SAMPLE_SIZE, _SAMPLE_PLACES = 48_000, 8
_ENDS_SENTENCE = re.compile(r"[.!?…。！？।؟][\"'”’»«“」』)\]）_*]*$")
_HOLDS_SENTENCE_END = re.compile(r"[.!?।؟][\"'”’»«“)\]]*(?:\s|$)|[。！？]")
_SPEAKER = re.compile(r"[^\W\d][\w .'’-]{0,30}[:：]$|[A-Z][A-Z .'’-]{1,30}[.:](?:$| )")
#: A heading, a bullet or an item's number.
MARKED_ITEM = r"(?:#{1,6}|[-*+•]|\d{1,2}[.)]) "
_ITEM = re.compile(
    rf"{MARKED_ITEM}|\d+[.)、]\D|\[?\d[\d/.-]*[,T ]* ?\d?\d?:\d\d|[^\s:：，。]{{1,12}}(?:: |：)"
)
_CODE = re.compile(r"\w\([^)]*\)|\w\($| [-+*=!<>]?= |[{}]$|\);$|^(?:import|def|return|#include) ")
_CLAUSE_END = re.compile(r"[，。！？；、,.!?;\s]+")


def sample(texts: Sequence[str]) -> str:
    """A bounded sample, in whole lines where there are any, from places spread through the texts."""
    total = sum(map(len, texts))
    if total <= _SAMPLE_SIZE:
        return "\n\n".join(texts)
    pieces, stride, size = [], total // _SAMPLE_PLACES, _SAMPLE_SIZE // _SAMPLE_PLACES
    start = (stride - size) // 2
    for text in texts:
        while start < len(text):
            piece = text[start : start + size] if len(text) > size else text
            lines = piece.split("\n")
            pieces.append("\n".join(lines[1:-1]) if len(lines) > 4 else piece)
            start += stride
        start -= len(text)
    return "\n\n".join(pieces)


def detect(text: str) -> str:
    """The name of the layout, one of `reading.LAYOUTS`."""
    blocks = _blocks(text)
    lines = [line for block in blocks for line in block]
    if not lines:
        return "prose"
    stanzas = [block for block in blocks if len(block) > 1]
    spoken = _share(stanzas, lambda block: _SPEAKER.match(block[0]))
    if len(stanzas) > max(1, len(blocks) / 3) and spoken > 0.5:
        return "play"
    if len(lines) > 3 and _share(lines, _CODE.search) > 0.4:
        return "code"
    if len(lines) > 2 and _share(lines, _ITEM.match) > 0.7 and median(map(len, lines)) < 200:
        return "lines"
    if _share("".join(text.split())[:5000], is_ideograph) > 0.5:
        return "list" if _is_metrical(lines) or not _is_punctuated(lines) else "prose"
    if len(lines) > 1 and mean(len(line.split()) for line in lines) <= 2.2:
        return "list"
    if _is_tokenised(lines):
        return "tokenised"
    if _share(lines, _ENDS_SENTENCE.search) >= 0.8:
        return "prose"
    # Wrapping leaves lines that begin in the middle of a sentence; a poet gives each a capital.
    capitals = _share(lines, lambda line: line.lstrip("\"'“‘([")[:1].isupper())
    if capitals > 0.8 and median(map(len, lines)) < 100:
        paused = _share(lines, lambda line: not line[-1].isalnum()) > 0.25
        regular = len(stanzas) > max(2, 0.8 * len(blocks)) and median(map(len, stanzas)) <= 12
        return "verse" if regular or (len(stanzas) > 1 and paused) else "lines"
    ended = _share(lines, _ENDS_SENTENCE.search) > 0.5 or median(map(len, lines)) > 100
    return "prose" if _is_punctuated(lines) and (ended or _fills_a_page(lines)) else "lines"


def is_wrapped(text: str) -> bool:
    """Whether the line breaks inside paragraphs are an accident of the page's width."""
    broken = [line for block in _blocks(text) for line in block[:-1]]
    if not broken or median(map(len, broken)) > 200:
        return False
    return _share(broken, _ENDS_SENTENCE.search) < 0.7 and bool(_HOLDS_SENTENCE_END.search(text))


def _fills_a_page(lines: list[str]) -> bool:
    """Whether the lines that break off in the middle of a sentence all do so near one margin."""
    lengths = sorted(len(line) for line in lines if not _ENDS_SENTENCE.search(line) and not _ITEM.match(line))
    if len(lengths) < 5:
        return True
    margin = lengths[len(lengths) * 9 // 10]
    return margin >= 35 and _share(lengths, lambda length: length > 0.75 * margin) > 0.55


def _blocks(text: str) -> list[list[str]]:
    """The runs of non-blank lines, stripped."""
    stripped = "\n".join(line.strip() for line in text.split("\n"))
    return [block.split("\n") for block in re.split(r"\n\n+", stripped.strip()) if block]


def _share(items: Iterable[T], test: Callable[[T], object]) -> float:
    results = [bool(test(item)) for item in items]
    return sum(results) / max(len(results), 1)


def _is_punctuated(lines: list[str]) -> bool:
    """Whether sentences end about as often as they do in even the most long-winded prose."""
    text = " ".join(lines)
    return len(_HOLDS_SENTENCE_END.findall(text)) > max(len(text) / 600, len(lines) / 10)


def _is_metrical(lines: list[str]) -> bool:
    """Whether clauses are as long as their neighbours, as in classical Chinese verse."""
    lengths = [len(clause) for line in lines for clause in _CLAUSE_END.split(line) if clause]
    return len(lines) > 1 and _share(pairwise(lengths), lambda pair: pair[0] == pair[1]) > 0.6


def _is_tokenised(lines: list[str]) -> bool:
    """Whether punctuation already stands apart from the words, or rare words are already <unk>."""
    words = " ".join(lines).split()
    attached = sum(len(word) > 1 and word[-1] in ",.!?" for word in words)
    prepared = sum(word in (",", ".", "<unk>") for word in words)
    return prepared > max(2 * attached, len(words) / 100) and len(lines) >= 10
