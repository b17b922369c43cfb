"""Joins tokens back into text, spaced as the corpus spaces them."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from engine.corpus.reading import Scheme
from engine.corpus.tokens import BREAK, is_unspaced

_MARK = re.compile(r"\.{2,4}|-{2,4}|[^\w\s]|_")
_STRAIGHT_QUOTES = ('"', "'")
_AFTER_UNIT = {"sentence": " ", "line": "\n", "paragraph": "\n\n", "none": "\n"}


def learn_glue(text: str) -> dict[str, str]:
    """For each mark in the text, the sides on which it usually has no space: "l", "r" or both.

    Learning this spares us a table for each language: » opens a German quote and closes a French one.
    """
    votes: Counter[tuple[str, str]] = Counter()
    for mark in _MARK.finditer(text):
        before = text[mark.start() - 1 : mark.start()]
        after = text[mark.end() : mark.end() + 2]
        votes[mark[0], "l"] += 1 if before.strip() else -1
        following = after.strip()[:1]
        if following.isalnum() or following in ("(", "["):
            votes[mark[0], "r"] += -1 if after[0].isspace() else 1
    marks = sorted({mark for mark, _ in votes})
    glue = {mark: "".join(side for side in "lr" if votes[mark, side] > 0) for mark in marks}
    # Apostrophes, decimal points and hyphens inside words outvote the same marks between tokens.
    return {mark: sides for mark, sides in glue.items() if mark not in "’.,:-"}


def _usual_glue(token: str) -> str:
    if any(map(str.isalnum, token)):
        return ""
    category = unicodedata.category(token[0])
    if category in ("Ps", "Pi", "Sc"):  # opening brackets and quotes, and currency signs
        return "r"
    if category in ("Pe", "Pf") or token[0] in ".,:;!?…%":  # closing brackets and quotes
        return "l"
    return ""


class JoinState(NamedTuple):
    """What the text so far means for the next token's spacing."""

    last: str = ""
    tight: bool = True  # no space may follow
    open_quotes: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Joiner:
    scheme: Scheme
    glue: dict[str, str]

    def write(self, join_state: JoinState, token: str) -> tuple[str, JoinState]:
        """The text that `token` adds, with any space before it, and the state after it."""
        if token == BREAK:
            unspaced = self.scheme.unit == "sentence" and is_unspaced(join_state.last[-1:])
            return "" if unspaced else _AFTER_UNIT[self.scheme.unit], JoinState()
        if self.scheme.tokens == "char":
            return token, JoinState(token)
        if self.scheme.tokens == "space":
            return token if join_state.tight else f" {token}", JoinState(token, tight=False)

        quotes = join_state.open_quotes
        if token == "\n" or is_unspaced(token[0]):
            glue = "lr"
        elif token not in _STRAIGHT_QUOTES:
            glue = self.glue[token] if token in self.glue else _usual_glue(token)
        elif token in quotes or self._only_closes(join_state.last, token):
            glue, quotes = "l", quotes - {token}
        else:
            glue, quotes = "r", quotes | {token}
        piece = token if join_state.tight or "l" in glue else f" {token}"
        return piece, JoinState(token, "r" in glue, quotes)

    def _only_closes(self, last: str, quote: str) -> bool:
        """Whether a straight quote with no partner still belongs to what comes before it."""
        if quote == "'" and last.endswith(("s", "in")) and len(last) > 3:  # dogs' and goin'
            return True
        return self.scheme.unit == "sentence" and last in (".", "!", "?")
