"""For a token that a vocabulary lacks, finds one that differs only in its spacing, quotes or letter case."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

from engine.corpus import quotes
from engine.corpus.tokenisers import spacing
from engine.corpus.tokenisers.base import MARKERS

_OPENING_QUOTES, _CLOSING_QUOTES = "“‘«„", "”’»"


class Differs(IntEnum):
    """How much a lookalike may differ. Each allows for those before it."""

    IN_SPACING = 0
    IN_QUOTES = 1
    IN_CASE = 2


class Lookalikes:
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
