"""Cuts a text into slices, so that time and memory grow in step with it even when it is one enormous line,
and so that no single call holds up other threads for long.
"""

import re
from collections.abc import Iterator

SLICE = 50_000  # characters
LINE_END = re.compile(r"\n")
SPACE = re.compile(r"\s")
_BEFORE_SPACE = re.compile(r"(?<=\S)(?=\s)|\0")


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
