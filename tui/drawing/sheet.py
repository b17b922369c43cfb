"""Draws a sheet of samples."""

from rich.text import Text

from engine.playground.sheet import Entry, Sheet
from tui.drawing.style import ACCENT, GOOD, KEY, MUTED, WARN, dotted, fit, line, pointer, wrap

_MARKS = {None: ("", ""), True: ("copied", WARN), False: ("new", GOOD)}
_MARK_WIDTH = 7
_MARGIN = len("▸ [x] ") + _MARK_WIDTH
_SPARE_LINES = 3  # so that the chosen sample can show more of itself


def heading(sheet: Sheet) -> Text:
    setup = sheet.setup
    pattern = line(("pattern ", MUTED), (sheet.pattern, ACCENT)) if sheet.pattern else ("no pattern", MUTED)
    prompt = line(("prompt ", MUTED), f"“{setup.prompt}”") if setup.prompt else ("no prompt", MUTED)
    return dotted([pattern, "only new ones" if sheet.only_new else "", (setup.sampler, MUTED), prompt])


def draw_entries(sheet: Sheet, chosen: int, width: int, height: int) -> list[Text]:
    """A page of them, each cut to as many lines as let all fit. The chosen one has any that are left over."""
    page = max(height - _SPARE_LINES, 1)
    first = chosen // page * page
    on_page = enumerate(sheet.entries[first : first + page], first)
    blocks = {index: _entry(entry, index == chosen, width) for index, entry in on_page}

    def lines_taken(most: int) -> int:
        return sum(min(len(block), most) for block in blocks.values())

    most = max(lines for lines in range(1, page + 1) if lines_taken(lines) <= page)
    drawn = []
    for index, block in blocks.items():
        room = most + height - lines_taken(most) if index == chosen else most
        drawn += block[:room]
        if len(block) > room:
            drawn[-1] = line(drawn[-1], ("…", MUTED))
    return drawn


def _entry(entry: Entry, is_chosen: bool, width: int) -> list[Text]:
    text = line((entry.lead.lstrip(), MUTED), (entry.text.rstrip(), KEY if is_chosen else ""))
    first, *others = wrap(text or line(("(nothing)", MUTED)), width - _MARGIN - len("…"))
    words, style = _MARKS[entry.copied]
    keep = ("[x] ", ACCENT) if entry.kept else ("[ ] ", MUTED)
    margin = line(pointer(is_chosen), keep, fit(words, _MARK_WIDTH, style))
    return [line(margin, first), *(line(" " * _MARGIN, other) for other in others)]
