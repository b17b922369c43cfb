"""What stands around a heat map: its headline, and small charts about the token before the cursor."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.messages import _
from engine.base.visible import label
from engine.playground.inside_views import InsideView
from tui.heat import Heat
from tui.inside.cells import cut, joined
from tui.inside.paging import Paging
from tui.style import ACCENT, KEY, MUTED, blocks, cut_short, fit, line, padded, rule, wrap

#: Gives the lines of the candidates, under a heading, at a width and a height.
Beside = Callable[[int, int], list[Text]]

GAP = "   "
HEADLINE_HEIGHT = 2
_RULE_ENDS = len("──  ")
_TOKEN_WIDTH, _NUMBER_WIDTH, _CANDIDATE_WIDTH = 12, 5, 24


@dataclass(frozen=True)
class Frame:
    """All that a picture needs besides its numbers."""

    width: int
    height: int
    heat: Heat
    candidates: Beside
    paging: Paging


class Bar(NamedTuple):
    name: str
    share: float
    #: The share, as it is written.
    number: str
    #: What stands before the name, such as a layer's number.
    prefix: str = ""


class Chart(NamedTuple):
    """A few bars. Where room is short, they are a line of names."""

    title: str
    bars: Sequence[Bar]
    chosen: int | None = None

    def as_column(self, width: int, height: int) -> list[Text]:
        lines = [joined([(cut("  " + self.title, width), MUTED)])]
        top = clamp((self.chosen or 0) - (height - 1) // 2, 0, len(self.bars) - (height - 1))
        for index, (name, share, number, prefix) in list(enumerate(self.bars))[top : top + height - 1]:
            pointer, style = ("▸ ", KEY) if index == self.chosen else ("  ", "")
            start = pointer + prefix
            if number:
                start += cut(name, _TOKEN_WIDTH) + number.rjust(_NUMBER_WIDTH) + " "
            else:
                start = cut(start + name, width)
            lines.append(joined([(start, style), (blocks(share, max(width - cell_len(start), 0)), ACCENT)]))
        return padded(lines, height)

    def as_line(self, width: int, heat: Heat) -> Text:
        """As many whole entries as fit, with the chosen one among them. Heat stands for the bars."""
        entries = []
        for index, bar in enumerate(self.bars):
            prefix, words = (bar.prefix.strip(), MUTED), f"{bar.name} "
            if index == self.chosen:
                prefix, words = (f"▸{prefix[0]}", KEY), f"{bar.name} {bar.number} "
            entries.append(line(prefix, heat.word(words, bar.share)))
        title, first, last = line((self.title, MUTED)), 0, self.chosen or 0
        while first < last and _length([title, *entries[first : last + 1]], " ") > width:
            first += 1
        return as_many_as_fit([title, *entries[first:]], width, " ")


def _length(parts: Sequence[Text], gap: str) -> int:
    return sum(part.cell_len + len(gap) for part in parts) - len(gap)


def as_many_as_fit(parts: Sequence[Text], width: int, gap: str = GAP) -> Text:
    """The first few, whole, in one line."""
    parts = [part for part in parts if part]
    while parts and _length(parts, gap) > width:
        parts = parts[:-1]
    return Text(gap).join(parts)


def headline(title: Text, notes: Sequence[Text], width: int) -> list[Text]:
    """Two lines. The notes have what the title leaves of the second."""
    if title.cell_len + _RULE_ENDS <= width:
        return [rule(title, width), as_many_as_fit(notes, width)]
    lines = cut_short(wrap(title, width), width, HEADLINE_HEIGHT)
    return [lines[0], as_many_as_fit([*lines[1:], *notes], width)]


def legend(name: str, heat: Heat, lowest: str, highest: str, signed: bool = False) -> Text:
    """The text cannot be shaded, so then the top of the scale is written as the text has it."""
    scale = heat.scale(lowest, highest, signed)
    if heat.is_shading:
        scale.stylize(heat.style(1), -len(highest))
    return line((name, MUTED), " ", scale)


def value_scale(heat: Heat) -> Text:
    return legend(_("value"), heat, "−1", "+1", signed=True)


def neighbours(inside: InsideView) -> Chart:
    """Each bar is the cosine between two embeddings."""
    if inside.token is None:
        return Chart("", [])
    bars = [Bar(label(token), similarity, f"{similarity:.2f}") for token, similarity in inside.neighbours]
    return Chart(_("nearest to “{token}”:", token=cut(inside.token, _TOKEN_WIDTH).rstrip()), bars)


def details_in_lines(frame: Frame, charts: Sequence[Chart], most: int) -> list[Text]:
    """At most so many lines: the candidates, and then one for each chart."""
    title = line((_("next"), MUTED))
    count = max((frame.width - title.cell_len) // _CANDIDATE_WIDTH, 1)
    each = (frame.width - title.cell_len) // count - 1
    listed = [fit(_closed_up(row), each) for row in frame.candidates(each, count + 1)[1:]]
    lines = [as_many_as_fit([title, *listed], frame.width, " ")]
    return [*lines, *(chart.as_line(frame.width, frame.heat.warm) for chart in charts)][:most]


def _closed_up(row: Text) -> Text:
    """A row of a table, without the gaps that would part a token from its number. Its indent stays."""
    edges = [edge for gap in re.finditer(r"(?<=\S ) +", row.plain) for edge in gap.span()]
    return Text.assemble(*row.divide(edges)[::2])
