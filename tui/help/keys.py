"""The help's first page: the dozen keys that matter in one view, with whatever else there is room for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from rich.text import Text
from textual.screen import Screen

from engine.base.messages import N_, _
from tui.actions import ACTIONS, ANYWHERE, Action, Place, Reach
from tui.help.glossary import glossary
from tui.style import KEY, MUTED, SELECTED, beside, column_width, fit, line, rule, wrap
from tui.widgets.footer import key_and_label, nearest_first
from tui.widgets.pager import hanging

_DOZEN = 12
_NARROWEST_CARD = 54  # cells
_GAP = "   "
#: For the actions that the key bar shows, and the list of all keys does not.
_UNLISTED = {
    "close": N_("Close this view."),
    "scroll_up": N_("Scroll; PgDn turns a page."),
    "menu_up": N_("Choose a row; PgDn jumps ten."),
    "end_versus": N_("Put the second model away."),
    "leave_inside": N_("Go back to the text and its candidates."),
    "write_report": N_("Write the report, and read it."),
}


@dataclass(frozen=True)
class Keys:
    """What works in one view."""

    #: The view's own place in the table of actions, if it has one.
    place: Place | None
    chief: Sequence[Action]
    others: Sequence[Action]
    anywhere: Sequence[Action]
    #: Those of the glossary that the view shows, with their meanings.
    terms: Sequence[tuple[str, str]]


def keys_of(screen: Screen[Any]) -> Keys:
    """The chief keys are those of the key bar, and then the others that are nearest to the focus."""
    working = nearest_first(screen)
    second_of_pair = {action.pair for action in working}
    usable = [action for action in working if action.id not in second_of_pair and description_of(action)]
    here = [action for action in usable if action.place is not ANYWHERE]
    places = [action.place for action in here if action.place.title]
    place = max(places, key=lambda each: len(each.actions[0].route), default=None)
    chief = sorted(here, key=lambda action: not working[action].binding.show)[:_DOZEN]
    taken = {action.key for action in working}
    far = [
        action for action in ACTIONS.values() if action.reach is Reach.ANY_VIEW and action.key not in taken
    ]
    others = [action for action in here if action not in chief]
    return Keys(
        place,
        [action for action in here if action in chief],
        sorted(others, key=lambda action: action.reach is not Reach.ANY_VIEW) + far,
        [action for action in usable if action.place is ANYWHERE and action.id != "help"],
        terms_in(_words_of(screen)),
    )


def description_of(action: Action) -> str:
    """A letter has one meaning, so one that is not described here is described where else it works."""
    if action.description or not action.footer:
        return action.description and _(action.description)
    twins = (each for each in ACTIONS.values() if (each.key, each.label) == (action.key, action.label))
    described = (each.description for each in twins if each.description)
    template = _UNLISTED.get(action.id) or next(described, "")
    return template and _(template)


def terms_in(words: str) -> list[tuple[str, str]]:
    """In the order in which they come."""
    found = []
    for term, meaning in glossary().items():
        if match := re.search(rf"(?<![a-z-]){re.escape(term)}s?(?![a-z-])", words, re.IGNORECASE):
            found.append((match.start(), term, meaning))
    return [(term, meaning) for start, term, meaning in sorted(found)]


def _words_of(screen: Screen[Any]) -> str:
    """Those of the widget in focus come first."""
    strips, region = screen._compositor.render_strips(), (screen.focused or screen).region
    focused = [strip.crop(region.x, region.right) for strip in strips[region.y : region.bottom]]
    return " ".join(strip.text for strip in [*focused, *strips])


def draw_keys(keys: Keys, width: int, height: int) -> list[Text]:
    """The most generous layout that fits. Then the other keys and the terms take what room is left."""
    anywhere = _strip(_(ANYWHERE.title), keys.anywhere, width, height)
    room = height - len(anywhere)
    lines = next((each for each in _layouts(keys.chief, width) if len(each) <= room), [])
    space = [Text()] * (room - len(lines) >= _DOZEN // 2)
    others = _strip(_("Also"), keys.others, width, min(room - len(lines) - 2 * len(space), height // 6 + 1))
    for section in (others, anywhere):
        lines += [*space, *section] if section else []
    terms = _terms(keys.terms, width, height - len(lines) - len(space))
    return [*lines, *space, *terms][:height]


def _layouts(actions: Sequence[Action], width: int) -> Iterator[list[Text]]:
    """From the tallest to the shortest. The last ones have only the labels."""
    if (columns := min(width // _NARROWEST_CARD, 3)) > 1:
        each = column_width(width, columns)
        cap = _cap_width(actions)
        yield _grid([_card(action, cap, each) for action in actions], columns, each)
    entries = _entries(actions, width)
    yield [row for entry in entries for row in (*entry, Text())][:-1]
    yield [row for entry in entries for row in entry]
    for columns in (2, 3):
        each = column_width(width, columns)
        if columns == 2:
            yield _grid(_entries(actions, each), columns, each)
        labels = [[line(_cap(action, _cap_width(actions)), " ", _(action.label))] for action in actions]
        yield _grid(labels, columns, each)


def _grid(cells: Sequence[list[Text]], columns: int, width: int) -> list[Text]:
    """Filled down each column, with the cells of a row level."""
    depth = -(-len(cells) // columns)
    return [row for first in range(depth) for row in beside(cells[first::depth], width)]


def _cap_width(actions: Sequence[Action]) -> int:
    return max((cell_len(action.paired_keys) for action in actions), default=0) + len("  ")


def _cap(action: Action, width: int) -> Text:
    return fit(line((f" {action.paired_keys} ", SELECTED)), width, right=True)


def _entries(actions: Sequence[Action], width: int) -> list[list[Text]]:
    cap = _cap_width(actions)
    return [
        hanging(
            line(fit(action.paired_keys, cap, KEY, right=True), "  "), line(description_of(action)), width
        )
        for action in actions
    ]


def _card(action: Action, cap_width: int, width: int) -> list[Text]:
    """The key as a key cap, with its label and its description beside it."""
    edge = "─" * (cell_len(action.paired_keys) + len("  "))
    face = line(("│ ", MUTED), (action.paired_keys, KEY), (" │", MUTED))
    cap = [line((f"╭{edge}╮", MUTED)), face, line((f"╰{edge}╯", MUTED))]
    indent = cap_width + len("││")
    label, description = line((_(action.label), KEY)), wrap(description_of(action), width - indent - 1)
    words = [Text()] * (len(description) == 1) + [label, *description]
    rows = zip_longest(cap, words, fillvalue=Text())
    return [line(fit(left, indent, right=True), " ", right) for left, right in rows]


def _strip(title: str, actions: Sequence[Action], width: int, height: int) -> list[Text]:
    """A rule, and under it as many keys with their labels as fit."""
    rows: list[Text] = []
    for entry in map(key_and_label, actions):
        if rows and rows[-1].cell_len + len(_GAP) + entry.cell_len <= width:
            rows[-1] = line(rows[-1], _GAP, entry)
        else:
            rows.append(entry)
    return [_rule(title, width), *rows[: height - 1]] if rows and height > 1 else []


def _terms(terms: Sequence[tuple[str, str]], width: int, height: int) -> list[Text]:
    """As many as fit whole."""
    lines = [_rule(_("Terms in this view"), width)]
    name_width = max((cell_len(term) for term, meaning in terms[:height]), default=0) + len("  ")
    for term, meaning in terms[:height]:
        entry = hanging(fit(term, name_width, "bold"), line((meaning, MUTED)), width)
        lines += entry if len(lines) + len(entry) <= height else []
    return lines if len(lines) > 1 else []


def _rule(title: str, width: int) -> Text:
    return rule(line((title, "bold")), width)
