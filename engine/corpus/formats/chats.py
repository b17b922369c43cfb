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
_OTHERS = [
    rf"\[?{STAMP}\]?[ \t,]+(?:- )?(?:<[ @+]?([^<>\s!]{{1,40}})[^<>\s]*> ?|{_NAME}(?:\t| ?: |：))?",
    rf"\[{_NAME}\] \[{STAMP}\] ",
    rf"\[?{STAMP}\]?[ \t]+{_NAME}[ \t]*\n",
    rf"{_NAME}(?:,? [\[(]{STAMP}[\])]:?|(?: [—–-]| | (?={DATE}|\d+:\d+:)) ?{STAMP})[ \t]*\n",
]
_HEADERS = {re.compile(f"^{shape}", re.MULTILINE): shape in _WHATSAPP for shape in [*_WHATSAPP, *_OTHERS]}
_AROUND_NAMES = dict.fromkeys(map(ord, "\u200e\u200f\u202a\u202c\u2068\u2069"))
_NAME_AND_ACCOUNT = re.compile(r"(?:【.*】)?(.+)[(<](\d{4,}|\S+@\S+)[)>]")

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
_OWN_SIGNS = re.compile(rf"WhatsApp|end-to-end|\u200e|<[^<>\n]{{0,40}}{_MEDIA}", re.VERBOSE)
#: A notice that has a colon in it, and so seems to have a speaker.
_RENAMING = re.compile(r'[^:]* (?:changed (?:the|this) |\S+ [^:]*["“«„][^:"”»“]*:.*["”»“]\.?$)')

#: What the other apps write among the messages: for a picture, above a conversation, and for a new day.
_PLACEHOLDER = re.compile(
    r"\[(?:Photo|Sticker|Video|File|Voice message|图片|圖片|照片|(?:动画)?表情|貼圖|语音|视频|影片|文件"
    r"|写真|スタンプ|動画|ファイル|ボイスメッセージ)\]"
    rf"|^(?:={{10,}}|消息(?:分组|对象):.*|-{{3,}} .{{0,20}}{DATE}.{{0,40}})$"
    rf"|(?<=\n\n)(?:\w{{3}}, )?{DATE}(?: ?[(（]\w{{1,3}}[)）]| \w+day| \S*{TIME})?\s*\Z",
    re.MULTILINE,
)
_IRC_NOTICES = ("*** ", "-!- ", "--> ", "<-- ")
_JUDGED, _BANNER_LINES, _LINES_PER_MESSAGE, _LONGEST_BANNER = 20_000, 10, 20, 100


def looks_like(text: str, selection: Selection) -> bool:
    return _header(text, selection) is not None


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    header = _header(text, selection)
    assert header is not None
    is_whatsapp = _HEADERS[header]
    names = tuple({f"{who} " for found in header.finditer(text) if (who := _speaker(found))})
    has_own_signs = bool(_OWN_SIGNS.search(f"{name} {text}"))

    first = next(header.finditer(text))
    above = [line for line in text[: first.start()].split("\n") if line.strip()]
    banner = [line for line in above if len(line) < _LONGEST_BANNER and not ENDS_SENTENCE.search(line)]
    column = Column("text")
    if preface := [line for line in above if line not in banner]:
        column.add("\n".join(preface), ())
    notices, example = [], None
    for found, body in _messages(header, text):
        progress(found.start() / len(text), f"reading {name}")
        who = _speaker(found)
        if not is_whatsapp:
            is_line = found[0].endswith("\t")
            is_notice = not who and (is_line or body.startswith(_IRC_NOTICES))
            message = "" if is_notice else _PLACEHOLDER.sub("", body).strip()
            if is_line and "\n" in message:  # it quotes a message of several lines
                message = message.removeprefix('"').removesuffix('"')
            notices += _PLACEHOLDER.findall(body) if message else []
        elif who:
            message = "" if _RENAMING.match(f"{who}: {body}") else _typed(body)
        else:  # a diary has such entries too, and they are its text
            message = "" if has_own_signs or body.startswith(names) else body
        if message:
            column.add(message.translate(_AROUND_NAMES), _aliases(who))
            example = example or (found[0] + body, message)
        else:
            notices.append(found[0] + body)
    left: list[Tally | str] = ["the dates and the names"]
    left.append(Tally.of([*banner, *notices], "line", "about media, calls, deletions and the like"))
    content = from_column(name, "whatsapp" if is_whatsapp else "chat", column, selection, "message", left)
    return replace(content, is_talk=True, example=example)


def _header(text: str, selection: Selection) -> re.Pattern[str] | None:
    """The shape that names the most speakers, if it shows a conversation and not a diary or a timetable."""
    start = text[:_JUDGED].lstrip()
    best, most = None, 0
    for header, is_whatsapp in _HEADERS.items():
        messages = list(_messages(header, start)) if is_whatsapp or selection.annotation else []
        speakers = [who for found, body in messages if body and (who := _speaker(found))]
        if len(speakers) <= most or start.count("\n", 0, messages[0][0].start()) > _BANNER_LINES:
            continue
        take_turns = len(speakers) > max(len(messages) / 3, len(set(speakers)) * 4 / 3)
        take_turns |= share(speakers, _NAME_AND_ACCOUNT.fullmatch) > NEARLY_ALL
        if is_whatsapp:
            is_chat = take_turns or len(speakers) > NEARLY_ALL * len(messages) or "end-to-end" in start[:300]
        else:
            is_chat = take_turns and len(messages) > max(1, start.count("\n") / _LINES_PER_MESSAGE)
        if is_chat and (is_whatsapp or best is None or not _HEADERS[best]):
            best, most = header, len(speakers)
    return best


def _messages(header: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    for found, following in pairwise(chain(header.finditer(text), [None])):
        assert found is not None
        yield found, text[found.end() : following.start() if following else None].strip()


def _speaker(header: re.Match[str]) -> str:
    return header[header.lastindex] if header.lastindex else ""


def _aliases(name: str) -> Speaker:
    name = name.translate(_AROUND_NAMES).strip("~ \xa0\u202f")
    if with_account := _NAME_AND_ACCOUNT.fullmatch(name):
        return with_account[1], with_account[2], name
    return (name,) if name else ()


def _typed(message: str) -> str:
    """What a person typed in WhatsApp, such as a picture's caption."""
    message = _ABOVE_A_CAPTION.sub("", message)
    if message.startswith("\u200e"):
        return ""
    message = _AFTER_A_CAPTION.sub("", message).strip()
    return "" if _NOTICE.fullmatch(message) else message
