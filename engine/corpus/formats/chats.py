"""A chat that was saved as text. Each message has a header, with its time and its speaker.

    WhatsApp:   14/03/2023, 21:10 - Ann: see you there
    IRC, LINE:  [21:10] <Ann> see you there
    QQ:         2023-03-14 21:10:05 Ann(10001)
                see you there

The date and the time are spelled as the phone's language has them. A message may go on for more lines.
What the app wrote itself is left out: notices, and placeholders for media.
"""

import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import Content, reading_stage
from engine.corpus.formats.records import Column, RecordCategories, Speaker, from_column
from engine.corpus.layout.annotation import DATE, STAMP, TIME
from engine.corpus.layout.measures import ENDS_SENTENCE, NEARLY_ALL, share
from engine.corpus.reading import Selection
from engine.corpus.tally import Category

# WhatsApp on Android does not mark its own words, so they are known by their wording.
_NOTICES = """
    null | POLL:\\n.* | location: https://\\S+ | Live location shared | Waiting for this message
    Messages (?:and calls are|to this \\w+ are now secured with) end-to-end encrypt.*
    Missed (?:voice|video) call | Llamada perdida | Videollamada perdida | Verpasster (?:Sprach|Video)anruf
    This message was deleted | You deleted this message | Se eliminó este mensaje | Eliminaste este mensaje
    Diese Nachricht wurde gelöscht | Du hast diese Nachricht gelöscht | Ce message a été supprimé
    Vous avez supprimé ce message | Mensagem apagada | Você apagou esta mensagem | Dit bericht is verwijderd
    Questo messaggio è stato eliminato | Hai eliminato questo messaggio | Данное сообщение удалено
"""  # not a message
_NOTICE = re.compile("(?:{})\\.?".format(re.sub(r" \| |\n *", "|", _NOTICES.strip())), re.DOTALL)
_ATTACHED = (  # not a message
    "file attached|archivo adjunto|Datei angehängt|fichier joint|arquivo anexado|file allegato"
)
_MEDIA = r"""(?i:\b(?:multi)?m[eéèí]d(?:i[aeáíjy]|ya)|omitted|attached:|медиа|медіа|省略|忽略|略去
    |メディア|미디어|وسائط|מדיה|मीडिया|สื่อ|πολυμέσ|phương[ ]tiện)"""
_ABOVE_A_CAPTION = re.compile(
    rf"""\A\u200e?(?:
        [A-Z]{{3}}-\d{{8}}-WA\d+\.\w+\ \(.{{1,30}}\) | .{{1,200}}\ \((?:{_ATTACHED.replace(" ", "[ ]")})\)
      | <(?=[^<>\n]*{_MEDIA})[^<>\n]{{1,80}}>  # <Media omitted>, and not <so tired>
      | .{{1,200}}\ •\ \u200e.*                # a document, with its number of pages
    )(?:\n|\Z)""",
    re.VERBOSE,
)
_AFTER_A_CAPTION = re.compile(
    r"(?:(?<=\s)\u200e[^\n]{1,80}|<[^<>\n]{0,30}(?:edit|bearbeit|modifi)[^<>\n]{0,20}>)\Z"
)
#: An export's first entry says that the chat is encrypted.
_ENCRYPTED = re.compile(
    r"end-to-end|Ende-zu-Ende|extremo a extremo|bout en bout|ponta a ponta|сквозн|端[到對]端"
)
_IN_BRACKETS = re.compile(r"<(?=[^<>\n]*[^!-~])[^<>\n3][^<>\n]{1,40}>")
#: A notice that has a colon in it, and so seems to have a speaker.
_RENAMING = re.compile(r'[^:]* (?:changed (?:the|this) |\S+ [^:]*["“«„][^:"”»“]*:.*["”»“]\.?$)')

#: What the other apps write among the messages: for a picture, above a conversation, and for a new day.
_PLACEHOLDER = re.compile(
    r"\[(?:Photo|Sticker|Video|File|Voice message|图片|圖片|照片|(?:动画)?表情|貼圖|语音|视频|影片|文件"
    r"|写真|スタンプ|動画|ファイル|ボイスメッセージ)\]"
    rf"|^(?:={{10,}}|消息(?:分组|对象):.*|[-—]{{3,}} .{{0,20}}{DATE}.{{0,40}})$"
    rf"|(?<=\n\n)(?:\w{{3}}, )?{DATE}(?: ?[(（]\w{{1,3}}[)）]| \w+day| \S*{TIME})?\s*\Z",
    re.MULTILINE,
)
_IRC_NOTICES = ("*** ", "-!- ", "--> ", "<-- ")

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


_MESSAGES = RecordCategories(
    Category("message", lambda n: ngettext("{count:,} message", "{count:,} messages", n)),
    Category(
        "message with no text",  # not a message
        lambda n: ngettext("{count:,} message with no text", "{count:,} messages with no text", n),
    ),
    Category(
        "message by others",  # not a message
        lambda n: ngettext("{count:,} message by others", "{count:,} messages by others", n),
    ),
)
_WHATSAPP_LINES = Category(
    "line about media, calls, deletions and the like",  # not a message
    lambda n: ngettext(
        "{count:,} line about media, calls, deletions and the like",
        "{count:,} lines about media, calls, deletions and the like",
        n,
    ),
)
_APP_LINES = Category(
    "line that the app wrote itself",  # not a message
    lambda n: ngettext(
        "{count:,} line that the app wrote itself", "{count:,} lines that the app wrote itself", n
    ),
)


class _Entry(NamedTuple):
    """A header and what follows it: a message, or a notice."""

    header: str
    #: Empty if the header names none.
    speaker: str
    body: str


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
    is_whatsapp, stage = _HEADERS[header], reading_stage(name)
    messages = _typed_in_whatsapp(name, entries) if is_whatsapp else map(_typed_elsewhere, entries)
    for number, (entry, message) in enumerate(zip(entries, messages, strict=True)):
        progress(number / len(entries), stage)
        if message:
            column.add(message.translate(_AROUND_NAMES), _aliases(entry.speaker))
            column.example = column.example or (entry.header + entry.body, message)
            notices += [] if is_whatsapp else _PLACEHOLDER.findall(entry.body)
        else:
            notices.append(entry.header + entry.body)
    left = _("the dates and the names"), (_WHATSAPP_LINES if is_whatsapp else _APP_LINES).dropped(notices)
    content = from_column(name, "whatsapp" if is_whatsapp else "chat", column, selection, _MESSAGES, left)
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


def _is_chat(entries: list[_Entry], speakers: list[str], lines: int, is_whatsapp: bool) -> bool:
    """`speakers` has the speaker of each message."""
    names = set(speakers)
    take_turns = len(speakers) >= max(len(entries) / _ENTRIES_PER_MESSAGE, len(names) * _MESSAGES_PER_SPEAKER)
    if is_whatsapp:
        named = share(entries, lambda entry: entry.speaker or _is_about(entry, names))
        return take_turns or named > NEARLY_ALL or bool(_ENCRYPTED.search(entries[0].body))
    is_dense = len(entries) > max(1, lines / _LINES_PER_MESSAGE)
    return is_dense and (take_turns or share(names, _NAME_AND_ACCOUNT.fullmatch) > NEARLY_ALL)


def _entries(header: re.Pattern[str], text: str) -> Iterator[_Entry]:
    for found, following in pairwise(chain(header.finditer(text), [None])):
        assert found is not None
        body = text[found.end() : following.start() if following else None].strip()
        yield _Entry(found[0], found[found.lastindex] if found.lastindex else "", body)


def _aliases(name: str) -> Speaker:
    name = name.translate(_AROUND_NAMES).strip("~ \xa0\u202f")
    if with_account := _NAME_AND_ACCOUNT.fullmatch(name):
        return with_account[1], with_account[2][1:-1], name
    if name.startswith("From "):
        return (_FROM_AND_TO.sub("", name),)
    return (name,) if name else ()


def _is_about(entry: _Entry, names: Set[str]) -> bool:
    """Whether it begins with a speaker's name, as in: Ann added Bob."""
    words = entry.body.split(maxsplit=6)
    return any(" ".join(words[:length]) in names for length in range(1, len(words)))


def _typed_in_whatsapp(name: str, entries: list[_Entry]) -> Iterator[str]:
    """What a person typed in each, such as a picture's caption, or else nothing."""
    names = {entry.speaker for entry in entries}
    # In any language, several people send the same <Media omitted>.
    bracketed = {(entry.body, entry.speaker) for entry in entries if _IN_BRACKETS.fullmatch(entry.body)}
    media = {body for body, senders in Counter(body for body, _ in bracketed).items() if senders > 1}
    has_media = media or any(_ABOVE_A_CAPTION.match(entry.body) for entry in entries)
    is_an_export = "WhatsApp" in name or has_media or _ENCRYPTED.search(entries[0].body)
    for entry in entries:
        if not entry.speaker:  # a diary has such entries too, and they are its text
            yield "" if is_an_export or _is_about(entry, names) else entry.body
        elif entry.body in media or _RENAMING.match(f"{entry.speaker}: {entry.body}"):
            yield ""
        else:
            yield _caption(entry.body)


def _caption(message: str) -> str:
    message = _ABOVE_A_CAPTION.sub("", message)
    if message.startswith("\u200e"):  # an iPhone puts this before its own words
        return ""
    message = _AFTER_A_CAPTION.sub("", message).strip()
    return "" if _NOTICE.fullmatch(message) else message


def _typed_elsewhere(entry: _Entry) -> str:
    has_tabs = entry.header.endswith("\t")  # as LINE's have
    if not entry.speaker.strip("<->") and (has_tabs or entry.body.startswith(_IRC_NOTICES)):
        return ""
    message = _PLACEHOLDER.sub("", entry.body).strip()
    if has_tabs and "\n" in message and message[0] == message[-1] == '"':
        return message[1:-1]
    return message
