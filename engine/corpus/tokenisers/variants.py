"""Reads what a vocabulary lacks as a variant that it has.

A lookalike differs only in its spacing, quotes or letter case. And a prompt in simplified Chinese characters
is read in traditional ones if the corpus has those, and the other way round. Its punctuation is read in
the width that the corpus has.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import IntEnum

from engine.book.tokens import MARKERS
from engine.corpus.languages import is_ideograph
from engine.corpus.tokenisers import quotes, spacing

_COMMONEST = 300  # characters, by which a corpus's script is told
_RANKS_OF_PUNCTUATION = 50_000  # of a vocabulary, beyond which none is looked for
_STRAY = 30  # a form that is this many times rarer than another is a slip of the corpus's


_HALF_WIDTH, _FULL_WIDTH = ",.?!:;()", "，。？！：；（）"
_LONE_PUNCTUATION = re.compile(
    rf"[{_FULL_WIDTH}()]"  # full-width punctuation and brackets, anywhere
    r"|(?<![A-Za-z\d.:/])[,.?!:;](?!\.)"  # half-width, unless it is in a Latin word, an address or "..."
    r"|(?<=[A-Za-z\d])[,.?!:;](?![ -~])"  # and after a Latin word or a number, if no more ASCII follows
)
_OPENING_QUOTES, _CLOSING_QUOTES = "“‘«„", "”’»"


class Differs(IntEnum):
    """How much a lookalike may differ. Each allows for those before it."""

    IN_SPACING = 0
    IN_QUOTES = 1
    IN_CASE = 2


class Lookalikes:
    """A vocabulary's tokens, indexed without their spacing, style of quotes and letter case."""

    def __init__(self, tokens: Sequence[str], holds_spacing: bool) -> None:
        self._tokens, self._holds_spacing = tokens, holds_spacing
        #: The ids of the tokens that are alike, commonest first.
        self._alike: defaultdict[str, list[int]] = defaultdict(list)
        for number, token in enumerate(tokens[len(MARKERS) :], len(MARKERS)):
            self._alike[quotes.fold(spacing.without_gaps(token))].append(number)

    def find(
        self, word: str, differs: Differs, *, opens: bool = False, open_ended: bool = False
    ) -> int | None:
        """`opens` says whether a straight quote is the first of a pair.

        `open_ended` says that nothing follows the word yet, so that any gap on its right will do.
        """
        bare = spacing.without_gaps(word)
        found = self._alike.get(quotes.fold(bare), [])
        if differs < Differs.IN_CASE:
            found = [
                number for number in found if quotes.straighten(self._bare(number)) == quotes.straighten(bare)
            ]
        if differs < Differs.IN_QUOTES:
            found = [number for number in found if self._bare(number) == bare]
        if not found:
            return None
        if self._holds_spacing:
            return min(found, key=lambda number: _misfit(word, self._tokens[number], open_ended))
        if bare in ('"', "'"):  # curly quotes come in pairs, so take the half that is due
            due = _OPENING_QUOTES if opens else _CLOSING_QUOTES
            return next((number for number in found if self._tokens[number] in due), found[0])
        return found[0]

    def _bare(self, number: int) -> str:
        return spacing.without_gaps(self._tokens[number])


def _misfit(word: str, token: str, open_ended: bool) -> tuple[bool, ...]:
    """The ways in which a token differs from a word, the gravest first."""
    wanted, had = spacing.take_apart(word), spacing.take_apart(token)
    other_left = bool(wanted.gaps.left) != bool(had.gaps.left)
    other_right = bool(wanted.gaps.right) != bool(had.gaps.right) and not open_ended
    return wanted.bare != had.bare, other_left, other_right


class Widths:
    """Whether a corpus writes each punctuation mark in its half-width form or in its full-width one."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._tokens = tokens

    @functools.cached_property
    def _twins(self) -> dict[str, str]:
        """Each form whose twin is the commoner. The tokens are listed commonest first."""
        last, ranks = len(self._tokens), dict[str, int]()
        for rank, token in enumerate(self._tokens[:_RANKS_OF_PUNCTUATION]):
            ranks.setdefault(spacing.without_gaps(token).strip(), rank)
        return {
            typed: twin
            for pair in zip(_HALF_WIDTH, _FULL_WIDTH, strict=True)
            for typed, twin in (pair, pair[::-1])
            if ranks.get(twin, last) < ranks.get(typed, last)
        }

    def adapt(self, text: str) -> str:
        """Character for character. Half-width punctuation in a number or a Latin word, as in 3.14, stays."""
        return _LONE_PUNCTUATION.sub(lambda found: self._twins.get(found[0], found[0]), text)


class Script:
    """How a corpus writes Chinese, as shown by its tokens, which are listed commonest first."""

    def __init__(self, tokens: Sequence[str]) -> None:
        #: Roughly how common each character is, by Zipf's law.
        self._share: defaultdict[str, float] = defaultdict(float)
        for rank, token in enumerate(tokens, 1):
            if not token.isascii():
                for character in filter(is_ideograph, token):
                    self._share[character] += 1 / rank

    def adapt(self, text: str) -> str:
        """The text as the corpus would write it, character for character."""
        into_ours, out_of_ours = self._tables
        if not into_ours:
            return text
        # Some characters belong to both scripts: 后 is a queen, and also the simple form of 後. They are
        # left alone if the text shows that it is in the corpus's script already.
        is_in_our_script = _converter(out_of_ours)(text) != text
        margin = _STRAY if is_in_our_script else 1
        # A conversion looks at whole words, to tell which of several characters is meant.
        versions = [_converter(table)(text) for table in into_ours]
        versions = [version for version in versions if len(version) == len(text)]
        adapted = []
        for position, typed in enumerate(text):
            best = max((version[position] for version in versions), key=self._share_of, default=typed)
            adapted.append(best if self._share_of(best) > margin * self._share_of(typed) else typed)
        return "".join(adapted)

    def _share_of(self, character: str) -> float:
        return self._share.get(character, 0.0)

    @functools.cached_property
    def _tables(self) -> tuple[tuple[str, ...], str]:
        """Those that convert into the corpus's script, and the one that converts out of it."""
        commonest = "".join(sorted(self._share, key=self._share_of, reverse=True)[:_COMMONEST])
        if not commonest or "の" in commonest:  # Japanese has forms of its own
            return (), ""
        if _changed_by("t2s", commonest) > _changed_by("s2t", commonest):
            return ("s2t", "s2tw", "s2hk"), "t2s"
        return ("t2s", "tw2s"), "s2t"


@functools.cache
def _converter(name: str) -> Callable[[str], str]:
    """Each of OpenCC's tables is named for its two scripts: s, t, or a region's variant of t."""
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC(name).convert
    return convert


def _changed_by(table: str, characters: str) -> int:
    return sum(_converter(table)(character) != character for character in characters)
