"""Splits a paragraph into sentences. sentencex does that, by a language's rules, and we mend its slips."""

import re
from collections.abc import Iterator

from engine.corpus import plain_text
from engine.corpus.languages import ENGLISH, TITLES
from engine.corpus.reading import FIRST_EDITION, Scheme

_ODDLY_SPACED_STOPS = re.compile(r"(?<=[A-Z])\s*?[^\S\x00-\x7f]\s*\.[\s.]*")
_UNFINISHED = re.compile(rf"\b(?:{TITLES})\.\s*$")
_QUOTE_ENDS = tuple("\"'”’»«)")
_LETTERS_WITH_STOPS = re.compile(r"(?<![\w'’-])(?:[^\W\d]\.\s*)+$")
_WORDS_OF_ONE_CAPITAL = ("I.", "Я.")
_MORE_TITLES = ("Sra.", "Srta.")  # not a message
_STOP_WITHIN_WORD = re.compile(r"[.!?][a-z0-9=/*_`}\\]")
_KHMER_STOP = re.compile(r"(?<=។)(?=\s)")


def sentences(paragraph: str, scheme: Scheme) -> Iterator[list[str]]:
    """The paragraph's sentences, some at a time."""
    held: list[str] = []  # the last sentence so far, which the next slice may continue
    for part in plain_text.cut_after(paragraph, plain_text.SPACE, bounded=True):
        if held and len(held[-1]) < plain_text.SLICE:
            part = held.pop() + part
        done = []
        for index, sentence in enumerate(_segment(part, scheme.language)):
            if index and not _continues(held[-1], sentence, scheme):
                done.append("".join(held))
                held = []
            held.append(sentence)
        yield done
    yield ["".join(held)]


def _segment(text: str, language: str) -> Iterator[str]:
    import sentencex

    if language == "km":  # sentencex knows no stop of this language
        yield from _KHMER_STOP.split(text)
        return
    # It panics at a capital, a no-break or thin space and a stop, so it is shown plain spaces.
    plain = _ODDLY_SPACED_STOPS.sub(lambda found: plain_text.SPACE.sub(" ", found[0]), text)
    start = 0
    for sentence in sentencex.segment(language, plain):
        yield text[start : start + len(sentence)]
        start += len(sentence)


def _continues(before: str, after: str, scheme: Scheme) -> bool:
    """Whether a break is no end of a sentence."""
    ending = before[-12:]
    if before.rstrip().endswith(_QUOTE_ENDS) and after.lstrip()[:1].islower():  # “Oh!” she said
        return True
    if _UNFINISHED.search(ending) or before.strip(" .").isdigit():  # Mr., or an item's number
        return True
    if scheme.edition == FIRST_EDITION:
        return False
    if _STOP_WITHIN_WORD.fullmatch(before[-1:] + after[:1]):  # his .txt, menu?x=1, **Note.**
        return True
    if (
        after.startswith(("—", "–", "-"))
        and after.lstrip("—–- ")[:1].islower()
        and scheme.language != ENGLISH
    ):
        return True  # —¿Vienes? —dijo él, and c.-à-d.
    if ending.rstrip().endswith(_MORE_TITLES):
        return True
    return scheme.language != ENGLISH and _ends_in_abbreviation(ending, after)


def _ends_in_abbreviation(before: str, after: str) -> bool:
    """Of single letters, as in M. Dupont and т. е. One small letter may be a word that ends a sentence."""
    found = _LETTERS_WITH_STOPS.search(before)
    if not found:
        return False
    letters = found[0].strip()
    is_initial = letters.isupper() and letters not in _WORDS_OF_ONE_CAPITAL
    return is_initial or letters.count(".") > 1 or after[:1].islower()
