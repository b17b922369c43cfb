"""Tables and chats: finds the column that holds the text, and keeps one speaker's records if asked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine.base.errors import Option, Undecided, UserError
from engine.base.formatting import listed
from engine.base.hints import Fix, Hint
from engine.base.messages import Message, _, ngettext
from engine.corpus.formats.content import Content
from engine.corpus.plain_text import BREAK, clean
from engine.corpus.reading import Selection
from engine.corpus.tally import BeforeAndAfter, Category, Item

#: What a column of text is often called, and one of speakers, the likeliest first. See `plain_name`.
TEXT_NAMES = """
    fulltext text content contents message body tweet tweettext post comment commenttext review reviewtext
    caption lyrics sentence utterance dialogue dialog line quote poem story msg value parts smiles
    paragraphs steps directions strcontent
""".split()  # noqa: SIM905  # not a message
SPEAKER_NAMES = """
    speaker from author sender sendername username screenname user role character artist handle person
    who name
""".split()  # noqa: SIM905  # not a message

_JUDGED_VALUES = 2000
_CLEARLY_MORE = 3  # times the words of any other column
_LEAST_SHARE = 0.1  # of the wordiest column's words, for a column to win by its name
_CODE_WEIGHT = 0.05  # of a letter in an id, a date or an address
_EXAMPLE = 60  # characters
_TAG = re.compile(r"</?(?:a|b|i|u|p|br|em|strong|span|div)(?: [a-z-]+=[^<>]{1,500})? ?/?>")
_LINE_BREAK_TAG = re.compile(r"<br ?/?>|</p>")
_WECHAT_XML = re.compile(
    r"\s*(?:\w+:\s*)?(?:<\?xml[^>]*>\s*)?<(?:msg|sysmsg|revokemsg|voip\w+)\b[^>]*>.*>\s*\Z", re.S
)
_ASSISTANTS = {("assistant",), ("gpt",)}
_IN_HTML = 0.1  # of the records

#: A person's names, such as a nickname and an account. Empty if the file does not say.
Speaker = tuple[str, ...]


NOTICES = Category(
    "notice that the chat wrote itself",  # not a message
    lambda n: ngettext(
        "{count:,} notice that the chat wrote itself", "{count:,} notices that the chat wrote itself", n
    ),
)
_RECORDS = Category("record", lambda n: ngettext("{count:,} record", "{count:,} records", n))
_EMPTY_RECORDS = Category(
    "record with no text",  # not a message
    lambda n: ngettext("{count:,} record with no text", "{count:,} records with no text", n),
)
_RECORDS_BY_OTHERS = Category(
    "record by others",  # not a message
    lambda n: ngettext("{count:,} record by others", "{count:,} records by others", n),
)


class RecordCategories(NamedTuple):
    """What a format's records count as: those taken, those with no text, and those by other speakers."""

    taken: Category
    empty: Category
    by_others: Category = _RECORDS_BY_OTHERS


@dataclass
class Column:
    #: In JSON, the keys that lead to it, with dots between.
    name: str
    texts: list[str] = field(default_factory=list)
    speakers: list[Speaker] = field(default_factory=list)
    example: BeforeAndAfter | None = None

    def add(self, text: str, speaker: Speaker) -> None:
        self.texts.append(text)
        self.speakers.append(speaker)

    @property
    def depth(self) -> int:
        return self.name.count(".")

    @property
    def last_name(self) -> str:
        return plain_name(self.name.rpartition(".")[2])


@dataclass
class Table:
    """A file whose column of text is yet to be chosen."""

    format: str
    columns: dict[str, Column] = field(default_factory=dict)
    left: list[Item] = field(default_factory=list)

    def add(self, name: str, text: str, speaker: Speaker) -> None:
        if name not in self.columns:
            self.columns[name] = Column(name)
        self.columns[name].add(text, speaker)


def plain_name(name: str) -> str:
    """The same for Full Text, full_text and fullText."""
    return re.sub(r"[\W_]+", "", name.lower())


def common_column(tables: Sequence[Table]) -> str | None:
    """The column that is named as text in all the tables together, as if an archive were one file."""
    if len(tables) < 2:
        return None
    together: dict[str, Column] = {}
    for table in tables:
        for name, column in table.columns.items():
            together.setdefault(name, Column(name)).texts += column.texts
    named = _named_as_text(_by_wordiness(together.values()))
    return named.name if named else None


def from_table(name: str, table: Table, selection: Selection, common: str | None) -> Content:
    columns, left = list(table.columns.values()), table.left
    if not columns:
        cause = _("{name} is {format} with no text in it.", name=name, format=table.format.upper())
        raise UserError(cause, Hint(Fix.TRY_RAW))
    asked_for = _asked_for(name, columns, selection)
    column = asked_for or (table.columns[common] if common in table.columns else _wordiest(name, columns))
    if not any(map(str.strip, column.texts)):
        raise _choose_among(
            _("The column {column} of {name} is empty.", column=column.name, name=name), columns
        )
    others = [other.name for other in sorted(columns, key=lambda other: other.depth) if other is not column]
    if others:
        left = [
            ngettext("the column {names}", "the columns {names}", len(others), names=listed(others)),
            *left,
        ]
    if _is_in_html(column):
        column = replace(column, texts=[_without_tags(text) for text in column.texts])
        left = [*left, _("HTML tags")]
    if column.last_name in SPEAKER_NAMES and selection.speaker is None:  # a list of names has no speakers
        column = replace(column, speakers=[()] * len(column.texts))
    categories = RecordCategories(_records_of(column.name), _EMPTY_RECORDS)
    if any(map(_WECHAT_XML.match, column.texts)):
        column, notices = _without_wechat_xml(column)
        left = [*left, NOTICES.dropped(notices)]
    content = from_column(name, table.format, column, selection, categories, left)
    is_guessed = asked_for is None and column.last_name not in TEXT_NAMES
    is_joined = column.example is not None  # from lists of lines, as a poet's are and a speaker's are not
    is_talk = table.format.startswith("json") and bool(content.speakers) and not is_joined
    return replace(content, column=column.name, is_guessed=is_guessed, is_talk=is_talk)


def from_column(
    name: str,
    format: str,
    column: Column,
    selection: Selection,
    categories: RecordCategories,
    left: Sequence[Item],
) -> Content:
    """A column's texts as records: only one speaker's, if the selection names one."""
    texts = (clean(text).strip() for text in column.texts)
    records = [(text, speaker) for text, speaker in zip(texts, column.speakers, strict=True) if text]
    left = [*left, categories.empty.counted(len(column.texts) - len(records))]
    if selection.speaker is not None:
        wanted = plain_speaker(selection.speaker)
        matching = {speaker for speaker in set(column.speakers) if wanted in map(plain_speaker, speaker)}
        theirs = [(text, speaker) for text, speaker in records if speaker in matching]
        if theirs:
            others = [text for text, speaker in records if speaker not in matching]
            left.append(categories.by_others.dropped(others))
            records = theirs
        elif selection.insists and any(speaker for _, speaker in records):
            raise _no_such_speaker(name, selection.speaker, [speaker for _, speaker in records])
    speakers = Counter(speaker[0] for _, speaker in records if speaker)
    return Content(
        format,
        "".join(text + BREAK for text, _ in records),
        [categories.taken.counted(len(records))],
        left,
        speakers=[speaker for speaker, _ in speakers.most_common()],
        example=column.example,
    )


def _records_of(column: str) -> Category:
    if not column:
        return _RECORDS
    return Category(
        f"record of the column {column}",  # not a message
        lambda n: ngettext(
            "{count:,} record of the column {column}",
            "{count:,} records of the column {column}",
            n,
            column=column,
        ),
    )


def plain_speaker(name: str) -> str:
    """The same for Ann, @ann and Discord's ann#1234."""
    return re.sub(r"^@|#\d{4}$", "", " ".join(clean(name).casefold().split()))


def _no_such_speaker(name: str, wanted: str, speakers: Sequence[Speaker]) -> Undecided:
    counts = Counter(speaker[0] for speaker in speakers if speaker).most_common()
    return Undecided(
        _("{name} has nothing by {speaker}.", name=name, speaker=wanted),
        Hint(Fix.CHOOSE_SPEAKER),
        "speaker",
        [Option(who, _RECORDS.describe(count)) for who, count in counts],
    )


def wordiness(texts: Sequence[str]) -> float:
    """About how many letters a column has in words. A label that is repeated counts once."""
    step = len(texts) // _JUDGED_VALUES + 1
    total = 0.0
    for text in set(texts[::step]):
        start = text[:1000]
        letters = sum(map(str.isalpha, start))
        digits = sum(map(str.isdigit, start))
        is_one_word = start.isascii() and " " not in start
        is_code = digits >= letters or (is_one_word and (digits > 0 or "/" in start or "@" in start))
        total += letters * len(text) / max(len(start), 1) * (_CODE_WEIGHT if is_code else 1)
    return total * step


def _is_in_html(column: Column) -> bool:
    """As reviews from the web often are. A chat that talks about tags keeps them."""
    step = len(column.texts) // _JUDGED_VALUES + 1
    judged = column.texts[::step]
    tagged = [text for text in judged if _TAG.search(text)]
    is_about_code = any("`" in text for text in tagged) or not _ASSISTANTS.isdisjoint(column.speakers[::step])
    return len(tagged) > _IN_HTML * len(judged) and not is_about_code


def _without_tags(text: str) -> str:
    return _TAG.sub("", _LINE_BREAK_TAG.sub("\n", text))


def _without_wechat_xml(column: Column) -> tuple[Column, list[str]]:
    """What people typed, and the XML that stands for a picture, a call or the like."""
    typed, notices = Column(column.name), []
    for text, speaker in zip(column.texts, column.speakers, strict=True):
        if _WECHAT_XML.match(text):
            notices.append(text)
        else:
            typed.add(text, speaker)
    return typed, notices


def _asked_for(name: str, columns: Sequence[Column], selection: Selection) -> Column | None:
    """The column that the user chose: by its name, by the end of its name, or by its number."""
    wanted = selection.column
    if wanted is None:
        return None
    for column in columns:
        if column.name == wanted:
            return column
    ending = "." + wanted.strip().casefold()
    alike = [column for column in columns if f".{column.name.casefold()}".endswith(ending)]
    if alike:
        return min(alike, key=lambda column: column.depth)
    numbered = {str(number): column for number, column in enumerate(columns, 1)}
    if wanted in numbered or not selection.insists:
        return numbered.get(wanted)
    raise _choose_among(_("{name} has no column called {column}.", name=name, column=wanted), columns)


def _wordiest(name: str, columns: Sequence[Column]) -> Column:
    """The column with a name like "text", or else with clearly the most words."""
    if len(columns) == 1:
        return columns[0]
    ranked = _by_wordiness(columns)
    if named := _named_as_text(ranked):
        return named
    most, wordiest = ranked[0]
    holds_people = wordiest.last_name in SPEAKER_NAMES and wordiest.last_name != "name"
    if most < len(wordiest.texts) / 2 or holds_people:
        raise _choose_among(_("{name} has no column of words.", name=name), columns)
    rivals = [words for words, column in ranked[1:] if column.last_name not in SPEAKER_NAMES]
    if most < _CLEARLY_MORE * max(rivals, default=0):
        raise _choose_among(_("It is unclear which column of {name} holds the text.", name=name), columns)
    return wordiest


def _by_wordiness(columns: Iterable[Column]) -> list[tuple[float, Column]]:
    return sorted(((wordiness(column.texts), column) for column in columns), key=lambda pair: -pair[0])


def _named_as_text(ranked: Sequence[tuple[float, Column]]) -> Column | None:
    """A quoted post, or a bot's attachment, lies deeper than the message that holds it, and may be longer."""
    named = [(words, column) for words, column in ranked if column.last_name in TEXT_NAMES and words]
    names = {column.last_name for words, column in named if words > _LEAST_SHARE * ranked[0][0]}
    candidates = [column for _, column in named if column.last_name in names]
    return min(candidates, key=lambda column: column.depth, default=None)


def _choose_among(cause: Message, columns: Sequence[Column]) -> Undecided:
    wordiest_first = [column for _, column in _by_wordiness(columns)]
    options = [
        Option(column.name, next(filter(None, column.texts), "")[:_EXAMPLE]) for column in wordiest_first
    ]
    return Undecided(cause, Hint(Fix.CHOOSE_COLUMN), "column", options)
