"""Text as the stages hand it on: normalised, with `BREAK` after each sequence that is known so far.

A text is worked through in slices, so that time and memory grow in step with it even when it is one enormous
line, and so that no single call holds up other threads for long.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

#: Stands for the end token inside a string. Decoded text never holds it, so no text can fake it.
BREAK = "\0"

SLICE = 50_000  # characters
LINE_END = re.compile(r"\n")
SPACE = re.compile(r"\s")
_BEFORE_SPACE = re.compile(r"(?<=\S)(?=\s)|\0")


def normalise(text: str) -> str:
    """One kind of line end, composed accents, and none of the characters that only guide layout."""
    text = with_newlines(text)
    for line_end in "\f\x85\u2028\u2029":
        text = text.replace(line_end, "\n")
    for invisible in "\0\ufeff\u200b\xad":  # byte-order mark, zero-width space, soft hyphen
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text)


def with_newlines(text: str) -> str:
    """For the line ends of Windows and of old Macs."""
    return re.sub(r"\r\r?\n|\r", "\n", text) if "\r" in text else text


def clean(text: str) -> str:
    """`normalise` for a string that was typed or unescaped, and so may hold half a surrogate pair."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return normalise(text)


def cut_after(text: str, boundary: re.Pattern[str], *, bounded: bool = False) -> Iterator[str]:
    """Cut after a boundary about every `SLICE` characters. If `bounded`, look only as far again for one."""
    start = 0
    while start < len(text):
        limit = start + 2 * SLICE if bounded else len(text)
        found = boundary.search(text, start + SLICE, limit)
        end = found.end() if found else limit
        yield text[start:end]
        start = end


def between_tokens(text: str) -> Iterator[str]:
    """Slices that are safe to tokenise: white space stays with the token after it."""
    return cut_after(text, _BEFORE_SPACE, bounded=True)


def joined(pieces: Iterable[str], length: int, separator: str = "") -> Iterator[str]:
    """The pieces, some at a time: as many as make more than `length` characters, and then any rest."""
    batch: list[str] = []
    size = 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size > length:
            yield separator.join(batch)
            batch, size = [], 0
    yield separator.join(batch)
