"""Tells from a sample of a text how it is laid out: as prose, a play, verse or a list.

Every test but those for plays, verse and posts looks at the non-blank lines alone, so that blank lines
between sequences change nothing.
"""

import re
from statistics import mean, median

from engine.corpus.languages import count_non_ascii, is_ideograph, is_unspaced_letter
from engine.corpus.layout import entries
from engine.corpus.layout.measures import (
    ENDS_SENTENCE,
    FEW_BROKEN_LINES,
    HOLDS_SENTENCE_END,
    ITEM,
    MOST,
    NARROWEST_PAGE,
    NEARLY_ALL,
    PARAGRAPH,
    blocks_of,
    fills_a_page,
    is_chinese_verse,
    is_in_script,
    is_metrical,
    is_punctuated,
    is_segmented,
    lines_running_on,
    share,
    share_running_on,
    usual_length,
)

#: The layouts in which one thought runs over several lines.
IN_PARAGRAPHS = ("prose", "play", "verse", "poems", "recipes", "tunes")

# Shares of the lines, or of the blocks. Each lies between what texts of the layout have and what others do.
_SPEECH_BLOCKS = 1 / 3  # the rest of a play may be stage directions
_CODE_LINES = 0.4  # comments and closing words look like prose
_ITEM_LINES = 0.7  # a list may have headings and notes
_PAUSED_LINES = 0.25  # lines of verse often end in punctuation, and titles in a list seldom
_RUNNING_ON = 0.2  # of the characters
_TAGGED_POSTS = 0.25  # with a hashtag, a mention or a link
_UNENDED_LINES = 0.25
_STATEMENT_LINES = 0.1  # even code in very short lines has its colons and braces

# Lengths.
_LONG_LINE = 100  # characters
_WORDS_IN_AN_ITEM = 2.2  # names of two words, and a few of three
_LONGEST_STANZA, _LONGEST_BLOCK = 12, 40  # lines
_LINE_OF_A_SONG, _LONGEST_POST = 50, 320  # characters
_FEW_TOKENISED_LINES = 10  # with fewer, nearly each must show it
_WORDS_PER_BARE_STOP = 100

_SPEAKER = re.compile(r"[^\W\d][\w .'’-]{0,30}[:：]$|[A-Z][A-Z .'’-]{1,30}[.:](?:$| )")
_CODE = re.compile(r"\w\([^)]*\)|\w\($| [-+*=!<>]?= |[{}]$|\);$|^(?:import|def|return|#include) ")
_STATEMENT = re.compile(r"^(?:import|def|class|return|#include|#define)\b|^[\w.$]+ = |\)[:;]$|^\"{3}")
_SUNG = re.compile(r"(?:[^\W_]|[ ,.!?'’\"“”()\[\]…—-])+")
_STOPS = ",.،।॥։።"  # unlike ! and ?, no language sets these apart
_TAGGED = re.compile(r"(?<!\S)(?:[#@][^\W\d]|https?://)")


def detect(text: str) -> str:
    """The name of the layout, one of `reading.LAYOUTS`."""
    blocks = blocks_of(text)
    lines = [line for block in blocks for line in block]
    if not lines:
        return "prose"
    if entries.are_tunes(lines):
        return "tunes"
    if entries.are_recipes(text):
        return "recipes"
    if _is_play(blocks):
        return "play"
    if _is_code(lines):
        return "code"
    if _has_wrapped_paragraphs(blocks, lines):
        return "prose"
    if len(lines) > 2 and share(lines, ITEM.match) > _ITEM_LINES and usual_length(lines) < PARAGRAPH:
        return "lines"
    if is_in_script(text, is_ideograph):
        return _of_chinese(blocks, lines)
    if is_in_script(text, is_unspaced_letter):  # spaces part its clauses, and Thai has no full stop
        if is_segmented(lines):
            return "tokenised"
        return "prose" if usual_length(lines) > NARROWEST_PAGE else "lines"
    if _are_items(lines):
        return "list"
    if _is_tokenised(lines):
        return "tokenised"
    ended = share(lines, ENDS_SENTENCE.search)
    if _are_posts(blocks, lines, ended):
        return "lines"
    if ended >= NEARLY_ALL:
        return "prose"
    # Wrapping leaves lines that begin in the middle of a sentence; a poet gives each a capital.
    if share(lines, _begins_with_capital) > NEARLY_ALL and usual_length(lines) < _LONG_LINE:
        return "verse" if _is_verse(blocks, lines) else "lines"
    if _are_lyrics(blocks, lines):
        return "verse"
    lines_are_whole = ended > MOST or usual_length(lines) > _LONG_LINE
    if is_punctuated(lines) and (lines_are_whole or fills_a_page(lines)):
        return "prose"
    return "lines"


def of_paragraphs(text: str) -> str:
    """For a document that marks its paragraphs. It is prose if most of it is, whatever its headings."""
    found = detect(text)
    lines = [line for block in blocks_of(text) for line in block]
    in_sentences = sum(len(line) for line in lines if HOLDS_SENTENCE_END.search(line))
    is_mostly_sentences = in_sentences > MOST * sum(map(len, lines)) and not is_metrical(lines)
    if found not in (*IN_PARAGRAPHS, "tokenised") and is_mostly_sentences:
        return "prose"
    return found


def _of_chinese(blocks: list[list[str]], lines: list[str]) -> str:
    if is_segmented(lines):
        return "tokenised"
    is_list = is_metrical(lines) or not is_punctuated(lines) or is_chinese_verse(lines)
    # Lines that do not stop at one margin are not wrapped, so they must not be joined.
    unended = [line for block in blocks for line in block[:-1] if not ENDS_SENTENCE.search(line)]
    are_apart = len(unended) > _UNENDED_LINES * len(lines) and (
        median(map(_columns, unended)) < NARROWEST_PAGE or not fills_a_page(unended, _columns)
    )
    stanzas = [len(block) for block in blocks if len(block) > 1]
    in_stanzas = len(stanzas) > max(1, MOST * len(blocks)) and median(stanzas) <= 2 * _LONGEST_STANZA
    if in_stanzas and (is_list or (are_apart and max(map(len, lines)) < NARROWEST_PAGE)):
        return "poems"
    return "list" if is_list else "lines" if are_apart else "prose"


def _columns(line: str) -> int:
    """A Chinese character takes two."""
    return len(line) + count_non_ascii(line)


def _has_wrapped_paragraphs(blocks: list[list[str]], lines: list[str]) -> bool:
    """As Markdown and LaTeX often do, among their tables, formulas and code."""
    paragraphs = [block for block in blocks if len(block) <= _LONGEST_BLOCK]
    if len(paragraphs) <= FEW_BROKEN_LINES or sum(map(len, paragraphs)) <= MOST * len(lines):
        return False
    if share(lines, _STATEMENT.search) > _STATEMENT_LINES or _is_tokenised(lines):  # long comments in code
        return False
    return is_punctuated(lines) and share_running_on(paragraphs) > _RUNNING_ON


def _is_play(blocks: list[list[str]]) -> bool:
    """Whether many blocks are speeches: a speaker's name, with lines under it."""
    speeches = [block for block in blocks if 1 < len(block) <= 2 * _LONGEST_BLOCK]
    named = share(speeches, lambda block: _SPEAKER.match(block[0]))
    return len(speeches) > max(1, len(blocks) * _SPEECH_BLOCKS) and named > MOST


def _is_code(lines: list[str]) -> bool:
    """Formulas a line each, such as molecules, have brackets too, but they are items of a list."""
    if _are_items(lines) and share(lines, lambda line: line[-1] in ";:,{}") < _STATEMENT_LINES:
        return False
    return len(lines) > 3 and share(lines, _CODE.search) > _CODE_LINES


def _are_items(lines: list[str]) -> bool:
    return len(lines) > 1 and mean(len(line.split()) for line in lines) <= _WORDS_IN_AN_ITEM


def _is_verse(blocks: list[list[str]], lines: list[str]) -> bool:
    stanzas = [block for block in blocks if len(block) > 1]
    nearly_all_stanzas = len(stanzas) > max(2, NEARLY_ALL * len(blocks))
    if nearly_all_stanzas and median(map(len, stanzas)) <= _LONGEST_STANZA:
        return True
    paused = share(lines, lambda line: not line[-1].isalnum())
    return len(stanzas) > 1 and paused > _PAUSED_LINES


def _are_lyrics(blocks: list[list[str]], lines: list[str]) -> bool:
    """Whether short lines come in stanzas that end with no full stop, as no paragraph of prose does."""
    stanzas = [block for block in blocks if len(block) > 1]
    if len(stanzas) <= max(1, MOST * len(blocks)) or usual_length(lines) > _LINE_OF_A_SONG:
        return False
    if share(lines, _SUNG.fullmatch) < NEARLY_ALL or share(lines, _CODE.search) > _STATEMENT_LINES:
        return False
    unended = share(stanzas, lambda stanza: not ENDS_SENTENCE.search(stanza[-1]))
    return unended > MOST and median(map(len, stanzas)) <= 2 * _LONGEST_STANZA


def _are_posts(blocks: list[list[str]], lines: list[str], ended: float) -> bool:
    """Whether each line is a short text of its own, which may well stop with no full stop."""
    has_paragraphs = 1 < len(blocks) < NEARLY_ALL * len(lines) and len(lines) / len(blocks) < _LONGEST_STANZA
    is_short = share(lines, lambda line: len(line) <= _LONGEST_POST) > 0.95
    if has_paragraphs or not is_short or len(lines) < FEW_BROKEN_LINES:
        return False
    if share(lines, _TAGGED.search) > _TAGGED_POSTS:
        return True
    running_on = lines_running_on(blocks)
    if len(running_on) >= max(FEW_BROKEN_LINES, len(lines) / 20) and fills_a_page(running_on):
        return False
    unended = [line for line in lines if not ENDS_SENTENCE.search(line)]
    has_headings = usual_length(unended or lines) < NARROWEST_PAGE < usual_length(lines) / 2
    is_evenly_parted = len(blocks) in (1, len(lines))
    return is_evenly_parted and ended < NEARLY_ALL and not has_headings and not fills_a_page(lines)


def _begins_with_capital(line: str) -> bool:
    return line.lstrip("\"'“‘([")[:1].isupper()


def _is_tokenised(lines: list[str]) -> bool:
    """Whether punctuation already stands apart from the words, or rare words are already <unk>."""
    words = " ".join(lines).split()
    attached = sum(len(word) > 1 and word[-1] in f"{_STOPS}!?" for word in words)
    prepared = sum(word in (*_STOPS, "<unk>") for word in words)
    is_enough = len(lines) >= _FEW_TOKENISED_LINES or prepared > max(2, MOST * len(lines))
    return prepared > max(2 * attached, len(words) / _WORDS_PER_BARE_STOP) and is_enough
