"""The fast twin of finding a text's tokens in one search: each stretch between spaces is searched only once.

No token reaches across a space, and most stretches, such as " the" or " said,", come again and again.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine.arrays import Ids
from engine.corpus.tokenisers.base import BREAK, Numbering

_CUT = "\x01"
_LONGEST_USUAL_STRETCH = 12  # characters; a text with longer ones, as in Chinese, seldom repeats them


class _UnevenSpacing(Exception):
    """White space belongs to the token after it, so a run of it cannot be cut."""


class RememberingFinder(dict[str, bytes]):
    """For each stretch so far, the ids of its tokens, as bytes because those join quickest."""

    def __init__(self, find: Callable[[str], list[str]], numbering: Numbering) -> None:
        self._find, self._numbering = find, numbering

    def ids(self, text: str) -> Ids:
        if _CUT not in text and text.count(" ") * _LONGEST_USUAL_STRETCH > len(text):
            stretches = text.replace(" ", _CUT + " ").replace(BREAK, _CUT + BREAK + _CUT).split(_CUT)
            with suppress(_UnevenSpacing):
                return np.frombuffer(b"".join(map(self.__getitem__, stretches)), np.int32)
        return self._numbering.ids(self._find(text))

    def __missing__(self, stretch: str) -> bytes:
        if stretch[-1:].isspace() and stretch[-1] != "\n":  # a line break is a token
            raise _UnevenSpacing
        ids = self[stretch] = self._numbering.ids(self._find(stretch + " ")).tobytes()
        return ids
