"""What stands around a heat map: its headline, and a line or two about the token before the cursor."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text

from engine.base.messages import N_, _
from engine.base.visible import label
from engine.playground.inside_views import InsideView
from tui.heat import Heat
from tui.inside.cells import cut
from tui.inside.paging import Paging
from tui.style import MUTED, as_many_as_fit, cut_short, fit, line, rule, with_chips, wrap

#: Gives the lines of the candidates, under a heading, at a width and a height.
Candidates = Callable[[int, int], list[Text]]

GAP = "   "
HEADLINE_HEIGHT, TOKEN_WIDTH = 2, 12
_RULE_ENDS = len("──  ")
_CANDIDATE_WIDTH = 24
_LEAST_HEIGHT_FOR_NEIGHBOURS = 22
_MARKS_OF_SPACING = "␣‿"


@dataclass(frozen=True)
class Frame:
    """All that a picture needs besides its numbers."""

    width: int
    height: int
    heat: Heat
    candidates: Candidates
    paging: Paging


def bare(token: str) -> str:
    """A listed token without the marks of its spacing, which a subword model has on nearly every one."""
    return token.strip(_MARKS_OF_SPACING) or token


def chip(token: str) -> tuple[str, str]:
    return cut(bare(token), TOKEN_WIDTH).rstrip(), "reverse"


def headline(title: Text, notes: Sequence[Text], width: int) -> list[Text]:
    """Two lines. The notes have what the title leaves of the second."""
    if title.cell_len + _RULE_ENDS <= width:
        return [rule(title, width), as_many_as_fit(notes, width)]
    lines = cut_short(wrap(title, width), width, HEADLINE_HEIGHT)
    return [lines[0], as_many_as_fit([*lines[1:], *notes], width)]


def legend(name: str, heat: Heat, lowest: str = "−1", highest: str = "+1", signed: bool = True) -> Text:
    return line((name, MUTED), "  ", heat.scale(lowest, highest, signed))


def neighbours(inside: InsideView) -> tuple[Text, dict[str, float]]:
    """A title, and the cosine of each token. Of those that differ only in spacing, the nearest is kept."""
    if inside.token is None:
        return Text(), {}
    cosines: dict[str, float] = {}
    for token, cosine in inside.neighbours:
        cosines.setdefault(bare(label(token)), cosine)
    cosines.pop(bare(inside.token), None)
    return with_chips(N_("embeddings nearest to {token}"), MUTED, {"token": chip(inside.token)}), cosines


def details(inside: InsideView, frame: Frame) -> list[Text]:
    """The candidates in one line and, if there is room, the neighbours in another."""
    title = line((_("next"), MUTED))
    count = max((frame.width - title.cell_len) // _CANDIDATE_WIDTH, 1)
    each = (frame.width - title.cell_len) // count - 1
    listed = [fit(_closed_up(row), each) for row in frame.candidates(each, count + 1)[1:]]
    candidates = as_many_as_fit([title, *listed], frame.width, " ")
    if frame.height < _LEAST_HEIGHT_FOR_NEIGHBOURS:
        return [candidates]
    title, cosines = neighbours(inside)
    return [Text(), candidates, as_many_as_fit([title, *map(line, cosines)], frame.width)]


def _closed_up(row: Text) -> Text:
    """A row of a table, without the gaps that would part a token from its number. Its indent stays."""
    edges = [edge for gap in re.finditer(r"(?<=\S ) +", row.plain) for edge in gap.span()]
    return Text.assemble(*row.divide(edges)[::2])
