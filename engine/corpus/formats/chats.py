"""A chat that was saved as text. Each message has a header, with its time and its speaker.

    WhatsApp:   14/03/2023, 21:10 - Ann: see you there
    IRC, LINE:  [21:10] <Ann> see you there
    QQ:         2023-03-14 21:10:05 Ann(10001)
                see you there

The date and the time are spelled as the phone's language has them. A message may go on for more lines.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from engine.base.progress import Progress
from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.notices import (
    ENCRYPTED,
    PLACEHOLDER,
    Entry,
    is_about,
    typed_elsewhere,
    typed_in_whatsapp,
)
from engine.corpus.formats.records import Column, Speaker, from_column
from engine.corpus.layout.measures import ENDS_SENTENCE, NEARLY_ALL, share
from engine.corpus.layout.timestamps import DATE, STAMP
from engine.corpus.reading import Selection

_DIRECTION = "[\u200e\u200f]?"  # invisible, for the direction of writing
_WORDS = r"[^\d\n\[\]:]{0,12}?"  # such as a comma, PM, "p. m.", "à" or "下午"
_CLOCK = r"\d{1,2}(?:[:.h]| h )\d\d(?:[:.]\d\d)?"
_WHEN = rf"(?:{DATE}{_WORDS}{_CLOCK}{_WORDS}|{_CLOCK}{_WORDS}{DATE})"
_SAYS, _NAME = r"(?:([^:\n]{1,80}):(?:\s|$))?", r"([^\s:][^:\n\t]{0,59}?)"
#: The shapes of a header. Each group is a speaker's name.
_WHATSAPP = [rf"{_DIRECTION}\[{_DIRECTION}{_WHEN}\]\s{_SAYS}", rf"{_DIRECTION}{_WHEN}(?:\s[-–]|:)\s{_SAYS}"]
_ACCOUNT = r"[(<](?:\d{4,}|\S+@\S+)[)>]"
_OTHERS = [
    rf"{STAMP} +([^\n]{{0,60}}?{_ACCOUNT})[ \t]*\n",
    # A timetable has a time, a space and a label too.
    rf"(?!\d\d?:\d\d [^<*-])\[?{STAMP}\]?[ \t,]+(?:- )?"
    rf"(?:<[ @+]?([^<>\s!]{{1,40}})[^<>\s]*> ?|{_NAME}(?:\t| ?:\s|：))?",
    rf"\[{_NAME}\] \[{STAMP}\] |^{_NAME} ?[\[(]{STAMP}[\])]: ",
    rf"\[?{STAMP}\]?[ \t]+{_NAME}[ \t]*\n",
    rf"{_NAME},? [\[(]{STAMP}[\])]:?[ \t]*\n",
    # After only one space, a time with no date and no seconds is the end of a message.
    rf"(?!{DATE}){_NAME}(?: [—–-] |[ \n] +|:?[ \n](?={DATE}|\d+:\d+:)){STAMP}[ \t]*\n",
]
_HEADERS = {re.compile(f"^{shape}", re.MULTILINE): shape in _WHATSAPP for shape in [*_WHATSAPP, *_OTHERS]}
_AROUND_NAMES = dict.fromkeys(map(ord, "\u200e\u200f\u202a\u202c\u2068\u2069"))
_NAME_AND_ACCOUNT = re.compile(rf"(?:【.*】)?(.+?)({_ACCOUNT})")
_FROM_AND_TO = re.compile(r"\AFrom +| +to +.*")  # Zoom's

_CLEARLY_MORE = 1.5  # times as many speakers
_JUDGED, _LONGEST_BANNER = 20_000, 100  # characters
_BANNER_LINES = 10  # at most so many stand above the first message
_LINES_PER_MESSAGE, _ENTRIES_PER_MESSAGE = 20, 3  # at most, on average; an entry may be the app's own
_MESSAGES_PER_SPEAKER = 4 / 3  # at least, since people speak again and a timetable's labels do not


def looks_like(text: str, selection: Selection) -> bool:
    return _header(text, selection) is not None


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    header = _header(text, selection)
    assert header is not None
    entries = list(_entries(header, text))
    above = [line for line in text[: text.index(entries[0].header)].split("\n") if line.strip()]
    notices = [line for line in above if len(line) < _LONGEST_BANNER and not ENDS_SENTENCE.search(line)]
    column = Column("text")
    if preface := [line for line in above if line not in notices]:
        column.add("\n".join(preface), ())
    is_whatsapp = _HEADERS[header]
    messages = typed_in_whatsapp(name, entries) if is_whatsapp else map(typed_elsewhere, entries)
    for number, (entry, message) in enumerate(zip(entries, messages, strict=True)):
        progress(number / len(entries), f"reading {name}")
        if message:
            column.add(message.translate(_AROUND_NAMES), _aliases(entry.speaker))
            column.example = column.example or (entry.header + entry.body, message)
            notices += [] if is_whatsapp else PLACEHOLDER.findall(entry.body)
        else:
            notices.append(entry.header + entry.body)
    what = "about media, calls, deletions and the like" if is_whatsapp else "that the app wrote itself"
    left: list[Tally | str] = ["the dates and the names", Tally.of(notices, "line", what)]
    content = from_column(name, "whatsapp" if is_whatsapp else "chat", column, selection, "message", left)
    return replace(content, is_talk=True)


def _header(text: str, selection: Selection) -> re.Pattern[str] | None:
    """The shape that names the most speakers, if it shows a conversation and not a diary or a timetable."""
    start = text[:_JUDGED].lstrip()
    best, most = None, 0.0
    for header, is_whatsapp in _HEADERS.items():
        if not is_whatsapp and (not selection.knows_annotation or (best and _HEADERS[best])):
            break
        entries = list(_entries(header, start))
        speakers = [entry.speaker for entry in entries if entry.speaker and entry.body]
        if len(speakers) <= most or start.count("\n", 0, start.index(entries[0].header)) > _BANNER_LINES:
            continue
        if _is_chat(entries, speakers, start.count("\n"), is_whatsapp):
            # A later shape is looser, so it must do clearly better.
            best, most = header, len(speakers) * (1 if is_whatsapp else _CLEARLY_MORE)
    return best


def _is_chat(entries: list[Entry], speakers: list[str], lines: int, is_whatsapp: bool) -> bool:
    """`speakers` has the speaker of each message."""
    names = set(speakers)
    take_turns = len(speakers) >= max(len(entries) / _ENTRIES_PER_MESSAGE, len(names) * _MESSAGES_PER_SPEAKER)
    if is_whatsapp:
        named = share(entries, lambda entry: entry.speaker or is_about(entry, names))
        return take_turns or named > NEARLY_ALL or bool(ENCRYPTED.search(entries[0].body))
    is_dense = len(entries) > max(1, lines / _LINES_PER_MESSAGE)
    return is_dense and (take_turns or share(names, _NAME_AND_ACCOUNT.fullmatch) > NEARLY_ALL)


def _entries(header: re.Pattern[str], text: str) -> Iterator[Entry]:
    for found, following in pairwise(chain(header.finditer(text), [None])):
        assert found is not None
        body = text[found.end() : following.start() if following else None].strip()
        yield Entry(found[0], found[found.lastindex] if found.lastindex else "", body)


def _aliases(name: str) -> Speaker:
    name = name.translate(_AROUND_NAMES).strip("~ \xa0\u202f")
    if with_account := _NAME_AND_ACCOUNT.fullmatch(name):
        return with_account[1], with_account[2][1:-1], name
    if name.startswith("From "):
        return (_FROM_AND_TO.sub("", name),)
    return (name,) if name else ()
