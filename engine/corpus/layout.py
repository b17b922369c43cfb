"""Tells from a sample of a text how it is laid out: as prose, a play, verse or a list.

Every test but those for plays, verse and posts looks at the non-blank lines alone, so that blank lines
between units change nothing.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import mean, median
from typing import TypeVar

from engine.corpus import entries
from engine.corpus.scripts import is_ideograph, is_unspaced_letter

T = TypeVar("T")

#: The layouts in which one thought runs over several lines.
IN_PARAGRAPHS = ("prose", "play", "verse", "recipes", "tunes")

_SAMPLE_SIZE, _SAMPLE_PLACES = 48_000, 8  # characters, from so many places
_JUDGED_CHARACTERS = 5000

# Shares of the lines, or of the blocks. Each lies between what texts of the layout have and what others do.
_SOME, _MOST, _NEARLY_ALL = 0.2, 0.5, 0.8
_SPEECH_BLOCKS = 1 / 3  # the rest of a play may be stage directions
_CODE_LINES = 0.4  # comments and closing words look like prose
_ITEM_LINES = 0.7  # a list may have headings and notes
_PAUSED_LINES = 0.25  # lines of verse often end in a mark, and titles in a list seldom
_ENDED_ON_PURPOSE = 0.7  # wrapping seldom falls at the end of a sentence
_FULL_LINES, _NEAR_MARGIN = 0.55, 0.75  # on a page, so many lines reach so far towards the margin
_EVEN_CLAUSES = 0.6
_RUNNING_ON = 0.2  # of the characters
_TAGGED_POSTS = 0.25
_STATEMENT_LINES = 0.1  # even code in very short lines has its colons and braces

# Lengths.
_NARROWEST_PAGE, _LONG_LINE, _PARAGRAPH = 35, 100, 200  # characters
_LONGEST_SENTENCES = 600  # characters, on average, in even the most long-winded prose
_MOST_LINES_PER_SENTENCE = 10
_WORDS_IN_AN_ITEM = 2.2  # names of two words, and a few of three
_LONGEST_STANZA, _LONGEST_BLOCK = 12, 40  # lines
_LINE_OF_A_SONG, _LONGEST_POST = 50, 320  # characters
_FEW_BROKEN_LINES, _FEW_TOKENISED_LINES = 5, 10  # too few to tell by
_WORDS_PER_BARE_MARK = 100

_ENDS_SENTENCE = re.compile(r"[.!?…。！？।؟][\"'”’»«“」』)\]）_*]*$")
_HOLDS_SENTENCE_END = re.compile(r"[.!?।؟][\"'”’»«“)\]]*(?:\s|$)|[。！？]")
_SPEAKER = re.compile(r"[^\W\d][\w .'’-]{0,30}[:：]$|[A-Z][A-Z .'’-]{1,30}[.:](?:$| )")
#: A heading, a bullet or an item's number.
MARKED_ITEM = r"(?:#{1,6}|[-*+•]|\d{1,2}[.)]) "
_ITEM = re.compile(
    rf"{MARKED_ITEM}|\d+[.)、]\D|\[?\d[\d/.-]*[,T ]* ?\d?\d?:\d\d|[^\s:：，。]{{1,12}}(?:: |：)"
)
_CODE = re.compile(r"\w\([^)]*\)|\w\($| [-+*=!<>]?= |[{}]$|\);$|^(?:import|def|return|#include) ")
_BROKEN_OFF, _GOES_ON = re.compile(r" [^\W\d_]+,?$"), re.compile(r"[a-zß-öø-ÿā-ſά-ώа-џ]+[,.;:!?]? ")
_TAGGED = re.compile(r"(?<!\S)(?:[#@][^\W\d]|https?://)")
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


def detect(text: str) -> str:
    """The name of the layout, one of `reading.LAYOUTS`."""
    blocks = _blocks(text)
    lines = [line for block in blocks for line in block]
    if not lines:
        return "prose"
    if entries.are_tunes(lines):
        return "tunes"
    if entries.are_recipes(lines):
        return "recipes"
    if _is_play(blocks):
        return "play"
    if _has_wrapped_paragraphs(blocks, lines):
        return "prose"
    if _is_code(lines):
        return "code"
    if len(lines) > 2 and _share(lines, _ITEM.match) > _ITEM_LINES and _usual_length(lines) < _PARAGRAPH:
        return "lines"
    if _is_in_script(text, is_ideograph):
        return "list" if _is_metrical(lines) or not _is_punctuated(lines) else "prose"
    if _is_in_script(text, is_unspaced_letter):  # spaces part its clauses, and Thai has no full stop
        return "prose" if _usual_length(lines) > _NARROWEST_PAGE else "lines"
    if _are_items(lines):
        return "list"
    if _is_tokenised(lines):
        return "tokenised"
    ended = _share(lines, _ENDS_SENTENCE.search)
    if _are_posts(blocks, lines, ended):
        return "lines"
    if ended >= _NEARLY_ALL:
        return "prose"
    # Wrapping leaves lines that begin in the middle of a sentence; a poet gives each a capital.
    if _share(lines, _begins_with_capital) > _NEARLY_ALL and _usual_length(lines) < _LONG_LINE:
        return "verse" if _is_verse(blocks, lines) else "lines"
    if _are_lyrics(blocks, lines):
        return "verse"
    lines_are_whole = ended > _MOST or _usual_length(lines) > _LONG_LINE
    if _is_punctuated(lines) and (lines_are_whole or _fills_a_page(lines)):
        return "prose"
    return "lines"


def of_paragraphs(text: str) -> str:
    """For a document that marks its paragraphs. It is prose if most of it is, whatever its headings."""
    found = detect(text)
    lines = [line for block in _blocks(text) for line in block]
    in_sentences = sum(len(line) for line in lines if _HOLDS_SENTENCE_END.search(line))
    if (
        found in ("lines", "list", "code", "tokenised")
        and not _is_metrical(lines)
        and in_sentences > _MOST * sum(map(len, lines))
    ):
        return "prose"
    return found


def is_wrapped(text: str) -> bool:
    """Whether the line breaks inside paragraphs are an accident of the page's width."""
    broken = [line for block in _blocks(text) for line in block[:-1]]
    if not broken or _usual_length(broken) > _PARAGRAPH:
        return False
    return _share(broken, _ENDS_SENTENCE.search) < _ENDED_ON_PURPOSE and bool(
        _HOLDS_SENTENCE_END.search(text)
    )


def runs_on(text: str) -> bool:
    """Whether sentences often run on from a full line to the next, as on a printed page."""
    lines = [line for block in _blocks(text) for line in block]
    if _is_in_script(text, is_ideograph, _SOME):
        return _is_punctuated(lines) and not _is_metrical(lines)
    return bool(_HOLDS_SENTENCE_END.search(text)) and _share_running_on([lines]) > _RUNNING_ON / 2


def _has_wrapped_paragraphs(blocks: list[list[str]], lines: list[str]) -> bool:
    """As Markdown and LaTeX often do, among their tables, formulas and code."""
    paragraphs = [block for block in blocks if len(block) <= _LONGEST_BLOCK]
    is_punctuated = len(_HOLDS_SENTENCE_END.findall(" ".join(lines))) > len(lines) / _MOST_LINES_PER_SENTENCE
    in_paragraphs = sum(map(len, paragraphs)) > _MOST * len(lines) and len(paragraphs) > _FEW_BROKEN_LINES
    return (
        in_paragraphs
        and is_punctuated
        and _share_running_on(paragraphs) > _RUNNING_ON
        and not _is_tokenised(lines)
    )


def _share_running_on(blocks: list[list[str]]) -> float:
    """Of the characters, those in long lines that break off between two words of a sentence."""
    running_on = [
        line
        for block in blocks
        for line, after in pairwise(block)
        if len(line) > _NARROWEST_PAGE and _BROKEN_OFF.search(line[-30:]) and _GOES_ON.match(after)
    ]
    return sum(map(len, running_on)) / max(sum(len(line) for block in blocks for line in block), 1)


def _is_play(blocks: list[list[str]]) -> bool:
    """Whether many blocks are speeches: a speaker's name, with lines under it."""
    speeches = [block for block in blocks if 1 < len(block) <= 2 * _LONGEST_BLOCK]
    named = _share(speeches, lambda block: _SPEAKER.match(block[0]))
    return len(speeches) > max(1, len(blocks) * _SPEECH_BLOCKS) and named > _MOST


def _is_code(lines: list[str]) -> bool:
    """Formulas a line each, such as molecules, have brackets too, but they are items of a list."""
    if _are_items(lines) and _share(lines, lambda line: line[-1] in ";:,{}") < _STATEMENT_LINES:
        return False
    return len(lines) > 3 and _share(lines, _CODE.search) > _CODE_LINES


def _are_items(lines: list[str]) -> bool:
    return len(lines) > 1 and mean(len(line.split()) for line in lines) <= _WORDS_IN_AN_ITEM


def _is_verse(blocks: list[list[str]], lines: list[str]) -> bool:
    stanzas = [block for block in blocks if len(block) > 1]
    nearly_all_stanzas = len(stanzas) > max(2, _NEARLY_ALL * len(blocks))
    if nearly_all_stanzas and median(map(len, stanzas)) <= _LONGEST_STANZA:
        return True
    paused = _share(lines, lambda line: not line[-1].isalnum())
    return len(stanzas) > 1 and paused > _PAUSED_LINES


def _are_lyrics(blocks: list[list[str]], lines: list[str]) -> bool:
    """Whether short lines come in stanzas that end with no full stop, as no paragraph of prose does."""
    stanzas = [block for block in blocks if len(block) > 1]
    if len(stanzas) <= max(1, _MOST * len(blocks)) or _usual_length(lines) > _LINE_OF_A_SONG:
        return False
    unended = _share(stanzas, lambda stanza: not _ENDS_SENTENCE.search(stanza[-1]))
    return unended > _MOST and median(map(len, stanzas)) <= 2 * _LONGEST_STANZA


def _are_posts(blocks: list[list[str]], lines: list[str], ended: float) -> bool:
    """Whether each line is a short text of its own, which may well stop with no full stop."""
    has_paragraphs = 1 < len(blocks) < _NEARLY_ALL * len(lines) and len(lines) / len(blocks) < _LONGEST_STANZA
    is_short = _share(lines, lambda line: len(line) <= _LONGEST_POST) > 0.95
    if has_paragraphs or not is_short or len(lines) < _FEW_BROKEN_LINES:
        return False
    if _share(lines, _TAGGED.search) > _TAGGED_POSTS:
        return True
    unended = [line for line in lines if not _ENDS_SENTENCE.search(line)]
    has_headings = _usual_length(unended or lines) < _NARROWEST_PAGE < _usual_length(lines) / 2
    return (
        ended < _NEARLY_ALL
        and not has_headings
        and not _fills_a_page(lines)
        and len(blocks) in (1, len(lines))
    )


def _is_in_script(text: str, is_of_script: Callable[[str], bool], share: float = _MOST) -> bool:
    characters = "".join(text.split())[:_JUDGED_CHARACTERS]
    return _share(characters, is_of_script) > share


def _begins_with_capital(line: str) -> bool:
    return line.lstrip("\"'“‘([")[:1].isupper()


def _usual_length(lines: list[str]) -> float:
    return median(map(len, lines))


def _fills_a_page(lines: list[str]) -> bool:
    """Whether the lines that break off in the middle of a sentence all do so near one margin."""
    lengths = sorted(len(line) for line in lines if not _ENDS_SENTENCE.search(line) and not _ITEM.match(line))
    if len(lengths) < _FEW_BROKEN_LINES:
        return True
    margin = lengths[len(lengths) * 9 // 10]  # the 90th percentile, so that one long address does not set it
    near_margin = _share(lengths, lambda length: length > _NEAR_MARGIN * margin)
    return margin >= _NARROWEST_PAGE and near_margin > _FULL_LINES


def _blocks(text: str) -> list[list[str]]:
    """The runs of non-blank lines, stripped."""
    stripped = "\n".join(line.strip() for line in text.split("\n"))
    return [block.split("\n") for block in re.split(r"\n\n+", stripped.strip()) if block]


def _share(items: Iterable[T], test: Callable[[T], object]) -> float:
    results = [bool(test(item)) for item in items]
    return sum(results) / max(len(results), 1)


def _is_punctuated(lines: list[str]) -> bool:
    """Whether sentences end about as often as they do in prose."""
    text = " ".join(lines)
    return len(_HOLDS_SENTENCE_END.findall(text)) > max(
        len(text) / _LONGEST_SENTENCES, len(lines) / _MOST_LINES_PER_SENTENCE
    )


def _is_metrical(lines: list[str]) -> bool:
    """Whether clauses are as long as their neighbours, as in classical Chinese verse."""
    lengths = [len(clause) for line in lines for clause in _CLAUSE_END.split(line) if clause]
    return len(lines) > 1 and _share(pairwise(lengths), lambda pair: pair[0] == pair[1]) > _EVEN_CLAUSES


def _is_tokenised(lines: list[str]) -> bool:
    """Whether punctuation already stands apart from the words, or rare words are already <unk>."""
    words = " ".join(lines).split()
    attached = sum(len(word) > 1 and word[-1] in ",.!?" for word in words)
    prepared = sum(word in (",", ".", "<unk>") for word in words)
    return (
        prepared > max(2 * attached, len(words) / _WORDS_PER_BARE_MARK) and len(lines) >= _FEW_TOKENISED_LINES
    )
