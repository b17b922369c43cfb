"""Shortens what is sent to the terminal, since SSH is where the app is often run.

Textual sends each run of text as its style, the text and a reset. With a theme, every style names two
colours, and the styles come to more bytes than the text. So only what changes from run to run is sent.
"""

import re
from functools import lru_cache

from textual.driver import Driver

#: A style; or a reset, any moves of the cursor, and the style that follows. Neither is text.
_STYLE = re.compile(r"(\x1b\[0m((?:\n|\x1b\[\d+;\d+H)*))?\x1b\[(?!0m)([\d;]+)m")
#: The attributes, such as bold; then the text's colour; then the background's.
_PARTS = re.compile(r"((?:\d;)*)(38;5;\d+|38;2;\d+;\d+;\d+|3\d|9\d);(48;[\d;]+|4\d|10\d)")


def shortened(output: str) -> str:
    """It leaves the terminal exactly as `output` would."""
    current = ""

    def change(match: re.Match[str]) -> str:
        nonlocal current
        reset, moves, style = match.groups()
        before, current = current, style
        return moves + _difference(before, style) if reset else match[0]

    return _STYLE.sub(change, output)


@lru_cache(4096)
def _difference(before: str, after: str) -> str:
    old, new = _PARTS.fullmatch(before), _PARTS.fullmatch(after)
    if not (old and new and old[1] == new[1]):
        return f"\x1b[0;{after}m"
    changed = ";".join(new[part] for part in (2, 3) if new[part] != old[part])
    return f"\x1b[{changed}m" if changed else ""


def thrifty(driver: type[Driver]) -> type[Driver]:
    """The same driver, whose output is shortened."""

    def write(self: Driver, data: str) -> None:
        driver.write(self, shortened(data))

    return type(driver.__name__, (driver,), {"write": write})
