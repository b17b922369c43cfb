"""The help: every action by its place, and then the glossary."""

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import N_, _
from tui.actions import PLACES, Place, keyed
from tui.help.glossary import glossary
from tui.style import KEY, beside, column_width, fit, line, rule, wrap
from tui.widgets.pager import Reader

_LEAST_NAME_WIDTH = 8
_TWO_COLUMNS = 110  # the width that has room for them


def help_view(first: Place | None = None) -> Reader:
    places = sorted((place for place in PLACES if place.title), key=lambda place: place is not first)
    hint = keyed(N_("Press {palette_key} to find an action or a term by its name."))
    return Reader(_("Help"), lambda width: _draw(places, width), hint)


def _draw(places: list[Place], width: int) -> list[Text]:
    sections: list[tuple[str, list[tuple[str, str]]]] = [
        (place.heading, [(action.listed_key, _(action.description)) for action in place.listed])
        for place in places
    ]
    sections.append((_("Glossary"), list(glossary().items())))
    columns = 2 if width >= _TWO_COLUMNS else 1
    width = column_width(width, columns)
    lines: list[Text] = []
    glossary_start = 0
    for title, entries in sections:
        glossary_start = len(lines)  # it is the last section
        lines.append(rule(line((title, "bold")), width))
        name_width = max(_LEAST_NAME_WIDTH, *(cell_len(name) + 1 for name, words in entries))
        for name, words in entries:
            first, *others = wrap(words, width - name_width)
            lines.append(line(fit(name, name_width, KEY), first))
            lines += [line(" " * name_width, other) for other in others]
        lines.append(Text())
    if columns == 1:
        return lines
    return beside([lines[:glossary_start], lines[glossary_start:]], width)
