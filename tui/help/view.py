"""The help, built from the real bindings."""

from collections.abc import Mapping
from functools import partial

from rich.text import Text

from tui.help.glossary import TERMS
from tui.places import PLACES, Place, key_name
from tui.style import KEY, beside, column_width, fit, line, rule, wrap
from tui.widgets.page import Reader

_NAME_WIDTH = 12
_TWO_COLUMNS = 110  # the width that has room for them


def help_view(first: Place | None = None) -> Reader:
    places = sorted(PLACES, key=lambda place: place is not first)
    glossaries = {
        place.heading: {key_name(binding): binding.tooltip for binding in place.listed} for place in places
    }
    glossaries["Words"] = TERMS
    return Reader("Help", partial(_draw, glossaries), "Press : to find an action or a word by its name.")


def _draw(glossaries: Mapping[str, Mapping[str, str]], width: int) -> list[Text]:
    columns = 2 if width >= _TWO_COLUMNS else 1
    width = column_width(width, columns)
    lines: list[Text] = []
    section_ends = []
    for title, entries in glossaries.items():
        lines.append(rule(line((title, "bold")), width))
        for name, words in entries.items():
            first, *others = wrap(words, width - _NAME_WIDTH)
            lines.append(line(fit(name, _NAME_WIDTH, KEY), first))
            lines += [line(" " * _NAME_WIDTH, other) for other in others]
        lines.append(Text())
        section_ends.append(len(lines))
    if columns == 1:
        return lines
    half = min(section_ends, key=lambda end: abs(end - len(lines) / 2))
    return beside([lines[:half], lines[half:]], width)
