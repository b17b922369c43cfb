"""Finds the tokens that would complete a banned word or phrase.

It goes by the text that they write, and not by their ids, since "the" is also "The", and a model of
pieces can spell it in several ways. A word is banned whole, so "the" leaves "other" alone. Only among
characters is it banned within words too: there, a ban on "e" gives a text without that letter.
"""

import functools
import unicodedata

from engine.corpus.codec import Codec
from engine.corpus.quotes import fold
from engine.corpus.scripts import is_unspaced, is_unspaced_letter
from engine.corpus.tokenisers.spacing import without_gaps
from engine.decoding.history import History

_LETTER = r"[\p{L}\p{M}\p{N}]"
_TOKENS_PER_BYTE = 2  # at most: a token may write a single byte, and a gap between two may write none


class Ban:
    def __init__(self, text: str, codec: Codec) -> None:
        import regex  # unlike `re`, it knows that a vowel sign is part of its word

        self._codec = codec
        in_characters = codec.segmentation.tokens == "char"
        self._reach = _TOKENS_PER_BYTE * len(text.encode()) + 1

        def spelled(part: str) -> str:
            if in_characters:
                return regex.escape(part)
            return r"\s+".join(map(regex.escape, part.split()))

        word_starts = f"(?<!{_LETTER})" if not in_characters and _is_in_a_word(text[0]) else ""
        word_ends = f"(?!{_LETTER})" if not in_characters and _is_in_a_word(text[-1]) else ""
        self._phrase = regex.compile(word_starts + spelled(text) + word_ends)

        # Few tokens could ever complete it: those that hold it all, or begin with one of its endings.
        endings = "|".join(spelled(text[start:]) for start in range(len(text)))
        completes = regex.compile(rf"(?:^\s*(?:{endings})|{spelled(text)}){word_ends}")
        self._suspects = [
            token for token, name in enumerate(codec.tokens) if completes.search(fold(without_gaps(name)))
        ]
        if not text.isascii():
            self._suspects += codec.parts_of_characters

    def completed_by(self, history: History) -> list[int]:
        before, join_state = self._codec.continuation(None, history.ending(self._reach))
        before = fold(before)
        found = []
        for token in self._suspects:
            piece, _ = self._codec.write(join_state, token)
            matches = self._phrase.finditer(before + fold(piece), overlapped=True)
            if any(match.end() > len(before) for match in matches):
                found.append(token)
        return found


@functools.lru_cache(maxsize=8)
def bans_on(phrases: tuple[str, ...], codec: Codec) -> list[Ban]:
    """They are remembered, since each reads the whole vocabulary and the app asks at every token."""
    if codec.segmentation.tokens != "char":  # only among characters do the spaces around it count
        phrases = tuple(phrase.strip() for phrase in phrases)
    texts = [_as_written(phrase, codec) for phrase in phrases]
    return [Ban(text, codec) for text in texts if text]


def _as_written(phrase: str, codec: Codec) -> str:
    """In the model's own spacing, quotation marks and script, and in lower case."""
    read = codec.encode_prompt(phrase)
    return fold(codec.decode(read.ids.tolist(), read.spellings))


def _is_in_a_word(character: str) -> bool:
    """Chinese and Thai do not show where a word ends."""
    is_letter = character.isalnum() or unicodedata.category(character).startswith("M")
    return is_letter and not is_unspaced(character) and not is_unspaced_letter(character)
