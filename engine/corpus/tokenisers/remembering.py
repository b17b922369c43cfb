"""The fast twin of finding a text's tokens in one search: each stretch between spaces is searched only once.

No token reaches across a space, and most stretches, such as " the" or " said,", come again and again.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine.base.arrays import Ids
from engine.corpus.tokenisers.base import BREAK, Numbering

_UNSPACED = "\x01"  # begins a stretch that has no space before it
_LONGEST_USUAL_STRETCH = 12  # characters; a text with longer ones, as in Chinese, seldom repeats them


class _UnevenSpacing(Exception):
    """White space belongs to the token after it, so a run of it cannot be cut."""


class RememberingFinder(dict[str, str]):
    """For each stretch so far, the bytes of its tokens' ids, held in a string because those join quickest."""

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
