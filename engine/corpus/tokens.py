"""The three tokenisers: each splits a string into tokens."""

import functools
import re
from collections.abc import Callable

#: Stands for the end token inside a string. Decoded text never holds it, so no text can fake it.
BREAK = "\0"

#: Abbreviations whose full stop belongs to the word, and does not end a sentence.
TITLES = "Mrs|Mr|Ms|Messrs|Mme|Mlle|Dr|Prof|Rev|St|Capt|Col|Gen|Lt|Sgt|Hr|Fr|vs|MRS|MR|DR"

# Chinese characters and Japanese kana: scripts that put no spaces between words.
_IDEOGRAPHS = "々-〇ぁ-ヿ㐀-䶿一-鿿\uf900-\ufaffｦ-ﾟ\U00020000-\U000323af"
_IDEOGRAPH = re.compile(f"[{_IDEOGRAPHS}]")
_UNSPACED = re.compile(f"[{_IDEOGRAPHS}\u3000-\u303f\ufe30-\ufe6f\uff01-\uff65]")


def is_ideograph(character: str) -> bool:
    return bool(_IDEOGRAPH.match(character))


def is_unspaced(character: str) -> bool:
    """Whether this is an ideograph or one of the full-width marks that go with them."""
    return bool(_UNSPACED.match(character))


@functools.cache
def _word_finder() -> Callable[[str], list[str]]:
    import regex  # unlike `re`, it knows that Hindi vowel signs are letters, and what an emoji is

    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{_IDEOGRAPHS}]]"
    pattern = rf"""
        (?:{TITLES})\.                                  # Mr.
      | https?://[^\s\0]{{0,200}}[A-Za-z0-9/]           # an address
      | (?<![^\s\0]):[a-z_]{{2,30}}:                    # :smile:
      | (?:[A-Za-z]\.){{2,8}}(?!{letter})               # e.g.  U.S.
      | (?:(?<![^\s\0])(?:’(?=[a-z])|-(?=\d))|(?<![^\s\0])'(?=(?:[tT]is|[tT]was|[tT]were|em)\b))?  # ’tis
        {letter}{{1,100}}+
        (?:(?:['’_@-]|\.(?=[a-z])|(?<=\d)[.,:](?=\d)){letter}{{1,100}}+){{0,8}}           # don’t  3.14
      | \.{{2,4}} | -{{2,4}} | \n
      | (?=\S)\X                                        # any other mark, or an ideograph
    """
    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1).findall


def words(text: str) -> list[str]:
    """Words and marks, a token for each ideograph, and one for each line break."""
    return _word_finder()(text)


def spaced(text: str) -> list[str]:
    """Whatever white space separates."""
    return text.replace(BREAK, f" {BREAK} ").split()


TOKENISERS: dict[str, Callable[[str], list[str]]] = {"word": words, "char": list, "space": spaced}
