"""Reads a prompt in simplified characters for a corpus in traditional ones, and the other way round."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence

from engine.corpus.scripts import is_ideograph

_COMMONEST = 300  # characters, by which a corpus's script is told
_STRAY = 30  # a form that is this many times rarer than another is a slip of the corpus's


@functools.cache
def _converter(name: str) -> Callable[[str], str]:
    """Each of OpenCC's tables is named for its two scripts: s, t, or a region's variant of t."""
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC(name).convert
    return convert


class Script:
    """How a corpus writes Chinese, as its vocabulary shows. That lists its tokens commonest first."""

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


def _changed_by(table: str, characters: str) -> int:
    return sum(_converter(table)(character) != character for character in characters)
