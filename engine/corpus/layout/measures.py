"""Measures of a text's lines, by which its layout is told: how they end, and how full they are."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import mean, median
from typing import TypeVar

from engine.corpus.languages import is_ideograph, is_unspaced_letter

T = TypeVar("T")

_SAMPLE_SIZE, _SAMPLE_PLACES = 48_000, 8  # characters, from so many places
_JUDGED_CHARACTERS = 5000

# Shares.
_SOME, MOST, NEARLY_ALL = 0.2, 0.5, 0.8
_ENDED_ON_PURPOSE = 0.7  # wrapping seldom falls at the end of a sentence
_FULL_LINES, _NEAR_MARGIN = 0.55, 0.75  # on a page, so many lines reach so far towards the margin
_EVEN_CLAUSES = 0.6
_FUNCTION_WORDS, _FUNCTION_WORDS_IN_METRE = 0.02, 0.06  # of the characters of verse
_RUNNING_ON = 0.1  # of the characters

# Lengths.
NARROWEST_PAGE, PARAGRAPH = 35, 200  # characters
_LONGEST_SENTENCES = 600  # characters, on average, in even the most long-winded prose
_MOST_LINES_PER_SENTENCE = 10
_IDEOGRAPHS_IN_A_WORD, _LETTERS_IN_A_WORD = 2.7, 7  # at most, on average
_LONGEST_CLAUSE = 7  # characters, in Chinese verse
FEW_BROKEN_LINES = 5  # too few to tell by

ENDS_SENTENCE = re.compile(r"[.!?…。！？।؟][\"'”’»«“」』)\]）_*]*$")
HOLDS_SENTENCE_END = re.compile(r"[.!?।؟][\"'”’»«“)\]]*(?:\s|$)|[。！？]|[.!?][一-鿿]")
#: A heading, a bullet or an item's number.
MARKED_ITEM = r"(?:#{1,6}|[-*+•]|\d{1,2}[.)]) "
ITEM = re.compile(
    rf"{MARKED_ITEM}|\d+[.)、]\D|\[?\d[\d/.-]*[,T ]* ?\d?\d?:\d\d|[^\s:：，。]{{1,12}}(?:: |：)"
)
_BROKEN_OFF, _GOES_ON = re.compile(r" [^\W\d_]+,?$"), re.compile(r"[a-zß-öø-ÿā-ſά-ώа-џ]+[,.;:!?]? ")
_CLAUSE_END = re.compile(r"[，。！？；、,.!?;\s]+")


def sample(texts: Sequence[str]) -> str:
    """A bounded sample, in whole lines where there are any, from places spread through the texts."""
    total = sum(map(len, texts))
    if total <= _SAMPLE_SIZE:
        return "\n\n".join(texts)
    stride = total // _SAMPLE_PLACES
    size = _SAMPLE_SIZE // _SAMPLE_PLACES
    pieces = []
    start = (stride - size) // 2
    for text in texts:
        while start < len(text):
            piece = text[start : start + size] if len(text) > size else text
            lines = piece.split("\n")
            pieces.append("\n".join(lines[1:-1]) if len(lines) > 4 else piece)
            start += stride
        start -= len(text)
    return "\n\n".join(pieces)


def blocks_of(text: str) -> list[list[str]]:
    """The runs of non-blank lines, stripped."""
    stripped = "\n".join(line.strip() for line in text.split("\n"))
    return [block.split("\n") for block in re.split(r"\n\n+", stripped.strip()) if block]


def share(items: Iterable[T], test: Callable[[T], object]) -> float:
    results = [bool(test(item)) for item in items]
    return sum(results) / max(len(results), 1)


def usual_length(lines: list[str]) -> float:
    return median(map(len, lines))


def is_in_script(text: str, is_of_script: Callable[[str], bool], least: float = MOST) -> bool:
    characters = "".join(text.split())[:_JUDGED_CHARACTERS]
    return share(characters, is_of_script) > least


def is_punctuated(lines: list[str]) -> bool:
    """Whether sentences end about as often as they do in prose."""
    text = " ".join(lines)
    return len(HOLDS_SENTENCE_END.findall(text)) > max(
        len(text) / _LONGEST_SENTENCES, len(lines) / _MOST_LINES_PER_SENTENCE
    )


def is_segmented(lines: list[str]) -> bool:
    """Whether a script that needs no spaces has them between its words, and not only its clauses."""
    words = " ".join(lines).split()
    for is_of_script, longest in (
        (is_ideograph, _IDEOGRAPHS_IN_A_WORD),
        (is_unspaced_letter, _LETTERS_IN_A_WORD),
    ):
        lengths = [len(word) for word in words[:_JUDGED_CHARACTERS] if is_of_script(word[0])]
        if len(lengths) > MOST * len(words[:_JUDGED_CHARACTERS]) and len(words) > 2 * len(lines):
            return mean(lengths) < longest
    return False


def clauses(lines: list[str]) -> list[str]:
    return [clause for line in lines for clause in _CLAUSE_END.split(line) if clause]


def is_metrical(lines: list[str]) -> bool:
    """Whether clauses come in pairs, as long as their neighbours, as in classical Chinese verse."""
    is_even = share(pairwise(map(len, clauses(lines))), lambda pair: pair[0] == pair[1]) > _EVEN_CLAUSES
    counts = (len(clauses([line])) for line in lines)
    return len(lines) > 1 and is_even and share(counts, lambda count: count == 1 or count % 2 == 0) > MOST


def is_chinese_verse(lines: list[str]) -> bool:
    """Shi or ci: short clauses, with hardly any of the function words of prose, and no digits or kana."""
    text = "".join(lines)
    if not is_in_script(text, is_ideograph) or usual_length(clauses(lines)) > _LONGEST_CLAUSE:
        return False
    most = _FUNCTION_WORDS_IN_METRE if is_metrical(lines) else _FUNCTION_WORDS
    return len(re.findall("[的了们們吗嗎这這你呢吧很曰之也而者其矣0-9ぁ-ゖ]", text)) < most * len(text)


def fills_a_page(lines: list[str], width: Callable[[str], int] = len) -> bool:
    """Whether the lines that break off in the middle of a sentence all do so near one margin."""
    lengths = sorted(width(line) for line in lines if not ENDS_SENTENCE.search(line) and not ITEM.match(line))
    if len(lengths) < FEW_BROKEN_LINES:
        return True
    margin = lengths[len(lengths) * 9 // 10]  # the 90th percentile, so that one long address does not set it
    near_margin = share(lengths, lambda length: length > _NEAR_MARGIN * margin)
    return margin >= NARROWEST_PAGE and near_margin > _FULL_LINES


def lines_running_on(blocks: list[list[str]]) -> list[str]:
    """The long lines that break off between two words of a sentence."""
    return [
        line
        for block in blocks
        for line, after in pairwise(block)
        if len(line) > NARROWEST_PAGE and _BROKEN_OFF.search(line[-30:]) and _GOES_ON.match(after)
    ]


def share_running_on(blocks: list[list[str]]) -> float:
    """Of the characters."""
    characters = sum(len(line) for block in blocks for line in block)
    return sum(map(len, lines_running_on(blocks))) / max(characters, 1)


def is_wrapped(text: str) -> bool:
    """Whether the line breaks inside paragraphs are an accident of the page's width."""
    broken = [line for block in blocks_of(text) for line in block[:-1]]
    if not broken or usual_length(broken) > PARAGRAPH:
        return False
    return share(broken, ENDS_SENTENCE.search) < _ENDED_ON_PURPOSE and bool(HOLDS_SENTENCE_END.search(text))


def runs_on(text: str) -> bool:
    """Whether sentences often run on from a full line to the next, as on a printed page."""
    lines = [line for block in blocks_of(text) for line in block]
    if is_in_script(text, is_ideograph, _SOME):
        return is_punctuated(lines) and not is_metrical(lines)
    return bool(HOLDS_SENTENCE_END.search(text)) and share_running_on([lines]) > _RUNNING_ON
