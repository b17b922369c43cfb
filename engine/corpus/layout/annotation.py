"""Annotation, known by its shape: a prefix on nearly every line, or a tag on nearly every token.

Each rule is a pattern to cut, and the evidence that a text must show before it is cut.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from engine.base.messages import ngettext
from engine.corpus.languages import is_ideograph
from engine.corpus.layout import measures
from engine.corpus.layout.measures import HOLDS_SENTENCE_END, MOST, share
from engine.corpus.plain_text import BREAK
from engine.corpus.tally import Category

# The dates and times that programs write before a line. None of these patterns has a group.
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
DATE = r"\d{1,4}(?:[\u200e\u200f]?[-/.年月년월] ?\d{1,4}){1,2}[.日일]?"
TIME = (
    r"(?:(?:[上下]午|午[前後]|오[전후]) ?)?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
)
_NEAR_DAY = "Today at|Yesterday at"  # not a message
_DAY = rf"(?:{DATE}|\d\d? {_MONTH}(?: \d{{4}})?|{_MONTH} \d\d?(?:, \d{{4}})?|{_NEAR_DAY})"
#: A time, with or without its day.
STAMP = rf"(?:{_DAY}[ ,T]{{1,2}})?{TIME}Z?"


Pattern = re.Pattern[str]
Lines = list[str]

# Shares of the lines or tokens. Headings, and lines that are wrapped, have no prefix.
_PREFIXED, _PREFIXED_IF_WRAPPED, _NEARLY_EVERY, _HEADINGS = 0.7, 0.2, 0.9, 0.03
_UNPUNCTUATED_VERSE = 0.3  # of the lines; with more, it is prose that was wrapped
_GLANCE = 200  # characters
_IDEOGRAPHS_AT_A_GLANCE = 0.03  # of those
_FEWEST, _MANY = 2, 20  # lines
_LONGEST_TAG, _SHORTEST_COUPLET, _SHORTEST_POEM = 3, 12, 20  # characters, usually


# The kinds of annotation. A model's scheme stores their ids.
_EMBEDDED_FILES = Category(
    "embedded file",  # not a message
    lambda n: ngettext("{count:,} embedded file", "{count:,} embedded files", n),
)
_RUBY = Category(
    "ruby annotation",  # not a message
    # Translators: a reading that is set beside a Japanese character.
    lambda n: ngettext("{count:,} ruby annotation", "{count:,} ruby annotations", n),
)
_HTML_TAGS = Category(
    "HTML tag",  # not a message
    lambda n: ngettext("{count:,} HTML tag", "{count:,} HTML tags", n),
)
_VERSE_NUMBERS = Category(
    "verse number",  # not a message
    lambda n: ngettext("{count:,} verse number", "{count:,} verse numbers", n),
)
# Translators: a part-of-speech tag, as in dog/NN.
_TAGS = Category("tag", lambda n: ngettext("{count:,} tag", "{count:,} tags", n))
_TIMESTAMPS = Category("timestamp", lambda n: ngettext("{count:,} timestamp", "{count:,} timestamps", n))
_SEPARATORS = Category("separator", lambda n: ngettext("{count:,} separator", "{count:,} separators", n))
_IDS = Category("id", lambda n: ngettext("{count:,} id", "{count:,} ids", n))
_TITLES = Category("title", lambda n: ngettext("{count:,} title", "{count:,} titles", n))
_POEM_HEADINGS = Category("heading", lambda n: ngettext("{count:,} heading", "{count:,} headings", n))


class Rule(NamedTuple):
    #: What to count each match as.
    category: Category
    pattern: str
    is_shown_by: Callable[[Pattern, Lines], bool]
    #: Something that a text must hold, which is far quicker to look for.
    sign: str = ""
    #: `BREAK` makes a record of all that stands between two matches.
    replacement: str = ""


def _begins_each_line(pattern: Pattern, lines: Lines, least: float = _PREFIXED) -> bool:
    """And leaves words. A prefix that is alone on its line stands for the next line too."""
    rests = [line[found.end() :] for line in lines if (found := pattern.match(line))]
    alone = rests.count("")
    with_words = alone + sum(any(map(str.isalpha, rest)) for rest in rests)
    leaves_words = with_words > MOST * len(rests) and alone <= MOST * len(lines)
    return len(rests) >= _FEWEST and len(rests) + alone >= least * len(lines) and leaves_words


def _counts_verses(pattern: Pattern, lines: Lines) -> bool:
    """Verses count up, which times and scores do not."""
    numbers = [int(found[1]) for found in map(pattern.match, lines) if found]
    least = _PREFIXED_IF_WRAPPED if len(numbers) > _MANY else _PREFIXED
    counting = share(pairwise(numbers), lambda pair: pair[1] == pair[0] + 1)
    return counting > MOST and _begins_each_line(pattern, lines, least)


def _counts_verses_of_chapters(pattern: Pattern, lines: Lines) -> bool:
    """Numbers alone are a list's, unless they begin again with each of several long chapters."""
    numbers = [int(found[1]) for found in map(pattern.match, lines) if found]
    has_chapters = numbers.count(1) > _FEWEST and max(numbers) > _MANY
    return has_chapters and _counts_verses(pattern, lines)


def _are_titles(pattern: Pattern, lines: Lines) -> bool:
    """Unlike a speaker's name, a title seldom comes back. Unlike a glossary's, its colon has no space."""
    found = [match for match in map(pattern.match, lines) if match]
    titles, rests = {match[0] for match in found}, [match.string[match.end() :] for match in found]
    is_by_a_program = share(titles, lambda title: ":" in title) > _NEARLY_EVERY
    distinct = len(found) * (MOST if is_by_a_program else _NEARLY_EVERY)
    if len(found) < max(_NEARLY_EVERY * len(lines), _FEWEST) or len(titles) < min(distinct, 2 * _MANY):
        return False
    if measures.is_chinese_verse(rests):
        return measures.usual_length(rests) >= (_SHORTEST_COUPLET if is_by_a_program else _SHORTEST_POEM)
    return len(titles) > _MANY and is_by_a_program and share(rests, HOLDS_SENTENCE_END.search) > _NEARLY_EVERY


def _head_poems(pattern: Pattern, lines: Lines) -> bool:
    """Whether a few lines with no punctuation stand above each poem, and are not in its metre."""
    text = "\n".join(lines)
    if not measures.is_in_script(text[:_GLANCE], is_ideograph, _IDEOGRAPHS_AT_A_GLANCE):
        return False
    headings, poems = pattern.findall(text), pattern.split(text)
    verse = "\n".join(poems).split()
    if len(headings) < max(_HEADINGS * len(lines), _FEWEST) or not measures.is_chinese_verse(verse):
        return False
    metre = measures.usual_length(measures.clauses(verse))
    is_in_metre = share("".join(headings).split(), lambda line: len(line) == metre) > MOST
    is_wrapped = share(verse, lambda line: line[-1].isalnum()) > _UNPUNCTUATED_VERSE
    return not is_in_metre and not is_wrapped and measures.usual_length(poems) >= _SHORTEST_POEM


def _ends_each_token(pattern: Pattern, lines: Lines) -> bool:
    """Tags are short or in capitals, unlike the ends of paths and of snake_case names."""
    text = " ".join(lines)
    tokens = text.split()
    fewest = max(_NEARLY_EVERY * len(tokens), 2 * len(lines), 2 * _FEWEST)
    if sum(map(text.count, _TAG_SIGNS)) < fewest:  # far quicker than the search
        return False
    tags = [found[-1].partition("(")[0] for found in map(pattern.findall, tokens) if found and found[-1]]
    if len(tags) < fewest:
        return False
    return median(map(len, tags)) <= _LONGEST_TAG or share(tags, str.isupper) > MOST


def _parts_words(pattern: Pattern, lines: Lines) -> bool:
    spaced = [pattern.sub(" ", line) for line in lines]
    return share(lines, pattern.search) > _NEARLY_EVERY and measures.is_segmented(spaced)


def _are_the_only_tags(pattern: Pattern, lines: Lines) -> bool:
    rest, cuts = pattern.subn("", "\n".join(lines))
    return cuts > len(re.findall("</?[a-z]|`", rest))


def _reads_kanji(pattern: Pattern, lines: Lines) -> bool:
    """The same brackets also stand around the titles of books, and around words that are stressed."""
    text = "\n".join(lines)
    readings = re.findall("[㐀-鿿々]《[ぁ-ヿ／″＼]+》", text)
    return len(readings) > max(MOST * text.count("《"), 1) or "［＃" in text


_TAG = r"(?<=\S){0}([^\s\d{0}\0][^\s{0}\0]{{0,59}})(?![^\s\0])"
#: These may be anywhere, in a record too.
_ANYWHERE = [
    Rule(
        _EMBEDDED_FILES,
        r"!\[[^\[\]\n]{0,200}\]\(data:[\w/+.-]+;base64,[\w+/=\n]*\)|data:[\w/+.-]+;base64,[\w+/=]{40,}",
        lambda pattern, lines: True,
        sign=";base64,",
    ),
    Rule(
        _RUBY,
        r"《[ぁ-ヿ／″＼ ]+》|｜(?=[^｜《\n\0]{1,30}《)|※?［＃[^［］\n\0]*］"
        r"|-{20,}\n【テキスト中に現れる記号について】(?:\n.*){1,40}?\n-{20,}|^底本：.*+(?:\n.*+){0,30}\Z",
        _reads_kanji,
        sign="《",
    ),
    # The People's Daily corpus also brackets a name of several words: [a/n b/n]nt, or ]/nt
    Rule(
        _TAGS,
        r"(?:/[a-z]+\])?" + _TAG.format("/") + r"|(?<!\S)\[(?=[^\s/]{1,30}/)",
        _ends_each_token,
        sign="/",
    ),
    *(Rule(_TAGS, _TAG.format(re.escape(sign)), _ends_each_token, sign) for sign in "_|#"),
    Rule(_TAGS, r"(?<=\S)\(([A-Za-z_]{1,20})\)(?![^\s\0])", _ends_each_token, sign="("),
    Rule(_TIMESTAMPS, f"<{STAMP}>", lambda pattern, lines: share(lines, pattern.search) > MOST, sign="<0"),
    # As IMDb's reviews and WikiExtractor's articles have them. A text about HTML has other tags too.
    Rule(_HTML_TAGS, r"(?:<br />)+|^</?doc\b.*>$", _are_the_only_tags, sign="<", replacement=" "),
    Rule(_SEPARATORS, r"/ ?", _parts_words, sign="/", replacement=" "),
    Rule(_SEPARATORS, r"\| ?", _parts_words, sign="|", replacement=" "),
]
_TAG_SIGNS = [rule.sign for rule in _ANYWHERE if rule.category is _TAGS]
#: A text of one line can show no prefix that is not expected, so it needs one of these to have annotation.
SIGNS = [rule.sign for rule in _ANYWHERE]
_VERSE = r"\d{1,3}[:：|](\d{1,3})[\])}]?(?:[ \t|\u3000]+|(?=[^\x00-\x7f]))"
#: Five digits, or three with a zero first. A short number alone may be a list's or a house's.
_ID = (
    r"(?a:(?!\d{3}\s|[1-9]\d{4}\s)"
    r"(?=[\w.#/-]{0,40}?(?:\d(?:[-_]?\d){4}|(?<![\d.])0\d\d))[\w.#/-]{3,60}+)(?<!\.)"
)
#: A title or an author. Verse has punctuation, or spaces between its clauses.
_HEADING = r"(?![一-鿿]{4,7}[ \u3000]+[一-鿿]{4}|[一-鿿] [一-鿿] [一-鿿])[^\n，。！？；,!?]{1,60}+(?<!\.)"
#: This may have punctuation inside it, if an author follows.
_LONG_TITLE = r"[ \t]*\n[ \t]*\n\s*+.{1,200}+(?<=[\w》）)])"
#: A record has none of these, since its table keeps such things in other columns.
_PREFIXES = [
    # Project Gutenberg's Bible begins some verses in the middle of a line.
    Rule(_VERSE_NUMBERS, r"(?:^|(?<=[a-z][.,:;?!] ))\d{1,3}:(\d{1,3})(?: |\n(?=[A-Z]))", _counts_verses),
    Rule(
        _VERSE_NUMBERS,
        rf"^[ \t]*[\[({{]?(?:(?:[1-3] ?)?[^\W\d]{{1,20}}(?: [^\W\d]{{1,20}}){{0,2}}\.? ?)?{_VERSE}",
        _counts_verses,
    ),
    Rule(_VERSE_NUMBERS, r"^[ \t]*(\d{1,3}) +(?=\D)", _counts_verses_of_chapters),
    Rule(
        _TIMESTAMPS,
        rf"^[ \t]*(?:(?:[\[(]{STAMP}(?: --> {STAMP})?[\])]|(?:{STAMP}|(?=\S{{8}}){DATE}(?! [a-z])):?(?!\S))"
        r"[ \t]*(?:[-–—|] +)?)+"
        r"|^\[[a-z_]{2,8}:.*\][ \t]*$",  # LRC names the song so
        _begins_each_line,
        replacement=BREAK,
    ),
    Rule(_IDS, rf"^(?:(?:__label__\S+ +)+|(?!{DATE}\s){_ID}[ \t|]+(?!\s|{_ID}))", _begins_each_line),
    Rule(
        _TITLES,
        r"^(?:[^\n:：]{1,200}:(?::(?:[^\n:]{1,20}::)?| (?=[^\x00-\x7f]))?(?![\s\d/])"
        r"|[^\n:：，。！？]{1,40}：)",
        _are_titles,
    ),
    Rule(
        _POEM_HEADINGS,
        rf"(?:\A|(?<=[。！？.!?”)）]))(?:{_LONG_TITLE})?"
        rf"(?:(?:\A|[ \t]*\n)\s*+{_HEADING}(?=\n)){{1,3}}\s*+(?=.*[，。,])",
        _head_poems,
        replacement=BREAK,
    ),
]


class Annotation(NamedTuple):
    rule: Rule
    pattern: Pattern
    #: The layout that it shows, if any: tagged text is tokenised, and lines with a prefix are separate.
    layout: str | None


def find(text: str, expected: Collection[str] = ()) -> Iterator[Annotation]:
    """Each kind that the text has, in the order to cut them. An `expected` one needs fewer lines."""
    sample = measures.sample([text]).replace(BREAK, "\n")
    lines = list(filter(None, map(str.rstrip, sample.split("\n"))))
    may_have_prefixes = BREAK not in text and (len(lines) >= _FEWEST or expected)
    for rule in [*_ANYWHERE, *_PREFIXES] if may_have_prefixes else _ANYWHERE:
        if rule.sign not in text:
            continue
        pattern = re.compile(rule.pattern, re.MULTILINE)
        prefixed = share(lines, pattern.match) if rule in _PREFIXES else 0
        is_expected = rule.category.id in expected and (
            prefixed >= _NEARLY_EVERY or rule.is_shown_by(pattern, lines * _FEWEST)
        )
        if is_expected or rule.is_shown_by(pattern, lines):
            if prefixed == 1:  # so no entry goes on for a second line
                rule = rule._replace(replacement="")
            shown = "tokenised" if rule.category is _TAGS else "lines" if prefixed >= _PREFIXED else None
            yield Annotation(rule, pattern, shown)
            lines = [rest for line in lines if (rest := pattern.sub(rule.replacement, line).strip(" \0"))]
            if rule.replacement == BREAK:
                break
