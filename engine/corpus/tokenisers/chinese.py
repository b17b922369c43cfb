"""Cuts Chinese into words: by jieba's dictionary, or by the words that a model knows."""

import math
import re
from collections.abc import Sequence

from engine.book.tokens import MARKERS
from engine.corpus.languages import HAN, is_ideograph
from engine.corpus.tokenisers.word import Words, token_finder

_RUN = f"[{HAN}]{{1,1000}}"
#: A segmented text has a space after about every second character.
_FEWEST_SPACES_PER_CHARACTER = 0.1
_LONGEST_WORD = 8  # characters
_ZIPF = 10  # the word of rank r has a probability of about 1 / (10 r)
#: What is never cut: a marker such as <unk>, a Latin word or a number, or one character.
_ATOM = re.compile(r"</?\w{1,3}>|[A-Za-z\d]+(?:\.\d+)?|.")


class Jieba(Words):
    """`jieba` tokens: as `word` tokens, but a run of Chinese characters is cut into words."""

    def find(self, text: str) -> list[str]:
        import rjieba

        tokens = []
        for token in token_finder(_RUN)(text):
            run = token.lstrip()
            if len(run) > 1 and is_ideograph(run[0]):
                first, *others = rjieba.cut(run)
                tokens += [token.removesuffix(run) + first, *others]  # the first keeps the white space
            else:
                tokens.append(token)
        return tokens


def is_unsegmented(text: str) -> bool:
    """Whether it is Chinese as people write it, with no spaces between the words."""
    characters = len(re.findall(f"[{HAN}]", text))
    spaces = len(re.findall(f"(?<=[{HAN}])[^\\S\n]+(?=\\S)", text))
    return spaces < _FEWEST_SPACES_PER_CHARACTER * characters


class KnownWords:
    """Cuts a text into a vocabulary's own words, and so by whatever standard its corpus was segmented.

    Of all the ways to cut it, the Viterbi algorithm finds the most probable under a unigram model. The words
    are listed commonest first, so Zipf's law gives each a probability. Its cost is −ln of that.
    """

    def __init__(self, tokens: Sequence[str]) -> None:
        words = tokens[len(MARKERS) :]
        self._cost = {word: math.log(_ZIPF * rank) for rank, word in enumerate(words, 1)}
        self._cost_of_unknown = 2 * math.log(_ZIPF * len(tokens))  # as for two of the rarest words
        self.has_chinese = any(is_ideograph(word[0]) for word in words)

    def spaced(self, text: str) -> str:
        """The text with a space between its Chinese words. Any other word is left as it is."""
        return re.sub(r"[^\s\0]+", lambda stretch: " ".join(self.cut(stretch[0])), text)

    def cut(self, stretch: str) -> list[str]:
        if stretch in self._cost or not any(map(is_ideograph, stretch)):
            return [stretch]
        atoms = _ATOM.findall(stretch)
        #: For each beginning of the atoms: the cost of its best cut, and where that cut's last word starts.
        best = [(0.0, 0)]
        for stop in range(1, len(atoms) + 1):
            ways = [(best[stop - 1][0] + self._cost_of_unknown, stop - 1)]
            for start in range(max(stop - _LONGEST_WORD, 0), stop):
                if cost := self._cost.get("".join(atoms[start:stop])):
                    ways.append((best[start][0] + cost, start))
            best.append(min(ways))
        words, stop = [], len(atoms)
        while stop:
            start = best[stop][1]
            words.append("".join(atoms[start:stop]))
            stop = start
        return words[::-1]
