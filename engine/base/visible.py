"""Keeps users' text from acting on whatever displays it."""

#: A zero-width space, which no text keeps once it is read. In a token it says "no space on this side".
NO_SPACE = "\u200b"

_CONTROLS = {code: chr(0x2400 + code) for code in range(0x20)} | {0x7F: "␡"}
_UNPRINTABLE = [
    *range(0x80, 0xA0),  # C1 controls
    *range(0x2028, 0x202F),  # line separators and overrides of the writing direction
    *range(0x2066, 0x206A),
    *range(0xD800, 0xE000),  # what undecodable bytes in a file name become
]
_ONE_LINE = _CONTROLS | dict.fromkeys(_UNPRINTABLE, "�") | {ord("\n"): "↵", ord("\t"): "⇥"}
_MANY_LINES = _ONE_LINE | {ord("\n"): "\n"}
_OTHER_SPACES = [0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]
_SPACES = {ord(" "): "␣", ord(NO_SPACE): "‿"} | dict.fromkeys(_OTHER_SPACES, "⍽")


def visible(text: str, *, lines: bool = False) -> str:
    """Replace each control character by one visible symbol. `lines` keeps line breaks."""
    return text.translate(_MANY_LINES if lines else _ONE_LINE)


def label(token: str) -> str:
    """A token as it is listed on its own, where a space must show too."""
    return visible(token).translate(_SPACES)
