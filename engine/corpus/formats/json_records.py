"""JSON and JSON Lines: exports of chats, and data sets. All the strings under the same keys make a column."""

import functools
import json
import re
from contextlib import suppress
from typing import Any

from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.records import SPEAKER_NAMES, Column, Speaker, from_columns, plain_name
from engine.corpus.reading import Selection
from engine.errors import UserError
from engine.figures import listed
from engine.progress import Progress
from engine.remedies import Action, Remedy

_DECODER = json.JSONDecoder(strict=False, parse_int=float)  # a line break may stand in a string
_START = re.compile(
    r"""\s*(?:window\.YTD\.[\w.]+ = )?(?=\{\s*"|\[\s*[\[{"])"""
)  # an X archive has a name first
_BLANKS = re.compile(r"\s*")
_ID = re.compile(r"\d+|[0-9a-f]{8}-[0-9a-f-]{27}")
_NAMES_OF_A_PERSON = ("nickname", "global_name", "name", "username", "screen_name", "role")
#: The `type` of a message that Discord or Slack wrote itself.
_NOTICES = """
    GuildMemberJoin ChannelPinnedMessage RecipientAdd RecipientRemove Call ChannelNameChange
    ChannelIconChange ThreadCreated channel_join channel_leave
""".split()  # noqa: SIM905
_MANY_KEYS = 100  # an object with more is a collection, and its keys are no columns
_MOST_BROKEN, _BROKEN_SHARE = 100, 0.1  # lines that may be left out
_REPORT_EVERY = 10_000  # objects


def looks_like(text: str) -> bool:
    """For a file whose name does not say. A script may open with ["Enter" Hamlet]."""
    start = _START.match(text)
    if not start:
        return False
    try:
        _, end = _DECODER.raw_decode(text, start.end())
    except (ValueError, RecursionError):
        return False
    return text[end : end + 100].lstrip()[:1] in ("", "{", "[")


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    gatherer = _Gatherer(name, progress)
    try:
        values, broken = _parse(name, text, progress)
        gatherer.add(values, "", ())
    except RecursionError:
        raise UserError(f"{name} is JSON that is nested too deeply.", Remedy(Action.TRY_RAW)) from None
    columns = list(gatherer.columns.values())
    if not columns:
        raise UserError(f"{name} is JSON with no text in it.", Remedy(Action.TRY_RAW))
    left: list[Tally | str] = [Tally(gatherer.notices, "notice", "that the chat wrote itself")]
    if broken:
        left.append(
            f"what is not JSON in {name}, at {'line' if len(broken) == 1 else 'lines'} {listed(broken)}"
        )
    return from_columns(name, "jsonl" if len(values) > 1 else "json", columns, selection, left)


def _parse(name: str, text: str, progress: Progress) -> tuple[list[Any], list[int]]:
    """Each value in the file, and the lines at which none could be read."""
    values: list[Any] = []
    broken: list[int] = []
    first_fault = None
    start = _START.match(text)
    position = start.end() if start else 0
    while (blanks := _BLANKS.match(text, position)) and (position := blanks.end()) < len(text):
        if len(values) % _REPORT_EVERY == 0:
            progress(position / len(text), f"reading {name}")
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
    return UserError(
        f"{name} is not sound JSON: at line {fault.lineno:,}, {what}.", Remedy(Action.MEND_OR_RAW)
    )


class _Gatherer:
    def __init__(self, name: str, progress: Progress) -> None:
        self.columns: dict[str, Column] = {}
        self.notices = 0
        self._name, self._progress, self._objects = name, progress, 0

    def add(self, value: Any, path: str, speaker: Speaker) -> None:
        if isinstance(value, str):
            if path not in self.columns:
                self.columns[path] = Column(path)
            self.columns[path].texts.append(value)
            self.columns[path].speakers.append(speaker)
        elif isinstance(value, list):
            for item in value:
                self.add(item, path, speaker)
        elif isinstance(value, dict) and _is_collection(value):
            self.add(list(value.values()), path, speaker)
        elif isinstance(value, dict):
            self._add_object(value, path, speaker)

    def _add_object(self, record: dict[str, Any], path: str, speaker: Speaker) -> None:
        self._objects += 1
        if self._objects % _REPORT_EVERY == 0:
            self._progress(0, f"reading {self._name}")
        kind = record.get("subtype", record.get("type"))
        if kind in _NOTICES or (kind == "service" and "action" in record):  # the latter is Telegram's
            self.notices += 1
            return
        if "sender_name" in record and "timestamp_ms" in record:
            record = {key: _from_escaped_bytes(value) for key, value in record.items()}
        speaker = _speaker_of(record) or speaker
        for key, value in record.items():
            if key in ("text", "content") and _is_in_parts(value):
                value = _joined(value)
            if key == "left_chats":  # Telegram lists the groups that one has left apart from the others
                key = "chats"
            self.add(value, f"{path}.{key}" if path else key, speaker)


def _is_collection(record: dict[str, Any]) -> bool:
    """Whether its keys only number its values, as those of pandas do."""
    if len(record) > _MANY_KEYS and len(set(map(type, record.values()))) == 1:
        return True
    ids = [key for key in record if _ID.fullmatch(key)]
    return bool(ids) and len(ids) >= len(record) / 2


def _from_escaped_bytes(value: Any) -> Any:
    """Messenger's and Instagram's exports escape each byte of UTF-8 as if it were a character."""
    if isinstance(value, str):
        with suppress(UnicodeError):
            return value.encode("latin-1").decode()
    return value


def _is_in_parts(value: Any) -> bool:
    """Telegram cuts a message at each link or bold word, and chat data sets set text beside pictures."""
    return isinstance(value, list) and any(isinstance(part, dict) and "type" in part for part in value)


def _joined(parts: list[Any]) -> str:
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    are_blocks = all(isinstance(part, dict) and part.get("type") == "text" for part in parts)
    return ("\n" if are_blocks else "").join(text for text in texts if isinstance(text, str))


def _speaker_of(record: dict[str, Any]) -> Speaker:
    for key in _speaker_keys(tuple(record)):
        value = record[key]
        names = [value.get(name) for name in _NAMES_OF_A_PERSON] if isinstance(value, dict) else [value]
        if speaker := tuple(name for name in names if isinstance(name, str) and name):
            return speaker
    return ()


@functools.lru_cache(maxsize=1000)
def _speaker_keys(keys: tuple[str, ...]) -> list[str]:
    """The likeliest first."""
    by_name = {plain_name(key): key for key in keys}
    return [by_name[name] for name in SPEAKER_NAMES if name in by_name]
