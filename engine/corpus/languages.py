"""What reading needs to know of a text's language: which it is, and how its letters are made small."""

import re
from collections import Counter

from engine.base.errors import UserError
from engine.corpus.scripts import UNSPACED_ALPHABETS

ENGLISH = "en"
#: Abbreviations whose full stop belongs to the word, and does not end a sentence.
TITLES = "Mrs|Mr|Ms|Messrs|Mme|Mlle|Dr|Prof|Rev|St|Capt|Col|Gen|Lt|Sgt|Hr|Fr|vs|MRS|MR|DR"

_CODE = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8}){0,2}")
_WINDOW, _WINDOWS = 2000, 9  # chardet judges a language by a text's start, so several places vote
_ENGLISH_WORDS, _ENGLISH_SHARE = {"the", "and", "of", "you", "that", "with", "it", "she"}, 0.06
_DOTLESS_I = ("tr", "az")


def code_of(typed: str) -> str:
    """The language of a code such as de, pt-BR or zh_TW."""
    found = _CODE.fullmatch(typed.strip().lower())
    if not found:
        raise UserError(f"{typed} is not a language's code.", "Give one such as en, de, es, ru or zh.")
    return found[1]


def detect(sample: str) -> str:
    import chardet

    for code, letters in UNSPACED_ALPHABETS.items():  # chardet knows only Thai, and takes Hindi for it
        if len(re.findall(f"[{letters}]", sample)) > len(sample) / 3:
            return code
    words = sample.lower().split()
    if sum(word in _ENGLISH_WORDS for word in words) > _ENGLISH_SHARE * len(words):
        return ENGLISH  # in a few lines, one "café" would be enough to sway chardet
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
