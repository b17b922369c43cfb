"""Tells what people typed in a chat from what its app wrote: notices, and placeholders for media."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from typing import NamedTuple

from engine.corpus.layout.timestamps import DATE, TIME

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
ENCRYPTED = re.compile(
    r"end-to-end|Ende-zu-Ende|extremo a extremo|bout en bout|ponta a ponta|сквозн|端[到對]端"
)
_IN_BRACKETS = re.compile(r"<(?=[^<>\n]*[^!-~])[^<>\n3][^<>\n]{1,40}>")
#: A notice that has a colon in it, and so seems to have a speaker.
_RENAMING = re.compile(r'[^:]* (?:changed (?:the|this) |\S+ [^:]*["“«„][^:"”»“]*:.*["”»“]\.?$)')

#: What the other apps write among the messages: for a picture, above a conversation, and for a new day.
PLACEHOLDER = re.compile(
    r"\[(?:Photo|Sticker|Video|File|Voice message|图片|圖片|照片|(?:动画)?表情|貼圖|语音|视频|影片|文件"
    r"|写真|スタンプ|動画|ファイル|ボイスメッセージ)\]"
    rf"|^(?:={{10,}}|消息(?:分组|对象):.*|[-—]{{3,}} .{{0,20}}{DATE}.{{0,40}})$"
    rf"|(?<=\n\n)(?:\w{{3}}, )?{DATE}(?: ?[(（]\w{{1,3}}[)）]| \w+day| \S*{TIME})?\s*\Z",
    re.MULTILINE,
)
_IRC_NOTICES = ("*** ", "-!- ", "--> ", "<-- ")


class Entry(NamedTuple):
    header: str
    #: Empty if the header names none.
    speaker: str
    body: str


def is_about(entry: Entry, names: Set[str]) -> bool:
    """As in: Ann added Bob."""
    words = entry.body.split(maxsplit=6)
    return any(" ".join(words[:length]) in names for length in range(1, len(words)))


def typed_in_whatsapp(name: str, entries: list[Entry]) -> Iterator[str]:
    """What a person typed in each, such as a picture's caption, or else nothing."""
    names = {entry.speaker for entry in entries}
    # In any language, several people send the same <Media omitted>.
    bracketed = {(entry.body, entry.speaker) for entry in entries if _IN_BRACKETS.fullmatch(entry.body)}
    media = {body for body, senders in Counter(body for body, _ in bracketed).items() if senders > 1}
    has_media = media or any(_ABOVE_A_CAPTION.match(entry.body) for entry in entries)
    is_an_export = "WhatsApp" in name or has_media or ENCRYPTED.search(entries[0].body)
    for entry in entries:
        if not entry.speaker:  # a diary has such entries too, and they are its text
            yield "" if is_an_export or is_about(entry, names) else entry.body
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


def typed_elsewhere(entry: Entry) -> str:
    has_tabs = entry.header.endswith("\t")  # as LINE's have
    if not entry.speaker.strip("<->") and (has_tabs or entry.body.startswith(_IRC_NOTICES)):
        return ""
    message = PLACEHOLDER.sub("", entry.body).strip()
    if has_tabs and "\n" in message and message[0] == message[-1] == '"':
        return message[1:-1]
    return message
