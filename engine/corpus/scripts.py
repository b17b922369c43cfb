"""The scripts that put no spaces between words."""

import re

#: Chinese characters and Japanese kana, as ranges of a regular expression.
IDEOGRAPHS = "々-〇ぁ-ヿ㐀-䶿一-鿿\uf900-\ufaffｦ-ﾟ\U00020000-\U000323af"
#: The languages that spell their words in letters and run them together, each with its letters.
UNSPACED_ALPHABETS = {
    "th": "\u0e01-\u0e4f",  # Thai
    "lo": "\u0e81-\u0ecf\u0edc-\u0edf",  # Lao
    "my": "\u1000-\u103f\u1050-\u108f",  # Burmese
    "km": "\u1780-\u17d3",  # Khmer
}
UNSPACED_LETTERS = "".join(UNSPACED_ALPHABETS.values())

# These are compiled when first used, since such wide ranges would hold up the first frame.
_IDEOGRAPH = f"[{IDEOGRAPHS}]"
_UNSPACED = f"[{IDEOGRAPHS}\u3000-\u303f\ufe30-\ufe6f\uff01-\uff65]"
_UNSPACED_LETTER = f"[{UNSPACED_LETTERS}]"
_FIRST = "\u3000"  # no earlier character is Chinese or Japanese, which is quicker to see


def is_ideograph(character: str) -> bool:
    return character >= _FIRST and bool(re.match(_IDEOGRAPH, character))


def is_unspaced(character: str) -> bool:
    """Whether this is an ideograph or one of the full-width marks that go with them."""
    return character >= _FIRST and bool(re.match(_UNSPACED, character))


def is_unspaced_letter(character: str) -> bool:
    """Whether this is a letter of Thai, Lao, Burmese or Khmer."""
    return bool(re.match(_UNSPACED_LETTER, character))


def count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
