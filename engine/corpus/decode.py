"""From a file's bytes to text that is the same however the file was saved."""

import gzip
import io
import mimetypes
import re
import unicodedata
import zlib

from engine.errors import UserError
from engine.limits import MAX_CORPUS_BYTES

# chardet takes a short file for binary if it holds a bell, a backspace, ctrl+Z or an escape,
# all of which turn up in real text. It is shown spaces in their place, unless zero bytes say that
# they may be part of a format's signature.
_TEXTUAL_CONTROLS = bytes.maketrans(b"\a\b\x1a\x1b", b"    ")
_SAVE_AS_TEXT = "Save or export it as plain text (.txt), and open that."
_BINARIES = {
    "pdf": ("a PDF file", "Convert it to plain text, with pdftotext for example, and open that."),
    "word": ("a Word document", _SAVE_AS_TEXT),
    "opendocument": ("an office document", _SAVE_AS_TEXT),
    "epub": ("an EPUB book", "Convert it to plain text, with pandoc for example, and open that."),
    "/zip": ("a zip archive", "Unpack it, and open the text files inside."),
    "image": ("an image", "Open a plain text file."),
    "": ("a binary file", f"{_SAVE_AS_TEXT} If it is text after all, give its --encoding."),
}


def too_large(name: str) -> UserError:
    return UserError(
        f"{name} holds more than {MAX_CORPUS_BYTES // 10**6} MB of text, which is the limit.",
        "Use a part of it: `head -c 50M` takes the first 50 MB.",
    )


def unpack(name: str, data: bytes) -> bytes:
    """The bytes themselves, or what they hold if they are gzipped."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    packed, plain = gzip.GzipFile(fileobj=io.BytesIO(data)), io.BytesIO()
    try:
        while plain.tell() <= MAX_CORPUS_BYTES and (block := packed.read(1 << 20)):
            plain.write(block)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{name} is a damaged gzip file ({error}).", "Get a new copy.") from error
    return plain.getvalue()


def decode(name: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text in `data`, and the encoding that it was read with."""
    encoding = encoding or _detect(name, data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise UserError(
            f"There is no text encoding called {encoding}.",
            "Give one such as utf-8, cp1252, gbk or shift_jis.",
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{name} is not valid {encoding} at line {line:,}.",
            "Name its encoding with --encoding, or save it again as UTF-8.",
        ) from None
    if "\0" in text:
        raise UserError(
            f"{name} holds zero bytes when read as {encoding}, so it is not plain text.",
            f"If it is UTF-16, give --encoding utf-16. If not: {_SAVE_AS_TEXT}",
        )
    if text.startswith("{\\rtf"):
        raise UserError(f"{name} is a Rich Text document, not plain text.", _SAVE_AS_TEXT)
    return normalise(text).removesuffix("\x1a"), encoding


def normalise(text: str) -> str:
    """One kind of line end, composed accents, and none of the marks that only guide layout."""
    if "\r" in text:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
    for line_end in "\f\x85\u2028\u2029":
        text = text.replace(line_end, "\n")
    for invisible in "\0\ufeff\u200b\xad":  # byte-order mark, zero-width space, soft hyphen
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text)


def _detect(name: str, data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data if b"\0" in data[:1000] else data.translate(_TEXTUAL_CONTROLS),
        max_bytes=max(len(data), 1),  # by default it would miss an accent late in the file
        encoding_era=chardet.EncodingEra.MODERN_WEB,
    )
    if found["encoding"] is None:
        kind = f"{found['mime_type']} {mimetypes.guess_type(name)[0]}"
        what, remedy = next(words for key, words in _BINARIES.items() if key in kind)
        raise UserError(f"{name} is {what}, not plain text.", remedy)
    return found["encoding"]
