"""`word` tokens: words and marks, and a token for each ideograph. `spacing.py` says how they are spaced."""

import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from engine.corpus.languages import TITLES
from engine.corpus.scripts import IDEOGRAPHS, UNSPACED_LETTERS
from engine.corpus.tokenisers import spacing
from engine.corpus.tokenisers.base import MARKERS, Numbered, Numbering, Tokeniser
from engine.corpus.tokenisers.departures import with_spacing
from engine.corpus.tokenisers.remembering import RememberingFinder


@functools.cache
def _finder() -> Callable[[str], list[str]]:
    import regex  # unlike `re`, it knows that Hindi vowel signs are letters, and what an emoji is

    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{IDEOGRAPHS}{UNSPACED_LETTERS}\ufe0f\u20e3]]"
    word = rf"{letter}{{1,100}}+(?:(?:['’_@-]|\.(?=[a-z])|(?<=\d)[.,:](?=\d)){letter}{{1,100}}+){{0,8}}"
    in_address = rf"(?:{letter}|[-/.,:;!?#@$%&*+=~_'|]|\((?:{letter}|[-_.,%]){{0,100}}\))"
    address = rf"{in_address}{{0,2000}}(?<![.,:;!?*'|])"
    after_domain = r"(?<=\w\.(?:com|org|net|edu|gov|io|co|be|ly|me|gg|de|fr|uk))"
    starts, ends = r"(?<![^\s\0])", r"(?![^\s\0])"
    before_word = r"(?:’(?=[a-z])|-(?=\d)|'(?=(?:[tT]is|[tT]was|[tT]were|em)\b))"
    is_emoji = r"(?=\p{Emoji_Presentation}|\S[\ufe0f\u20e3\p{Emoji_Modifier}]|\p{ExtPict}\u200d)"
    doubled_marks = "|".join(f"{regex.escape(mark)}{{2,6}}" for mark in "*_=~`#")
    pattern = rf"""
        {spacing.BLANK}*+(*SKIP)
        (?: [A-Za-z]{{1,100}}+(?=[ \0]|,[ ]) | [,\0]            # the commonest, which it pays to try first
          | (?:{TITLES})\.                                      # Mr.
          | (?:(?:https?|ftp)://|www\.)(?=\w){address}
          | (?:[A-Za-z]\.){{2,8}}(?!{letter})                   # e.g.  U.S.
          | (?:{is_emoji}\X){{1,20}}
          | (?:{starts}{before_word})? {word}                   # don’t  3.14  ’tis  -5
            (?:{after_domain}/{address})?                       # example.com/menu
          | (?<!{letter})[\#@]\w{{1,100}}+{ends}                # a hashtag or a handle, in any script
          | (?<!{letter})[\#@]_*+{word}_*+                      # one with a mark after it
          | <a?:\w{{2,32}}:\d{{1,20}}>                          # a chat's own emoji
          | (?<!{letter}):[a-z][a-z0-9_]{{1,30}}:               # :smile:
          | {starts}(?:[:;]'?-?[()DPp/]{{1,9}}|<3{{1,9}})(?![^\s\0.,!?])  # :)
          | \\[A-Za-z]{{1,40}}                                  # \section
          | \.{{2,4}} | -{{2,4}} | [!?]{{2,4}} | {doubled_marks}
          | \n | \p{{Grapheme_Cluster_Break=Prepend}}           # which would take a space after it
          | (?=\S)\X                                            # any other mark, an ideograph, a Thai letter
        )
    """
    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1).findall


class Words(Tokeniser):
    def find(self, text: str) -> list[str]:
        """Each with the white space before it, which `split` then moves into the tokens' spelling."""
        return _finder()(text)

    def split(self, slices: Iterable[str], types: Sequence[str] = MARKERS) -> Numbered:
        numbering = Numbering()
        finder = RememberingFinder(self.find, numbering)
        ids = np.concatenate([np.empty(0, np.int32), *map(finder.ids, slices)])
        return with_spacing(Numbered(ids, numbering.types), types)

    def write(self, join_state: str | None, token: str) -> tuple[str, str]:
        """The state is the gap on the right of the token before."""
        bare, gaps = spacing.take_apart(token)
        return spacing.between(join_state or "", gaps.left) + bare, gaps.right
