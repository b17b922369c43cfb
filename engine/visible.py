"""Keeps users' text from acting on whatever displays it."""

_CONTROLS = {code: chr(0x2400 + code) for code in range(0x20)} | {0x7F: "␡"}
_UNPRINTABLE = [
    *range(0x80, 0xA0),  # C1 controls
    *range(0x2028, 0x202F),  # line separators and overrides of the writing direction
    *range(0x2066, 0x206A),
    *range(0xD800, 0xE000),  # what undecodable bytes in a file name become
]
_ONE_LINE = _CONTROLS | dict.fromkeys(_UNPRINTABLE, "�") | {ord("\n"): "↵", ord("\t"): "⇥"}
_MANY_LINES = _ONE_LINE | {ord("\n"): "\n"}


def visible(text: str, *, lines: bool = False) -> str:
    """Replace each control character by one visible mark. `lines` keeps line breaks."""
    return text.translate(_MANY_LINES if lines else _ONE_LINE)


def label(token: str) -> str:
    """A token as it is listed on its own, where a space must show too."""
    return visible(token).replace(" ", "␣")
