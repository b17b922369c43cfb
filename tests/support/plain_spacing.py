"""The plain twin of the spacing in `tokenisers/word.py`. It goes through a text position by position."""

from collections.abc import Sequence

import numpy as np

from engine.corpus.plain_text import BREAK
from engine.corpus.tokenisers.base import END, Numbered, Numbering
from engine.corpus.tokenisers.spacing import (
    SPACE,
    Gaps,
    between,
    is_punctuation,
    spell,
    spell_gap,
    usual_gaps,
)


def with_spacing_plainly(found: Numbered, types: Sequence[str]) -> Numbered:
    text = _Text(found)
    marks: set[int] = set()
    gap_tokens: dict[int, str] = {}
    for position in text.departures():
        if holders := text.holders_of_gap(position):
            marks.update(holders)
        else:
            gap_tokens[position] = spell_gap(text.gap_before(position))

    numbering = Numbering(types)
    ids = numbering.ids(text.bare_types)[found.ids]
    positions = sorted(marks)
    ids[positions] = numbering.ids([text.spelled(position, marks) for position in positions])
    if gap_tokens:
        ids = np.insert(ids, list(gap_tokens), numbering.ids(list(gap_tokens.values())))
    return Numbered(ids, numbering.types)


class _Text:
    def __init__(self, found: Numbered) -> None:
        self._ids = found.ids
        # Each of these lists has an entry for each type.
        self.bare_types = [BREAK, *(token.lstrip() or "\n" for token in found.types[1:])]
        self._gaps = [
            token.removesuffix(bare) for token, bare in zip(found.types, self.bare_types, strict=True)
        ]
        self._gaps[END] = ""
        self._usual = [usual_gaps(bare) for bare in self.bare_types]

    def departures(self):
        for position in range(1, len(self._ids)):
            usual = between(self._usual_gaps(position - 1).right, self._usual_gaps(position).left)
            if self.gap_before(position) != usual:
                yield position

    def holders_of_gap(self, position: int) -> list[int]:
        before, after = position - 1, position
        in_the_way = []
        if not self._usual_gaps(before).right:
            in_the_way.append(before)
        if not self._usual_gaps(after).left:
            in_the_way.append(after)
        if in_the_way:  # no space would win, so each of these must give way
            return in_the_way if all(map(self._is_mark, in_the_way)) else []
        return [neighbour for neighbour in (after, before) if self._is_mark(neighbour)][:1]

    def spelled(self, position: int, respelled: set[int]) -> str:
        before, after = position - 1, position + 1
        left = right = SPACE
        if before >= 0 and (before in respelled or self._usual_gaps(before).right):
            left = self.gap_before(position)
        if after < len(self._ids) and (after in respelled or self._usual_gaps(after).left):
            right = self.gap_before(after)
        return spell(self.bare_types[self._ids[position]], Gaps(left, right))

    def gap_before(self, position: int) -> str:
        return self._gaps[int(self._ids[position])]

    def _usual_gaps(self, position: int) -> Gaps:
        return self._usual[int(self._ids[position])]

    def _is_mark(self, position: int) -> bool:
        return is_punctuation(self.bare_types[self._ids[position]])
