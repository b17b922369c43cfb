"""From a file's bytes to text that is the same however the file was saved."""

import codecs
import gzip
import io
import math
import mimetypes
import re
import unicodedata
import zlib
from typing import NamedTuple

from engine.errors import TooLarge, UserError
from engine.figures import listed
from engine.limits import MAX_CORPUS_BYTES
from engine.remedies import SAVE_AS_TEXT, Action, Remedy

# chardet takes a short file for binary if it holds a bell, a backspace, ctrl+Z or an escape,
# all of which turn up in real text. It is shown spaces in their place, unless zero bytes say that
# they may be part of a format's signature.
_TEXTUAL_CONTROLS = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")
# Nor is it shown the first dates and times, which in subtitles or a table would drown the words.
_FIGURES, _FIGURES_HIDDEN = re.compile(rb"\d(?<![\x80-\xff]\d)[-\d\s:,.;/>]{9,}"), 2000
_OPENING = 400_000  # bytes; chardet weighs the letters of fewer than these
# chardet chooses among these: the web's encodings, and the older ones that texts still come in.
_ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le
    big5hkscs gb18030 cp932 shift_jis_2004 euc_jis_2004 iso2022_jp_2 iso2022_jp_2004 iso2022_jp_ext
    cp949 euc_kr
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 tis-620 koi8-r koi8-u
    iso8859-2 iso8859-5 iso8859-7 cp866 mac-cyrillic mac-roman
""".split()  # noqa: SIM905
# The confidence at which chardet is believed. A Latin code page needs more, as a text's plain letters
# speak for it whatever its accents are. A damaged UTF-8 book passes best for MacRoman, so that is offered
# to draw such books away from cp1252, and is never believed.
_SURE = 0.11
_SURE_OF = dict.fromkeys(["cp1250", "cp1252", "cp1254", "cp1257", "cp1258", "iso8859-2"], 0.25)
_SURE_OF["mac-roman"] = math.inf
_UNREADABLE = "\ufffd"
_FEW_STRAYS = 50  # this many unreadable characters may be damage, and not a wrong encoding
_LISTED = 10  # how many damaged lines a remark names
_NAME_IT = Remedy(Action.NAME_ENCODING)
_BINARIES: dict[str, tuple[str, Remedy | str]] = {
    "pdf": ("a PDF file with something else before it", "Get a new copy."),
    "wordprocessingml": (
        "a Word document that is locked with a password, or damaged",
        "Save it again with none.",
    ),
    "word": ("a Word document of the old kind", "Save it as DOCX or plain text, and open that."),
    "excel": ("an Excel workbook", "Save the sheet as CSV, and open that."),
    "epub": ("a damaged EPUB book", "Get a new copy."),
    "image": ("an image", "Open a plain text file."),
    "": ("a binary file", Remedy(Action.NAME_ENCODING_IF_TEXT)),
}


def check_size(name: str, size: int) -> None:
    if size > MAX_CORPUS_BYTES:
        raise TooLarge(
            f"{name} holds more than {MAX_CORPUS_BYTES // 10**6} MB of text, which is the limit.",
            "Use a part of it: `head -c 50M` takes the first 50 MB.",
        )


def unpack(name: str, data: bytes) -> bytes:
    """The bytes themselves, or what they hold if they are gzipped."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    packed = gzip.GzipFile(fileobj=io.BytesIO(data))
    plain = io.BytesIO()
    try:
        while plain.tell() <= MAX_CORPUS_BYTES and (block := packed.read(1 << 20)):
            plain.write(block)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{name} is a damaged gzip file ({error}).", "Get a new copy.") from error
    return plain.getvalue()


class Decoded(NamedTuple):
    text: str
    encoding: str
    #: What could not be read, in sentences.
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


def decode(name: str, data: bytes, encoding: str | None) -> Decoded:
    """A byte that is not of the encoding is read as �, and a character cut by the file's end is left out."""
    if not data:
        return Decoded("", encoding or "utf-8", [])
    encoding = check_encoding(encoding) if encoding else _detect(name, data)
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    try:
        text = decoder.decode(data)
    except UnicodeError as error:
        raise UserError(f"{name} is not {encoding}: {error}.", _NAME_IT) from None
    if "\0" in text:
        raise UserError(
            f"{name} holds zero bytes when read as {encoding}, so it is not plain text.",
            Remedy(Action.TRY_UTF16),
        )
    if text.startswith("{\\rtf"):
        raise UserError(f"{name} is a Rich Text document, not plain text.", SAVE_AS_TEXT)

    text = normalise(text)
    damage = []
    if _UNREADABLE in text:
        its_own = data.decode(encoding, "ignore").count(_UNREADABLE)  # a sound file may hold the mark itself
        if text.count(_UNREADABLE) > its_own:
            damage.append(_damaged_lines(name, text, encoding))
    undecoded_bytes, _ = decoder.getstate()
    if undecoded_bytes:
        damage.append(f"{name} ends in the middle of a character, which is left out.")
    return Decoded(text.removesuffix("\x1a"), encoding, damage)


def _damaged_lines(name: str, text: str, encoding: str) -> str:
    """Say which lines are damaged, or refuse a file that is simply in another encoding."""
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _UNREADABLE in line]
    unreadable = text.count(_UNREADABLE)
    past_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if unreadable > _FEW_STRAYS and unreadable > past_ascii / 2:
        raise UserError(
            f"{name} is not valid {encoding} at line {lines[0]:,}, nor in {unreadable - 1:,} other places.",
            _NAME_IT,
        )
    where = "line" if len(lines) == 1 else "lines"
    numbers = listed(lines, _LISTED)
    return f"{name} is damaged at {where} {numbers}: what is not {encoding} is read as {_UNREADABLE}."


def normalise(text: str) -> str:
    """One kind of line end, composed accents, and none of the marks that only guide layout."""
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
    import chardet

    shown = data
    if b"\0" not in data[:1000]:
        shown = data.translate(_TEXTUAL_CONTROLS)
        shown = _FIGURES.sub(b"\n", shown[:_OPENING], _FIGURES_HIDDEN) + shown[_OPENING:]
    found = chardet.detect(
        shown,
        max_bytes=len(data),  # by default it would miss an accent late in the file
        include_encodings=_ENCODINGS,
    )
    if found["encoding"] is None:
        kind = f"{found['mime_type']} {mimetypes.guess_type(name)[0]}"
        what, remedy = next(words for key, words in _BINARIES.items() if key in kind)
        raise UserError(f"{name} is {what}, which cannot be read.", remedy)
    confidence_needed = _SURE_OF.get(codecs.lookup(found["encoding"]).name, _SURE)
    if found["confidence"] < confidence_needed:
        raise UserError(
            f"The encoding of {name} is unclear: it is UTF-8 with damaged bytes, or an older encoding.",
            Remedy(Action.CHOOSE_ENCODING),
        )
    return found["encoding"]
