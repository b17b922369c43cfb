"""`word` tokens: words and punctuation, and a token for each ideograph.

One regular expression finds the tokens. Then, wherever the text departs from the usual spacing, its
punctuation is respelled to say so, by the rules of `spacing.py`.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.book.tokens import MARKERS
from engine.corpus.languages import IDEOGRAPHS, TITLES, UNSPACED_LETTERS
from engine.corpus.plain_text import BREAK
from engine.corpus.tokenisers import spacing
from engine.corpus.tokenisers.base import END, Numbered, Numbering, Tokeniser
from engine.corpus.tokenisers.spacing import SPACE, Gaps, is_punctuation, spell, spell_gap, usual_gaps

_UNSPACED = "\x01"  # begins a stretch that has no space before it
_LONGEST_USUAL_STRETCH = 12  # characters; a text with longer ones, as in Chinese, seldom repeats them
_NO_GAP, _A_SPACE = 0, 1  # their places among a text's gaps


@functools.cache
def token_finder(also: str = "(*FAIL)") -> Callable[[str], list[str]]:
    """`also` is a regular expression for one more kind of token."""
    import regex  # unlike `re`, it knows that Hindi vowel signs are letters, and what an emoji is

    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{IDEOGRAPHS}{UNSPACED_LETTERS}\ufe0f\u20e3]]"
    word = rf"{letter}{{1,100}}+(?:(?:['’_@-]|\.(?=[a-z])|(?<=\d)[.,:](?=\d)){letter}{{1,100}}+){{0,8}}"
    in_address = rf"(?:{letter}|[-/.,:;!?#@$%&*+=~_'|]|\((?:{letter}|[-_.,%]){{0,100}}\))"
    address = rf"{in_address}{{0,2000}}(?<![.,:;!?*'|])"
    after_domain = r"(?<=\w\.(?:com|org|net|edu|gov|io|co|be|ly|me|gg|de|fr|uk))"
    starts, ends = r"(?<![^\s\0])", r"(?![^\s\0])"
    before_word = r"(?:’(?=[a-z])|-(?=\d)|'(?=(?:[tT]is|[tT]was|[tT]were|em)\b))"
    is_emoji = r"(?=\p{Emoji_Presentation}|\S[\ufe0f\u20e3\p{Emoji_Modifier}]|\p{ExtPict}\u200d)"
    doubled_punctuation = "|".join(f"{regex.escape(sign)}{{2,6}}" for sign in "*_=~`#")
    pattern = rf"""
        {spacing.BLANK}*+(*SKIP)
        (?: [A-Za-z]{{1,100}}+(?=[ \0]|,[ ]) | [,\0]            # the commonest, which it pays to try first
          | {also}
          | (?:{TITLES})\.                                      # Mr.
          | (?:(?:https?|ftp)://|www\.)(?=\w){address}
          | (?:[A-Za-z]\.){{2,8}}(?!{letter})                   # e.g.  U.S.
          | (?:{is_emoji}\X){{1,20}}
          | (?:{starts}{before_word})? {word}                   # don’t  3.14  ’tis  -5
            (?:{after_domain}/{address})?                       # example.com/menu
          | (?<!{letter})[\#@]\w{{1,100}}+{ends}                # a hashtag or a handle, in any script
          | (?<!{letter})[\#@]_*+{word}_*+                      # one with punctuation after it
          | <a?:\w{{2,32}}:\d{{1,20}}>                          # a chat's own emoji
          | (?<!{letter}):[a-z][a-z0-9_]{{1,30}}:               # :smile:
          | {starts}(?:[:;]'?-?[()DPp/]{{1,9}}|<3{{1,9}})(?![^\s\0.,!?])  # :)
          | \\[A-Za-z]{{1,40}}                                  # \section
          | \.{{2,4}} | -{{2,4}} | [!?]{{2,4}} | {doubled_punctuation}
          | \n | \p{{Grapheme_Cluster_Break=Prepend}}           # which would take a space after it
          | (?=\S)\X                                            # punctuation, an ideograph, a Thai letter
        )
    """  # not a message
    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1).findall


class Words(Tokeniser):
    def find(self, text: str) -> list[str]:
        """Each with the white space before it, which `split` then moves into the tokens' spelling."""
        return token_finder()(text)

    def split(self, slices: Iterable[str], types: Sequence[str] = MARKERS) -> Numbered:
        numbering = Numbering()
        finder = _CachedFinder(self.find, numbering)
        ids = np.concatenate([np.empty(0, np.int32), *map(finder.ids, slices)])
        return _with_spacing(Numbered(ids, numbering.types), types)

    def write(self, join_state: str | None, token: str) -> tuple[str, str]:
        """The state is the gap on the right of the token before."""
        bare, gaps = spacing.take_apart(token)
        return spacing.between(join_state or "", gaps.left) + bare, gaps.right


class _UnevenSpacing(Exception):
    """White space belongs to the token after it, so a run of it cannot be cut."""


class _CachedFinder(dict[str, str]):
    """The fast twin of one search through the whole text: each stretch between spaces is searched once.

    No token reaches across a space, and most stretches, such as " the" or " said,", come again and again.
    A stretch's value is the bytes of its tokens' ids, held in a string because strings join quickest.
    """

    def __init__(self, find: Callable[[str], list[str]], numbering: Numbering) -> None:
        self._find, self._numbering = find, numbering

    def ids(self, text: str) -> Ids:
        if _UNSPACED not in text and text.count(" ") * _LONGEST_USUAL_STRETCH > len(text):
            stretches = (_UNSPACED + text.replace(BREAK, f" {_UNSPACED}{BREAK} {_UNSPACED}")).split(" ")
            with suppress(_UnevenSpacing):
                return np.frombuffer("".join(map(self.__getitem__, stretches)).encode("latin-1"), np.int32)
        return self._numbering.ids(self._find(text))

    def __missing__(self, stretch: str) -> str:
        text = stretch[1:] if stretch.startswith(_UNSPACED) else " " + stretch
        if text[-1:].isspace() and text[-1] != "\n":  # a line break is a token
            raise _UnevenSpacing
        ids = self[stretch] = self._numbering.ids(self._find(text + " ")).tobytes().decode("latin-1")
        return ids


def _with_spacing(found: Numbered, types: Sequence[str]) -> Numbered:
    """`found` has each token with the white space before it. New tokens are numbered after `types`."""
    text = _SpacedText(found)
    is_respelled, unheld_gaps = text.holders_of_gaps()
    positions = np.flatnonzero(is_respelled)

    numbering = Numbering(types)
    ids = numbering.ids(text.bare_types)[found.ids]
    if len(positions):
        spellings, spelling_at = text.spelled(positions, is_respelled)
        ids[positions] = numbering.ids(spellings)[spelling_at]
    gap_tokens = [spell_gap(text.gaps[gap]) for gap in text.gap_before(unheld_gaps).tolist()]
    if gap_tokens:
        ids = np.insert(ids, unheld_gaps, numbering.ids(gap_tokens))
    return Numbered(ids, numbering.types)


class _SpacedText:
    """A text's tokens apart from the gaps between them."""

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
        self._is_punctuation = np.array([is_punctuation(bare) for bare in self.bare_types])

        #: The different gaps, and then each type's as an index among them.
        self.gaps = list(dict.fromkeys(["", SPACE, *own_gaps]))
        index_of = {gap: index for index, gap in enumerate(self.gaps)}
        self._gap = np.array([index_of[gap] for gap in own_gaps], np.int32)

    def gap_before(self, positions: Ids) -> Ids:
        return self._gap[self._ids[positions]]

    def holders_of_gaps(self) -> tuple[Mask, Ids]:
        """The tokens to spell with their gaps, and where a gap has no punctuation to hold it."""
        positions = self._departures()
        before, after = self._ids[positions - 1], self._ids[positions]
        before_is_punctuation, after_is_punctuation = (
            self._is_punctuation[before],
            self._is_punctuation[after],
        )
        # No space would win, so each neighbour that usually has none must give way.
        before_is_in_way, after_is_in_way = ~self._spaced_right[before], ~self._spaced_left[after]
        # If neither is in the way, one punctuation token holds the gap: the one after it, if there is one.
        is_free = ~before_is_in_way & ~after_is_in_way
        before_holds = before_is_in_way | (is_free & ~after_is_punctuation)
        after_holds = after_is_in_way | (is_free & after_is_punctuation)
        is_held = (before_is_punctuation | ~before_holds) & (after_is_punctuation | ~after_holds)

        is_respelled = np.zeros(len(self._ids), bool)
        is_respelled[positions[is_held & before_holds] - 1] = True
        is_respelled[positions[is_held & after_holds]] = True
        return is_respelled, positions[~is_held]

    def spelled(self, positions: Ids, is_respelled: Mask) -> tuple[list[str], Ids]:
        """The punctuation at these positions with its own gaps: each spelling once, and which each has.

        Where a neighbour rules out a space anyway, it is given one. That makes the closing quotes of
        `"no" said`, `"no", said` and `"no"</s>` one token.
        """
        last = len(self._ids) - 1
        before, after = np.maximum(positions - 1, 0), np.minimum(positions + 1, last)
        left_matters = (positions > 0) & (is_respelled[before] | self._spaced_right[self._ids[before]])
        right_matters = (positions < last) & (is_respelled[after] | self._spaced_left[self._ids[after]])
        left = np.where(left_matters, self.gap_before(positions), _A_SPACE)
        right = np.where(right_matters, self.gap_before(after), _A_SPACE)

        shape = len(self.bare_types), len(self.gaps), len(self.gaps)
        keys = np.ravel_multi_index((self._ids[positions], left, right), shape)
        _, firsts, key_at = np.unique(keys, return_index=True, return_inverse=True)
        in_order = np.sort(firsts)  # as they come in the text, which decides their ids
        spellings = [
            spell(
                self.bare_types[self._ids[positions[first]]],
                Gaps(self.gaps[left[first]], self.gaps[right[first]]),
            )
            for first in in_order.tolist()
        ]
        return spellings, np.searchsorted(in_order, firsts)[key_at]

    def _departures(self) -> Ids:
        """The positions of the tokens that have another gap before them than the usual ones give."""
        before, after = self._ids[:-1], self._ids[1:]
        expects_space = self._spaced_right[before] & self._spaced_left[after]
        is_usual = np.where(expects_space, (self._gap == _A_SPACE)[after], (self._gap == _NO_GAP)[after])
        return np.flatnonzero(~is_usual) + 1
