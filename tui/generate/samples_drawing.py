"""Draws a sheet of samples."""

from collections import Counter

from rich.text import Text

from engine.playground.samples import Entry, Sheet
from tui.style import ACCENT, GOOD, KEY, MUTED, WARN, dotted, fit, line, pointer, wrap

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
    """A page of them. Each has a line, the chosen one shows whole, and the others share the lines left."""
    page = max(height - _SPARE_LINES, 1)
    first = chosen // page * page
    on_page = enumerate(sheet.entries[first : first + page], first)
    blocks = {index: _entry(entry, index == chosen, sheet.setup.model, width) for index, entry in on_page}

    further_lines = [(index, number) for index, block in blocks.items() for number in range(1, len(block))]
    further_lines.sort(key=lambda each: (each[0] != chosen, each[1]))
    granted = Counter(index for index, _ in further_lines[: max(height - len(blocks), 0)])
    drawn = []
    for index, block in blocks.items():
        room = 1 + granted[index]
        drawn += block[:room]
        if len(block) > room:
            drawn[-1] = line(drawn[-1], ("…", MUTED))
    return drawn


def _entry(entry: Entry, is_chosen: bool, model: str, width: int) -> list[Text]:
    text = line((entry.lead.lstrip(), MUTED), (entry.text.rstrip(), KEY if is_chosen else ""))
    whose = "" if entry.model == model else f"  (from {entry.model})"
    first, *others = wrap(line(text or ("(nothing)", MUTED), (whose, MUTED)), width - _MARGIN - len("…"))
    words, style = _MARKS[entry.copied]
    keep = ("[x] ", ACCENT) if entry.kept else ("[ ] ", MUTED)
    margin = line(pointer(is_chosen), keep, fit(words, _MARK_WIDTH, style))
    return [line(margin, first), *(line(" " * _MARGIN, other) for other in others)]
