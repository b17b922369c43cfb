"""From a file's bytes to text that is the same however the file was saved."""

import codecs
import mimetypes
import re
import unicodedata
from itertools import islice
from typing import NamedTuple

from engine.base.errors import Option, Undecided, UserError
from engine.base.formatting import counted, listed
from engine.base.hints import SAVE_AS_TEXT, Fix, Hint
from engine.corpus.layout.measures import MOST, share
from engine.corpus.scripts import count_non_ascii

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
_BYTES_PER_MARK = 4  # with fewer non-ASCII bytes than this for each such mark, the marks are most of them
_UNREADABLE = "\ufffd"
_FEW_STRAYS = 50  # this many unreadable characters may be damage, and not a wrong encoding
_NAME_IT = Hint(Fix.NAME_ENCODING)
_BINARIES: dict[str, tuple[str, Hint | str]] = {
    "pdf": ("a PDF file with something else before it", "Get a new copy."),
    "wordprocessingml": ("a Word document that is locked or damaged", "Save it again with no password."),
    "word": ("a Word document of the old kind", "Save it as DOCX or plain text, and open that."),
    "excel": ("an Excel workbook", "Save the sheet as CSV, and open that."),
    "epub": ("a damaged EPUB book", "Get a new copy."),
    "image": ("an image", "Open a plain text file."),
    "": ("a binary file", Hint(Fix.NAME_ENCODING_IF_TEXT)),
}


class Decoded(NamedTuple):
    text: str
    encoding: str
    #: What could not be read as it stands, in sentences.
    damage: list[str]


def check_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)  # this also refuses the codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise UserError(
            f"There is no text encoding called {encoding}.",
            "Give one such as utf-8, cp1252, gbk or shift_jis.",
        ) from None
    return encoding


def decode(name: str, data: bytes, encoding: str | None, *, repair: bool = True) -> Decoded:
    """A byte that is not of the encoding is read as �, and a character cut by the file's end is left out."""
    encoding = check_encoding(encoding) if encoding else _detect(name, data)
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    try:
        text = decoder.decode(data)
    except UnicodeError as error:
        raise UserError(f"{name} is not {encoding}: {error}.", _NAME_IT) from None
    if "\0" in text:
        raise UserError(
            f"{name} holds zero bytes when read as {encoding}, so it is not plain text.", Hint(Fix.TRY_UTF16)
        )
    if text.startswith("{\\rtf"):
        raise UserError(f"{name} is a Rich Text document, not plain text.", SAVE_AS_TEXT)

    text, repaired = _without_mojibake(text) if repair else (text, 0)
    text = normalise(text)
    damage = []
    if _UNREADABLE in text:
        its_own = data.decode(encoding, "ignore").count(_UNREADABLE)  # a sound file may hold � itself
        if text.count(_UNREADABLE) > its_own:
            damage.append(_damaged_lines(name, text, encoding))
    if repaired:
        damage.append(f"{name} has mojibake, such as Ã© for é, in {counted(repaired, 'line')}: repaired.")
    undecoded_bytes, _ = decoder.getstate()
    if undecoded_bytes:
        damage.append(f"{name} ends in the middle of a character, which is left out.")
    return Decoded(text.removesuffix("\x1a"), encoding, damage)


def normalise(text: str) -> str:
    """One kind of line end, composed accents, and none of the characters that only guide layout."""
    if "\r" in text:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
    for line_end in "\f\x85\u2028\u2029":
        text = text.replace(line_end, "\n")
    for invisible in "\0\ufeff\u200b\xad":  # byte-order mark, zero-width space, soft hyphen
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text)


def clean(text: str) -> str:
    """`normalise` for a string that was typed or unescaped, and so may hold half a surrogate pair."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return normalise(text)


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
    what, hint = next(words for key, words in _BINARIES.items() if key in kind)
    raise UserError(f"{name} is {what}, which cannot be read.", hint)


def _is_utf8(data: bytes) -> bool:
    """Even with a few stray bytes, for any one of which chardet would name some other encoding."""
    if b"\0" in data or b"\x1b$" in data:  # UTF-16 and ISO-2022 are written in ASCII's bytes too
        return False
    text = data.decode(errors="ignore")
    stray_bytes = len(data) - len(text.encode())
    return stray_bytes <= count_non_ascii(text)


def _is_mostly_gbk_punctuation(data: bytes) -> bool:
    return _past_ascii(data) < _BYTES_PER_MARK * len(_DOUBLE_BYTE_PUNCTUATION.findall(data))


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
    lead = f"The encoding of {name} is unclear."
    return Undecided(lead, Hint(Fix.CHOOSE_ENCODING), "encoding", options, with_examples=True)


def _without_mojibake(text: str) -> tuple[str, int]:
    """And how many lines had some. In a sound text, only a rare word looks so, as AMANHÃ” does."""
    runs = [] if text.isascii() else [found[0] for found in islice(_PAST_ASCII.finditer(text), _JUDGED_RUNS)]
    if share(runs, _MOJIBAKE.search) <= MOST:
        return text, 0
    import ftfy

    lines = text.split("\n")
    repaired = [ftfy.fix_encoding(line) for line in lines]
    return "\n".join(repaired), sum(old != new for old, new in zip(lines, repaired, strict=True))


def _damaged_lines(name: str, text: str, encoding: str) -> str:
    """Say which lines are damaged, or refuse a file that is simply in another encoding."""
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _UNREADABLE in line]
    unreadable = text.count(_UNREADABLE)
    if unreadable > _FEW_STRAYS and unreadable > count_non_ascii(text) / 2:
        raise UserError(
            f"{name} is not valid {encoding} at line {lines[0]:,}, nor in {unreadable - 1:,} other places.",
            _NAME_IT,
        )
    where = "line" if len(lines) == 1 else "lines"
    return f"{name} is damaged at {where} {listed(lines)}: what is not {encoding} is read as {_UNREADABLE}."
