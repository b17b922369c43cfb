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

_MARKS = "\u200e\u200f"  # invisible, for the direction of writing. An iPhone puts one before its own words
_DATE = rf"\d{{1,4}}(?:[{_MARKS}]?[-/.年月] ?\d{{1,4}}){{1,2}}[.日]?"
_TIME = r"\d{1,2}(?:[:.h]| h )\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\n\[\]:]{0,12}?"  # such as a comma, PM, "p. m.", "à" or "下午"
_WHEN = rf"(?:{_DATE}{_WORDS}{_TIME}{_WORDS}|{_TIME}{_WORDS}{_DATE})"
_STAMP = re.compile(rf"^[{_MARKS}]?(?:\[[{_MARKS}]?{_WHEN}\]|{_WHEN}(?:\s[-–]|:))\s", re.MULTILINE)
_SPEAKER = re.compile(r"([^:\n]{1,80}):(?:\s|$)")
_AROUND_NAMES = dict.fromkeys(map(ord, f"{_MARKS}\u202a\u202c\u2068\u2069"))

# Android does not mark its own words, so they are known by their brackets or their wording.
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
_ABOVE_A_CAPTION = re.compile(
    rf"""\A\u200e?(?:
        [A-Z]{{3}}-\d{{8}}-WA\d+\.\w+\ \(.{{1,30}}\) | .{{1,200}}\ \((?:{_ATTACHED.replace(" ", "[ ]")})\)
      | <(?=[^<>\n]*[^!-~])[^<>\n3][^<>\n]{{1,40}}>  # <Media omitted>, and not <sigh>
      | .{{1,200}}\ •\ \u200e.*                      # a document, with its number of pages
    )(?:\n|\Z)""",
    re.VERBOSE,
)
_AFTER_A_CAPTION = re.compile(
    r"(?:(?<=\s)\u200e[^\n]{1,80}|<[^<>\n]{0,30}(?:edit|bearbeit|modifi)[^<>\n]{0,20}>)\Z"
)
_JUDGED = 20_000  # characters


def looks_like(text: str) -> bool:
    """A diary has dates too, but no name after most of them."""
    start = text[:_JUDGED].lstrip()
    stamps = list(_STAMP.finditer(start))
    spoken = [stamp for stamp in stamps if _SPEAKER.match(start, stamp.end())]
    if not spoken or start.count("\n", 0, stamps[0].start()) >= 3:
        return False
    return len(spoken) > len(stamps) / 2 or "end-to-end" in start[:300]


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    before, *entries = _STAMP.split(text)
    spoken = [found for found in map(_SPEAKER.match, entries) if found]
    names = {found[1] for found in spoken}
    people = {
        name: name.translate(_AROUND_NAMES).strip("~ \xa0\u202f") for name in names if _is_person(name, names)
    }
    column = Column("text")
    for found in spoken:
        if found[1] in people and (message := _written(found.string[found.end() :].strip())):
            column.texts.append(message.translate(_AROUND_NAMES))
            column.speakers.append((people[found[1]],))
    unwritten = len(entries) - len(column.texts)
    if before.strip():
        unwritten += 1
    left: list[Tally | str] = ["the dates and the names"]
    left.append(Tally(unwritten, "line", "about media, calls, deletions and the like"))
    return from_column(name, "whatsapp", column, selection, Tally(0, "message"), left)


def _is_person(name: str, names: set[str]) -> bool:
    """And not the start of a notice, such as: Ann changed the subject to "Plan: ferry"."""
    words = name.split()
    is_about_someone = any(" ".join(words[:length]) in names for length in range(1, len(words) - 2))
    ends_inside_quotes = sum(map(name.count, '"“”«»„')) % 2 == 1
    return not is_about_someone and not ends_inside_quotes


def _written(message: str) -> str:
    """What a person typed, such as a picture's caption."""
    message = _ABOVE_A_CAPTION.sub("", message)
    if message.startswith("\u200e"):
        return ""
    message = _AFTER_A_CAPTION.sub("", message).strip()
    return "" if _NOTICE.fullmatch(message) else message
