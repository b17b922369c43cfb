"""The explorer's branches as a tree to move about in, and their texts folded to fit."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp
from engine.base.visible import visible
from tui.generate.branches import rows_of
from tui.style import tail, wrap

if TYPE_CHECKING:
    from engine.playground.tree import Branch

WIDEST = 64  # cells for a long branch
_ELLIPSIS = " … "


class Outline:
    """Each branch is known by its index. A column holds the branches of one depth, from the top down."""

    def __init__(self, branches: "Sequence[Branch]") -> None:
        self.branches = branches
        self.parents: list[int | None] = []
        self.children: list[list[int]] = [[] for branch in branches]
        self.columns: list[list[int]] = []
        for index, branch in enumerate(branches):
            parent = self.columns[branch.depth - 1][-1] if branch.depth else None
            self.parents.append(parent)
            if parent is not None:
                self.children[parent].append(index)
            if branch.depth == len(self.columns):
                self.columns.append([])
            self.columns[branch.depth].append(index)
        #: The cells that each column could use.
        self.widths = [max(cell_len(self.words(index, WIDEST)) for index in each) for each in self.columns]
        self.present = max((index for index, branch in enumerate(branches) if branch.current), default=0)
        self.texts = sum(not children for children in self.children)

    def rows(self, columns: range) -> dict[int, int]:
        """For the branches of these columns. Those that are off the screen leave no gaps."""
        shown = sorted(index for column in columns for index in self.columns[column])
        depths = [self.branches[index].depth - columns.start for index in shown]
        return dict(zip(shown, rows_of(depths), strict=True))

    def across(self, index: int, depth: int, change: int) -> int:
        """Up or down among the branches at a depth, and those that end before it."""
        stops = [
            each
            for each, branch in enumerate(self.branches)
            if branch.depth == depth or (branch.depth < depth and not self.children[each])
        ]
        return stops[clamp(bisect_left(stops, index) + change, 0, len(stops) - 1)]

    def along(self, index: int, change: int) -> int:
        """To the parent, or to a child: the one in the present text, or else the first."""
        if change < 0:
            parent = self.parents[index]
            return index if parent is None else parent
        return max(self.children[index], key=lambda child: self.branches[child].current, default=index)

    def words(self, index: int, room: int) -> str:
        """A branch's text on one line. Of a long one, only so much of each end as overfills `room` cells."""
        text = self.branches[index].text
        ends = text if len(text) <= 4 * room else text[: 2 * room] + text[-2 * room :]
        return visible(ends.strip(" ")) or ("␣" if text else "</s>")

    def text_before(self, index: int, characters: int) -> str:
        """The end of what leads to a branch."""
        text, parent = "", self.parents[index]
        while parent is not None and len(text) < characters:
            text, parent = self.branches[parent].text[-characters:] + text, self.parents[parent]
        return text[-characters:]


@lru_cache(1024)
def folded(text: str, width: int, lines: int) -> Sequence[str]:
    """Within `lines` lines of `width` cells: all of the text, or its first and last words."""
    whole = _wrapped(text, width)
    if len(whole) <= lines:
        return whole
    if lines > 1:
        return [*whole[: lines - 1], "… " + _last_words(text, width - 2)]
    room = width - len(_ELLIPSIS)
    last_word = cell_len(text.rpartition(" ")[2])
    last = _last_words(text, max(room // 2, last_word if last_word <= 3 * room // 4 else 0))
    return [_wrapped(text, room - cell_len(last))[0] + _ELLIPSIS + last]


def _wrapped(text: str, width: int) -> list[str]:
    return [each.plain.rstrip() for each in wrap(Text(text), width)]


def _last_words(text: str, width: int) -> str:
    """Whole words, where the text has spaces between them."""
    words = tail(text, width + 2).plain[1:].partition(" ")[2]
    return words or tail(text, width + 1).plain[1:]
