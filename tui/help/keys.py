"""The help's first page: the dozen keys that matter in one view, with whatever else there is room for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from engine.base.messages import N_, _
from tui.actions import ACTIONS, ANYWHERE, Action, Place, Reach
from tui.help.glossary import terms_of
from tui.style import KEY, MUTED, beside, centred, column_width, fit, line, rule, wrap
from tui.widgets.footer import labelled, nearest_first
from tui.widgets.page import Page
from tui.widgets.pager import hanging

_DOZEN = 12
_NARROWEST_CARD, _NARROWEST_LABEL = 54, 15  # cells
_ROOM_FOR_SPACE = 5  # spare rows, with which sections are set apart
_ROWS_PER_OTHER = 5  # of the page, for each row of the other keys
_GAP = "  "
_NAMED_ELSEWHERE = ("help", "next_step", "previous_step")  # the lesson's panel names its own keys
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
    #: Those of the glossary that the view is about, with their meanings.
    terms: Sequence[tuple[str, str]]


def keys_of(page: Page[Any]) -> Keys:
    """The chief keys are those of the key bar, and then the others that are nearest to the focus."""
    working = nearest_first(page)
    second_of_pair = {action.pair for action in working}
    usable = [action for action in working if action.id not in second_of_pair and description_of(action)]
    here = [action for action in usable if action.place is not ANYWHERE]
    places = [action.place for action in here if action.place.title]
    place = max(places, key=lambda each: len(each.actions[0].route), default=None)
    here = [action for action in here if not place or action.id != place.opened_by or action.footer]
    chief = sorted(here, key=lambda action: not working[action].binding.show)[:_DOZEN]
    taken = {action.key for action in working}
    far = [
        action for action in ACTIONS.values() if action.reach is Reach.ANY_VIEW and action.key not in taken
    ]
    others = [action for action in here if action not in chief]
    subject = page.subject()
    return Keys(
        place,
        [action for action in here if action in chief],
        sorted(others, key=lambda action: action.reach is Reach.PLACE) + far,
        [action for action in usable if action.place is ANYWHERE and action.id not in _NAMED_ELSEWHERE],
        terms_of(subject.topic) if subject else [],
    )


def description_of(action: Action) -> str:
    """A letter has one meaning, so one that is not described here is described where else it works."""
    if action.description or not action.footer:
        return action.description and _(action.description)
    twins = (each for each in ACTIONS.values() if (each.key, each.label) == (action.key, action.label))
    described = (each.description for each in twins if each.description)
    template = _UNLISTED.get(action.id) or next(described, "")
    return template and _(template)


def draw_keys(keys: Keys, width: int, height: int) -> list[Text]:
    """The most generous layout that fits. Then the other keys and the terms take what room is left."""
    anywhere = _labels(_(ANYWHERE.title), keys.anywhere, width, height)
    room = height - len(anywhere)
    for lines in _layouts(keys.chief, width):
        if len(lines) <= room:
            break
    room -= len(lines)
    space = [Text()] * (room >= _ROOM_FOR_SPACE)
    most = min(room - 2 * len(space), height // _ROWS_PER_OTHER + 1)
    for section in (_labels(_("Also"), keys.others, width, most), anywhere):
        lines += [*space, *section] if section else []
    terms = _terms(keys.terms, width, height - len(lines) - len(space))
    return [*lines, *space, *terms][:height]


def _layouts(actions: Sequence[Action], width: int) -> Iterator[list[Text]]:
    """From the tallest to the shortest. The last ones have only the labels."""
    key_width = max((cell_len(action.paired_keys) for action in actions), default=0)

    def entry(action: Action, words: str, width: int) -> list[Text]:
        return hanging(
            line(fit(action.paired_keys, key_width + 1, KEY, right=True), _GAP), line(words), width
        )

    half = column_width(width, 2)
    if half >= _NARROWEST_CARD:
        yield _grid([_card(action, key_width, half) for action in actions], 2, half)
    yield [row for action in actions for row in entry(action, description_of(action), width)]
    for columns in (2, 3):
        narrow = column_width(width, columns)
        yield _grid([entry(action, _(action.label), narrow) for action in actions], columns, narrow)


def _grid(cells: Sequence[list[Text]], columns: int, width: int) -> list[Text]:
    """Filled down each column, with the cells of a row level."""
    depth = math.ceil(len(cells) / columns)
    return [row for first in range(depth) for row in beside(cells[first::depth], width)]


def _card(action: Action, key_width: int, width: int) -> list[Text]:
    """The key as a key cap, with its label and its description beside it."""
    edge = "─" * (key_width + 2)
    face = line(("│", MUTED), centred(action.paired_keys, len(edge), KEY), ("│", MUTED))
    cap = [line((f"╭{edge}╮", MUTED)), face, line((f"╰{edge}╯", MUTED))]
    indent = face.cell_len + 1
    words = [line((_(action.label), KEY)), *wrap(description_of(action), width - indent)]
    return [line(fit(left, indent), right) for left, right in zip_longest(cap, words, fillvalue=Text())]


def _labels(title: str, actions: Sequence[Action], width: int, height: int) -> list[Text]:
    """A rule, and under it a grid of as many keys with their labels as fit."""
    if not actions or height < 2:
        return []
    entries = [labelled(action) for action in actions]
    cell_width = max(_NARROWEST_LABEL, *(entry.cell_len + len(_GAP) for entry in entries))
    columns = max(width // cell_width, 1)
    cells = [fit(entry, width // columns) for entry in entries]
    rows = [line(*cells[first : first + columns]) for first in range(0, len(cells), columns)]
    return [_rule(title, width), *rows[: height - 1]]


def _terms(terms: Sequence[tuple[str, str]], width: int, height: int) -> list[Text]:
    """The first few, if at least two fit."""
    for count in range(len(terms), 1, -1):
        name_width = max(cell_len(term) for term, meaning in terms[:count]) + len(_GAP)
        lines = [_rule(_("Terms in this view"), width)]
        for term, meaning in terms[:count]:
            lines += hanging(fit(term, name_width, "bold"), line(meaning), width)
        if len(lines) <= height:
            return lines
    return []


def _rule(title: str, width: int) -> Text:
    return rule(line((title, "bold")), width)
