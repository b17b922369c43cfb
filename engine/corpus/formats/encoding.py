"""From a file's bytes to text that is the same however the file was saved."""

import codecs
import mimetypes
import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from engine.base.errors import Option, Undecided, UserError
from engine.base.formatting import listed
from engine.base.hints import SAVE_AS_TEXT, Fix, Hint
from engine.base.messages import N_, Message, _, ngettext
from engine.corpus.formats.content import GET_A_NEW_COPY
from engine.corpus.languages import count_non_ascii
from engine.corpus.layout.measures import MOST, share
from engine.corpus.plain_text import normalise

# The confidence at which chardet is believed. A rare encoding, such as cp866 or MacRoman, is one that the
# web has no use for. There are so many that one of them fits any short text a little.
_SURE, _SURE_OF_A_RARE_ONE = 0.05, 0.2
_OPENING, _SCORED = 1024, 16_384  # bytes: where a page declares its encoding, and how many chardet scores
_ASCII = bytes(range(128))
_COMMONEST = ("Windows-1252", "GB18030", "utf-8")  # always among the choices
_MOST_CHOICES = 10
_EXAMPLE = 50  # characters
#: How UTF-8 looks when it has been read as cp1252, as in Ã©.
_MOJIBAKE = re.compile("[Â-ô][\x80-¿€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]")
_PAST_ASCII, _JUDGED_RUNS = re.compile(r"[^\0-\x7f]+"), 200
#: Curly quotes and dashes in GBK. If an English text has little else, chardet takes them for accents.
_DOUBLE_BYTE_PUNCTUATION = re.compile(rb"(?<![\x80-\xff])\xa1[\xaa\xad-\xb1]")
#: With fewer non-ASCII bytes than this for each such punctuation mark, punctuation is most of them.
_BYTES_PER_PUNCTUATION_MARK = 4
_UNREADABLE = "\ufffd"
_FEW_STRAYS = 50  # this many unreadable characters may be damage, and not a wrong encoding
_NAME_IT = Hint(Fix.NAME_ENCODING)
#: What to say of a file that is no text, and what to do about it, by a word in its MIME type.
_BINARIES = {
    "pdf": (N_("{name} is a PDF file with something else before it, which cannot be read."), GET_A_NEW_COPY),
    "wordprocessingml": (
        N_("{name} is a Word document that is locked or damaged, which cannot be read."),
        N_("Save it again with no password."),
    ),
    "word": (
        N_("{name} is a Word document of the old kind, which cannot be read."),
        N_("Save it as DOCX or plain text, and open that."),
    ),
    "excel": (
        N_("{name} is an Excel workbook, which cannot be read."),
        N_("Save the sheet as CSV, and open that."),
    ),
    "epub": (N_("{name} is a damaged EPUB book, which cannot be read."), GET_A_NEW_COPY),
    "image": (N_("{name} is an image, which cannot be read."), N_("Open a plain text file.")),
}


class Decoded(NamedTuple):
    text: str
    encoding: str
    #: What could not be read as it stands, in sentences.
    damage: list[Message]


def check_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)  # this also refuses the codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise UserError(
            _("There is no text encoding called {encoding}.", encoding=encoding),
            _("Give one such as utf-8, cp1252, gbk or shift_jis."),
        ) from None
    return encoding


def decode(
    name: str,
    data: bytes,
    encoding: str | None,
    *,
    repair: bool = True,
    tidy: Callable[[str], str] = normalise,
) -> Decoded:
    """A byte that is not of the encoding is read as �, and a character cut by the file's end is left out."""
    encoding = check_encoding(encoding) if encoding else _detect(name, data)
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    try:
        text = decoder.decode(data)
    except UnicodeError as error:
        cause = _("{name} is not {encoding}: {error}.", name=name, encoding=encoding, error=str(error))
        raise UserError(cause, _NAME_IT) from None
    if "\0" in text:
        raise UserError(
            _(
                "{name} holds zero bytes when read as {encoding}, so it is not plain text.",
                name=name,
                encoding=encoding,
            ),
            Hint(Fix.TRY_UTF16),
        )
    if text.startswith("{\\rtf"):
        raise UserError(_("{name} is a Rich Text document, not plain text.", name=name), _(SAVE_AS_TEXT))

    text, repaired = _without_mojibake(text) if repair else (text, 0)
    text = tidy(text)
    damage = []
    if _UNREADABLE in text:
        its_own = data.decode(encoding, "ignore").count(_UNREADABLE)  # a sound file may hold � itself
        if text.count(_UNREADABLE) > its_own:
            damage.append(_damaged_lines(name, text, encoding))
    if repaired:
        damage.append(
            ngettext(
                "{name} has mojibake, such as Ã© for é, in {count:,} line: repaired.",
                "{name} has mojibake, such as Ã© for é, in {count:,} lines: repaired.",
                repaired,
                name=name,
            )
        )
    undecoded_bytes, _flags = decoder.getstate()
    if undecoded_bytes:
        damage.append(_("{name} ends in the middle of a character, which is left out.", name=name))
    return Decoded(text.removesuffix("\x1a"), encoding, damage)


def _detect(name: str, data: bytes) -> str:
    if _is_utf8(data):
        return "ascii" if data.isascii() else "utf-8"
    import chardet
    from chardet.registry import get_candidates

    shown = _telling_lines_first(data)
    guesses = chardet.detect_all(shown, ignore_threshold=True, max_bytes=len(shown), prefer_superset=True)
    confidences = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    usual = {codecs.lookup(each.name).name for each in get_candidates(chardet.EncodingEra.MODERN_WEB)}
    is_rare = {encoding: codecs.lookup(encoding).name not in usual for encoding in confidences}
    if not _is_mostly_gbk_punctuation(shown[:_SCORED]):
        for encoding, confidence in confidences.items():
            if confidence >= (_SURE_OF_A_RARE_ONE if is_rare[encoding] else _SURE):
                return encoding
    if confidences:
        raise _question(name, data, sorted(confidences, key=lambda encoding: is_rare[encoding]))
    kind = f"{guesses[0]['mime_type']} {mimetypes.guess_type(name)[0]}"
    for word, (cause, hint) in _BINARIES.items():
        if word in kind:
            raise UserError(_(cause, name=name), _(hint))
    raise UserError(
        _("{name} is a binary file, which cannot be read.", name=name), Hint(Fix.NAME_ENCODING_IF_TEXT)
    )


def _is_utf8(data: bytes) -> bool:
    """A few stray bytes are allowed. For any one of them, chardet would name some other encoding."""
    if b"\0" in data or b"\x1b$" in data:  # UTF-16 and ISO-2022 are written in ASCII's bytes too
        return False
    text = data.decode(errors="ignore")
    stray_bytes = len(data) - len(text.encode())
    return not stray_bytes or stray_bytes <= count_non_ascii(text)


def _is_mostly_gbk_punctuation(data: bytes) -> bool:
    return _past_ascii(data) < _BYTES_PER_PUNCTUATION_MARK * len(_DOUBLE_BYTE_PUNCTUATION.findall(data))


def _past_ascii(line: bytes) -> int:
    return len(line.translate(None, _ASCII))


def _telling_lines_first(data: bytes) -> bytes:
    """chardet scores only a file's start, and a book in any language may open in English."""
    if len(data) <= _SCORED or b"\0" in data:
        return data
    opening = data.find(b"\n", _OPENING) + 1
    return data[:opening] + b"\n".join(sorted(data[opening:].splitlines(), key=_past_ascii, reverse=True))


def _question(name: str, data: bytes, likeliest_first: list[str]) -> Undecided:
    """Shows one line of the file in each encoding that reads it differently."""
    line = max(data.splitlines(), key=_past_ascii)
    start = max(len(line) - len(line.lstrip(_ASCII)) - _EXAMPLE // 2, 0)
    readings: dict[str, str] = {}
    for encoding in [likeliest_first[0], *_COMMONEST, *likeliest_first]:
        readings.setdefault(line[start:].decode(encoding, "replace")[:_EXAMPLE].strip(), encoding)
    options = [Option(encoding, text) for text, encoding in readings.items()][:_MOST_CHOICES]
    lead = _("The encoding of {name} is unclear.", name=name)
    return Undecided(lead, Hint(Fix.CHOOSE_ENCODING), "encoding", options, with_examples=True)


def _without_mojibake(text: str) -> tuple[str, int]:
    """The text, and how many lines were repaired. In a sound text, few words look as AMANHÃ” does."""
    runs = [] if text.isascii() else [found[0] for found in islice(_PAST_ASCII.finditer(text), _JUDGED_RUNS)]
    if share(runs, _MOJIBAKE.search) <= MOST:
        return text, 0
    import ftfy

    lines = text.split("\n")
    repaired = [ftfy.fix_encoding(line) for line in lines]
    return "\n".join(repaired), sum(old != new for old, new in zip(lines, repaired, strict=True))


def _damaged_lines(name: str, text: str, encoding: str) -> Message:
    """Say which lines are damaged, or refuse a file that is simply in another encoding."""
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _UNREADABLE in line]
    unreadable = text.count(_UNREADABLE)
    if unreadable > _FEW_STRAYS and unreadable > count_non_ascii(text) / 2:
        raise UserError(
            _(
                "{name} is not valid {encoding} at line {line:,}, nor in {others:,} other places.",
                name=name,
                encoding=encoding,
                line=lines[0],
                others=unreadable - 1,
            ),
            _NAME_IT,
        )
    return ngettext(
        "{name} is damaged at line {lines}: what is not {encoding} is read as {sign}.",
        "{name} is damaged at lines {lines}: what is not {encoding} is read as {sign}.",
        len(lines),
        name=name,
        lines=listed(lines),
        encoding=encoding,
        sign=_UNREADABLE,
    )
