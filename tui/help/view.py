"""The help: every action by its place, and then the glossary."""

from collections.abc import Sequence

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
    columns = 2 if width >= _TWO_COLUMNS else 1
    width = column_width(width, columns)
    keys: list[Text] = []
    for place in places:
        entries = [(action.listed_key, _(action.description)) for action in place.listed]
        keys += _section(place.heading, entries, width)
    terms = _section(_("Glossary"), list(glossary().items()), width)
    return keys + terms if columns == 1 else beside([keys, terms], width)


def _section(title: str, entries: Sequence[tuple[str, str]], width: int) -> list[Text]:
    """A heading, and each name with its explanation beside it."""
    lines = [rule(line((title, "bold")), width)]
    name_width = max(_LEAST_NAME_WIDTH, *(cell_len(name) + 1 for name, words in entries))
    for name, words in entries:
        first, *others = wrap(words, width - name_width)
        lines.append(line(fit(name, name_width, KEY), first))
        lines += [line(" " * name_width, other) for other in others]
    return [*lines, Text()]
