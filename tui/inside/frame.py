"""What stands around a heat map: its headline, and small charts about the token before the cursor."""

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
from tui.style import ACCENT, KEY, MUTED, blocks, cut_short, line, padded, rule, wrap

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

    def as_line(self, width: int) -> Text:
        """As many whole entries as fit, with the chosen one among them."""
        entries = [
            line((f"▸{bar.prefix.lstrip()}{bar.name} {bar.number}", KEY))
            if index == self.chosen
            else line((bar.prefix.lstrip(), MUTED), bar.name)
            for index, bar in enumerate(self.bars)
        ]
        title, first = line((self.title, MUTED)), 0
        while (
            first < (self.chosen or 0)
            and _row([title, *entries[first : (self.chosen or 0) + 1]]).cell_len > width
        ):
            first += 1
        return as_many_as_fit([title, *entries[first:]], width, "  ")


def _row(parts: Sequence[Text], gap: str = "  ") -> Text:
    return Text(gap).join(parts)


def as_many_as_fit(parts: Sequence[Text], width: int, gap: str = GAP) -> Text:
    """The first few, whole, in one line."""
    parts = [part for part in parts if part]
    while parts and sum(part.cell_len + len(gap) for part in parts) - len(gap) > width:
        parts = parts[:-1]
    return _row(parts, gap)


def headline(title: Text, notes: Sequence[Text], width: int) -> list[Text]:
    """Two lines. The notes have what the title leaves of the second."""
    if title.cell_len + _RULE_ENDS <= width:
        return [rule(title, width), as_many_as_fit(notes, width)]
    lines = cut_short(wrap(title, width), width, HEADLINE_HEIGHT)
    return [lines[0], as_many_as_fit([*lines[1:], *notes], width)]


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
    listed = frame.candidates(_CANDIDATE_WIDTH - 1, count + 1)[1:]
    lines = [as_many_as_fit([title, *listed], frame.width, " ")]
    return [*lines, *(chart.as_line(frame.width) for chart in charts)][:most]
