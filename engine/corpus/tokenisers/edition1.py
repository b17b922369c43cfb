"""`word` tokens in the first edition of the reading rules. No new model uses them.

A stored model must go on reading text as it did, so nothing here may change. These tokens hold no
spacing: each punctuation mark is written with the `glue` that it mostly had in the corpus.
"""

import functools
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from engine.corpus.languages import IDEOGRAPHS, TITLES, is_unspaced
from engine.corpus.tokenisers.base import Tokeniser

_STRAIGHT_QUOTES = ('"', "'")


@functools.cache
def _finder() -> Callable[[str], list[str]]:
    import regex  # unlike `re`, it knows that Hindi vowel signs are letters, and what an emoji is

    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{IDEOGRAPHS}]]"
    pattern = rf"""
        (?:{TITLES})\.                                  # Mr.
      | https?://[^\s\0]{{0,200}}[A-Za-z0-9/]           # an address
      | (?<![^\s\0]):[a-z_]{{2,30}}:                    # :smile:
      | (?:[A-Za-z]\.){{2,8}}(?!{letter})               # e.g.  U.S.
      | (?:(?<![^\s\0])(?:’(?=[a-z])|-(?=\d))|(?<![^\s\0])'(?=(?:[tT]is|[tT]was|[tT]were|em)\b))?  # ’tis
        {letter}{{1,100}}+
        (?:(?:['’_@-]|\.(?=[a-z])|(?<=\d)[.,:](?=\d)){letter}{{1,100}}+){{0,8}}           # don’t  3.14
      | \.{{2,4}} | -{{2,4}} | \n
      | (?=\S)\X                                        # other punctuation, or an ideograph
    """  # not a message
    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1).findall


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


class Edition1Words(Tokeniser):
    def __init__(self, glue: dict[str, str], in_sentences: bool) -> None:
        """`glue` has, for each punctuation mark, the sides on which it has no space: "l", "r" or both."""
        self.glue, self._in_sentences = glue, in_sentences

    def find(self, text: str) -> list[str]:
        return _finder()(text)

    def write(self, join_state: JoinState | None, token: str) -> tuple[str, JoinState]:
        join_state = join_state or JoinState()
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
        return self._in_sentences and last in (".", "!", "?")
