"""A chat that was saved as text. Each message has a header, with its time and its speaker.

    WhatsApp:   14/03/2023, 21:10 - Ann: see you there
    IRC, LINE:  [21:10] <Ann> see you there
    QQ:         2023-03-14 21:10:05 Ann(10001)
                see you there

The date and the time are spelled as the phone's language has them. A message may go on for more lines.
"""

import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.records import Column, Speaker, from_column
from engine.corpus.measures import ENDS_SENTENCE, NEARLY_ALL, share
from engine.corpus.reading import Selection
from engine.corpus.timestamps import DATE, STAMP, TIME
from engine.progress import Progress

_DIRECTION = "[\u200e\u200f]?"  # invisible. An iPhone puts one before its own words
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

# WhatsApp on Android does not mark its own words, so they are known by their wording.
_NOTICES = """
    null | POLL:\\n.* | location: https://\\S+ | Live location shared | Waiting for this message
    Messages (?:and calls are|to this \\w+ are now secured with) end-to-end encrypt.*
    Missed (?:voice|video) call | Llamada perdida | Videollamada perdida | Verpasster (?:Sprach|Video)anruf
    This message was deleted | You deleted this message | Se eliminó este mensaje | Eliminaste este mensaje
    Diese Nachricht wurde gelöscht | Du hast diese Nachricht gelöscht | Ce message a été supprimé
    Vous avez supprimé ce message | Mensagem apagada | Você apagou esta mensagem | Dit bericht is verwijderd
    Questo messaggio è stato eliminato | Hai eliminato questo messaggio | Данное сообщение удалено
"""
_NOTICE = re.compile("(?:{})\\.?".format(re.sub(r" \| |\n *", "|", _NOTICES.strip())), re.DOTALL)
_ATTACHED = "file attached|archivo adjunto|Datei angehängt|fichier joint|arquivo anexado|file allegato"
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
_CLEARLY_MORE = 1.5
_JUDGED, _BANNER_LINES, _LINES_PER_MESSAGE, _LONGEST_BANNER = 20_000, 10, 20, 100


class _Entry(NamedTuple):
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
    is_whatsapp = _HEADERS[header]
    messages = _typed_in_whatsapp(name, entries) if is_whatsapp else map(_typed_elsewhere, entries)
    for number, (entry, message) in enumerate(zip(entries, messages, strict=True)):
        progress(number / len(entries), f"reading {name}")
        if message:
            column.add(message.translate(_AROUND_NAMES), _aliases(entry.speaker))
            column.example = column.example or (entry.header + entry.body, message)
            notices += [] if is_whatsapp else _PLACEHOLDER.findall(entry.body)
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
        names = set(speakers)
        take_turns = len(speakers) >= max(len(entries) / 3, len(names) * 4 / 3)
        if is_whatsapp:
            named = share(entries, lambda entry: entry.speaker or _is_about(entry, names))  # noqa: B023
            is_chat = take_turns or named > NEARLY_ALL or bool(_ENCRYPTED.search(entries[0].body))
        else:
            is_dense = len(entries) > max(1, start.count("\n") / _LINES_PER_MESSAGE)
            is_chat = is_dense and (take_turns or share(names, _NAME_AND_ACCOUNT.fullmatch) > NEARLY_ALL)
        if is_chat:  # a later shape is looser, so it must do clearly better
            best, most = header, len(speakers) * (1 if is_whatsapp else _CLEARLY_MORE)
    return best


def _entries(header: re.Pattern[str], text: str) -> Iterator[_Entry]:
    for found, following in pairwise(chain(header.finditer(text), [None])):
        assert found is not None
        body = text[found.end() : following.start() if following else None].strip()
        yield _Entry(found[0], found[found.lastindex] if found.lastindex else "", body)


def _is_about(entry: _Entry, names: Set[str]) -> bool:
    """As in: Ann added Bob."""
    words = entry.body.split(maxsplit=6)
    return any(" ".join(words[:length]) in names for length in range(1, len(words)))


def _aliases(name: str) -> Speaker:
    name = name.translate(_AROUND_NAMES).strip("~ \xa0\u202f")
    if with_account := _NAME_AND_ACCOUNT.fullmatch(name):
        return with_account[1], with_account[2][1:-1], name
    return (_FROM_AND_TO.sub("", name) if name.startswith("From ") else name,) if name else ()


def _typed_in_whatsapp(name: str, entries: list[_Entry]) -> Iterator[str]:
    """What a person typed in each, such as a picture's caption, or else nothing."""
    names = {entry.speaker for entry in entries}
    # In any language, several people send the same <Media omitted>.
    senders = Counter(
        body for body, _ in {(each.body, each.speaker) for each in entries if each.body[:1] == "<"}
    )
    media = {body for body, count in senders.items() if count > 1 and _IN_BRACKETS.fullmatch(body)}
    is_an_export = "WhatsApp" in name or media or _ENCRYPTED.search(entries[0].body)
    for entry in entries:
        if not entry.speaker:  # a diary has such entries too, and they are its text
            yield "" if is_an_export or _is_about(entry, names) else entry.body
            continue
        message = _ABOVE_A_CAPTION.sub("", entry.body)
        is_notice = (
            message in media or message.startswith("\u200e") or _RENAMING.match(f"{entry.speaker}: {message}")
        )
        message = _AFTER_A_CAPTION.sub("", message).strip()
        yield "" if is_notice or _NOTICE.fullmatch(message) else message


def _typed_elsewhere(entry: _Entry) -> str:
    is_line = entry.header.endswith("\t")
    if not entry.speaker.strip("<->") and (is_line or entry.body.startswith(_IRC_NOTICES)):
        return ""
    message = _PLACEHOLDER.sub("", entry.body).strip()
    is_quoted = (
        is_line and "\n" in message and message[0] == message[-1] == '"'
    )  # as LINE does with two lines
    return message[1:-1] if is_quoted else message
