"""The explorer's branches as a tree to move about in, and their texts folded to fit."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cell_len

from engine.base.formatting import clamp
from engine.base.visible import label, visible
from engine.playground.tree import Branch
from tui.generate.branches import rows_of
from tui.style import tail, wrap

LONGEST = 32  # cells for the text of a branch


class Outline:
    """Each branch is known by its index. A column holds the branches of one depth, from the top down."""

    def __init__(self, branches: Iterable[Branch]) -> None:
        self.branches = list(branches)
        self.parents: list[int | None] = []
        #: Those of None are the texts' beginnings.
        self.children: dict[int | None, list[int]] = {None: []}
        self.columns: list[list[int]] = []
        #: The last branch of the present text.
        self.present = 0
        for index, branch in enumerate(self.branches):
            parent = self.columns[branch.depth - 1][-1] if branch.depth else None
            self.parents.append(parent)
            self.children[parent].append(index)
            self.children[index] = []
            if branch.depth == len(self.columns):
                self.columns.append([])
            self.columns[branch.depth].append(index)
            if branch.current:
                self.present = index
        self.texts = sum(not children for children in self.children.values())

    def siblings(self, index: int) -> list[int]:
        """All the branches of its fork."""
        return self.children[self.parents[index]]

    def is_trunk(self, index: int) -> bool:
        """Whether every text begins with it."""
        return index == 0 and len(self.siblings(index)) == 1

    def fork_key(self, index: int) -> str:
        parent = self.parents[index]
        return "" if parent is None else self.branches[parent].key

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

    def words(self, index: int, width: int) -> str:
        """A branch's text within `width` cells. Of a long trunk, only the end matters."""
        return folded(self.branches[index].text, width, not self.is_trunk(index))

    def text_before(self, index: int, characters: int) -> str:
        """The end of what leads to a branch."""
        text, parent = "", self.parents[index]
        while parent is not None and len(text) < characters:
            text, parent = self.branches[parent].text[-characters:] + text, self.parents[parent]
        return text[-characters:]


@lru_cache(4096)
def folded(text: str, width: int, keeps_start: bool = True) -> str:
    """On one line: all of the text, or its first words and its last, or else only its last words."""
    ends = text if len(text) <= 4 * width else text[: 2 * width] + text[-2 * width :]
    words = visible(ends.strip(" ")) or label(ends) or "</s>"
    if cell_len(words) <= width:
        return words
    if not keeps_start:
        return "… " + _last_words(words, width - 2)
    first, last = words.partition(" ")[0], words.rpartition(" ")[2]
    if cell_len(last) > width:  # as in Chinese, which has no spaces
        first, last = words[0], _last_words(words, width // 3)
    ending = f" … {last}" if cell_len(f"{first} … {last}") <= width else " …"
    return wrap(words, width - cell_len(ending))[0].plain.rstrip() + ending


def _last_words(text: str, width: int) -> str:
    """Whole words, where the text has spaces between them."""
    words = tail(text, width + 2).plain[1:].partition(" ")[2]
    return words or tail(text, width + 1).plain[1:]
