"""JSON and JSON Lines: exports of chats, and data sets. All the strings under the same keys make a column."""

import functools
import json
import re
from contextlib import suppress
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import listed
from engine.base.hints import Fix, Hint
from engine.base.messages import Message, _, in_english, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import Content, reading_stage
from engine.corpus.formats.records import (
    NOTICES,
    SPEAKER_NAMES,
    Column,
    RecordCategories,
    Speaker,
    Table,
    from_column,
    plain_name,
)
from engine.corpus.reading import Selection
from engine.corpus.tally import Category, Tally

_DECODER = json.JSONDecoder(strict=False, parse_int=float)  # a line break may stand in a string
#: An X archive has a name before its JSON.
_START = re.compile(r"""\s*(?:window\.YTD\.[\w.]+ = )?(?=\{\s*"|\[\s*[\[{"])""")
_BLANKS = re.compile(r"\s*")
_ID = re.compile(r"\d+|[0-9a-f]{8}-[0-9a-f-]{27}")
_NAMES_OF_A_PERSON = ("nickname", "global_name", "name", "username", "screen_name", "role")
_DISCORD_NOTICES = """
    GuildMemberJoin ChannelPinnedMessage RecipientAdd RecipientRemove Call ChannelNameChange
    ChannelIconChange ThreadCreated
""".split()  # noqa: SIM905
_SLACK_NOTICES, _META_EVENTS = ("channel_", "group_"), ("Call", "Subscribe", "Unsubscribe")
_META_NOTICE = re.compile(
    r"Liked a message|Reacted \S{1,40} to your message ?|.{1,60} sent an attachment\.", re.A
)
_LONGEST_POEM = 500  # lines
_MANY_KEYS = 100  # an object with more is a collection, and its keys are no columns
_MOST_BROKEN, _BROKEN_SHARE = 100, 0.1  # lines that may be left out
_REPORT_EVERY = 10_000  # objects
_CELLS = RecordCategories(
    # Translators: a cell of a Jupyter notebook.
    Category("cell", lambda n: ngettext("{count:,} cell", "{count:,} cells", n)),
    Category(
        "cell with no text",  # not a message
        lambda n: ngettext("{count:,} cell with no text", "{count:,} cells with no text", n),
    ),
)


def looks_like(text: str, selection: Selection) -> bool:
    """For a file whose name does not say. A script may open with ["Enter" Hamlet]."""
    start = _START.match(text)
    if not start:
        return False
    try:
        _, end = _DECODER.raw_decode(text, start.end())
    except (ValueError, RecursionError):
        return False
    return text[end : end + 100].lstrip()[:1] in ("", "{", "[")


def read(name: str, text: str, selection: Selection, progress: Progress) -> Table | Content:
    try:
        values, broken = _parse(name, text, progress)
        if len(values) == 1 and isinstance(values[0], dict) and "nbformat" in values[0]:
            return _notebook(name, values[0], selection)
        gatherer = _Gatherer(name, Table("jsonl" if len(values) > 1 else "json"), selection, progress)
        gatherer.add(values if len(values) > 1 else next(iter(values), None), "", ())
    except RecursionError:
        raise UserError(
            _("{name} is JSON that is nested too deeply.", name=name), Hint(Fix.TRY_RAW)
        ) from None
    table = gatherer.table
    table.left.append(NOTICES.dropped(gatherer.notices))
    if broken:
        table.left.append(_broken_records(name, text, broken))
    return table


def _broken_records(name: str, text: str, broken: list[int]) -> Tally:
    """`broken` has the numbers of their lines."""

    def describe(count: int) -> Message:
        return ngettext(
            "{count:,} record not JSON in {name}, at line {lines}",
            "{count:,} records not JSON in {name}, at lines {lines}",
            count,
            name=name,
            lines=listed(broken),
        )

    # Scripts read the kind, so it is in English whatever the user's language.
    where = f"{'line' if len(broken) == 1 else 'lines'} {in_english(listed(broken))}"
    kind = f"record not JSON in {in_english(name)}, at {where}"  # not a message
    lines = text.split("\n")
    return Category(kind, describe).dropped([lines[number - 1] for number in broken])


def _parse(name: str, text: str, progress: Progress) -> tuple[list[Any], list[int]]:
    """Each value in the file, and the lines at which none could be read."""
    values: list[Any] = []
    broken: list[int] = []
    first_fault = None
    start = _START.match(text)
    position = start.end() if start else 0
    while (blanks := _BLANKS.match(text, position)) and (position := blanks.end()) < len(text):
        if len(values) % _REPORT_EVERY == 0:
            progress(position / len(text), reading_stage(name))
        try:
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
        except json.JSONDecodeError as fault:
            first_fault = first_fault or fault
            broken.append(text.count("\n", 0, position) + 1)
            if len(broken) > _MOST_BROKEN:
                raise _unsound(name, first_fault) from None
            next_object = text.find("\n{", position)
            position = len(text) if next_object < 0 else next_object
    is_only_cut_short = len(broken) == 1 and len(values) > 1
    if first_fault and len(broken) > _BROKEN_SHARE * len(values) and not is_only_cut_short:
        raise _unsound(name, first_fault)
    return values, broken


def _unsound(name: str, fault: json.JSONDecodeError) -> UserError:
    what = fault.msg.lower().removesuffix(" at").removesuffix(" starting")
    cause = _(
        "{name} is not sound JSON: at line {line:,}, {error}.", name=name, line=fault.lineno, error=what
    )
    return UserError(cause, Hint(Fix.MEND_OR_RAW))


class _Gatherer:
    """Walks through JSON values, and adds each string to the column of its keys."""

    def __init__(self, name: str, table: Table, selection: Selection, progress: Progress) -> None:
        self.table = table
        self.notices: list[str] = []
        self._name, self._progress, self._joins_lists = name, progress, selection.knows_annotation
        self._objects = 0

    def add(self, value: Any, path: str, speaker: Speaker, is_one_of_many: bool = False) -> None:
        if isinstance(value, str):
            self.table.add(path, _from_escaped_bytes(value), speaker)
        elif isinstance(value, list):
            for item in value:
                self.add(item, path, speaker, is_one_of_many=True)
        elif isinstance(value, dict) and _is_collection(value):
            self.add(list(value.values()), path, speaker)
        elif isinstance(value, dict) and _is_notice(value):
            self.notices.append(str(value.get("content") or value.get("text") or value.get("action", "")))
        elif isinstance(value, dict):
            self._add_object(value, path, speaker, is_one_of_many)

    def _add_object(self, record: dict[str, Any], path: str, speaker: Speaker, is_one_of_many: bool) -> None:
        self._objects += 1
        if self._objects % _REPORT_EVERY == 0:
            self._progress(0, reading_stage(self._name))
        speaker = _speaker_of(record) or speaker
        for key, value in record.items():
            if key == "left_chats":  # Telegram lists the groups that one has left apart from the others
                key = "chats"
            name = f"{path}.{key}" if path else key
            if key in ("text", "content") and _is_in_parts(value):
                self.add(_joined(value), name, speaker)
            elif is_one_of_many and self._joins_lists and _is_lines(value):
                between = " " if key in ("tokens", "words") else "\n"
                self.add(_as_one(value, between), name, speaker)
                column = self.table.columns[name]
                column.example = column.example or (json.dumps(value, ensure_ascii=False), column.texts[-1])
            else:
                self.add(value, name, speaker)


def _notebook(name: str, notebook: dict[str, Any], selection: Selection) -> Content:
    """Before version 4, the cells are in worksheets, and code is called input."""
    column = Column("source")
    try:
        for sheet in notebook.get("worksheets", [notebook]):
            for cell in sheet["cells"]:
                lines = cell.get("source") or cell.get("input", "")
                column.add(lines if isinstance(lines, str) else _as_one(lines, "\n"), ())
    except (AttributeError, LookupError, TypeError):
        raise UserError(_("{name} is not a sound notebook.", name=name), Hint(Fix.MEND_OR_RAW)) from None
    return from_column(name, "ipynb", column, selection, _CELLS, [_("what the cells printed")])


def _is_notice(record: dict[str, Any]) -> bool:
    """Whether a chat wrote it itself. Each app is known by keys of its own."""
    if "sender_name" in record and "timestamp_ms" in record:  # Messenger and Instagram
        is_event = "call_duration" in record or record.get("is_unsent") or record.get("type") in _META_EVENTS
        return bool(is_event or _META_NOTICE.fullmatch(str(record.get("content"))))
    if "ts" in record:
        return str(record.get("subtype")).startswith(_SLACK_NOTICES)
    if isinstance(record.get("author"), dict) and "content" in record:
        return record.get("type") in _DISCORD_NOTICES
    return record.get("type") == "service" and {"action", "actor"} <= record.keys()  # Telegram


def _is_lines(value: Any) -> bool:
    """A poem's lines or a recipe's steps. A very long list is a collection of texts."""
    is_short_list = isinstance(value, list) and 0 < len(value) <= _LONGEST_POEM
    return is_short_list and all(isinstance(line, str) for line in value)


def _as_one(lines: list[str], between: str) -> str:
    return between.join(line.removesuffix("\n") for line in lines)


def _is_collection(record: dict[str, Any]) -> bool:
    """Whether its keys only number its values, as those of pandas do."""
    if len(record) > _MANY_KEYS and len(set(map(type, record.values()))) == 1:
        return True
    ids = [key for key in record if _ID.fullmatch(key)]
    return bool(ids) and len(ids) >= len(record) / 2


def _from_escaped_bytes(text: str) -> str:
    """Meta's exports escape each byte of UTF-8 as a character. ftfy would miss some, as in Några."""
    if not text.isascii():
        with suppress(UnicodeError):
            return text.encode("latin-1").decode()
    return text


def _is_in_parts(value: Any) -> bool:
    """Telegram cuts a message at each link or bold word, and chat data sets set text beside pictures."""
    parts = [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []
    return any({"type", "text"} <= part.keys() for part in parts)


def _joined(parts: list[Any]) -> str:
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    are_blocks = all(isinstance(part, dict) and part.get("type") == "text" for part in parts)
    return ("\n" if are_blocks else "").join(text for text in texts if isinstance(text, str))


def _speaker_of(record: dict[str, Any]) -> Speaker:
    for key in _speaker_keys(tuple(record)):
        value = record[key]
        names = [value.get(name) for name in _NAMES_OF_A_PERSON] if isinstance(value, dict) else [value]
        if speaker := tuple(_from_escaped_bytes(name) for name in names if isinstance(name, str) and name):
            return speaker
    return ()


@functools.lru_cache(maxsize=1000)
def _speaker_keys(keys: tuple[str, ...]) -> list[str]:
    """The likeliest first."""
    by_name = {plain_name(key): key for key in keys}
    return [by_name[name] for name in SPEAKER_NAMES if name in by_name]
