"""Languages and their scripts: which language a text is in, which scripts use no spaces, and letter case."""

import re
from collections import Counter

from engine.base.errors import UserError
from engine.base.messages import _

#: Chinese characters and Japanese kana, as ranges of a regular expression.
IDEOGRAPHS = "々-〇ぁ-ヿ㐀-䶿一-鿿\uf900-\ufaffｦ-ﾟ\U00020000-\U000323af"
#: The Chinese characters alone.
HAN = "〇㐀-䶿一-鿿\uf900-\ufaff\U00020000-\U000323af"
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

ENGLISH = "en"
#: Abbreviations whose full stop belongs to the word, and does not end a sentence.
TITLES = "Mrs|Mr|Ms|Messrs|Mme|Mlle|Dr|Prof|Rev|St|Capt|Col|Gen|Lt|Sgt|Hr|Fr|vs|MRS|MR|DR"

_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8}){0,2}")
_WINDOW, _WINDOWS = 2000, 9  # chardet judges a language by a text's start, so several places vote
_ENGLISH_WORDS, _ENGLISH_SHARE = {"the", "and", "of", "you", "that", "with", "it", "she"}, 0.06
_DOTLESS_I = ("tr", "az")


def is_ideograph(character: str) -> bool:
    return character >= _FIRST and bool(re.match(_IDEOGRAPH, character))


def is_unspaced(character: str) -> bool:
    """Whether this is an ideograph or one of the full-width punctuation marks that go with them."""
    return character >= _FIRST and bool(re.match(_UNSPACED, character))


def is_unspaced_letter(character: str) -> bool:
    """Whether this is a letter of Thai, Lao, Burmese or Khmer."""
    return bool(re.match(_UNSPACED_LETTER, character))


def count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def code_of(typed: str) -> str:
    """The language of a code such as de, pt-BR or zh_TW."""
    found = _CODE.fullmatch(typed.strip().lower())
    if not found:
        raise UserError(
            _("{code} is not a language's code.", code=typed), _("Give one such as en, de, es, ru or zh.")
        )
    return found[1]


def detect(sample: str) -> str:
    """The code of the language that most of the sample is in."""
    for code, letters in UNSPACED_ALPHABETS.items():  # chardet knows only Thai, and takes Hindi for it
        if not sample.isascii() and len(re.findall(f"[{letters}]", sample)) > len(sample) / 3:
            return code
    words = sample.lower().split()
    if sum(word in _ENGLISH_WORDS for word in words) > _ENGLISH_SHARE * len(words):
        return ENGLISH  # in a few lines, one "café" would be enough to sway chardet

    import chardet

    starts = range(0, len(sample), max(len(sample) // _WINDOWS, _WINDOW))
    votes: Counter[str] = Counter()
    for start in starts:
        window = sample[start : start + _WINDOW]
        found = chardet.detect(window.encode(), include_encodings=["utf-8"], no_match_encoding="utf-8")
        language = found["language"]
        if language and _CODE.fullmatch(language) and language not in UNSPACED_ALPHABETS:
            votes[language] += len(window)
    return max(votes, key=votes.__getitem__, default=ENGLISH)


def lower(text: str, language: str) -> str:
    """Python would make İ into i and a combining dot. And in Turkish, I is the capital of ı."""
    if language in _DOTLESS_I:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()
