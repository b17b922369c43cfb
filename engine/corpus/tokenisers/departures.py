"""Finds where a text departs from the usual spacing, and spells its tokens to say so."""

from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.corpus.tokenisers.base import BREAK, END, Numbered, Numbering
from engine.corpus.tokenisers.spacing import SPACE, Gaps, is_punctuation, spell, spell_gap, usual_gaps

_NO_GAP, _A_SPACE = 0, 1  # their places among a text's gaps


def with_spacing(found: Numbered, types: Sequence[str]) -> Numbered:
    """`found` has each token with the white space before it. New tokens are numbered after `types`."""
    text = _Text(found)
    is_respelled, unheld_gaps = text.holders_of_gaps()
    marks = np.flatnonzero(is_respelled)

    numbering = Numbering(types)
    ids = numbering.ids(text.bare_types)[found.ids]
    spellings, spelling_of_mark = text.spelled(marks, is_respelled)
    ids[marks] = numbering.ids(spellings)[spelling_of_mark]
    gap_tokens = [spell_gap(text.gaps[gap]) for gap in text.gap_before(unheld_gaps).tolist()]
    if gap_tokens:
        ids = np.insert(ids, unheld_gaps, numbering.ids(gap_tokens))
    return Numbered(ids, numbering.types)


class _Text:
    def __init__(self, found: Numbered) -> None:
        self._ids = found.ids
        # Each of these has an entry for each type.
        self.bare_types = [BREAK, *(token.lstrip() or "\n" for token in found.types[1:])]
        own_gaps = [
            token.removesuffix(bare) for token, bare in zip(found.types, self.bare_types, strict=True)
        ]
        own_gaps[END] = ""
        usual = [usual_gaps(bare) for bare in self.bare_types]
        self._spaced_left = np.array([bool(gaps.left) for gaps in usual])
        self._spaced_right = np.array([bool(gaps.right) for gaps in usual])
        self._is_mark = np.array([is_punctuation(bare) for bare in self.bare_types])

        #: The different gaps, and then each type's as an index among them.
        self.gaps = list(dict.fromkeys(["", SPACE, *own_gaps]))
        index_of = {gap: index for index, gap in enumerate(self.gaps)}
        self._gap = np.array([index_of[gap] for gap in own_gaps], np.int32)

    def gap_before(self, positions: Ids) -> Ids:
        return self._gap[self._ids[positions]]

    def holders_of_gaps(self) -> tuple[Mask, Ids]:
        """Which tokens must be spelled with their gaps, and the positions of those that no mark can hold."""
        positions = self._departures()
        before, after = self._ids[positions - 1], self._ids[positions]
        before_is_mark, after_is_mark = self._is_mark[before], self._is_mark[after]
        # No space would win, so each neighbour that usually has none must give way.
        before_is_in_way, after_is_in_way = ~self._spaced_right[before], ~self._spaced_left[after]
        # If neither is in the way, one mark holds the gap: the one after it, if there is one.
        is_free = ~before_is_in_way & ~after_is_in_way
        before_holds = before_is_in_way | (is_free & ~after_is_mark)
        after_holds = after_is_in_way | (is_free & after_is_mark)
        is_held = (before_is_mark | ~before_holds) & (after_is_mark | ~after_holds)

        is_respelled = np.zeros(len(self._ids), bool)
        is_respelled[positions[is_held & before_holds] - 1] = True
        is_respelled[positions[is_held & after_holds]] = True
        return is_respelled, positions[~is_held]

    def spelled(self, marks: Ids, is_respelled: Mask) -> tuple[list[str], Ids]:
        """The marks at these positions with their own gaps: each spelling once, and which each mark has.

        Where a neighbour rules out a space anyway, it is given one. That makes the closing quotes of
        `"no" said`, `"no", said` and `"no"</s>` one token.
        """
        last = len(self._ids) - 1
        before, after = np.maximum(marks - 1, 0), np.minimum(marks + 1, last)
        left_matters = (marks > 0) & (is_respelled[before] | self._spaced_right[self._ids[before]])
        right_matters = (marks < last) & (is_respelled[after] | self._spaced_left[self._ids[after]])
        left = np.where(left_matters, self.gap_before(marks), _A_SPACE)
        right = np.where(right_matters, self.gap_before(after), _A_SPACE)

        shape = len(self.bare_types), len(self.gaps), len(self.gaps)
        keys = np.ravel_multi_index((self._ids[marks], left, right), shape)
        _, firsts, key_of_mark = np.unique(keys, return_index=True, return_inverse=True)
        in_order = np.sort(firsts)  # as they come in the text, which decides their ids
        spellings = [
            spell(
                self.bare_types[self._ids[marks[first]]],
                Gaps(self.gaps[left[first]], self.gaps[right[first]]),
            )
            for first in in_order.tolist()
        ]
        return spellings, np.searchsorted(in_order, firsts)[key_of_mark]

    def _departures(self) -> Ids:
        """The positions of the tokens that have another gap before them than the usual ones give."""
        before, after = self._ids[:-1], self._ids[1:]
        expects_space = self._spaced_right[before] & self._spaced_left[after]
        is_usual = np.where(expects_space, (self._gap == _A_SPACE)[after], (self._gap == _NO_GAP)[after])
        return np.flatnonzero(~is_usual) + 1
