"""WhatsApp's export of a chat.

    Android:  14/03/2023, 21:10 - Ann: see you there
    iPhone:   [14/03/2023, 21:10:05] Ann: see you there

The date and the time are spelled as the phone's language has them. A message may go on for more lines.
"""

import re

from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.records import Column, from_column
from engine.corpus.reading import Selection
from engine.progress import Progress

_DIRECTION = "\u200e\u200f"  # invisible marks, which WhatsApp puts before its own words
_DATE = rf"\d{{1,4}}(?:[{_DIRECTION}]?[-/.年月] ?\d{{1,4}}){{2}}[.日]?"
_WORDS = r"[^\d\n\[\]]{0,12}?"  # such as a comma, PM, "p. m.", "à" or "下午"
_WHEN = rf"{_DATE}{_WORDS}\d{{1,2}}[:.h]\d\d(?:[:.]\d\d)?{_WORDS}"
_STAMP = re.compile(rf"^[{_DIRECTION}]?(?:\[[{_DIRECTION}]?{_WHEN}\]\s|{_WHEN}\s[-–]\s)", re.MULTILINE)
_SPEAKER = re.compile(r'([^:\n"“”«„]{1,80}):(?:\s|$)', re.MULTILINE)
_AROUND_NAMES = dict.fromkeys(map(ord, f"{_DIRECTION}\u202a\u202c\u2068\u2069"))
# An iPhone marks its own words. Android does not, so they are known by their brackets or their wording.
_NOT_WRITTEN = re.compile(
    r"\u200e.*|<(?!3)[^<>\n]+>|null|Missed (?:voice|video) call|Waiting for this message\.?|location: https://\S+"
    r"|(?:This message was deleted|You deleted this message|Se eliminó este mensaje|Eliminaste este mensaje"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Ce message a été supprimé"
    r"|Vous avez supprimé ce message|Mensagem apagada|Você apagou esta mensagem|Dit bericht is verwijderd"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio|Данное сообщение удалено)\.?"
    r"|POLL:\n.*|Messages (?:and calls are|to this \w+ are now secured with) end-to-end encrypt.*",
    re.DOTALL,
)
_ATTACHED = re.compile(
    r"\A\u200e?(?:.{1,200}\.\w{3,4} \([^\W\d]+(?: [^\W\d]+){1,2}\)|<[^<>\n]{5,40}>)(?:\n|\Z)"
)
_ADDED_AT_END = re.compile(r"\s*(?:\u200e<[^<>\n]+>|\u200e\w+ omitted|<This message was edited>)\Z")
_JUDGED = 20_000  # characters


def looks_like(text: str) -> bool:
    start = text[:_JUDGED].lstrip()
    stamps = list(_STAMP.finditer(start))
    spoken = [stamp for stamp in stamps if _SPEAKER.match(start, stamp.end())]
    return bool(spoken) and start.count("\n", 0, stamps[0].start()) < 3 and len(spoken) > len(stamps) / 10


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    before, *entries = _STAMP.split(text)
    column = Column("text")
    for entry in entries:
        speaker = _SPEAKER.match(entry)
        if speaker and (message := _written(entry[speaker.end() :].strip())):
            column.texts.append(message.translate(_AROUND_NAMES))
            column.speakers.append((speaker[1].translate(_AROUND_NAMES).strip("~ \xa0\u202f"),))
    unwritten = len(entries) - len(column.texts) + bool(before.strip())
    left: list[Tally | str] = [
        "the dates and the names",
        Tally(unwritten, "line", "about media, calls, deletions and the like"),
    ]
    return from_column(name, "whatsapp", column, selection, Tally(0, "message"), left)


def _written(message: str) -> str:
    """What a person typed, such as a picture's caption."""
    message = _ADDED_AT_END.sub("", _ATTACHED.sub("", message))
    return "" if _NOT_WRITTEN.fullmatch(message) else message
