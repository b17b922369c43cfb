"""Annotation, known by its shape: a prefix on nearly every line, or a tag on nearly every token.

Each rule is a pattern to cut, and the evidence that a text must show before it is cut.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from engine.corpus import measures
from engine.corpus.measures import HOLDS_SENTENCE_END, MOST, share
from engine.corpus.scripts import is_ideograph
from engine.corpus.timestamps import DATE, STAMP
from engine.corpus.tokenisers.base import BREAK

Pattern = re.Pattern[str]
Lines = list[str]

# Shares of the lines or tokens. Headings, and lines that are wrapped, have no prefix.
_PREFIXED, _PREFIXED_IF_WRAPPED, _NEARLY_EVERY, _TITLES = 0.7, 0.2, 0.9, 0.1
_FEWEST, _MANY = 2, 20  # lines
_LONGEST_TAG, _SHORTEST_COUPLET = 3, 12  # characters, on average


class Rule(NamedTuple):
    #: What to call each match.
    noun: str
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
    if len(found) < max(_NEARLY_EVERY * len(lines), _FEWEST) or len(titles) < min(len(found) / 2, 2 * _MANY):
        return False
    if _is_chinese_verse(rests):
        return measures.usual_length(rests) >= _SHORTEST_COUPLET
    is_by_a_program = share(titles, lambda title: title.endswith(":")) > _NEARLY_EVERY
    return len(titles) > _MANY and is_by_a_program and share(rests, HOLDS_SENTENCE_END.search) > _NEARLY_EVERY


def _head_poems(pattern: Pattern, lines: Lines) -> bool:
    """Whether lines with no punctuation and no metre stand between lines that have both."""
    heads = [line for line in lines if pattern.match(line)]
    verse = [line for line in lines if not pattern.match(line)]
    if len(heads) < max(_TITLES * len(lines), _FEWEST) or not _is_chinese_verse(verse):
        return False
    metre = measures.usual_length(measures.clauses(verse))
    return share(heads, lambda line: len(line) in (metre, 2 * metre + 1)) < MOST


def _is_chinese_verse(lines: Lines) -> bool:
    return measures.is_in_script("".join(lines), is_ideograph) and measures.is_metrical(lines)


def _ends_each_token(pattern: Pattern, lines: Lines) -> bool:
    """Tags are short or in capitals, unlike the ends of paths and of snake_case names."""
    tokens = " ".join(lines).split()
    tags = [found[-1].partition("(")[0] for found in map(pattern.findall, tokens) if found and found[-1]]
    if len(tags) < max(_NEARLY_EVERY * len(tokens), 2 * len(lines), 2 * _FEWEST):
        return False
    return mean(map(len, tags)) <= _LONGEST_TAG or share(tags, str.isupper) > MOST


def _parts_words(pattern: Pattern, lines: Lines) -> bool:
    spaced = [pattern.sub(" ", line) for line in lines]
    return share(lines, pattern.search) > _NEARLY_EVERY and measures.is_segmented(spaced)


def _reads_kanji(pattern: Pattern, lines: Lines) -> bool:
    """Chinese has the same brackets, around the titles of books."""
    text = "\n".join(lines)
    return len(re.findall("《[ぁ-ヿ／″＼]+》", text)) > max(MOST * text.count("《"), 1) or "［＃" in text


_TAG = r"(?<=\S){0}([^\s\d{0}\0][^\s{0}\0]{{0,59}})(?![^\s\0])"
#: These may be anywhere, in a record too.
_ANYWHERE = [
    Rule(
        "embedded file",
        r"!\[[^\[\]\n]{0,200}\]\(data:[\w/+.-]+;base64,[\w+/=\n]*\)|data:[\w/+.-]+;base64,[\w+/=]{40,}",
        lambda pattern, lines: True,
        sign=";base64,",
    ),
    Rule(
        "ruby annotation",
        r"《[ぁ-ヿ／″＼ ]+》|｜(?=[^｜《\n\0]{1,30}《)|※?［＃[^［］\n\0]*］"
        r"|-{20,}\n【テキスト中に現れる記号について】(?:\n.*){1,40}?\n-{20,}|^底本：(?:.*\n?){1,30}\Z",
        _reads_kanji,
        sign="《",
    ),
    # The People's Daily corpus also brackets a name of several words: [a/n b/n]nt
    Rule("tag", _TAG.format("/") + r"|(?<!\S)\[(?=[^\s/]{1,30}/)", _ends_each_token, sign="/"),
    Rule("tag", _TAG.format("_"), _ends_each_token, sign="_"),
    Rule("tag", _TAG.format(r"\|"), _ends_each_token, sign="|"),
    Rule("timestamp", f"<{STAMP}>", lambda pattern, lines: share(lines, pattern.search) > MOST, sign="<0"),
    Rule("separator", r"/ ?", _parts_words, sign="/", replacement=" "),
    Rule("separator", r"\| ?", _parts_words, sign="|", replacement=" "),
]
_VERSE = r"\d{1,3}[:：|](\d{1,3})[\])}]?(?:[ \t|\u3000]+|(?=[^\x00-\x7f]))"
_ID = r"(?a:(?=[\w.#/-]{0,40}?(?:\d(?:[-_]?\d){4}|(?<![\d.])0\d\d))[\w.#/-]{3,60}+)(?<!\.)"
#: A record has none of these, since its table keeps such things in other columns.
_PREFIXES = [
    # Project Gutenberg's Bible begins some verses in the middle of a line.
    Rule("verse number", r"(?:^|(?<=[a-z][.,:;?!] ))\d{1,3}:(\d{1,3})(?: |\n(?=[A-Z]))", _counts_verses),
    Rule(
        "verse number",
        rf"^[ \t]*[\[({{]?(?:(?:[1-3] ?)?[^\W\d]{{1,20}}(?: [^\W\d]{{1,20}}){{0,2}}\.? ?)?{_VERSE}",
        _counts_verses,
    ),
    Rule("verse number", r"^[ \t]*(\d{1,3}) +(?=\D)", _counts_verses_of_chapters),
    Rule(
        "timestamp",
        rf"^[ \t]*(?:(?:[\[(]{STAMP}[\])]|(?:{STAMP}|(?=\S{{8}}){DATE}):?(?!\S))[ \t]*(?:[-–—|] +)?)+"
        r"|^\[[a-z_]{2,8}:.*\]$",  # LRC names the song so
        _begins_each_line,
        replacement=BREAK,
    ),
    Rule("id", rf"^(?:(?:__label__\S+ +)+|{_ID}[ \t|]+(?!\s|{_ID}))", _begins_each_line),
    Rule(
        "title",
        r"^(?:[^\n:：]{1,200}:(?::(?:[^\n:]{1,20}::)?| (?=[^\x00-\x7f]))?(?![\s\d/])"
        r"|[^\n:：，。！？]{1,40}：)",
        _are_titles,
    ),
    Rule("heading", r"^[^\n，。！？；,.!?]{1,60}$", _head_poems, sign="。"),
]


class Annotation(NamedTuple):
    rule: Rule
    pattern: Pattern
    #: The layout that it shows, if any: tagged text is tokenised, and lines with a prefix are separate.
    layout: str | None


def find(text: str) -> Iterator[Annotation]:
    """Each kind that the text has, in the order in which to cut them."""
    sample = measures.sample([text]).replace(BREAK, "\n")
    lines = list(filter(None, map(str.rstrip, sample.split("\n"))))
    for rule in _ANYWHERE if BREAK in text else [*_ANYWHERE, *_PREFIXES]:
        if rule.sign in text and rule.is_shown_by(pattern := re.compile(rule.pattern, re.MULTILINE), lines):
            prefixed = share(lines, pattern.match) if rule in _PREFIXES else 0
            if prefixed == 1:  # so no entry goes on for a second line
                rule = rule._replace(replacement="")
            shown = "tokenised" if rule.noun == "tag" else "lines" if prefixed >= _PREFIXED else None
            yield Annotation(rule, pattern, shown)
            lines = [rest for line in lines if (rest := pattern.sub(rule.replacement, line).strip(" \0"))]
            if rule.replacement == BREAK:
                break
