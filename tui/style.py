"""The colours, and the few ways in which text is set.

Colours go by the terminal's names for them, and `themes.py` says what each is. Red is for errors alone.
Meaning is always carried by a number, a length or a glyph as well.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _
from engine.base.visible import visible
from engine.base.wrapping import line_breaks
from engine.corpus.languages import is_unspaced

ACCENT, MUTED, GOOD, WARN, BAD = "cyan", "color(245)", "green", "yellow", "red"
KEY, FAINT, SELECTED = "bold cyan", "color(240)", "reverse bold cyan"  # not a message
_SERIES = ("cyan", "yellow", "magenta", "green", "bright_blue", "bright_magenta", "bright_yellow")

TICK, OVERFLOW = "┃", "▶"

_GUTTER = "   "


def colour_of(look: int) -> str:
    """Of a model, or of a plot's series."""
    return _SERIES[look % len(_SERIES)]


def bold(style: str) -> str:
    return f"bold {style}"  # not a message


def literal(text: str, style: str = "", *, lines: bool = False) -> Text:
    """Users' text, safe to draw: it is never read as markup, and its control characters show."""
    return Text(visible(text, lines=lines), style)


def line(*parts: str | Text | tuple[str, str]) -> Text:
    """One line from strings, (string, style) pairs and styled text. Strings are made literal."""
    safe: list[Text | str | tuple[str, str]] = []
    for part in parts:
        if isinstance(part, Text):
            safe.append(part)
        elif isinstance(part, str):
            safe.append(visible(part))
        else:
            text, style = part
            safe.append((visible(text), style))
    return Text.assemble(*safe)


def with_keys_marked(words: str, style: str = "") -> Text:
    """Words of our own, in which each key stands in square brackets."""
    parts = re.split(r"[\[\]]", words)
    return line(*((part, KEY if index % 2 else style) for index, part in enumerate(parts)))


def with_chips(template: str, style: str, chips: Mapping[str, tuple[str, str]], **numbers: object) -> Text:
    """A sentence in which each token has a style of its own, since a token may itself be a quotation mark."""
    marked = {name: f"\0{name}\0" for name in chips}
    parts = _(template, **marked, **numbers).split("\0")
    set_off = {name: (f" {token} ", look) for name, (token, look) in chips.items()}
    return line(*(set_off[part] if index % 2 else (part, style) for index, part in enumerate(parts)))


def padded(lines: Sequence[Text], height: int) -> list[Text]:
    """Exactly `height` lines, cut short or filled with blank ones."""
    blanks = [Text()] * (height - len(lines))
    return [*lines, *blanks][: max(height, 0)]


def cut_short(lines: Sequence[Text], width: int, height: int) -> list[Text]:
    """At most `height` lines. The last takes in what it can of the rest, and so shows that there is more."""
    if len(lines) <= height or height < 1:
        return list(lines[:height])
    return [*lines[: height - 1], fit(run_on(lines[height - 1 :]), width)]


def run_on(parts: Iterable[Text]) -> Text:
    """Lines or sentences as one text, with a space between them unless they are Chinese."""
    whole = Text()
    for part in parts:
        last = whole.plain[-1:]
        whole = line(whole, " " if last.strip() and not is_unspaced(last) else "", part)
    return whole


def colon() -> str:
    """Between a name and what is said of it, where the two have styles of their own."""
    return _("{term}: {meaning}", term="", meaning="")


def pointer(is_chosen: bool) -> Text:
    """What stands before a row of a list."""
    return line(("▸ ", KEY)) if is_chosen else line("  ")


def fit(text: str | Text, width: int, style: str = "", *, right: bool = False) -> Text:
    """Exactly `width` cells, cut with an ellipsis or padded."""
    fitted = line((text, style) if isinstance(text, str) else text)
    fitted.truncate(max(width, 0), overflow="ellipsis" if width > 0 else "crop")
    gap = max(width - fitted.cell_len, 0)
    if right:
        fitted.pad_left(gap)
    else:
        fitted.pad_right(gap)
    return fitted


def centred(words: str, width: int, style: str = "") -> Text:
    return fit(" " * ((width - cell_len(words)) // 2) + words, width, style)


def tail(text: str | Text, width: int) -> Text:
    """The end of the text, within `width` cells."""
    whole = line(text)
    if whole.cell_len <= width:
        return whole
    start = max(len(whole) - width, 0)
    while start < len(whole) and cell_len(whole.plain[start:]) >= width:
        start += 1
    return line(("…", MUTED), whole[start:])


def spread(left: Text, right: Text, width: int) -> Text:
    """Two texts at the two ends of a line. The left one gives way."""
    return line(fit(left, width - right.cell_len - 1), " ", right)


def wrap(text: str | Text, width: int, style: str = "") -> list[Text]:
    whole = literal(text, style, lines=True) if isinstance(text, str) else text
    width, lines = max(width, 2), []
    for paragraph in whole.split(allow_blank=True):
        for each in paragraph.divide(line_breaks(paragraph.plain, width, cell_len)):
            each.truncate(width, overflow="crop", pad=False)  # only white space can be over
            lines.append(each)
    return lines


def wrap_each(texts: Iterable[str | Text], width: int, style: str = "") -> list[Text]:
    return [wrapped for text in texts for wrapped in wrap(text, width, style)]


def rule(title: Text, width: int) -> Text:
    return line(("── ", MUTED), title, (" " + "─" * max(width - title.cell_len - 4, 0), MUTED))


def dotted(parts: Iterable[str | Text | tuple[str, str]]) -> Text:
    """The parts that are not empty, with dots between."""
    return line((" · ", MUTED)).join(part for part in map(line, parts) if part)


def as_many_as_fit(parts: Sequence[Text], width: int, gap: str = _GUTTER) -> Text:
    """The first few, whole, in one line."""
    while parts and sum(part.cell_len + len(gap) for part in parts) - len(gap) > width:
        parts = parts[:-1]
    return Text(gap).join(parts)


def bar(share: float, width: int, style: str) -> Text:
    """Exactly `width` cells."""
    return line((blocks(share, width).ljust(width), style))


def blocks(share: float, width: int) -> str:
    """A bar's characters, to an eighth of a cell. Any share above 0 shows."""
    eighths = round(min(share, 1.0) * width * 8) if share > 0 else 0
    whole, part = divmod(max(eighths, share > 0 and width > 0), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[part].strip()


def with_tick(bar: str, style: str, share: float, width: int, is_raised: bool = False) -> Text:
    """`share` says where. A tick that would sit on the axis, or on an overflow, is left out."""
    tick = min(int(share * width), width - 1)
    under = bar[tick : tick + 1]
    if tick == 0 or under == OVERFLOW:
        return line((bar, style))
    # A tick takes a whole cell. In the bar's last one, it stands inside if the bar `is_raised` past it.
    look = f"reverse {style}" if under == "█" or (under and is_raised) else ""  # not a message
    return line((bar[:tick].ljust(tick), style), (TICK, look), (bar[tick + 1 :], style))


def led(text: Text, width: int, gap: str = " ") -> Text:
    """Exactly `width` cells, with dots from the text to the end, as in a table of contents."""
    if text.cell_len + len(gap) >= width:
        return fit(text, width)
    return line(text, (gap.ljust(width - text.cell_len, "·"), FAINT))


def meter(share: float, width: int) -> Text:
    done = round(clamp(share, 0.0, 1.0) * width)
    return line(("█" * done, ACCENT), ("░" * (width - done), MUTED))


def under_way(share: float, stage: str, width: int) -> list[Text]:
    """What stands in the place of a result while it is worked out."""
    progress = line(meter(share, width - len(" 100%")), f" {share:.0%}")
    return [line(_("{stage}…", stage=stage)), progress, line((_("esc cancels"), MUTED))]


def column_width(width: int, columns: int) -> int:
    """Of each of so many columns `beside` each other."""
    return (width - len(_GUTTER) * (columns - 1)) // columns


def beside(columns: Sequence[Sequence[Text]], width: int) -> list[Text]:
    """Columns of lines, each `width` cells wide, side by side."""
    rows = zip_longest(*columns, fillvalue=Text())
    return [Text(_GUTTER).join(fit(cell, width) for cell in row) for row in rows]
