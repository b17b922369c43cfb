"""Bans and penalties: the logits processors that look at the prompt and at what has been generated.

They come first in the sampler, so their logits are still the model's log-probabilities.
Nothing in them is random, so beam search applies them too.
"""

import functools
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.base.arrays import Floats
from engine.corpus.codec import Codec
from engine.corpus.languages import is_unspaced, is_unspaced_letter
from engine.corpus.tokenisers.quotes import fold
from engine.corpus.tokenisers.spacing import without_gaps
from engine.decoding.rules import History

_LETTER = r"[\p{L}\p{M}\p{N}]"
_TOKENS_PER_BYTE = 2  # at most: a token may be a single byte, and a gap between two may be none


def ban(logits: Floats, history: History, bans: Sequence["Ban"]) -> Floats:
    """Cut each token that would complete a banned word or phrase."""
    new_logits = logits.copy()
    for phrase in bans:
        new_logits[phrase.completed_by(history)] = -np.inf
    return new_logits


def no_repeat(logits: Floats, history: History, n: int) -> Floats:
    """Cut each token that would complete an n-gram which the text already has."""
    tokens = history.tokens()
    if len(tokens) < n:
        return logits
    # The places that follow the same n − 1 tokens as the next one will.
    places = np.arange(n - 1, len(tokens))
    for back in range(1, n):
        places = places[tokens[places - back] == tokens[-back]]
        if not len(places):
            return logits
    seen_after_context = tokens[places]
    new_logits = logits.copy()
    new_logits[seen_after_context] = -np.inf
    return new_logits


def repetition_penalty(logits: Floats, history: History, r: float) -> Floats:
    """log P′(w) = r × log P(w), for each w that the text already has (Keskar and others, 2019).

    How often w has occurred makes no difference. A log-probability is negative, so r above 1 lowers it.
    """
    used = history.tokens()
    new_logits = logits.copy()
    new_logits[used] = r * logits[used]
    return new_logits


#: In the order applied, each under the name of the setting that switches it on.
PENALTIES: dict[str, Callable[[Floats, History, Any], Floats]] = {
    "ban": ban,
    "no_repeat": no_repeat,
    "repetition_penalty": repetition_penalty,
}


class Ban:
    """Finds the tokens that would complete a banned word or phrase.

    It goes by their text, and not by their ids, since "the" is also "The", and subword tokens can spell it
    in several ways. A word is banned whole, so "the" leaves "other" alone. Only in a character model is it
    banned within words too: there, a ban on "e" gives a text without that letter.
    """

    def __init__(self, text: str, codec: Codec) -> None:
        import regex  # unlike `re`, it knows that a vowel sign is part of its word

        self._codec = codec
        in_characters = codec.segmentation.tokens == "char"
        self._lookback = _TOKENS_PER_BYTE * len(text.encode()) + 1

        def spelled(part: str) -> str:
            if in_characters:
                return regex.escape(part)
            return r"\s+".join(map(regex.escape, part.split()))

        word_starts = f"(?<!{_LETTER})" if not in_characters and _is_in_a_word(text[0]) else ""
        word_ends = f"(?!{_LETTER})" if not in_characters and _is_in_a_word(text[-1]) else ""
        self._phrase = regex.compile(word_starts + spelled(text) + word_ends)

        # Few tokens could ever complete it: those that contain it, or begin with one of its suffixes.
        suffixes = "|".join(spelled(text[start:]) for start in range(len(text)))
        completes = regex.compile(rf"(?:^\s*(?:{suffixes})|{spelled(text)}){word_ends}")
        self._candidates = [
            token for token, name in enumerate(codec.tokens) if completes.search(fold(without_gaps(name)))
        ]
        if not text.isascii():
            self._candidates += codec.parts_of_characters

    def completed_by(self, history: History) -> list[int]:
        before, join_state = self._codec.continuation(None, history.suffix(self._lookback))
        before = fold(before)
        found = []
        for token in self._candidates:
            added, _ = self._codec.write(join_state, token)
            matches = self._phrase.finditer(before + fold(added), overlapped=True)
            if any(match.end() > len(before) for match in matches):
                found.append(token)
        return found


@functools.lru_cache(maxsize=8)
def bans_on(phrases: tuple[str, ...], codec: Codec) -> list[Ban]:
    """Cached, since each ban reads the whole vocabulary and the app asks for them at every token."""
    if codec.segmentation.tokens != "char":  # only in a character model do the spaces around it count
        phrases = tuple(phrase.strip() for phrase in phrases)
    texts = [_normalised(phrase, codec) for phrase in phrases]
    return [Ban(text, codec) for text in texts if text]


def _normalised(phrase: str, codec: Codec) -> str:
    """In the model's own spacing, quotation marks and script, and in lower case."""
    read = codec.encode_prompt(phrase)
    return fold(codec.decode(read.ids.tolist(), read.spellings))


def _is_in_a_word(character: str) -> bool:
    """Chinese and Thai do not show where a word ends."""
    is_letter = character.isalnum() or unicodedata.category(character).startswith("M")
    return is_letter and not is_unspaced(character) and not is_unspaced_letter(character)
